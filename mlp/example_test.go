package mlp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/mlp"
)

func Example() {
	x := []mlp.Vector{{Value: []float64{0, 0}}, {Value: []float64{0, 1}}, {Value: []float64{1, 0}}, {Value: []float64{1, 1}}}
	xor := []int{0, 1, 1, 0}
	network, _, err := mlp.Fit(context.Background(), x, xor, mlp.Config{Hidden: []int{8}, Activation: mlp.Tanh})
	if err != nil {
		log.Fatal(err)
	}
	for _, v := range x {
		fmt.Printf("%v %.1f\n", v.Value, network.Probabilities(v)[1])
	}
	// Output:
	// [0 0] 0.0
	// [0 1] 1.0
	// [1 0] 1.0
	// [1 1] 0.0
}
