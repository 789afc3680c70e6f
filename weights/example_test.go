package weights_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/weights"
)

func Example() {
	var file bytes.Buffer
	err := weights.Write(&file, map[string]weights.Tensor{
		"head.weight": weights.NewF16([]float32{1, 2, 3, 4, 5, 6}, 2, 3),
		"head.bias":   weights.NewF32([]float32{0.5, -0.5}),
	}, map[string]string{"seed": "1"})
	if err != nil {
		log.Fatal(err)
	}

	f, err := weights.Parse(file.Bytes())
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range f.Names() {
		t, _ := f.Tensor(name)
		values, err := t.Float32s()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(name, t.DType, t.Shape, values)
	}
	// Output:
	// head.bias F32 [2] [0.5 -0.5]
	// head.weight F16 [2 3] [1 2 3 4 5 6]
}
