package crf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// paths calls visit with every path of n tags and its score.
func paths(c Chain, emissions []float32, n int, visit func([]int, float64)) {
	var walk func(path []int, from int, score float64)
	walk = func(path []int, from int, score float64) {
		if math.IsInf(score, -1) {
			return
		}
		if len(path) == n {
			visit(slices.Clone(path), score)
			return
		}
		for to := range c.Tags {
			walk(append(path, to), to, score+c.step(from, to)+float64(emissions[len(path)*c.Tags+to]))
		}
	}
	walk(nil, Outside, 0)
}

func TestAgainstEnumeration(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(n int) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(2 * r.NormFloat64())
		}
		return v
	}
	for range 50 {
		n, k := 1+r.IntN(4), Inside(1)+1
		c, emissions := Chain{k, random(k * k)}, random(n*k)
		var best []int
		top, total := math.Inf(-1), 0.0
		paths(c, emissions, n, func(path []int, score float64) {
			total += math.Exp(score)
			if score > top {
				best, top = path, score
			}
		})

		decoded := make([]int, n)
		for _, s := range c.Decode(emissions) {
			decoded[s.Start] = Begin(s.Kind)
			for i := s.Start + 1; i < s.End; i++ {
				decoded[i] = Inside(s.Kind)
			}
		}
		if !slices.Equal(decoded, best) {
			t.Fatalf("decoded %v, want %v", decoded, best)
		}

		dEmissions, dTransitions := make([]float32, n*k), make([]float32, k*k)
		if got, want := c.Loss(emissions, best, 1, dEmissions, dTransitions), math.Log(total)-top; math.Abs(got-want) > 1e-5 {
			t.Fatalf("loss %g, want %g", got, want)
		}
		loss := func() float64 { return c.Loss(emissions, best, 1, make([]float32, n*k), make([]float32, k*k)) }
		for _, p := range [][2][]float32{{emissions, dEmissions}, {c.Transitions, dTransitions}} {
			for i, v := range p[0] {
				p[0][i] = v + 0.01
				up := loss()
				p[0][i] = v - 0.01
				down := loss()
				p[0][i] = v
				if want := (up - down) / 0.02; math.Abs(want-float64(p[1][i])) > 1e-3 {
					t.Fatalf("gradient %g, want %g", p[1][i], want)
				}
			}
		}
	}
}
