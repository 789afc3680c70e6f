package task

import (
	"iter"
	"math"
	"slices"
)

// A chain is a linear-chain conditional random field over BIO tags. Tag 0 is
// outside any span; 2k+1 begins a span of label k and 2k+2 continues it. A path
// that continues a span which has not begun has no probability.
//
// Its methods take emission scores of shape [words, tags], and O(words × tags²)
// time.
type chain struct {
	tags int
	// transitions has shape [tags, tags]: from the row's tag to the column's.
	// The first word is entered from outside.
	transitions []float32
}

func (c chain) step(from, to int) float64 {
	if continues := to != 0 && to%2 == 0; continues && from != to && from != to-1 {
		return math.Inf(-1)
	}
	return float64(c.transitions[from*c.tags+to])
}

// decode returns the most probable path (Viterbi).
func (c chain) decode(emissions []float32) []int {
	n := len(emissions) / c.tags
	if n == 0 {
		return nil
	}
	best, back := make([]float64, len(emissions)), make([]int, len(emissions))
	for to := range c.tags {
		best[to] = c.step(0, to) + float64(emissions[to])
	}
	for i := c.tags; i < len(emissions); i += c.tags {
		for to := range c.tags {
			top := math.Inf(-1)
			for from := range c.tags {
				if s := best[i-c.tags+from] + c.step(from, to); s > top {
					top, back[i+to] = s, from
				}
			}
			best[i+to] = top + float64(emissions[i+to])
		}
	}
	path, last := make([]int, n), best[(n-1)*c.tags:]
	path[n-1] = max(0, slices.Index(last, slices.Max(last)))
	for i := n - 1; i > 0; i-- {
		path[i-1] = back[i*c.tags+path[i]]
	}
	return path
}

// A lattice holds the sums over all paths (forward-backward). It is scaled so
// that alpha × beta is a word's probability of a tag.
type lattice struct {
	words, tags int
	steps       []float64 // [tags, tags]
	emit        []float64 // [words, tags]
	alpha, beta []float64 // [words+1, tags]; row i+1 belongs to word i
	logSum      float64
}

func (c chain) sum(emissions []float32) *lattice {
	n, k := len(emissions)/c.tags, c.tags
	l := &lattice{
		words: n, tags: k, steps: make([]float64, k*k), emit: make([]float64, n*k),
		alpha: make([]float64, (n+1)*k), beta: make([]float64, (n+1)*k),
	}
	for i := range l.steps {
		l.steps[i] = math.Exp(c.step(i/k, i%k))
	}
	l.alpha[0] = 1
	for i := range n {
		row, emit, alpha := emissions[i*k:][:k], l.emit[i*k:][:k], l.alpha[(i+1)*k:][:k]
		top, total := slices.Max(row), 0.0
		for to := range k {
			emit[to] = math.Exp(float64(row[to] - top))
			for from := range k {
				alpha[to] += l.alpha[i*k+from] * l.steps[from*k+to] * emit[to]
			}
			total += alpha[to]
		}
		for to := range k {
			alpha[to], emit[to] = alpha[to]/total, emit[to]/total
		}
		l.logSum += math.Log(total) + float64(top)
	}
	for tag := range k {
		l.beta[n*k+tag] = 1
	}
	for i := n - 1; i >= 0; i-- {
		for from := range k {
			for to := range k {
				l.beta[i*k+from] += l.onward(i, from, to)
			}
		}
	}
	return l
}

// onward returns the weight of all paths that enter word i by one transition.
func (l *lattice) onward(i, from, to int) float64 {
	return l.steps[from*l.tags+to] * l.emit[i*l.tags+to] * l.beta[(i+1)*l.tags+to]
}

// spans yields the last word and the probability of each span that starts at a
// word with the tag begin, for as long as one could be as probable as least.
func (l *lattice) spans(first, begin int, least float64) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		k, inside := l.tags, begin+1
		weight, tag := l.alpha[(first+1)*k+begin], begin
		for last := first; ; last++ {
			p := weight * l.beta[(last+1)*k+tag]
			if !(p >= least) {
				return
			}
			if last+1 == l.words {
				yield(last, min(1, p))
				return
			}
			if !yield(last, min(1, max(0, p-weight*l.onward(last+1, tag, inside)))) {
				return
			}
			weight, tag = weight*l.steps[tag*k+inside]*l.emit[(last+1)*k+inside], inside
		}
	}
}

// addExpected adds scale times the expected count of each emission and transition.
func (l *lattice) addExpected(scale float32, emissions, transitions []float32) {
	k := l.tags
	for i := range l.words {
		for to := range k {
			emissions[i*k+to] += scale * float32(l.alpha[(i+1)*k+to]*l.beta[(i+1)*k+to])
			for from := range k {
				transitions[from*k+to] += scale * float32(l.alpha[i*k+from]*l.onward(i, from, to))
			}
		}
	}
}

// loss returns scale times the negative log-probability of the paths that agree
// with a path, whose tags may be unknown, and adds its gradient.
func (c chain) loss(emissions []float32, path []int, scale float32, dEmissions, dTransitions []float32) float64 {
	allowed := slices.Clone(emissions)
	for i := range allowed {
		if tag := path[i/c.tags]; tag != unknown && tag != i%c.tags {
			allowed[i] = float32(math.Inf(-1))
		}
	}
	all, right := c.sum(emissions), c.sum(allowed)
	all.addExpected(scale, dEmissions, dTransitions)
	right.addExpected(-scale, dEmissions, dTransitions)
	return float64(scale) * (all.logSum - right.logSum)
}
