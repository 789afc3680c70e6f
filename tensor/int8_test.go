package tensor

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// at returns the value that a rounded element stands for.
func (q *Quantized) at(i, j int) float64 {
	x := float64(q.data[i*q.stride+j])
	if q.kernels.signed {
		x = float64(int8(q.data[i*q.stride+j]))
	}
	return x*float64(q.scales[2*i]) + float64(q.scales[2*i+1])
}

func multiplyInt8(c, a, weights Matrix, e Epilogue) {
	var q Quantized
	packed := PackInt8(weights)
	q.Set(a, packed)
	MulInt8(c, &q, packed, e)
}

func TestMulInt8(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		m, k, n := g.shape()
		a, b, got := g.matrix(m, k, 1), g.matrix(n, k, 1/math.Sqrt(float64(k+1))), g.matrix(m, n, 1)
		e, twin := Epilogue{Bias: g.vector(n)}, New(m, n)
		multiplyInt8(got, a, b, e)
		withTwins(func() { multiplyInt8(twin, a, b, e) })
		check(t, "against the twin", got, 2e-5, func(i, j int) float64 { return at(twin, i, j, false) })
		check(t, "against float64", got, 0.08, func(i, j int) float64 {
			return float64(e.Bias[j]) + dotAt(a, b, Op{TransB: true}, k, i, j)
		})
	})
}

// The greatest activations against weights of one sign are what would saturate.
func TestMulInt8CannotSaturate(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		k := []int{16, 50, 3072, 8192}[g.IntN(4)]
		a, b, got := New(1, k), g.matrix(2, k, 0.1*float64(g.IntN(2))), g.matrix(1, 2, 1)
		sign := float32(g.IntN(2)*2 - 1)
		for j := range k {
			a.Data[j] = sign
			b.Row(0)[j]++
			b.Row(1)[j]--
		}
		multiplyInt8(got, a, b, Epilogue{})
		check(t, "sum", got, 1.0/30, func(i, j int) float64 { return dotAt(a, b, Op{TransB: true}, k, i, j) })
	})
}

func TestRestoreInt8(t *testing.T) {
	eachKernels(t, func(t *rapid.T, g generator) {
		k, n := 1+g.size(40), 1+g.size(70)
		a, b, got, want := g.matrix(3, k, 1), g.matrix(n, k, 1), New(3, n), New(3, n)
		data := slices.Clone(PackInt8(b).Bytes())
		if _, err := RestoreInt8(n, k, data[1:]); err == nil {
			t.Fatal("short data was taken")
		}
		restored, err := RestoreInt8(n, k, data)
		if err != nil {
			t.Fatal(err)
		}
		var q Quantized
		q.Set(a, restored)
		MulInt8(got, &q, restored, Epilogue{})
		if multiplyInt8(want, a, b, Epilogue{}); !slices.Equal(got.Data, want.Data) {
			t.Fatal("restored weights give another product")
		}
	})
}
