// Package names finds the names of techniques in sentences. Reports often list
// them in a table, and a name is all that a technique newer than the model has
// in common with its words.
package names

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/tfidf"
)

// An Index holds names. The zero value is empty.
type Index struct {
	byFirst map[string][]name
}

type name struct {
	rest []string
	id   int
}

// Add gives id a name. Several ids may share one.
func (x *Index) Add(text string, id int) {
	var stems []string
	for _, w := range split(text) {
		stems = append(stems, w.stem)
	}
	if len(stems) == 0 {
		return
	}
	if x.byFirst == nil {
		x.byFirst = make(map[string][]name)
	}
	x.byFirst[stems[0]] = append(x.byFirst[stems[0]], name{stems[1:], id})
}

// A Match is a name in a sentence.
type Match struct {
	ID     int
	Words  int     // the name's length
	Titled bool    // every word of it begins with a capital
	Share  float64 // of the sentence's words, those in this or any other name
}

// Find returns the longest names in a sentence, whatever their inflection.
func (x *Index) Find(sentence string) []Match {
	var matches []Match
	words, covered := split(sentence), 0
	for at := 0; at < len(words); {
		first, longest := len(matches), 0
		for _, n := range x.byFirst[words[at].stem] {
			length := 1 + len(n.rest)
			if length < longest || at+length > len(words) ||
				!slices.EqualFunc(n.rest, words[at+1:at+length], func(s string, w word) bool { return s == w.stem }) {
				continue
			}
			if length > longest {
				matches, longest = matches[:first], length
			}
			titled := !slices.ContainsFunc(words[at:at+length], func(w word) bool { return !w.capital })
			matches = append(matches, Match{ID: n.id, Words: length, Titled: titled})
		}
		covered += longest
		at += max(1, longest)
	}
	for i := range matches {
		matches[i].Share = float64(covered) / float64(len(words))
	}
	return matches
}

type word struct {
	stem    string
	capital bool
}

// split returns the words of text but for function words and numbers. It also
// parts words at an inner capital, since cells of a table often lose the space
// between them.
func split(text string) []word {
	var words []word
	add := func(w string) {
		first, _ := utf8.DecodeRuneInString(w)
		if lower := strings.ToLower(w); !tfidf.IsStopWord(lower) && unicode.IsLetter(first) {
			words = append(words, word{tfidf.Stem(lower), unicode.IsUpper(first)})
		}
	}
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, afterLower := 0, false
		for i, r := range field {
			if afterLower && unicode.IsUpper(r) {
				add(field[start:i])
				start = i
			}
			afterLower = unicode.IsLower(r)
		}
		add(field[start:])
	}
	return words
}
