package article

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ctimill/ctimill/mlp"
	"github.com/ctimill/ctimill/tfidf"
)

// A Combination is a choice of features, named by its letter in Tables 7 and 9
// of the GCO paper:
//
//	A  candidate counts, topic words, dictionary ratio
//	B  A and the density of targets
//	C  candidate counts, length
//	D  candidate counts, topic words
//	E  A and the density of actions
//	F  topic words, dictionary ratio, length
//	H  the densities of actions and targets, length
type Combination string

type featureSet uint8

const (
	withCandidates featureSet = 1 << iota
	withTopics
	withLength
	withDictionary
	withActions
	withTargets
)

var combinations = map[Combination]featureSet{
	"A": withCandidates | withTopics | withDictionary,
	"B": withCandidates | withTopics | withDictionary | withTargets,
	"C": withCandidates | withLength,
	"D": withCandidates | withTopics,
	"E": withCandidates | withTopics | withDictionary | withActions,
	"F": withTopics | withDictionary | withLength,
	"H": withActions | withTargets | withLength,
}

func (c Combination) check() error {
	if combinations[c] == 0 {
		return fmt.Errorf("unknown combination %q: use one of %v", c, slices.Sorted(maps.Keys(combinations)))
	}
	return nil
}

const (
	paperTopics = 10   // topic words that the paper takes from each article
	ourTopics   = 30   // and that we take
	maxTopics   = 6000 // of all articles together: with the default layers, a file under 1 MB

	// A term's opening weight halves after openingWords words. The opening
	// weights together count openingShare times as much as the frequencies.
	openingWords = 20
	openingShare = 1.5
)

// An encoding turns features into the network's input: the numeric features,
// then a component for each topic word. It is fitted to the training articles.
type encoding struct {
	Combination Combination `json:"combination"`
	Paper       bool        `json:"paper"`
	Mean        []float64   `json:"mean"`    // of each numeric feature
	Factor      []float64   `json:"factor"`  // applied after the mean is taken off
	Topics      []string    `json:"topics"`  // sorted
	Holding     []int       `json:"holding"` // the number of articles with each topic word
	Articles    int         `json:"articles"`
}

func fitEncoding(examples []Example, c Config) *encoding {
	e := &encoding{Combination: c.Combination, Paper: c.Paper, Articles: len(examples)}
	scale := 1.0
	if combinations[c.Combination]&withTopics != 0 {
		e.fitTopics(examples)
		scale = c.Scale
	}
	columns := make([][]float64, len(e.numbers(Features{})))
	for _, example := range examples {
		for i, x := range e.numbers(example.Features) {
			columns[i] = append(columns[i], x)
		}
	}
	for _, column := range columns {
		mean, deviation := stat.PopMeanStdDev(column, nil)
		factor := 0.0 // what never varied in training says nothing
		if c.Paper {
			mean, factor = 0, 1
		} else if deviation > 1e-9 {
			factor = scale / deviation
		}
		e.Mean, e.Factor = append(e.Mean, mean), append(e.Factor, factor)
	}
	return e
}

// fitTopics unites the articles' top terms. The paper lets each article bring
// its rarest words, mostly names that no other article has; we take only terms
// that several articles share.
func (e *encoding) fitTopics(examples []Example) {
	holding := make(map[string]int)
	for _, example := range examples {
		for _, t := range example.Terms {
			holding[t.Stem]++
		}
	}
	top, least, limit := ourTopics, min(5, 2+len(examples)/250), maxTopics
	if e.Paper {
		top, least, limit = paperTopics, 1, math.MaxInt
	}
	picks := make(map[string]int)
	for _, example := range examples {
		var weights tfidf.Vector
		for _, t := range example.Terms {
			if n := holding[t.Stem]; n >= least {
				weights = append(weights, tfidf.Weight{Term: t.Stem, Value: float64(t.Count) * tfidf.IDF(e.Articles, n)})
			}
		}
		for _, w := range weights.Top(top) {
			picks[w.Term]++
		}
	}
	e.Topics = slices.SortedFunc(maps.Keys(picks), func(a, b string) int { return cmp.Or(picks[b]-picks[a], strings.Compare(a, b)) })
	e.Topics = e.Topics[:min(len(e.Topics), limit)]
	slices.Sort(e.Topics)
	for _, stem := range e.Topics {
		e.Holding = append(e.Holding, holding[stem])
	}
}

// numbers returns the combination's numeric features, not yet standardised.
func (e *encoding) numbers(f Features) (x []float64) {
	set := combinations[e.Combination]
	add := func(feature featureSet, values ...float64) {
		if set&feature != 0 {
			x = append(x, values...)
		}
	}
	count := func(n int) float64 {
		if e.Paper {
			return float64(n)
		}
		return math.Log1p(float64(n))
	}
	add(withCandidates, count(f.IPs), count(f.Domains), count(f.URLs), count(f.Hashes), count(f.CVEs))
	add(withLength, count(f.Words))
	add(withDictionary, f.Dictionary)
	add(withActions, f.Actions)
	add(withTargets, f.Targets)
	return x
}

func (e *encoding) inputs() int { return len(e.Mean) + len(e.Topics) }

func (e *encoding) vector(f Features) mlp.Vector {
	var v mlp.Vector
	for i, x := range e.numbers(f) {
		v.Index, v.Value = append(v.Index, i), append(v.Value, (x-e.Mean[i])*e.Factor[i])
	}
	var frequency, opening []float64
	for _, t := range f.Terms {
		i, ok := slices.BinarySearch(e.Topics, t.Stem)
		if !ok {
			continue
		}
		v.Index = append(v.Index, len(e.Mean)+i)
		if idf := tfidf.IDF(e.Articles, e.Holding[i]); e.Paper {
			frequency, opening = append(frequency, idf*float64(t.Count)), append(opening, 0)
		} else {
			frequency = append(frequency, math.Sqrt(idf)*(1+math.Log(float64(t.Count))))
			opening = append(opening, math.Sqrt(idf)/(1+float64(t.First)/openingWords))
		}
	}
	floats.AddScaled(unit(frequency), openingShare, unit(opening))
	v.Value = append(v.Value, unit(frequency)...)
	return v
}

// unit scales x to length 1 in place, unless it is zero.
func unit(x []float64) []float64 {
	if norm := floats.Norm(x, 2); norm > 0 {
		floats.Scale(1/norm, x)
	}
	return x
}
