package bert_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

func eachPrecision(t *testing.T, test func(t *testing.T, m *bert.Model)) {
	for _, precision := range []bert.Precision{bert.Float32, bert.BFloat16, bert.Int8} {
		t.Run(string(precision), func(t *testing.T) {
			eachStructure(t, func(t *testing.T, m *bert.Model) { test(t, mustWith(t, m, bert.Options{Precision: precision})) })
		})
	}
}

func TestStatesDependOnNeitherGroupingNorThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachPrecision(t, func(t *testing.T, m *bert.Model) {
		seqs := randomSequences(m, 1, 80)
		var want []tensor.Matrix
		for _, s := range seqs {
			want = append(want, mustEncode(t, m, s)...)
		}
		for _, threads := range []int{1, 2, 5} {
			runtime.GOMAXPROCS(threads)
			var callers sync.WaitGroup
			for _, start := range []int{0, 7, 60, 79, 80} {
				callers.Go(func() {
					if got, err := m.Encode(t.Context(), seqs[start:]); err != nil || distance(got, want[start:]) != 0 {
						t.Errorf("the sequences from %d on differ on %d threads (%v)", start, threads, err)
					}
				})
			}
			callers.Wait()
		}
	})
}

func TestEncodeIntoDoesNotAllocate(t *testing.T) {
	eachPrecision(t, func(t *testing.T, m *bert.Model) {
		seqs, tokens := randomSequences(m, 1, 30), 0
		for _, s := range seqs {
			tokens += len(s.IDs)
		}
		states, least := tensor.New(tokens, small.Hidden), 1e9
		for range 10 { // a garbage collection may empty the pools
			least = min(least, testing.AllocsPerRun(1, func() { _ = m.EncodeInto(t.Context(), states, seqs) }))
		}
		if least > 0 && !raceDetector {
			t.Errorf("%v allocations", least)
		}
	})
}

func TestOutputsLeaveTheWantedStatesAsTheyAre(t *testing.T) {
	eachPrecision(t, func(t *testing.T, m *bert.Model) {
		seqs := randomSequences(m, 1, 40)
		want := mustEncode(t, m, seqs...)
		for i := range seqs {
			if seqs[i].Outputs = i * 7 % (len(seqs[i].IDs) + 1); seqs[i].Outputs > 0 {
				want[i].Slice(seqs[i].Outputs, want[i].Rows).Clear()
			}
		}
		if d := distance(mustEncode(t, m, seqs...), want); d != 0 {
			t.Errorf("the states differ by %g", d)
		}
	})
}

func TestEveryPrecisionGivesAboutTheSameStates(t *testing.T) {
	eachPrecision(t, func(t *testing.T, m *bert.Model) {
		seqs := randomSequences(m, 1, 10)
		got, want := mustEncode(t, m, seqs...), mustEncode(t, mustWith(t, m, bert.Options{}), seqs...)
		for i := range got {
			if c := cosine(got[i].Data, want[i].Data); !(c > 0.99) {
				t.Errorf("sequence %d has the cosine %v", i, c)
			}
		}
	})
}

// tree returns a sentence of six tokens, with a branch of two on its tokens 1
// and 4, under K-CTIAA's visibility.
func tree(first, second int32) bert.Sequence {
	sentence, a, b := bert.Range{End: 6}, bert.Range{Start: 6, End: 8}, bert.Range{Start: 8, End: 10}
	return bert.Sequence{
		IDs:       []int32{1, 2, 3, 4, 5, 6, first, 9, second, 9},
		Positions: []int32{0, 1, 2, 3, 4, 5, 2, 3, 5, 6},
		Mask: [][]bert.Range{
			{sentence}, {sentence, a}, {sentence}, {sentence}, {sentence, b}, {sentence},
			{sentence, a}, {sentence, a}, {sentence, b}, {sentence, b},
		},
	}
}

// changedRows returns the tokens, of those that both have, whose states differ.
func changedRows(a, b tensor.Matrix) (rows []int) {
	for i := range min(a.Rows, b.Rows) {
		if !slices.Equal(a.Row(i), b.Row(i)) {
			rows = append(rows, i)
		}
	}
	return rows
}

func TestBranchesReachOnlyTheirEntityInTheFirstLayer(t *testing.T) {
	one := small
	one.Layers = 1
	plain := bert.Sequence{IDs: tree(0, 0).IDs[:6]}
	states := mustEncode(t, bert.Random(one, 1), plain, tree(10, 20), tree(11, 20))
	if got := changedRows(states[0], states[1]); !slices.Equal(got, []int{1, 4}) {
		t.Errorf("the branches changed the tokens %v, want their entities", got)
	}
	if got := changedRows(states[1], states[2]); !slices.Equal(got, []int{1, 6, 7}) {
		t.Errorf("another first branch changed the tokens %v, want itself and its entity", got)
	}

	states = mustEncode(t, bert.Random(small, 1), plain, tree(10, 20))
	if got := changedRows(states[0], states[1]); len(got) != 6 {
		t.Errorf("in two layers the branches reached the tokens %v, want the whole sentence", got)
	}
}

func TestATreeWithoutBranchesIsPlainBERT(t *testing.T) {
	eachPrecision(t, func(t *testing.T, m *bert.Model) {
		bare := bert.Sequence{IDs: []int32{1, 2, 3}, Positions: []int32{0, 1, 2}, Mask: slices.Repeat([][]bert.Range{{{End: 3}}}, 3)}
		if states := mustEncode(t, m, bare, bert.Sequence{IDs: bare.IDs}); changedRows(states[0], states[1]) != nil {
			t.Error("the states differ")
		}
	})
}

func TestBadSequencesAreRefused(t *testing.T) {
	m, ids := bert.Random(small, 1), []int32{1, 2}
	for want, s := range map[string]bert.Sequence{
		"0 tokens":     {},
		"the id 50":    {IDs: []int32{50}},
		"the id -1":    {IDs: []int32{-1}},
		"position 40":  {IDs: make([]int32, 41)},
		"position -3":  {IDs: ids, Positions: []int32{0, -3}},
		"segment 2":    {IDs: ids, Segments: []int32{0, 2}},
		"feature 1":    {IDs: ids, Features: []int32{0, 1}},
		"3 outputs":    {IDs: ids, Outputs: 3},
		"not as long":  {IDs: ids, Positions: []int32{0}},
		"sees nothing": {IDs: ids, Mask: [][]bert.Range{{{End: 2}}, {{}}}},
		"sees {1 3}":   {IDs: ids, Mask: [][]bert.Range{{{End: 2}}, {{Start: 1, End: 3}}}},
	} {
		if _, err := m.Encode(t.Context(), []bert.Sequence{s}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Encode(ctx, []bert.Sequence{{IDs: ids}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after the context ended", err)
	}
}
