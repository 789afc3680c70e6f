package advice

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/mlp/judge"
	"github.com/ctimill/ctimill/tfidf"
)

const (
	mostRecommendations = 3
	// A recommendation has so many bytes at least and at most.
	shortestRecommendation, longestRecommendation = 20, 400
	// repeats is the cosine from which one sentence says what another has said.
	repeats = 0.35
)

// Recommendations returns the few sentences in which a report's authors most
// surely tell defenders something concrete to do.
func (m *Model) Recommendations(d *document.Document) []Item {
	var found []Item
	t := read(newText(d))
	for i, s := range t.sentences {
		if !quotable(t.sentence(i)) {
			continue
		}
		if p := m.probability(recommended, t.recommendationFeatures(i)); p >= likely {
			found = append(found, Item{
				Kind: Recommendation, Name: t.sentence(i), Why: "The report's authors recommend it.", Confidence: p, Evidence: d.Passage(s),
			})
		}
	}
	slices.SortStableFunc(found, func(a, b Item) int { return cmp.Compare(b.Confidence, a.Confidence) })
	var (
		chosen []Item
		said   []tfidf.Vector
	)
	for _, item := range found {
		v := tfidf.Weigh(tfidf.Terms(item.Name), func(string) float64 { return 1 })
		if len(chosen) < mostRecommendations && !slices.ContainsFunc(said, func(w tfidf.Vector) bool { return tfidf.Cosine(v, w) >= repeats }) {
			chosen, said = append(chosen, item), append(said, v)
		}
	}
	return chosen
}

// quotable reports whether a sentence can stand by itself in a list: it is neither
// a row of a table, nor the introduction to a list, nor the end of a broken line.
func quotable(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	fits := shortestRecommendation <= len(s) && len(s) <= longestRecommendation && strings.Count(s, " ") >= 3
	return fits && !unicode.IsLower(first) && !strings.HasSuffix(s, ":") && !strings.Contains(s, "\t")
}

// nearSentences is how far on each side of a sentence its context reaches.
const nearSentences = 3

// A reading is a text with the cues of each sentence.
type reading struct {
	text
	cues []cues
}

func read(t text) reading {
	r := reading{t, make([]cues, len(t.sentences))}
	for i := range r.cues {
		r.cues[i] = cuesOf(t.sentence(i), wordsOf(t.sentence(i)))
	}
	return r
}

func (r reading) recommendationFeatures(i int) judge.Features {
	s := r.sentence(i)
	words := wordsOf(s)
	f := make(judge.Features, 2*len(words))
	r.cues[i].describe(f)
	for k, w := range words {
		f.Set(w, 0.5)
		if c, ok := cueOf()[w]; ok && c <= defender && k+1 < len(words) {
			f.Set(w+" "+words[k+1], 0.5)
		}
	}
	setWords(f, "first:", words[:min(len(words), 1)], 0.7)
	if r.cues[i].urges() {
		setWords(f, "heading:", wordsOf(r.heading(i)), 0.5)
	}
	var urging, controls float64
	for k := max(0, i-nearSentences); k < min(len(r.cues), i+nearSentences+1); k++ {
		if k != i && r.cues[k].urges() {
			urging++
			controls += float64(r.cues[k].counts[control])
		}
	}
	f.Set("#urging near", math.Sqrt(urging))
	f.Set("#controls near", math.Log1p(controls))
	f.Set("#place", float64(i)/float64(len(r.cues)))
	f.Set("#length", math.Log(float64(1+len(words)))/3)
	f.Flag("#stop", strings.HasSuffix(s, "."))
	return f
}
