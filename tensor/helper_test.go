package tensor

import (
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	addMissingKernels()
	os.Exit(m.Run())
}

// addMissingKernels stands Go twins in for the x86 kernels that the machine lacks, so
// that the code around them, with its layouts and its edges, is tested on any machine.
func addMissingKernels() {
	for _, k := range []struct {
		name           string
		lanes, vectors int
		grouped, pairs bool
	}{{"avx512bf16", 16, 4, false, true}, {"avx512", 16, 4, true, false}, {"avxvnni", 8, 2, false, false}} {
		if slices.Contains(AvailableKernels(), k.name) || runtime.GOARCH != "amd64" {
			continue
		}
		twin := portableKernels(k.name+"-twin", k.lanes, k.vectors)
		if twin.grouped = k.grouped; k.pairs {
			twin.pairs = pairTwins(k.lanes, k.vectors)
		}
		available = append(available, twin)
	}
}

// eachKernels checks a property with each set of kernels that the machine has.
func eachKernels(t *testing.T, property func(t *rapid.T, g generator)) {
	t.Helper()
	defer chosen.Store(nil)
	for _, name := range AvailableKernels() {
		if err := UseKernels(name); err != nil {
			t.Fatal(err)
		}
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			property(t, generator{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))})
		}))
	}
}

// withTwins runs f with the Go twins of the kernels in use.
func withTwins(f func()) {
	k := active()
	twin := portableKernels("twin", k.lanes, len(k.tile))
	twin.grouped, twin.signed = k.grouped, k.signed
	if k.pairs != nil {
		twin.pairs = pairTwins(k.lanes, len(k.tile))
	}
	chosen.Store(twin)
	defer chosen.Store(k)
	f()
}

type generator struct{ *rand.Rand }

// size returns a small number, an odd one, or one that is whole vectors.
func (g generator) size(limit int) int {
	switch g.IntN(4) {
	case 0:
		return g.IntN(min(limit, 8))
	case 1:
		return 16 * (1 + g.IntN(max(1, limit/16)))
	}
	return 1 + g.IntN(limit)
}

func (g generator) bool() bool { return g.IntN(2) == 0 }

// gap fills what lies between and around a generated matrix's rows.
const gap = 12345

// matrix returns normal values with the given deviation.
func (g generator) matrix(rows, cols int, deviation float64) Matrix {
	stride := cols + g.IntN(3)
	m := Matrix{rows, cols, stride, make([]float32, rows*stride+maxWidth)}
	for i := range m.Data {
		m.Data[i] = gap
	}
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = float32(g.NormFloat64() * deviation)
		}
	}
	return m
}

func (g generator) vector(n int) []float32 { return g.matrix(1, n, 1).Row(0) }

func clone(m Matrix) Matrix {
	m.Data = append([]float32(nil), m.Data...)
	return m
}

func at(m Matrix, i, j int, transposed bool) float64 {
	if transposed {
		i, j = j, i
	}
	return float64(m.Row(i)[j])
}

// check compares a generated matrix with a reference, and sees that its gaps are whole.
func check(t *rapid.T, what string, got Matrix, tolerance float64, want func(i, j int) float64) {
	for index, x := range got.Data {
		i, j := index/max(1, got.Stride), index%max(1, got.Stride)
		if i >= got.Rows || j >= got.Cols {
			if x != gap {
				t.Fatalf("%s: wrote outside a %d×%d matrix, at (%d, %d)", what, got.Rows, got.Cols, i, j)
			}
		} else if w := want(i, j); !(math.Abs(float64(x)-w) <= tolerance*(1+math.Abs(w))) {
			t.Fatalf("%s: (%d, %d) of %d×%d is %v, want %v", what, i, j, got.Rows, got.Cols, x, w)
		}
	}
}

// checkBoth holds an operation on dst, and its Go twin, to a reference.
func checkBoth(t *rapid.T, dst Matrix, tolerance float64, operation func(dst Matrix), want func(i, j int) float64) {
	fast, twin := clone(dst), clone(dst)
	operation(fast)
	withTwins(func() { operation(twin) })
	check(t, "kernel", fast, tolerance, want)
	check(t, "twin", twin, tolerance, want)
}
