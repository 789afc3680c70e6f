package document

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/internal/segment"
)

// A statement is the mention of a level, with the rest of its sentence. It marks
// the document unless one of the few exemptions in this file is sure to hold: a
// doubt must end in the stricter marking.
type statement struct {
	tlpMention
	before, after string
	exempt        bool
}

func statementAt(text string, m tlpMention) statement {
	before, after := around(text, m.Span, 300)
	if i := strings.LastIndex(before, ". "); i >= 0 {
		before = before[i+2:]
	}
	after, _, _ = strings.Cut(after, ". ")
	return statement{tlpMention: m, before: before, after: after}
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// The words for handling information, and for who may have it, in English and a few other languages.
	handlingWords = pattern(`(?i)disclos|\bshare\b|sharing|(be|not) shared|restrict|limit|recipient|participant|eyes|need.to.know|distribut|releas|forward\b|pass(ed)? (it )?on|` +
		`spread this|exchanged|\bmeans?\b|sources|diffus|partag|destinat|weitergabe|empfänger|verteil|divulg|compart|共有|公開|受信`)
	audienceWords = pattern(`(?i)named|personal|individual|organi[sz]|client|team|internal|community|communities|peers|sector|partner|public|anyone|everyone|\ball\b|world|` +
		`communaut|öffentlich|comuni|públic|組織`)
	// The words around the name of a level in a sentence that defines it.
	definingBefore = pattern(`(?i)\b(may|should|can|must) (use|specify) ["“]?$|^(information|material|content|anything) (marked|labell?ed)( as)? ["“]?$`)
	definingAfter  = pattern(`(?i)^["”]?,? (which )?(means|indicates|signifies|denotes|stands for|restricts|is used|is for)\b`)
	// What may stand before an entry in its line.
	entryLead = pattern(`(?i)(^(legend|key|\w* ?(levels|definitions)): |\btlp[^;|]*[;|] |^\PL*(red|amber|green|white|clear) \()$`)
	// What parts the levels in a list of them.
	listSeparator = pattern(`(?i)^["”]?(,|,? (and|or)| ?/) ?["“]?$`)
	// What follows the name of a level further on in its own entry.
	goesOn = pattern(`^ (information|material|should|may|must|is|when)\b`)
	// A YARA or Suricata rule up to its field for the marking, and a Sigma rule after it.
	ruleField = pattern(`(?i)\bmeta:[^{}]*\btlp *= *["“]\w+$|\bmetadata:[^\n;]*\btlp[ _]\w+$`)
	ruleAfter = pattern(`^\n([ a-z-].*\n)* *(logsource|detection):\n`)
)

// ofItself reports whether the sentence speaks of the document that it is in.
func (s statement) ofItself() bool {
	return hasWord(s.before+" "+s.after, "this", "these", "following", "attached", "herein")
}

// opensEntry reports whether the level could head its entry in a legend. One in
// brackets marks the paragraph after it.
func (s statement) opensEntry() bool {
	return entryLead().MatchString(s.before) ||
		!strings.ContainsFunc(s.before, isLatinLetter) && !strings.HasSuffix(s.before, "(") && !strings.HasSuffix(s.before, "[")
}

// defines reports whether the sentence says what the level means.
func (s statement) defines() bool {
	return definingAfter().MatchString(s.after) || definingBefore().MatchString(s.before)
}

// ofRule reports whether the level is that of a quoted detection rule, and one
// that publishers of rules print in public reports: CLEAR or GREEN.
func (s statement) ofRule(text string) bool {
	if s.tlp.Compare(TLPAmber) >= 0 {
		return false
	}
	return ruleField().MatchString(text[max(0, s.Start-600):s.End]) ||
		text[s.Start] == 't' && ruleAfter().MatchString(text[s.End:min(len(text), s.End+600)])
}

// colour is the level without its "+strict", which legends put on either side of AMBER.
func (s statement) colour() TLP { return TLP(strings.TrimSuffix(string(s.tlp), "+strict")) }

// withoutExempt returns the statements that mark the text. They are in order.
func withoutExempt(text string, all []statement) []statement {
	exemptLegends(text, all, 1)
	exemptLegends(text, all, -1)
	exemptLegends(text, all, 0)
	exemptLists(text, all)
	exemptTags(text, all)
	var defined []TLP
	for i, s := range all {
		word := s.before[strings.LastIndexAny(s.before, " \t")+1:]
		inAddress := strings.Contains(word, "://") && !strings.Contains(text[s.Start:s.End], ":") // of another document
		all[i].exempt = s.exempt || inAddress || s.ofRule(text)
		if s.defines() && !slices.Contains(defined, s.tlp) {
			defined = append(defined, s.tlp)
		}
	}
	all = slices.DeleteFunc(all, func(s statement) bool { return s.exempt })

	// A text that defines just one level, or offers a version under one, bears
	// that level unless it states another.
	aside := func(s statement) bool {
		offered := strings.HasSuffix(s.before, " a ") && strings.HasPrefix(s.after, " version") && !hasWord(s.before, "this", "is", "attached")
		return offered || s.defines() && !s.ofItself()
	}
	if len(defined) > 1 || slices.ContainsFunc(all, func(s statement) bool { return !aside(s) }) {
		return slices.DeleteFunc(all, aside)
	}
	return all
}

