package action

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/action/internal/logistic"
	"github.com/ctimill/ctimill/internal/segment"
)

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

// A filter spares the encoder the sentences in which the lexical models see no
// sign of a name, a target, an action or a technique.
type filter struct {
	Weights   []float64 `json:"weights"`
	Threshold float64   `json:"threshold"`
}

// signs are a filter's features.
type signs [5]float64

func signsOf(informative float32, s link.Signals) signs {
	x := signs{1, float64(informative), float64(slices.Max(s.Margins)), float64(slices.Max(s.Peaks))}
	if len(s.Names) > 0 {
		x[4] = 1
	}
	return x
}

func (f *filter) check() error {
	if f != nil && len(f.Weights) != len(signs{}) {
		return errors.New("the filter of sentences is damaged")
	}
	return nil
}

func (f *filter) score(x signs) (z float64) {
	for i, w := range f.Weights {
		z += w * x[i]
	}
	return z
}

// passes reports whether a sentence is worth encoding. All pass a nil filter.
func (f *filter) passes(x signs) bool { return f == nil || f.score(x) >= f.Threshold }

// fitFilter returns the filter that loses few of dev's informative sentences, or
// nil if dev is too small to tell.
func fitFilter(dev []devSet) *filter {
	const lost, enough = 0.03, 200
	var samples []logistic.Sample
	var informative []signs
	for _, d := range dev {
		for i, e := range d.examples {
			if x := d.readings[i].signs; x != (signs{}) {
				if e.Stance != "" { // other sets annotate too little to say that a sentence has nothing
					samples = append(samples, logistic.Sample{Features: x[:], Positive: e.informative(), Weight: 1})
				}
				if e.informative() {
					informative = append(informative, x)
				}
			}
		}
	}
	if min(len(samples), len(informative)) < enough {
		return nil
	}
	f, scores := &filter{Weights: logistic.Fit(samples, []float64{0, 2, 0, 1, 0}, 2)}, make([]float64, len(informative))
	for i, x := range informative {
		scores[i] = f.score(x)
	}
	slices.Sort(scores)
	f.Threshold = scores[int(lost*float64(len(scores)))]
	return f
}
