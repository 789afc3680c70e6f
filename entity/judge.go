package entity

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ctimill/ctimill/mlp"
)

// features describe one candidate by name. A name that is set twice keeps the
// greater value, so a candidate's features pool those of its places.
type features map[string]float64

func (f features) set(name string, value float64) {
	if old, ok := f[name]; value != 0 && (!ok || value > old) {
		f[name] = value
	}
}

func (f features) flag(name string, on bool) {
	if on {
		f[name] = 1
	}
}

// count sets a feature that grows with the logarithm of n, and is near 1 at 20.
func (f features) count(name string, n float64) { f.set(name, math.Log1p(n)/3) }

// The values of a word beside a candidate, and of one elsewhere in its sentence.
// They are small so that the penalty on weights holds words, which are many and
// rare, more tightly than counts and probabilities.
const (
	nearWord = 0.5
	farWord  = 0.15
)

// A judge is a perceptron over named features.
type judge struct {
	Features []string `json:"features"` // sorted
	Classes  []string `json:"classes"`  // sorted
	network  *mlp.Network
	index    map[string]int
}

// A verdict is the probability of each of a judge's classes.
type verdict struct {
	classes       []string
	probabilities []float64
}

func (v verdict) of(class string) float64 {
	if i, ok := slices.BinarySearch(v.classes, class); ok {
		return v.probabilities[i]
	}
	return 0
}

// The classes of a judge that answers yes or no.
const (
	no  = "no"
	yes = "yes"
)

func classOf(truth bool) string {
	if truth {
		return yes
	}
	return no
}

func (j *judge) indexFeatures() {
	j.index = make(map[string]int, len(j.Features))
	for i, name := range j.Features {
		j.index[name] = i
	}
}

// vector puts the components in order, so that sums do not depend on a map's.
func (j *judge) vector(f features) mlp.Vector {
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

func (j *judge) decide(f features) verdict {
	return verdict{j.Classes, j.network.Probabilities(j.vector(f))}
}

// A sample is a labelled candidate.
type sample struct {
	features features
	class    string
	report   string
}

// A recipe says how to fit a judge.
type recipe struct {
	hidden  int     // units; 0 is logistic regression
	penalty float64 // on the squared weights
	reports int     // in which a feature must occur to be used
}

func (r recipe) fit(ctx context.Context, samples []sample) (*judge, error) {
	type usage struct {
		last    string
		reports int
	}
	used, classes := map[string]usage{}, map[string]bool{}
	for _, s := range samples {
		classes[s.class] = true
		for name := range s.features {
			if u := used[name]; u.reports == 0 || u.last != s.report {
				used[name] = usage{s.report, u.reports + 1}
			}
		}
	}
	maps.DeleteFunc(used, func(_ string, u usage) bool { return u.reports < r.reports })
	if len(classes) < 2 || len(used) == 0 {
		return nil, fmt.Errorf("too few labels: %d candidates of %d classes", len(samples), len(classes))
	}
	j := &judge{Features: slices.Sorted(maps.Keys(used)), Classes: slices.Sorted(maps.Keys(classes))}
	j.indexFeatures()
	x, y := make([]mlp.Vector, len(samples)), make([]int, len(samples))
	for i, s := range samples {
		x[i] = j.vector(s.features)
		y[i], _ = slices.BinarySearch(j.Classes, s.class)
	}
	config := mlp.Config{Inputs: len(j.Features), Alpha: r.penalty, Iterations: 150, Seed: 1}
	if r.hidden > 0 {
		config.Hidden = []int{r.hidden}
	}
	var err error
	j.network, _, err = mlp.Fit(ctx, x, y, config)
	return j, err
}

// rounded keeps three decimals of a probability, and never makes it 0 or 1.
func rounded(p float64) float64 { return min(max(math.Round(1000*p), 1), 999) / 1000 }

func ratio[T int | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
