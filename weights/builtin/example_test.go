package builtin_test

import (
	"fmt"
	"log"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/weights/builtin"
)

func Example() {
	fmt.Println(builtin.Graph().Entity("T1486").Name)
	model, err := action.ParseModel(builtin.Techniques())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Encoder().Name)
	// Output:
	// Data Encrypted for Impact
	// sentence-transformers/all-MiniLM-L6-v2
}
