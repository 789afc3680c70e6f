package bert_test

import (
	"math/rand/v2"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

var small = bert.Config{Vocab: 50, MaxLength: 40, Hidden: 32, Inner: 48, Layers: 2, Heads: 2, Segments: 2}

// eachStructure runs test on a small encoder of each architecture that computes differently.
func eachStructure(t *testing.T, test func(t *testing.T, m *bert.Model)) {
	t.Run("bert", func(t *testing.T) { test(t, bert.Random(small, 1)) })
	for _, name := range []string{"mpnet", "modernbert"} {
		t.Run(name, func(t *testing.T) { test(t, loadGoldenEncoder(t, "testdata/tiny/"+name)) })
	}
}

// randomSequences returns sequences of which every other has soft positions and a mask.
func randomSequences(m *bert.Model, seed uint64, count int) []bert.Sequence {
	random := rand.New(rand.NewPCG(seed, 0))
	seqs := make([]bert.Sequence, count)
	for i := range seqs {
		s, n := &seqs[i], 1+random.IntN(small.MaxLength)
		for j := range n {
			s.IDs = append(s.IDs, random.Int32N(int32(small.Vocab)))
			if i%2 == 0 {
				s.Positions = append(s.Positions, random.Int32N(int32(small.MaxLength)))
				s.Segments = append(s.Segments, random.Int32N(int32(max(m.Config().Segments, 1))))
				s.Mask = append(s.Mask, []bert.Range{{Start: 0, End: random.IntN(n)}, {Start: j, End: j + 1}})
			}
		}
	}
	return seqs
}

func mustEncode(tb testing.TB, m *bert.Model, seqs ...bert.Sequence) []tensor.Matrix {
	tb.Helper()
	states, err := m.Encode(tb.Context(), seqs)
	if err != nil {
		tb.Fatal(err)
	}
	return states
}

func mustWith(tb testing.TB, m *bert.Model, opts bert.Options) *bert.Model {
	tb.Helper()
	other, err := m.With(opts)
	if err != nil {
		tb.Fatal(err)
	}
	return other
}

// distance returns the greatest difference between two sets of states.
func distance(a, b []tensor.Matrix) (d float32) {
	for i := range a {
		for j, x := range a[i].Data {
			d = max(d, x-b[i].Data[j], b[i].Data[j]-x)
		}
	}
	return d
}
