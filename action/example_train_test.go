package action_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/weights/builtin"
	"github.com/ctimill/ctimill/weights/hub"
)

// Fine-tune a tagger. The folder here holds a toy encoder, and [hub.Default] names
// a real one. Real rows come from [ReadDataset], and some belong in Dev.
func ExampleTrain() {
	ctx := context.Background()
	encoder, err := hub.Find(ctx, "../bert/testdata/tiny/bert", hub.Options{})
	if err != nil {
		log.Fatal(err)
	}
	rows := []action.Row{
		{Doc: "a", Text: "It logs keys.", Techniques: []string{"T1056.001"}, Spans: []action.Span{{Start: 3, End: 7, Label: "Action"}}},
		{Doc: "b", Text: "We thank our partners.", Techniques: []string{}, Spans: []action.Span{}},
	}
	model, err := action.Train(ctx, action.TrainConfig{
		Graph: builtin.Graph(), Encoder: action.Encoder(encoder), Data: []action.Dataset{{Rows: rows}}, Settings: action.DefaultSettings(),
	})
	if err != nil {
		log.Fatal(err)
	}
	// model.Save writes the folder that ctimill.Config.Model and --model take.
	fmt.Println(model.Encoder().SHA256 == encoder.SHA256)
	// Output: true
}
