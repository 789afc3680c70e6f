package task

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

// Each head's gradients are held to differences of its loss.
func TestGradients(t *testing.T) {
	a := Annotation{
		Labels: []string{"x"}, Weights: []float32{2, 0.5}, Unknown: []Range{{Start: 8, End: 9}},
		Spans: []Span{{Start: 0, End: 3, Label: "x"}, {Start: 6, End: 7, Label: "y"}}, Relations: []Relation{{Type: "r", From: 1}},
	}
	for _, architecture := range []string{"bert", "distilbert", "modernbert"} {
		encoder, err := bert.Load("../bert/testdata/tiny/"+architecture, bert.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer encoder.Close()
		for i, h := range []Head{
			&Classifier{OfSpans: true}, &Classifier{OfSpans: true, MultiLabel: true, PerToken: true}, &Tagger{}, &Tagger{CRF: true}, &Relater{},
		} {
			random, m := rand.New(rand.NewPCG(1, 1)), &Model{Encoder: encoder, Window: 3}
			all, err := m.Encode(t.Context(), Input{Text: "a b c d e"})
			if err != nil || h.adopt([]Annotation{a}) != nil {
				t.Fatal(err)
			}
			h.allocate(encoder, random)
			e := all[0]
			states := bert.NewParam("states", e.States)
			for _, p := range h.params() {
				p.Grad = tensor.New(p.Value.Rows, p.Value.Cols)
				for j := range p.Value.Data {
					p.Value.Data[j] = 0.1 * float32(random.NormFloat64())
				}
			}
			loss := func() float64 {
				h.pack(bert.Float32)
				return h.loss(e, a, 0.5, states.Grad)
			}
			loss()
			params := append(h.params(), states)
			grads := make([][]float32, len(params))
			for n, p := range params {
				grads[n] = slices.Clone(p.Grad.Data)
			}
			for n, p := range params {
				const step = 1e-3
				direction, want := make([]float32, len(grads[n])), 0.0
				for j := range direction {
					direction[j] = float32(random.NormFloat64())
					want += float64(direction[j] * grads[n][j])
				}
				addScaled(p.Value.Data, step, direction)
				above := loss()
				addScaled(p.Value.Data, -2*step, direction)
				got := (above - loss()) / (2 * step)
				addScaled(p.Value.Data, step, direction)
				if !(math.Abs(got-want) < 0.003+0.03*math.Abs(want)) {
					t.Errorf("%s, head %d, %s: slope %v, gradient %v", architecture, i, p.Name, got, want)
				}
			}
		}
	}
}

func TestChainAgainstEnumeration(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(n int) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(2 * random.NormFloat64())
		}
		return v
	}
	for range 50 {
		const tags = 5
		n := 1 + random.IntN(4)
		c, emissions := chain{tags, draw(tags * tags)}, draw(n*tags)
		var best []int
		top, total, spans := math.Inf(-1), 0.0, make(map[[3]int]float64)
		var walk func(path []int, from int, score float64)
		walk = func(path []int, from int, score float64) {
			if len(path) < n {
				for to := range tags {
					walk(append(path, to), to, score+c.step(from, to)+float64(emissions[len(path)*tags+to]))
				}
				return
			}
			if total += math.Exp(score); score > top {
				best, top = slices.Clone(path), score
			}
			for first, tag := range path {
				last := first
				for last+1 < n && path[last+1] == tag+1 {
					last++
				}
				spans[[3]int{first, last, tag}] += math.Exp(score)
			}
		}
		walk(nil, 0, 0)
		sums := c.sum(emissions)
		if got := c.decode(emissions); !slices.Equal(got, best) || math.Abs(sums.logSum-math.Log(total)) > 1e-5 {
			t.Fatalf("path %v and log sum %v, want %v and %v", got, sums.logSum, best, math.Log(total))
		}
		for first := range n {
			for last, p := range sums.spans(first, 3, 0) {
				if want := spans[[3]int{first, last, 3}] / total; math.Abs(p-want) > 1e-5 {
					t.Fatalf("words %d to %d: probability %v, want %v", first, last, p, want)
				}
			}
		}
	}
}

func TestAveragePrecision(t *testing.T) {
	// Right, wrong at half weight, right, wrong: (1/1 + 2/2.5) / 2.
	if got := averagePrecision([]ranked{{1, 1, false}, {4, 1, true}, {2, 1, true}, {3, 0.5, false}}); math.Abs(got-0.9) > 1e-9 {
		t.Error(got)
	}
}

func TestNearest(t *testing.T) {
	x := NewIndex([][]float32{{0, 1}, {3, 0}, {1, 1}, {2, 0}})
	var got []int
	for _, n := range x.Nearest([]float32{5, 1}, 3) {
		got = append(got, n.Index)
	}
	if !slices.Equal(got, []int{1, 3, 2}) || x.Nearest([]float32{1, 0}, 0) != nil || NewIndex(nil).Nearest(nil, 1) != nil {
		t.Error(got)
	}
}
