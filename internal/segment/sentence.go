// Package segment cuts text into sentences, lines and words, and folds names.
package segment

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Span is the half-open range of bytes [Start, End).
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Overlaps reports whether each of two spans starts before the other ends.
func (s Span) Overlaps(other Span) bool { return s.Start < other.End && other.Start < s.End }

// MaxSentence is the length in bytes at which a sentence is ended at the next
// white space, if it has not ended by itself.
const MaxSentence = 2000

// Sentences yields the sentences of text, without the white space around them.
// A line feed always ends one.
func Sentences(text string) iter.Seq[Span] { return sentences(text, true) }

// Lines yields the lines of text that are not blank, without the white space
// around them. A line is cut as a sentence is at [MaxSentence].
func Lines(text string) iter.Seq[Span] { return sentences(text, false) }

// sentences yields the sentences of text if it is prose, else its lines.
func sentences(text string, prose bool) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for start := 0; ; {
			start = len(text) - len(strings.TrimLeftFunc(text[start:], unicode.IsSpace))
			if start == len(text) {
				return
			}
			end := start + sentenceEnd(text[start:], prose)
			if !yield(Span{start, start + len(strings.TrimRightFunc(text[start:end], unicode.IsSpace))}) {
				return
			}
			start = end
		}
	}
}

// sentenceEnd returns the length of the sentence that s starts with.
func sentenceEnd(s string, prose bool) int {
	word := 0 // where the current word starts
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\n':
			return i
		case c == ' ' || c == '\t' || c == 0xc2 && strings.HasPrefix(s[i:], "\u00a0"):
			if i >= MaxSentence || prose && word < i && endsSentence(s[word:i], s[i:], word == 0) {
				return i
			}
			if word = i + 1; c == 0xc2 {
				word++
			}
		case prose && (c == 0xe3 || c == 0xef) && i > 0:
			// Between Latin letters, an ideographic stop is a defanged dot.
			r, size := utf8.DecodeRuneInString(s[i:])
			if (r == '。' || r == '！' || r == '？') && i+size < len(s) && (s[i-1] >= utf8.RuneSelf || s[i+size] >= utf8.RuneSelf) {
				return len(s) - len(strings.TrimLeft(s[i+size:], "”’」』）"))
			}
		}
	}
	return len(s)
}

// endsSentence reports whether a sentence ends with word, given the text after
// it and whether it is the sentence's first word.
func endsSentence(word, after string, first bool) bool {
	if c := word[len(word)-1]; c >= 'a' && c <= 'z' || c == ',' {
		return false
	}
	word = trimCitation(word)
	bare := strings.TrimRight(word, `"')]”’»`)
	if bare == "" || !strings.ContainsAny(bare[len(bare)-1:], ".!?") {
		return false
	}
	for _, dot := range [...]string{"[.]", "(.)"} {
		if strings.HasSuffix(word, dot) {
			return false
		}
	}
	after = strings.TrimLeftFunc(after, unicode.IsSpace)
	next := after[:min(len(after), 24)]
	if i := strings.IndexFunc(next, unicode.IsSpace); i >= 0 {
		next = next[:i]
	}
	initial, _ := utf8.DecodeRuneInString(strings.TrimLeft(next, `"'([“‘«`))
	if strings.ContainsRune(",;:)]", initial) || next == "." {
		return false
	}
	if bare[len(bare)-1] != '.' {
		return !unicode.IsLower(initial) && bare != "Yahoo!"
	}
	stem := strings.TrimLeft(bare[:len(bare)-1], `"'([“‘«`)
	switch lower := strings.ToLower(stem); {
	case first && len(stem) <= 8 && strings.Trim(stem, "0123456789.") == "":
		return false // the number of an item or a section
	case leadsOn(lower):
		return false
	case precedesNumber(lower):
		return !unicode.IsDigit(initial) && !unicode.IsLower(initial)
	case isAbbreviation(lower):
		return opensSentence(next)
	case unicode.IsLower(initial):
		// A name such as "njRAT" or "svchost.exe" may open a sentence.
		return bare == word && !strings.HasSuffix(stem, ".") && len(stem) > 2 &&
			strings.ContainsFunc(strings.TrimRight(next, ".,"), func(r rune) bool { return r == '.' || unicode.IsUpper(r) || unicode.IsDigit(r) })
	}
	return true
}

// trimCitation removes a reference such as "[12]" from the end of word.
func trimCitation(word string) string {
	for strings.HasSuffix(word, "]") {
		rest := strings.TrimRight(word[:len(word)-1], "0123456789,-")
		if !strings.HasSuffix(rest, "[") {
			break
		}
		word = rest[:len(rest)-1]
	}
	return word
}

// leadsOn reports whether s is an abbreviation that never ends a sentence.
func leadsOn(s string) bool {
	switch s {
	case "e.g", "i.e", "eg", "ie", "cf", "vs", "viz", "a.k.a", "aka", "mr", "mrs", "dr", "prof", "incl", "approx", "resp", "esp":
		return true
	}
	return false
}

// precedesNumber reports whether s is an abbreviation when a number follows.
func precedesNumber(s string) bool {
	switch s {
	case "fig", "figs", "no", "nr", "ver", "vol", "pp", "sec", "ref", "tab", "ch", "ca", "rev",
		"jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec":
		return true
	}
	return false
}

// isAbbreviation reports whether s is an initial or an abbreviation that may
// also end a sentence.
func isAbbreviation(s string) bool {
	switch s {
	case "etc", "al", "inc", "ltd", "corp", "co", "jr", "sr", "st", "ms", "gen", "lt", "col", "dept", "govt", "ph.d":
		return true
	}
	for i := range len(s) { // "j", "u.s", "a.m"
		if i%2 == 0 && (s[i] < 'a' || s[i] > 'z') || i%2 == 1 && s[i] != '.' {
			return false
		}
	}
	return len(s)%2 == 1
}

// opensSentence reports whether word is capitalised only to open a sentence.
func opensSentence(word string) bool {
	switch strings.TrimRight(word, ",") {
	case "The", "This", "These", "That", "Those", "It", "Its", "They", "Their", "We", "Our", "He", "She", "There",
		"A", "An", "In", "On", "At", "As", "If", "When", "While", "Once", "After", "Before", "For", "From", "To", "By", "With",
		"However", "But", "Then", "Next", "Finally", "Also", "Additionally", "Although", "Since", "Some", "All", "Each", "Both", "Most":
		return true
	}
	return false
}
