package articleset_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/dataset/articleset"
	"github.com/ctimill/ctimill/document/input"
)

// The examples are what article.Train learns from.
func ExampleSet_Read() {
	set := articleset.Set{Threats: []string{"../../examples/report.md"}, Others: []string{"../../README.md"}}
	for example, err := range set.Read(context.Background(), input.Options{}, 1) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(example.Threat)
	}
	// Output:
	// true
	// false
}
