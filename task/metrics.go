package task

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
)

// A Metric is a head's figure on some examples, from 0 to 1.
type Metric struct {
	Head string // its name, or else its index
	// Name is "accuracy" for a classifier, or "average precision" if its labels
	// are independent; "span F1" for a tagger, by exact match; and "relation F1"
	// for a relater, given the right spans.
	Name  string
	Value float64
}

func (m Metric) String() string { return fmt.Sprintf("%s %s %.3f", m.Head, m.Name, m.Value) }

// A tally is how a head did on some examples.
type tally struct {
	Counts
	ranking []ranked
}

// Evaluate returns a metric for each head that the examples annotate.
func (m *Model) Evaluate(ctx context.Context, examples []Example) ([]Metric, error) {
	if err := cmp.Or(m.checkTrained(), m.adopt(examples)); err != nil {
		return nil, err
	}
	tallies := make([]tally, len(examples)*len(m.Heads))
	err := m.Each(ctx, inputsOf(examples), func(n int, e *Encoding) {
		for i, h := range m.Heads {
			if a := examples[n].annotation(h); h.annotates(a) {
				tallies[i*len(examples)+n] = h.compare(e, a)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	var metrics []Metric
	for i, h := range m.Heads {
		var sum tally
		for _, t := range tallies[i*len(examples):][:len(examples)] {
			sum.Add(t.Counts)
			sum.ranking = append(sum.ranking, t.ranking...)
		}
		if sum.Wanted+sum.Predicted+len(sum.ranking) > 0 {
			metric := h.metric(sum)
			metric.Head = m.nameOf(i)
			metrics = append(metrics, metric)
		}
	}
	return metrics, nil
}

// Counts compare what was predicted with what the labels want.
type Counts struct {
	Hits      int `json:"hits"`
	Predicted int `json:"predicted"`
	Wanted    int `json:"wanted"`
}

// Count compares two sets.
func Count[T comparable](wanted, predicted []T) Counts {
	c := Counts{Predicted: len(predicted), Wanted: len(wanted)}
	for _, w := range wanted {
		if slices.Contains(predicted, w) {
			c.Hits++
		}
	}
	return c
}

// Add adds other counts to c.
func (c *Counts) Add(d Counts) {
	c.Hits, c.Predicted, c.Wanted = c.Hits+d.Hits, c.Predicted+d.Predicted, c.Wanted+d.Wanted
}

// Precision returns the share of hits in what was predicted, or 1 if nothing was.
func (c Counts) Precision() float64 { return share(c.Hits, c.Predicted) }

// Recall returns the share of hits in what was wanted, or 1 if nothing was.
func (c Counts) Recall() float64 { return share(c.Hits, c.Wanted) }

// F1 returns the harmonic mean of precision and recall, or 1 if nothing was
// predicted or wanted.
func (c Counts) F1() float64 { return share(2*c.Hits, c.Predicted+c.Wanted) }

func share(part, whole int) float64 {
	if whole == 0 {
		return 1
	}
	return float64(part) / float64(whole)
}

type ranked struct {
	score, weight float32
	right         bool
}

// averagePrecision returns the mean of the precision at each right item, when
// all are ranked by their scores.
func averagePrecision(all []ranked) float64 {
	var right []ranked
	for _, r := range all {
		if r.right {
			right = append(right, r)
		}
	}
	slices.SortStableFunc(right, func(a, b ranked) int { return cmp.Compare(b.score, a.score) })
	// The wrong items are many, and need no order among themselves.
	wrongBefore := make([]float64, len(right)+1)
	for _, r := range all {
		if !r.right {
			at, _ := slices.BinarySearchFunc(right, r.score, func(a ranked, score float32) int { return cmp.Compare(score, a.score) })
			wrongBefore[at] += float64(r.weight)
		}
	}
	var wrong, sum float64
	for i := range right {
		wrong += wrongBefore[i]
		sum += float64(i+1) / (float64(i+1) + wrong)
	}
	return sum / float64(max(1, len(right)))
}

// Bootstrap returns a 95% interval for a figure over n items, such as documents,
// from 2,000 draws of n with replacement. The draws are the same on every call.
// figure is given the indexes of the items drawn.
func Bootstrap(n int, figure func(drawn []int) float64) (low, high float64) {
	const draws = 2000
	random, drawn, values := rand.New(rand.NewPCG(1, 2)), make([]int, n), make([]float64, draws)
	for d := range values {
		for i := range drawn {
			drawn[i] = random.IntN(n)
		}
		values[d] = figure(drawn)
	}
	slices.Sort(values)
	return values[draws/40], values[draws-1-draws/40]
}
