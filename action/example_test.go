package action_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/weights/builtin"
)

// Without an encoder, a tagger finds techniques but no actions. Package
// weights/hub finds the encoder that the built-in model was trained with.
func Example() {
	ctx := context.Background()
	model, err := action.ParseModel(builtin.Techniques())
	if err != nil {
		log.Fatal(err)
	}
	tagger, err := action.NewTagger(ctx, action.Config{Graph: builtin.Graph(), Model: model})
	if err != nil {
		log.Fatal(err)
	}
	defer tagger.Close()

	result, err := tagger.Tag(ctx, []string{
		"The implant takes a screenshot every minute.",
		"We saw no evidence of keylogging.",
		"See also T1086.",
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, t := range result.Techniques {
		fmt.Println(t.ID, "stated:", t.Stated, "sentences:", t.Evidence)
	}
	// Output:
	// T1059.001 stated: true sentences: [2]
	// T1113 stated: false sentences: [0]
}
