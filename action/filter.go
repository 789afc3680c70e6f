package action

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/action/internal/logistic"
	"github.com/ctimill/ctimill/action/internal/stance"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/segment"
)

// A filter lets through what has a high enough weighted sum of features.
type filter struct {
	Weights   []float64 `json:"weights"`
	Threshold float64   `json:"threshold"`
}

func (f *filter) check(features int) error {
	if f != nil && len(f.Weights) != features {
		return errors.New("a filter is damaged")
	}
	return nil
}

func (f *filter) score(x []float64) (z float64) {
	for i, w := range f.Weights {
		z += w * x[i]
	}
	return z
}

// passes reports whether features get through. All pass a nil filter.
func (f *filter) passes(x []float64) bool { return f == nil || f.score(x) >= f.Threshold }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// wordy reports whether words make up a third of a text, as they do not in a
// hex dump or a row of numbers.
func wordy(text string) bool {
	var inWords int
	for w := range segment.Words(text) {
		if word := text[w.Start:w.End]; len(word) > 2 && !strings.ContainsFunc(word[:3], unicode.IsDigit) {
			inWords += len(word)
		}
	}
	return inWords > 0 && 3*inWords >= len(text)-strings.Count(text, " ")
}

// The filter of sentences spares the encoder those that cost many tokens and show
// little sign of a name, a target, an action or a technique; the lexical model
// alone gives their techniques. The weights of the signs are fitted from a
// prior, and those of the cost are fixed.
var (
	signPrior   = []float64{0, 2, 0, 1, 0, 0, 0}
	costWeights = []float64{-2, -0.5}
)

// sentenceFeatures returns the signs of a text, and then its cost: the logarithms
// of its tokens a word, which are many in listings and values, and of its tokens.
func sentenceFeatures(text string, tokens []bert.Token, own stance.Margins, s link.Signals) []float64 {
	count := float64(len(tokens) + 2)
	return []float64{
		1, float64(own.Informative()), float64(slices.Max(s.Margins)), float64(slices.Max(s.Peaks)),
		oneIf(len(s.Names) > 0), float64(own[stance.NotProse]), oneIf(hasRareName(text, tokens)),
		math.Log(count / float64(1+len(strings.Fields(text)))), math.Log(count),
	}
}

// hasRareName reports whether the vocabulary lacks a capitalised word of a text.
func hasRareName(text string, tokens []bert.Token) bool {
	for i := 1; i < len(tokens); i++ {
		first, second := tokens[i-1], tokens[i]
		before, _ := utf8.DecodeLastRuneInString(text[:first.Start])
		initial, _ := utf8.DecodeRuneInString(text[first.Start:])
		next, _ := utf8.DecodeRuneInString(text[second.Start:])
		beginsWord := !unicode.IsLetter(before) && !unicode.IsDigit(before) && !strings.ContainsRune(`\/.%_`, before)
		goesOn := first.End == second.Start && (unicode.IsLetter(next) || unicode.IsDigit(next))
		if beginsWord && unicode.IsUpper(initial) && goesOn {
			return true
		}
	}
	return false
}

// fitSentenceFilter returns the filter that loses few of dev's informative
// sentences, or nil if dev is too small to tell.
func fitSentenceFilter(dev []devSet) *filter {
	const lost, enough = 0.08, 200
	var samples []logistic.Sample
	var informative [][]float64
	for _, d := range dev {
		for i, e := range d.examples {
			x := d.readings[i].features
			if x != nil && e.Stance != "" { // other sets annotate too little to say that a sentence has nothing
				samples = append(samples, logistic.Sample{Features: x[:len(signPrior)], Positive: e.informative(), Weight: 1})
			}
			if x != nil && e.informative() {
				informative = append(informative, x)
			}
		}
	}
	if min(len(samples), len(informative)) < enough {
		return nil
	}
	f, scores := &filter{Weights: slices.Concat(logistic.Fit(samples, signPrior, 2), costWeights)}, make([]float64, len(informative))
	for i, x := range informative {
		scores[i] = f.score(x)
	}
	slices.Sort(scores)
	f.Threshold = scores[int(lost*float64(len(scores)))]
	return f
}
