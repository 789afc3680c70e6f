package kg

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/internal/english"
	"github.com/ctimill/ctimill/tfidf"
)

// A verdict says whether some words that spell an entity's name mean it.
type verdict int

const (
	rejected verdict = iota
	doubted          // they do if the text surely names the entity elsewhere
	accepted
)

// The nouns that say what kind of thing a name beside them stands for.
var (
	groupNouns    = strings.Fields("group apt actor actors gang crew hackers")
	campaignNouns = strings.Fields("campaign operation")
	malwareNouns  = strings.Fields("malware ransomware backdoor trojan rat implant rootkit bootkit botnet worm wiper stealer infostealer spyware loader downloader dropper keylogger webshell")
	toolNouns     = strings.Fields("tool utility command framework toolkit")
	namingVerbs   = strings.Fields("dubbed aka codenamed nicknamed")
	programEnds   = strings.Fields("exe dll ps1 py sh bat")
)

func nounsOf(t Type) []string {
	switch t {
	case Group:
		return groupNouns
	case Campaign:
		return campaignNouns
	case Malware:
		return malwareNouns
	case Tool:
		return toolNouns
	}
	return nil
}

func (f *finder) judge(m match) verdict {
	if m.node.Type.IsNamed() {
		return f.judgeProper(m)
	}
	return f.judgeCommon(m)
}

// judgeCommon judges the name of a technique, an artifact or the like, which
// means what its words mean.
func (f *finder) judgeCommon(m match) verdict {
	written := f.written(m)
	if m.first < m.last {
		if len(splitWords(m.name)) == 1 && f.ordinary(m) { // "a ping" is not "Aping"
			return rejected
		}
		return accepted
	}
	if isUpper(m.name) && len(m.key) <= 4 { // "RAM", "CA"
		return verdictOf(strings.HasPrefix(written, m.name))
	}
	if tfidf.IsStopWord(m.key) || len(m.key) < 3 {
		return rejected
	}
	if !f.ordinary(m) {
		return accepted
	}
	// One ordinary word is too little for an alias, for a defence ("Audit"), and
	// for a sub-technique, whose name leans on its parent's ("Server").
	switch t := m.node.Type; {
	case m.name != m.node.Name && t != Concept, t == Mitigation, t == Countermeasure, strings.HasPrefix(m.node.ID, "d3f:") && t == Concept:
		return rejected
	case t == Technique:
		return verdictOf(m.node.Domain == Enterprise && !strings.Contains(m.node.ID, "."))
	}
	return accepted
}

// judgeProper judges the name of a group, a campaign or software.
func (f *finder) judgeProper(m match) verdict {
	written := f.written(m)
	switch {
	case len(m.key) < 2 || !strings.ContainsFunc(m.key, unicode.IsLetter) || isKindNoun(m.key):
		return rejected
	case !f.ordinary(m):
		return accepted
	case m.node.Type == Tool && f.isCommand(m):
		return accepted
	case !f.capitalised(m):
		return rejected
	case m.first < m.last && !f.generic(m):
		return accepted
	case tfidf.IsStopWord(m.key):
		return rejected
	case f.described(m) && (!f.startsSentence(m.first) || written == m.name && !f.generic(m)):
		return accepted
	case written == m.name && isUpper(written) && len(written) > 4 && !f.generic(m) && !isUpper(f.word(m.first-1)) && !isUpper(f.word(m.last+1)) && !f.startsSentence(m.first):
		return accepted // "CHOPSTICK" in running text
	}
	return doubted
}

func verdictOf(ok bool) verdict {
	if ok {
		return accepted
	}
	return rejected
}

func (f *finder) written(m match) string {
	return f.text[f.words[m.first].Start:f.words[m.last].End]
}

// ordinary reports whether the words could be there without meaning a name:
// each is English, a number, an abbreviation, or the trade's own vocabulary.
func (f *finder) ordinary(m match) bool {
	for i := m.first; i <= m.last; i++ {
		word := strings.ToLower(f.word(i))
		if i > m.first && isNumber(word) && !english.Has(strings.ToLower(f.word(i-1))) || word == "apt" && i < m.last && isNumber(f.word(i+1)) {
			return false // "FIN 7", "APT 28"
		}
		short := len(word) <= 3 && !strings.ContainsFunc(word, unicode.IsDigit)
		if !short && !isNumber(word) && !isEnglish(word) && (m.rank < rankGalaxyName || !f.isJargon(word)) {
			return false
		}
	}
	return true
}

func isEnglish(lower string) bool {
	_, size := utf8.DecodeRuneInString(lower)
	return english.Has(lower) || english.Has(strings.ToUpper(lower[:size])+lower[size:]) || english.Has(strings.ToUpper(lower))
}

// jargonDocuments is the number of MITRE's texts that make a word the trade's.
const jargonDocuments = 8

