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
	toolNouns     = append(strings.Fields("tool utility command framework toolkit"), malwareNouns...)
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
	if !isEnglish(m.key) && len(m.key) > 3 {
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
	switch {
	case len(m.key) < 2 || !strings.ContainsFunc(m.key, unicode.IsLetter) || KindOfNoun(m.key) != "":
		return rejected
	case m.node.Type == Tool && m.rank < rankGalaxyName && f.isCommand(m):
		return accepted
	case f.generic(m):
		return rejected
	case f.ordinary(m):
		return f.judgeOrdinary(m)
	case f.described(m) || f.distinctive(m):
		return accepted
	}
	return doubted
}

// judgeOrdinary judges a proper name that is made of ordinary words.
func (f *finder) judgeOrdinary(m match) verdict {
	written := f.written(m)
	switch {
	case !f.capitalised(m) || tfidf.IsStopWord(m.key):
		return rejected
	case f.described(m) && (written == m.name || !f.startsSentence(m.first)):
		return accepted
	case m.last == m.first+1 && isNumber(f.word(m.last)):
		return doubted // "Group 5" numbers any list
	case m.first < m.last && f.distinctive(m):
		return accepted // "Fancy Bear"
	case m.rank < rankGalaxyName && written == m.name && isUpper(written) && len(written) > 4 &&
		!isUpper(f.word(m.first-1)) && !isUpper(f.word(m.last+1)) && !f.startsSentence(m.first):
		return accepted // "CHOPSTICK" in running text
	}
	return doubted
}

// distinctive reports whether a name can be believed without a word beside it
// that describes it. ATT&CK's can. The galaxies' are gathered more freely, and
// hold names of firms, products, ciphers and people.
func (f *finder) distinctive(m match) bool {
	written := f.written(m)
	switch {
	case m.node.Type == Tool && m.rank < rankGalaxyName:
		return true
	case len(m.key) <= 4 && written != m.name: // "zlib" is not ZLib
		return false
	case m.rank < rankGalaxyName:
		return true
	case written == strings.ToLower(written) && written != m.name:
		return false
	case m.node.source == ransomwareSource:
		return f.nearRansom(m)
	case m.rank >= rankGalaxyAlias && m.first == m.last: // "HoneyMyte" or "UNC2452", but not "Foxmail"
		return written == m.name && (isCamelCase(written) || isNumber(written[len(written)-1:]))
	}
	return true
}

// ransomwareSource names each strain after its note or its file extension.
const ransomwareSource = "misp-ransomware"

func (f *finder) nearRansom(m match) bool {
	const reach = 12 // words
	for i := m.first - reach; i <= m.last+reach; i++ {
		if word := f.word(i); len(word) >= 6 && strings.EqualFold(word[:6], "ransom") {
			return true
		}
	}
	return false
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
// each is English, a number or an abbreviation.
func (f *finder) ordinary(m match) bool {
	for i := m.first; i <= m.last; i++ {
		word := nameKey(f.word(i))
		if i < m.last && (word == "apt" || isUpper(f.word(i))) && isNumber(f.word(i+1)) {
			return false // "APT 28"
		}
		if len(word) > 3 && !isNumber(word) && !isEnglish(word) {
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

// generic reports whether a name that only a galaxy has is made of words that
// stand before "malware" in any report: those that MITRE's catalogues often use
// ("Android", "Windows Update"), and nationalities.
func (f *finder) generic(m match) bool {
	if m.rank < rankGalaxyName || isCamelCase(m.name) && f.written(m) == m.name {
		return false
	}
	for i := m.first; i <= m.last; i++ {
		word := nameKey(f.word(i))
		if i > m.first && isNumber(word) {
			return false
		}
		if _, holding := f.frequency(tfidf.Stem(word)); holding < jargonDocuments && !tfidf.IsStopWord(word) && !isNumber(word) && !isNationality(word) {
			return false
		}
	}
	return true
}

func isNationality(lower string) bool {
	ends := func(suffix string) bool { return strings.HasSuffix(lower, suffix) }
	return len(lower) > 5 && slices.ContainsFunc([]string{"ian", "ean", "can", "man", "ese", "ish", "ch"}, ends) && !english.Has(lower) && isEnglish(lower)
}

// capitalised reports whether the words are written as a name is.
func (f *finder) capitalised(m match) bool {
	if written := f.written(m); written == m.name || len(m.key) <= 3 {
		return written == m.name && written != strings.ToLower(written)
	}
	for i := m.first; i <= m.last; i++ {
		word := f.word(i)
		if r, _ := utf8.DecodeRuneInString(word); unicode.IsLower(r) && (i == m.first || i < m.last && !tfidf.IsStopWord(word) || i == m.last && KindOfNoun(word) == "") {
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
	if beside(f.gap(m.last+1)) && slices.Contains(nouns, after) && (after != "command" || m.rank < rankGalaxyName && !f.commandAndControl(m.last+1)) {
		return true
	}
	if !beside(f.gap(m.first)) {
		return false
	}
	if before == "as" {
		return slices.Contains([]string{"known", "tracked"}, strings.ToLower(f.word(m.first-2)))
	}
	if before == "called" || before == "named" {
		return slices.Contains(nouns, strings.ToLower(f.word(m.first-2)))
	}
	// A capital after "the backdoor" marks a name, but not in a Title Like This.
	return slices.Contains(namingVerbs, before) || slices.Contains(nouns, f.word(m.first-1))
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

// KindOfNoun returns the type that a word in lower case gives to a name beside
// it, as "group" and "backdoor" do. For other words it is empty.
func KindOfNoun(word string) Type {
	for _, t := range []Type{Group, Campaign, Malware, Tool} {
		if slices.Contains(nounsOf(t), word) {
			return t
		}
	}
	return ""
}

func isUpper(word string) bool { return word == strings.ToUpper(word) && word != strings.ToLower(word) }

func isNumber(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

func startsUpper(word string) bool {
	r, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(r)
}

// isCamelCase reports whether a capital follows a small letter.
func isCamelCase(word string) bool {
	last := ' '
	for _, r := range word {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			return true
		}
		last = r
	}
	return false
}
