package store

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/tfidf"
)

// keywordCount is the number of stems that stand for a report's wording.
const keywordCount = 100

// weights are those of a report's keywords, names or techniques, as a vector of length 1.
type weights map[string]float64

func (w weights) normalize() weights {
	sum := 0.0
	for _, key := range w.keys() {
		sum += w[key] * w[key]
	}
	for key := range w {
		w[key] /= math.Sqrt(sum)
	}
	return w
}

func (w weights) keys() []string { return slices.Sorted(maps.Keys(w)) }

// keywordsOf returns the stems that best tell a report from other security
// articles, and the commonest spelling of each. They do not depend on the store,
// so they are chosen once. Indicators are no words.
func keywordsOf(r *ctimill.Report) (keywords weights, spellings map[string]string) {
	const longest = 24 // bytes of a word
	text := []byte(r.Text)
	for in := range values(r) {
		for _, place := range in.Places {
			if within(r, place) {
				copy(text[place.Start:], bytes.Repeat([]byte{' '}, place.End-place.Start))
			}
		}
	}
	words := map[string]int{}
	for word := range tfidf.Words(string(text)) {
		if len(word) > 1 && len(word) <= longest {
			words[word]++
		}
	}
	counts, spellings := map[string]int{}, map[string]string{}
	for word, count := range words {
		if tfidf.IsStopWord(word) || isNumber(word) {
			continue
		}
		stem := tfidf.Stem(word)
		if best := spellings[stem]; count > words[best] || count == words[best] && word < best {
			spellings[stem] = word
		}
		counts[stem] += count
	}
	var all tfidf.Vector
	for _, stem := range slices.Sorted(maps.Keys(counts)) {
		all = append(all, tfidf.Weight{Term: stem, Value: math.Sqrt(float64(counts[stem])) * article.Rarity(stem)})
	}
	keywords = weights{}
	for _, w := range all.Top(keywordCount) {
		keywords[w.Term] = w.Value
	}
	keywords.normalize()
	for stem, weight := range keywords {
		keywords[stem] = math.Round(weight*1000) / 1000 // they are stored as text
	}
	return keywords, spellings
}

// isNumber reports whether a word is one, or a piece of a hex dump.
func isNumber(word string) bool {
	isHex := strings.Trim(strings.TrimPrefix(word, "0x"), "0123456789abcdef") == ""
	return !strings.ContainsFunc(word, unicode.IsLetter) || isHex && (len(word) == 2 || strings.ContainsFunc(word, unicode.IsDigit))
}