// isJargon reports whether MITRE's catalogues use a word often. If only a galaxy
// has it as a name, they use it for something else.
func (g *Graph) isJargon(word string) bool {
	_, holding := g.frequency(tfidf.Stem(word))
	return holding >= jargonDocuments
}

// generic reports whether a galaxy's name is made of the trade's words only, as
// "Windows Update" and "Remote Access" are.
func (f *finder) generic(m match) bool {
	if m.rank < rankGalaxyName {
		return false
	}
	for i := m.first; i <= m.last; i++ {
		if word := strings.ToLower(f.word(i)); !f.isJargon(word) && !tfidf.IsStopWord(word) && !isNumber(word) && len(word) > 1 {
			return false
		}
	}
	return true
}

// capitalised reports whether the words are written as a name is.
func (f *finder) capitalised(m match) bool {
	if written := f.written(m); written == m.name || len(m.key) <= 3 {
		return written == m.name && written != strings.ToLower(written)
	}
	for i := m.first; i <= m.last; i++ {
		word := f.word(i)
		if r, _ := utf8.DecodeRuneInString(word); unicode.IsLower(r) && (i == m.first || i < m.last && !tfidf.IsStopWord(word) || i == m.last && !isKindNoun(word)) {
			return false
		}
	}
	return true
}

// described reports whether a word beside the name says that it is of the
// entity's type, or that it is a name.
func (f *finder) described(m match) bool {
	nouns := nounsOf(m.node.Type)
	if nouns == nil {
		return false
	}
	before, after := strings.ToLower(f.word(m.first-1)), strings.ToLower(f.word(m.last+1))
	if after == "threat" || after == "hacking" || after == "banking" {
		after = strings.ToLower(f.word(m.last + 2))
	}
	if beside(f.gap(m.last+1)) && slices.Contains(nouns, after) && (after != "command" || !f.commandAndControl(m.last+1)) {
		return true
	}
	if !beside(f.gap(m.first)) {
		return false
	}
	if before == "as" {
		return slices.Contains([]string{"known", "tracked"}, strings.ToLower(f.word(m.first-2))) && !f.generic(m)
	}
	if before == "called" || before == "named" {
		return slices.Contains(nouns, strings.ToLower(f.word(m.first-2)))
	}
	// A capital after "the backdoor" marks a name, but not in a Title Like This.
	return slices.Contains(namingVerbs, before) || slices.Contains(nouns, f.word(m.first-1)) && !f.generic(m)
}

func (f *finder) commandAndControl(i int) bool {
	return strings.EqualFold(f.word(i+1), "control") || strings.EqualFold(f.word(i+2), "control")
}

// isCommand reports whether a tool's name is used as a program's: "the at
// command", "ping.exe", "net user /domain".
func (f *finder) isCommand(m match) bool {
	if f.gap(m.last+1) == "." && slices.Contains(programEnds, strings.ToLower(f.word(m.last+1))) ||
		m.first < m.last && f.gap(m.last) == "." {
		return true
	}
	if m.first < m.last {
		return false
	}
	if tfidf.IsStopWord(m.key) {
		marked := strings.EqualFold(f.word(m.first-1), "the") || strings.ContainsAny(f.gap(m.last+1), quotes)
		return marked && f.described(m)
	}
	if f.written(m) != m.key { // programs are typed in lower case
		return false
	}
	option := func(gap string) bool { return gap == " /" || gap == " -" || gap == ` \\` }
	after := strings.ToLower(f.word(m.last + 1))
	return (after == "command" || after == "utility") && f.described(m) ||
		option(f.gap(m.last+1)) || f.gap(m.last+1) == " " && option(f.gap(m.last+2))
}

// inAddress reports whether the words are part of a host name, a URL or a
// file's extension.
func (f *finder) inAddress(first, last int) bool {
	before, after := f.gap(first), f.gap(last+1)
	if strings.HasSuffix(before, ".") && !startsUpper(f.word(first)) || strings.HasSuffix(before, " .") ||
		strings.HasSuffix(before, "[.]") || strings.HasSuffix(before, "//") || before == "@" || after == "@" || after == "[.]" {
		return true
	}
	next := f.word(last + 1)
	return after == "." && next != "" && !startsUpper(next) && !isNumber(next) && !slices.Contains(programEnds, next)
}

func (f *finder) startsSentence(i int) bool {
	return i == 0 || strings.ContainsAny(f.gap(i), ".!?:\n\t•")
}

const quotes = "\"'`“”‘’"

// beside reports whether a gap is one space, with any quotes.
func beside(gap string) bool {
	gap = strings.Trim(gap, quotes)
	return gap == " " || gap == "\u00a0"
}

func isKindNoun(word string) bool {
	return slices.Contains(groupNouns, word) || slices.Contains(malwareNouns, word) || slices.Contains(toolNouns, word)
}

func isUpper(word string) bool { return word == strings.ToUpper(word) && word != strings.ToLower(word) }

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func startsUpper(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(r)
}
