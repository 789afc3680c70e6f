package advice

import (
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/mlp/judge"
)

// A cue is a class of words. There are too few labelled recommendations to learn
// each word by itself, so the judge is told the classes too. They decide nothing.
type cue int

const (
	act cue = iota
	ought
	defender
	control
	attacker
	seller
	cueCount
)

var cueWords = [cueCount]string{
	act: `adopt alert always apply audit avoid back block change check configure consider deny deploy disable disconnect do don educate
		employ enable enforce ensure establish harden hunt implement install investigate isolate keep limit log look maintain make minimize
		monitor never patch prevent prohibit refrain remove require reset restrict review revoke rotate scan segment segregate set train
		treat turn uninstall update upgrade use validate verify applying blocking changing disabling enabling installing keeping limiting
		patching updating upgrading applied blocked disabled patched updated`,
	ought:    `should must need recommend advise advised advises advisable urge urged urges encourage suggest imperative essential best`,
	defender: `you your users organizations organisations administrators admins defenders employees staff enterprises companies businesses teams`,
	control: `authentication mfa factor passwords password patches updates latest backups firewall firewalls segmentation privilege privileges
		permissions policy policies allowlisting whitelisting macros attachments links suspicious unknown untrusted unsolicited unauthorized
		unnecessary unused approved official regularly immediately possible logs logging traffic access accounts indicators iocs training`,
	attacker: `malware trojan backdoor sample payload actor attacker victim function was were had observed found`,
	seller:   `our us customers product products solution solutions platform subscription contact learn read blog`,
}

var cueOf = sync.OnceValue(func() map[string]cue {
	all := make(map[string]cue)
	for c, words := range cueWords {
		for _, w := range wordsOf(words) {
			all[w] = cue(c)
		}
	}
	return all
})

// cues count the words of each class in a sentence.
type cues struct {
	counts [cueCount]int
	// opensWithAct is set if the sentence, or a clause after a comma or a colon,
	// starts as a command does.
	opensWithAct, clauseOpensWithAct bool
}

func cuesOf(sentence string, words []string) (found cues) {
	for _, w := range words {
		if c, ok := cueOf()[w]; ok {
			found.counts[c]++
		}
	}
	found.opensWithAct = opensWithAct(words)
	if i := strings.IndexAny(sentence, ",:"); i >= 0 {
		found.clauseOpensWithAct = opensWithAct(wordsOf(sentence[i:min(len(sentence), i+16)]))
	}
	return found
}

func opensWithAct(words []string) bool {
	for _, w := range words {
		if c, ok := cueOf()[w]; w != "0" {
			return ok && c == act
		}
	}
	return false
}

// urges reports whether a sentence has the form of advice.
func (c cues) urges() bool { return c.opensWithAct || c.counts[ought] > 0 && c.counts[act] > 0 }

// cueNames[a][b] names the feature of two classes that occur together.
var cueNames = sync.OnceValue(func() (names [cueCount + 2][cueCount + 2]string) {
	for a := range names {
		for b := range names[a] {
			names[a][b] = fmt.Sprintf("#cues %d %d", a, b)
		}
	}
	return names
})

func (c cues) describe(f judge.Features) {
	var values [cueCount + 2]float64
	for i, n := range c.counts {
		values[i] = math.Sqrt(float64(min(n, 4)))
	}
	for i, opens := range []bool{c.opensWithAct, c.clauseOpensWithAct} {
		if opens {
			values[int(cueCount)+i] = 1.5
		}
	}
	for a := range values {
		f.Set(cueNames()[a][a], values[a])
		for b := range a {
			f.Set(cueNames()[a][b], min(values[a], values[b], 1))
		}
	}
}
