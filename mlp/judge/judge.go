// Package judge is a small perceptron over named features, for the judgements
// that rules make badly: a caller describes each candidate in [Features], a
// [Recipe] fits a [Judge] to labelled ones, and [Recipe.CrossFit] says how well it
// does on those that it has not seen.
package judge

import (
	"math"
	"slices"

	"github.com/ctimill/ctimill/mlp"
)

// Features describe one candidate. A name that is set twice keeps the greater
// value, so a candidate's features pool those of its places.
type Features map[string]float64

// Set gives a feature a value, unless that is 0 or it has a greater one.
func (f Features) Set(name string, value float64) {
	if old, ok := f[name]; value != 0 && (!ok || value > old) {
		f[name] = value
	}
}

// Flag sets a feature to 1 if on is true.
func (f Features) Flag(name string, on bool) {
	if on {
		f[name] = 1
	}
}

// Count sets a feature that grows with the logarithm of n, and is near 1 at 20.
func (f Features) Count(name string, n float64) { f.Set(name, math.Log1p(n)/3) }

// A Judge is a fitted perceptron. It is safe for concurrent use. Its JSON form has
// only the names; [Tensors] and [Load] keep the weights.
type Judge struct {
	Features []string `json:"features"` // sorted
	Classes  []string `json:"classes"`  // sorted
	network  *mlp.Network
	index    map[string]int
}

// A Verdict is the probability of each of a judge's classes.
type Verdict struct {
	Classes       []string
	Probabilities []float64
}

// Of returns the probability of a class, which is 0 if the judge lacks it.
func (v Verdict) Of(class string) float64 {
	if i, ok := slices.BinarySearch(v.Classes, class); ok {
		return v.Probabilities[i]
	}
	return 0
}

// The classes of a judge that answers yes or no.
const (
	No  = "no"
	Yes = "yes"
)

// ClassOf returns [Yes] or [No].
func ClassOf(truth bool) string {
	if truth {
		return Yes
	}
	return No
}

// Decide judges a candidate. It ignores the features that it was not fitted to.
func (j *Judge) Decide(f Features) Verdict {
	return Verdict{j.Classes, j.network.Probabilities(j.vector(f))}
}

func (j *Judge) indexFeatures() {
	j.index = make(map[string]int, len(j.Features))
	for i, name := range j.Features {
		j.index[name] = i
	}
}

// vector puts the components in order, so that sums do not depend on a map's.
func (j *Judge) vector(f Features) mlp.Vector {
	v := mlp.Vector{Index: make([]int, 0, len(f))}
	for name := range f {
		if i, ok := j.index[name]; ok {
			v.Index = append(v.Index, i)
		}
	}
	slices.Sort(v.Index)
	v.Value = make([]float64, len(v.Index))
	for k, i := range v.Index {
		v.Value[k] = f[j.Features[i]]
	}
	return v
}

// Rounded keeps three decimals of a probability, and never makes it 0 or 1.
func Rounded(p float64) float64 { return min(max(math.Round(1000*p), 1), 999) / 1000 }
