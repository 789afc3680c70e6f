package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/ctimill/ctimill/tensor"
)

func randomMatrix(rows, cols int) tensor.Matrix {
	m, random := tensor.New(rows, cols), rand.New(rand.NewPCG(1, 2))
	for i := range m.Data {
		m.Data[i] = float32(random.NormFloat64())
	}
	return m
}

// BenchmarkProduct multiplies 384 tokens by the feed-forward weights of MiniLM
// and of bert-base: with gonum, and with each set of kernels that the machine has.
func BenchmarkProduct(b *testing.B) {
	const m = 384
	defer tensor.UseKernels(tensor.Kernels()) //nolint:errcheck // it was in use
	for _, shape := range [][2]int{{384, 1536}, {3072, 768}} {
		k, n := shape[0], shape[1]
		x, weights, y := randomMatrix(m, k), randomMatrix(k, n), tensor.New(m, n)
		run := func(name string, multiply func()) {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", m, k, n, name), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					multiply()
				}
				b.ReportMetric(2*m*float64(k*n)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOPS")
			})
		}
		sgemm := func(impl blas.Float32) func() {
			return func() { impl.Sgemm(blas.NoTrans, blas.NoTrans, m, n, k, 1, x.Data, k, weights.Data, n, 0, y.Data, n) }
		}
		run("gonum", sgemm(gonum.Implementation{}))
		for _, name := range tensor.AvailableKernels() {
			if err := tensor.UseKernels(name); err != nil {
				b.Fatal(err)
			}
			run(name+"/Sgemm", sgemm(tensor.BLAS{}))
			var packed tensor.Packed
			packed.Pack(weights, false)
			run(name+"/f32", func() { tensor.Mul(y, x, &packed, tensor.Epilogue{}) })
			if tensor.FastBFloat16() {
				packed.PackBFloat16(weights, false)
				run(name+"/bf16", func() { tensor.Mul(y, x, &packed, tensor.Epilogue{}) })
			}
			if tensor.FastInt8() {
				var rounded tensor.Quantized
				packed := tensor.PackInt8(randomMatrix(n, k))
				rounded.Set(x, packed)
				run(name+"/int8", func() { tensor.MulInt8(y, &rounded, packed, tensor.Epilogue{}) })
			}
		}
	}
}
