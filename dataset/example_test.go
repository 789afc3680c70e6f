package dataset_test

import (
	"fmt"
	"log"

	"github.com/ctimill/ctimill/dataset"
)

// The project's own labels are in labels/sentences.jsonl.gz. These are toys, and
// one of their documents has changed since it was labelled.
func ExampleModelLabelled() {
	splits, missing, err := dataset.ModelLabelled("testdata/labels.jsonl", "testdata/documents.jsonl")
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range splits[0].Sentences() { // as action.Dataset takes them
		name := row.Spans[0]
		fmt.Println(splits[0].Name, row.Stance, name.Label, row.Text[name.Start:name.End], row.Techniques)
	}
	fmt.Println(missing, "missing")
	// Output:
	// model-labelled/train deed malware Skerrit [T1113]
	// 1 missing
}
