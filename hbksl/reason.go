package hbksl

import (
	"cmp"
	"strings"

	"github.com/ctimill/ctimill/tfidf"
)

// A ground is a part of what is known of a value, which a reason can name.
type ground int

const (
	byType ground = iota
	byName
	byPopularity
	byRange
	byURL
	byPath
	byDefanging
	bySpelling
	byWording
	byPrevious
	byColumn
	byKeySentence
	bySection
	byLayout
	byCompany
	byHabit
	byNearby
	byDocument
	byKin
	grounds
)

// verbal reports whether the ground is the author's words about a value.
func (g ground) verbal() bool { return byWording <= g && g <= bySection }

// A phrase says how something speaks for keeping a value, and for rejecting it.
type phrase struct{ keep, reject string }

// groundPhrases may end in "%", for the word that weighed most.
var groundPhrases = [grounds]phrase{
	byType:        {"nothing speaks against it", "nothing marks it as malicious"},
	byName:        {"it looks like the addresses that attackers use", "it does not look like an attacker's address"},
	byPopularity:  {"on a host that few people use", "on a site that is widely used"},
	byRange:       {"a public address", "a private, shared or reserved address"},
	byURL:         {"the host of a malicious URL, which looks like the attacker's own", "the host of a malicious URL, which looks like someone else's site"},
	byPath:        {"a path that is particular to the malware", "a path that clean systems have too"},
	byDefanging:   {"defanged by the author", "nothing marks it as malicious"},
	bySpelling:    {"", "written as code, a citation or a part of something longer"},
	byWording:     {"the words around it%", "the words around it%"},
	byPrevious:    {"the sentence before it%", "the sentence before it%"},
	byColumn:      {"its column's header", "its column's header"},
	byKeySentence: {"the line that introduces its list%", "the line that introduces its list%"},
	bySection:     {"listed as an indicator", "listed among references"},
	byLayout:      {"it stands by itself, as in a list", "named in passing"},
	byCompany:     {"it stands among other likely indicators", "it stands among well-known sites or files"},
	byHabit:       {"", "left live by an author who defangs indicators"},
	byNearby:      {"the title and the text nearby tell of an attack", "the title and the text nearby do not tell of an attacker's address"},
	byDocument:    {"in a bare list of values", "in a document that says little of attacks"},
	byKin:         {"the report comes back to it or to its site", "nothing marks it as malicious"},
}

// featurePhrases say more than the phrase of their feature's ground.
var featurePhrases = map[[2]string]phrase{
	{"written", "capital"}:         {reject: "written as the name of a business or in code"},
	{"name", "reversed"}:           {reject: "the name of an app or a package"},
	{"name", "placeholder"}:        {reject: "a placeholder"},
	{"name", "institution"}:        {reject: "a government's or university's"},
	{"address", "like a version"}:  {reject: "it reads as a version number"},
	{"url", "a title"}:             {reject: "the address of an article"},
	{"url", "a program"}:           {keep: "the address of a program or script"},
	{"tenant", ""}:                 {keep: "a name under a shared host"},
	{"layout", "margin"}:           {reject: "in a running header or footer"},
	{"hash", "of a linked sample"}: {keep: "in a link to a sample"},
}

// explain sets the reason and the evidence of v to the ground that pulls hardest
// its way. Pulls holds each sign's share of the log-odds of an indicator.
func (v *verdict) explain(text string, signs []*sign, pulls []float64) {
	direction, pick := 1.0, func(p phrase) string { return p.keep }
	if v.rejection != "" {
		direction, pick = -1, func(p phrase) string { return p.reject }
	}
	var sums [grounds]float64
	for i, s := range signs {
		if s.ground == byDocument && direction > 0 && s.name != "bare" {
			continue // it holds of the rejected values too
		}
		sums[s.ground] += direction * pulls[i]
	}
	// What the author wrote tells a person more than where the value stands.
	for _, g := range [...]ground{byLayout, bySpelling, byCompany, byNearby, byDocument, byKin} {
		sums[g] /= 2
	}
	if v.rejection == "" {
		sums[bySpelling], sums[byHabit], sums[byLayout] = 0, 0, sums[byLayout]/3 // they can only lack faults
	}
	const noticeable = 0.3
	best := byType
	sums[byType] = noticeable
	for g, sum := range sums {
		if sum > sums[best] {
			best = ground(g)
		}
	}
	var top sign
	var topPull float64
	for i, s := range signs {
		if pull := direction * pulls[i]; s.ground == best && pull > topPull {
			top, topPull = *s, pull
		}
	}
	if top.family == ownSite {
		v.reason = "earlier verdicts on its site"
		return
	}
	v.reason = cmp.Or(pick(featurePhrases[[2]string{top.family, top.name}]), pick(groundPhrases[best]))
	v.mention = cmp.Or(top.mention, v.mention)
	if head, quotes := strings.CutSuffix(v.reason, "%"); quotes {
		if v.reason = head; top.mention != nil {
			if word := top.keyword(v.rejection == ""); word != nil {
				v.reason += ", most of all “" + text[word.Start:word.End] + "”"
			}
		}
	}
	switch best {
	case byKeySentence:
		v.evidence = v.mention.key()
	case bySection:
		v.evidence = cmp.Or(v.mention.section, v.mention.key())
	}
}

// keyword returns the nearest keyword that speaks the way of a sign, or else
// the word that the sign is. It returns nil if there is neither.
func (s sign) keyword(keep bool) *token {
	classes := [...]sense{opposes | imitates | probes, cites | bibliography | namesRelease | provides}
	if keep {
		classes = [...]sense{hostile | indicates, contacts | installs | enumerates}
	}
	words, from := s.mention.sentence.words, s.mention.word
	if c := cmp.Or(s.mention.key(), s.mention.previous); s.ground != byWording {
		words, from = c.words, len(c.words)
	}
	for _, wanted := range classes {
		for step := range 4 * reach {
			i := from + (step+1)/2*(1-step%2*2) // outwards, to each side in turn
			if i >= 0 && i < len(words) && words[i].sense&wanted != 0 {
				return &words[i]
			}
		}
	}
	if s.word != nil && len(s.word.stem) > 2 && !tfidf.IsStopWord(s.word.stem) {
		return s.word
	}
	return nil
}