// exemptLegends exempts each run of entries that defines three colours or more,
// from loose to strict if direction is 1 and the other way if it is -1. If it is
// 0, a run defines all four in any order.
func exemptLegends(text string, all []statement, direction int) {
	needed := 3
	if direction == 0 {
		needed = 4
	}
	for first := 0; first < len(all); {
		var heads []statement
		end, colours := first, 0
		for ; end < len(all) && !all[end].exempt; end++ {
			s, limit := all[end], len(text)
			if end+1 < len(all) {
				limit = max(s.End, all[end+1].Start)
			}
			gloss := text[s.End:min(limit, s.End+maxGloss)]
			sameEntry := len(heads) > 0 && s.colour() == heads[len(heads)-1].colour()
			if sameEntry && (goesOn().MatchString(s.after) || s.defines() && s.before != "") {
				if s.ofItself() && !s.defines() {
					break
				}
			} else {
				inOrder := len(heads) == 0 || direction == 0 || sameEntry || s.colour().Compare(heads[len(heads)-1].colour()) == direction
				again := slices.ContainsFunc(heads, func(head statement) bool { return head.tlp == s.tlp })
				if !inOrder || again || !s.defines() && (!s.opensEntry() || !opensDefinition(gloss)) {
					break
				}
				if heads = append(heads, s); !sameEntry {
					colours++
				}
			}
			if limit-s.End > maxGloss || !onlyDefines(gloss) {
				end++
				break
			}
		}
		for i := first; i < end && colours >= needed; i++ {
			all[i].exempt = true
		}
		if colours >= needed {
			first = end
		} else {
			first++
		}
	}
}

// maxGloss is the most bytes from one mention in a legend to the next.
const maxGloss = 700

var pastTense = pattern(`\b[a-z]{3,}[^m ]ed\b`) // but not "named"

// opensDefinition reports whether the text after a level's name starts with how to
// handle it, or only names who may have it.
func opensDefinition(gloss string) bool {
	gloss = strings.TrimLeftFunc(gloss, isNoLetter)
	for s := range segment.Sentences(gloss) {
		sentence := gloss[:s.End]
		tells := strings.Count(sentence, " ") > 9 || hasWord(sentence, "is", "are", "was", "were", "has", "had", "saw", "says") || pastTense().MatchString(sentence)
		return (handlingWords().MatchString(sentence) || audienceWords().MatchString(sentence) && !tells) && !holdsEvidence(sentence)
	}
	return false
}

// onlyDefines reports whether each whole sentence of the text between two entries is about handling.
func onlyDefines(gloss string) bool {
	for s := range segment.Sentences(gloss) {
		sentence := gloss[s.Start:s.End]
		whole := s.Start > 1 && strings.HasSuffix(sentence, ".") && strings.Count(sentence, " ") >= 3
		if whole && !handlingWords().MatchString(sentence) && !audienceWords().MatchString(sentence) {
			return false
		}
	}
	return !holdsEvidence(gloss)
}

// exemptLists exempts a sentence's list of all the colours.
func exemptLists(text string, all []statement) {
	for first, end := 0, 1; first < len(all); first, end = end, end+1 {
		colours := map[TLP]bool{all[first].colour(): true}
		for ; end < len(all) && listSeparator().MatchString(text[all[end-1].End:max(all[end-1].End, all[end].Start)]); end++ {
			colours[all[end].colour()] = true
		}
		for i := first; i < end && len(colours) == 4 && !all[first].ofItself(); i++ {
			all[i].exempt = true
		}
	}
}

// exemptTags exempts the tag "tlp:red", and its like, in a manual of some software:
// in a sentence about the protocol itself, and then also wherever it is quoted.
func exemptTags(text string, all []statement) {
	isTag := func(s statement) bool { return text[s.Start:s.End] == "tlp:"+string(s.tlp) }
	manual := false
	for i, s := range all {
		if isTag(s) && hasWord(s.before, "if", "example") && namesTLP(s.before) && !s.ofItself() {
			all[i].exempt, manual = true, true
		}
	}
	for i, s := range all {
		all[i].exempt = s.exempt || manual && isTag(s) && strings.HasSuffix(s.before, `"`)
	}
}
