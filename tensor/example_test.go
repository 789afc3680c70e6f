package tensor_test

import (
	"fmt"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/ctimill/ctimill/tensor"
)

// A linear layer: the weights are packed once, and the bias is added on the way.
func ExampleMul() {
	weights := tensor.Matrix{Rows: 2, Cols: 3, Stride: 3, Data: []float32{1, 0, 1, 0, 2, 0}}
	var packed tensor.Packed
	packed.Pack(weights, true)

	x := tensor.Matrix{Rows: 1, Cols: 3, Stride: 3, Data: []float32{1, 2, 3}}
	y := tensor.New(1, 2)
	tensor.Mul(y, x, &packed, tensor.Epilogue{Bias: []float32{10, 20}})
	fmt.Println(y.Row(0))
	// Output: [14 24]
}

func ExampleBLAS() {
	blas32.Use(tensor.BLAS{})

	a := blas32.General{Rows: 2, Cols: 2, Stride: 2, Data: []float32{1, 2, 3, 4}}
	c := blas32.General{Rows: 2, Cols: 2, Stride: 2, Data: make([]float32, 4)}
	blas32.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, c)
	fmt.Println(c.Data)
	// Output: [5 11 11 25]
}
