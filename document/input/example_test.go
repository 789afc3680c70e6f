package input_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
)

func Example() {
	rows := `[{"title": "A loader", "text": "It waits."}, {"title": "[TLP:RED] Its victim", "text": "It is known."}]`
	for in := range input.All([]string{"-"}, input.Options{Stdin: strings.NewReader(rows), TLP: document.TLPGreen}) {
		d, err := in.Read(context.Background())
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(in.Source, d.TLP, d.Title)
	}
	// Output:
	// -:1 green A loader
	// -:2 red [TLP:RED] Its victim
}
