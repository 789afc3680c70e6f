package advice

import (
	"slices"
	"sort"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/mlp/judge"
	"github.com/ctimill/ctimill/tfidf"
)

// A text is a report cut into sentences. The judges read words alone, so they
// need no encoder, and judge a stored report as they do a new one.
type text struct {
	*document.Document
	sentences []document.Span
}

func newText(d *document.Document) text { return text{d, slices.Collect(segment.Sentences(d.Text))} }

// sentence returns "" for an index past either end.
func (t text) sentence(i int) string {
	if i < 0 || i >= len(t.sentences) {
		return ""
	}
	return t.Text[t.sentences[i].Start:t.sentences[i].End]
}

// at returns the index of the sentence that holds an offset, or follows it.
func (t text) at(offset int) int {
	return sort.Search(len(t.sentences), func(i int) bool { return t.sentences[i].End > offset })
}

// The most bytes in a heading, and the most sentences that it is taken to head.
const (
	longestHeading = 60
	headingReach   = 12
)

// heading returns the short line or the introduction to a list that last stood
// before a sentence.
func (t text) heading(i int) string {
	for k := i - 1; k >= max(0, i-headingReach); k-- {
		s := t.sentence(k)
		if last := s[len(s)-1]; last == ':' || len(s) <= longestHeading && last != '.' {
			return s
		}
	}
	return ""
}

// stemLength is where words are cut, which joins most of their forms at no cost.
const stemLength = 7

// wordsOf returns the first letters of each word in lower case, and "0" for each
// that starts with a digit.
func wordsOf(s string) []string {
	var words []string
	for w := range tfidf.Words(s) {
		if '0' <= w[0] && w[0] <= '9' {
			w = "0"
		}
		words = append(words, strings.ToValidUTF8(w[:min(len(w), stemLength)], ""))
	}
	return words
}

func setWords(f judge.Features, prefix string, words []string, value float64) {
	for _, w := range words {
		f.Set(prefix+w, value)
	}
}
