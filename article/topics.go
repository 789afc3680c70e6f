package article

import (
	"cmp"
	_ "embed"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/tfidf"
)

// frequencies holds a number of security articles, then a line for each common
// stem with the number of them that hold it.
//
//go:embed frequencies.txt
var frequencies string

var background = sync.OnceValue(func() *tfidf.Corpus {
	fields := strings.Fields(frequencies)
	corpus := &tfidf.Corpus{Frequency: make(map[string]int, len(fields)/2)}
	corpus.Documents, _ = strconv.Atoi(fields[0])
	for pair := range slices.Chunk(fields[1:], 2) {
		corpus.Frequency[pair[0]], _ = strconv.Atoi(pair[1])
	}
	return corpus
})

// Rarity is a stem's inverse document frequency among security articles. It is
// above zero even for "malware", and bounded for a stem that they lack.
func Rarity(stem string) float64 { return 0.5 + min(background().IDF(stem), 4) }

// Topics returns up to n words that say what d is about, best first, in lower
// case. They are ranked by TF-IDF against a table of security articles. The
// title counts most; code, tables, repeated lines and addresses count little or
// nothing. Of the words with one stem, the most frequent stands for all.
func Topics(d *document.Document, n int) []string {
	counts := make(map[string]float64)
	count := func(text string, weight float64) {
		for word := range tfidf.Words(withoutValues(text, ioc.Scan(text))) {
			counts[word] += weight
		}
	}
	count(d.Title, 4)
	seen := make(map[string]bool)
	for s := range d.Sentences() {
		text := d.Text[s.Start:s.End]
		switch {
		case seen[text]:
		case isProse(s.Node, text), s.Node.Tag == document.Heading:
			count(text, 1)
		default:
			count(text, 1.0/16)
		}
		seen[text] = true
	}

	type topic struct {
		word   string
		weight float64
	}
	stems := make(map[string]topic)
	for word, times := range counts {
		if !isTopical(word) {
			continue
		}
		stem := tfidf.Stem(word)
		t := stems[stem]
		if t.word == "" || times > counts[t.word] || times == counts[t.word] && word < t.word {
			t.word = word
		}
		t.weight += times // sixteenths add exactly, in any order
		stems[stem] = t
	}
	topics := make([]topic, 0, len(stems))
	for stem, t := range stems {
		topics = append(topics, topic{t.word, math.Pow(t.weight, 0.8) * Rarity(stem)})
	}
	slices.SortFunc(topics, func(a, b topic) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), strings.Compare(a.word, b.word))
	})
	words := make([]string, max(0, min(n, len(topics))))
	for i := range words {
		words[i] = topics[i].word
	}
	return words
}

// isTopical reports whether a lower-case word could name a subject.
func isTopical(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	switch word {
	case "figure", "fig", "table", "page", "appendix", "http", "https", "www", "com":
		return false
	}
	return (len(word) > 2 || word == "c2") && len(word) <= 30 && unicode.IsLetter(first) && !tfidf.IsStopWord(word)
}

// withoutValues returns text with a space in place of each of its values.
func withoutValues(text string, values []ioc.Candidate) string {
	if len(values) == 0 {
		return text
	}
	var rest strings.Builder
	at := 0
	for _, v := range values {
		rest.WriteString(text[at:v.Start])
		rest.WriteByte(' ')
		at = v.End
	}
	rest.WriteString(text[at:])
	return rest.String()
}

// isProse reports whether a sentence is running text, and not code, a label or
// a list of values.
func isProse(n *document.Node, text string) bool {
	if n.Tag == document.Pre || n.Tag == document.Heading || len(text) < 30 {
		return false
	}
	var letters, others int
	for _, r := range text {
		switch {
		case unicode.IsLetter(r):
			letters++
		case strings.ContainsRune(`{}=<>|\_$;`, r):
			others += 4
		case r != ' ':
			others++
		}
	}
	return letters >= 3*others
}
