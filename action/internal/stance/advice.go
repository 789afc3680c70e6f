package stance

import (
	"strings"
	"sync"
)

func lazy(phrases string) func() list {
	return sync.OnceValue(func() list { return newList(phrases) })
}

var (
	adviceHeadings = lazy(`recommendation, recommendations, recommended, mitigation, mitigations, remediation,
		prevention, best practices, countermeasures, how to protect, how to prevent, how to defend, hardening`)
	// Verbs that only open advice.
	advisory = lazy(`ensure, consider, implement, enforce, educate, train, patch your, avoid opening, avoid clicking, avoid using,
		avoid downloading, be aware, be wary, be careful, be cautious, be suspicious, be sure, be vigilant, beware, make sure, refrain,
		prioritize, prioritise, harden, audit, review, segment, restrict, require, remind, adopt, investigate, invest, promote,
		exercise caution, stay, encourage, prohibit, disallow, hunt for, alert on, watch for, look out, back up, strengthen`)
	// Verbs that open advice, but also the items in a list of a backdoor's commands.
	imperatives = lazy(`disable, enable, use, keep, apply, monitor, block, update, upgrade, patch, install, limit, deploy, configure,
		maintain, remove, turn, change, reset, rotate, scan, check, verify, set, protect, secure, prevent, deny, filter, isolate, run,
		perform, conduct, establish, create, store, encrypt, avoid, do not, never, identify, look, detect, employ, utilize, leverage,
		add, allow, inspect, validate, follow, report, test, download, open, disconnect, search, examine, reduce, minimize, provide`)
	adverbs = lazy(`always, regularly, immediately, please, also, additionally, routinely, periodically, only, promptly,
		continuously, frequently, finally, strictly, carefully, actively`)
	safeguards = lazy(`your, macro, macros, mfa, multi-factor, multifactor, two-factor, unused, unnecessary, patches, least privilege,
		strong, suspicious, untrusted, unknown, unsolicited, unusual, unexpected, anomalous, unauthorized, up to date, up-to-date, offline,
		where possible, if possible, when possible, whenever possible, wherever possible, not needed, not required, latest, employees,
		regular, regularly, allowlisting, whitelisting, application control, segmentation, signs of, attackers, adversaries,
		threat actors, phishing, malicious, ransomware, attacks, policy, policies, trusted, official`)
	defenders = lazy(`organizations, organisations, organization, organisation, users, administrators, admins, defenders, customers,
		companies, businesses, enterprises, teams, you, employees, owners, individuals, agencies, everyone, staff, consumers, entities`)
	obligations = lazy(`should, are advised, are encouraged, are urged, are recommended, are strongly, can protect, can mitigate,
		can defend, can reduce, can prevent, can detect, must ensure, must be vigilant, must remain, need to ensure, need to be aware`)
	recommending = lazy(`we recommend, we advise, we urge, we encourage, we strongly, we highly recommend, we also recommend, recommends,
		recommend that, recommend the following, is recommended, is advisable, is advised, highly recommended, strongly recommended,
		best practice, to protect against, to defend against, to mitigate, to reduce the risk, to protect yourself, to protect your,
		should be disabled, should be blocked, should be patched, should be monitored, should be restricted, should be enforced,
		should be reviewed, should be investigated, customers are protected, customers receive protections`)
	boilerplate = lazy(`all rights reserved, registered trademark, registered trademarks, privacy policy, terms of use, terms of service,
		cookie policy, we use cookies, website uses cookies, site uses cookies, subscribe to our, sign up for our, follow us, our newsletter,
		informational purposes only, without warranty, any warranties, no warranties, request a demo, free trial, contact us,
		about the author, share this, related posts, related articles, is a leading provider, is a global leader`)
	// What a vendor says that its products do about the attack.
	salesTalk = lazy(`detects this threat, detects these threats, blocks this threat, blocks these threats, detect and block,
		detects and blocks, detects and prevents, detect and prevent, successfully detects, protects against, protects customers,
		protect customers, protects our customers, are better protected, are protected from, are protected against, detection rules`)
)

// isRuleString reports whether a line is a string of a YARA rule, as in
// `$a = "text"`. It is what a defender searches for, and tells of no deed.
func isRuleString(line string) bool {
	name, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
	return strings.HasPrefix(name, "$") && !strings.ContainsAny(name, " :") && strings.IndexAny(value, `"{/`) == 0
}

func isAdviceHeading(w words) bool {
	return len(w) <= 5 && w.near(0, 2, adviceHeadings) && !w.has(attacking)
}

var attacking = lazy(`bypass, bypasses, bypassing, disables, evades, evasion, is, are, was, were`)

// isAdvice reports whether a sentence tells the reader what to do. Among other
// advice, any imperative does.
func isAdvice(w words, amongAdvice bool) bool {
	if w.has(recommending) {
		return true
	}
	for i := range w {
		if w.at(i, obligations) && (amongAdvice || w.near(i-3, i-1, defenders)) {
			return true
		}
	}
	first := 0
	for w.at(first, adverbs) || first < len(w) && w[first].text == "," {
		first++
	}
	if w.at(first+1, nounFollowers) {
		return false
	}
	return w.at(first, advisory) || w.at(first, imperatives) && (amongAdvice || first > 0 || w[first+1:].has(safeguards))
}

// After these, the first word is a noun: "Use of", "Update is".
var nounFollowers = lazy(`of, is, was, are, were, has, :`)
