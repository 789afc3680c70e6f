// Package crf is a linear-chain conditional random field over BIO tags.
//
// Tag 0 is outside any span; 2k+1 begins a span of kind k and 2k+2 continues
// it. A path that continues a span which has not begun has no probability.
// Every function takes O(words × tags²) time.
package crf

import "math"

// Outside is the tag of a word that is in no span.
const Outside = 0

// Begin returns the tag of the first word of a span of the given kind.
func Begin(kind int) int { return 2*kind + 1 }

// Inside returns the tag of the further words of a span of the given kind.
func Inside(kind int) int { return 2*kind + 2 }

// A Chain scores paths of tags. Its methods take emission scores of shape
// [words, Tags].
type Chain struct {
	Tags int
	// Transitions has shape [Tags, Tags]: from the row's tag to the column's.
	// The first word is entered from Outside.
	Transitions []float32
}

func (c Chain) step(from, to int) float64 {
	if to != Outside && to%2 == 0 && from != to && from != to-1 {
		return math.Inf(-1)
	}
	return float64(c.Transitions[from*c.Tags+to])
}

// A Span is a run of words of one kind.
type Span struct{ Start, End, Kind int }

// Decode returns the spans of the most probable path (Viterbi).
func (c Chain) Decode(emissions []float32) []Span {
	n := len(emissions) / c.Tags
	if n == 0 {
		return nil
	}
	best, back := make([]float64, len(emissions)), make([]int, len(emissions))
	for to := range c.Tags {
		best[to] = c.step(Outside, to) + float64(emissions[to])
	}
	for i := c.Tags; i < len(emissions); i += c.Tags {
		for to := range c.Tags {
			top := math.Inf(-1)
			for from := range c.Tags {
				if s := best[i-c.Tags+from] + c.step(from, to); s > top {
					top, back[i+to] = s, from
				}
			}
			best[i+to] = top + float64(emissions[i+to])
		}
	}
	path, last := make([]int, n), best[(n-1)*c.Tags:]
	for tag, s := range last {
		if s > last[path[n-1]] {
			path[n-1] = tag
		}
	}
	for i := n - 1; i > 0; i-- {
		path[i-1] = back[i*c.Tags+path[i]]
	}
	var spans []Span
	for i, tag := range path {
		switch {
		case tag%2 == 1:
			spans = append(spans, Span{i, i + 1, tag / 2})
		case tag != Outside && len(spans) > 0:
			spans[len(spans)-1].End = i + 1
		}
	}
	return spans
}

// Loss returns the negative log-probability of a path, and adds its gradient,
// times weight, to dEmissions and dTransitions (forward-backward).
func (c Chain) Loss(emissions []float32, path []int, weight float32, dEmissions, dTransitions []float32) float64 {
	n, k := len(path), c.Tags
	if n == 0 {
		return 0
	}
	steps := make([]float64, k*k)
	for i := range steps {
		steps[i] = math.Exp(c.step(i/k, i%k))
	}
	// Row i+1 of alpha belongs to word i. Each row is scaled to sum to 1.
	alpha, emit, scale := make([]float64, (n+1)*k), make([]float64, n*k), make([]float64, n)
	alpha[Outside] = 1
	var loss float64
	previous := Outside
	for i, tag := range path {
		row := emissions[i*k : (i+1)*k]
		for to := range k {
			emit[i*k+to] = math.Exp(float64(row[to] - row[tag]))
			for from := range k {
				alpha[(i+1)*k+to] += alpha[i*k+from] * steps[from*k+to] * emit[i*k+to]
			}
			scale[i] += alpha[(i+1)*k+to]
		}
		for to := range k {
			alpha[(i+1)*k+to] /= scale[i]
		}
		loss += math.Log(scale[i]) - c.step(previous, tag)
		dEmissions[i*k+tag] -= weight
		dTransitions[previous*k+tag] -= weight
		previous = tag
	}
	beta, before := make([]float64, k), make([]float64, k)
	for tag := range beta {
		beta[tag] = 1
	}
	for i := n - 1; i >= 0; i-- {
		clear(before)
		for to := range k {
			dEmissions[i*k+to] += weight * float32(alpha[(i+1)*k+to]*beta[to])
			for from := range k {
				onward := steps[from*k+to] * emit[i*k+to] * beta[to] / scale[i]
				before[from] += onward
				dTransitions[from*k+to] += weight * float32(alpha[i*k+from]*onward)
			}
		}
		beta, before = before, beta
	}
	return loss
}
