package action

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/kg"
)

func TestSentenceThatIsNotEncodedKeepsItsTechnique(t *testing.T) {
	graph, graphErr := kg.Load("../weights/builtin/graph.kg")
	model, err := OpenModel("../weights/builtin")
	if err := errors.Join(graphErr, err); err != nil {
		t.Fatal(err)
	}
	encoder := model.Encoder()
	encoder.Dir = testenv.Encoder(t, encoder.Name)
	tagger, err := NewTagger(t.Context(), Config{Graph: graph, Model: model, Encoder: encoder})
	if err != nil {
		t.Fatal(err)
	}
	defer tagger.Close()

	report := append([]string{"The implant takes a screenshot every minute."}, slices.Repeat([]string{"Hostname"}, 25)...)
	for threshold, actions := range map[float64]int{model.manifest.Sentences.Threshold: 1, math.Inf(1): 0} {
		model.manifest.Sentences.Threshold = threshold
		result, err := tagger.Tag(t.Context(), report)
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Techniques) != 1 || result.Techniques[0].ID != "T1113" || len(result.Sentences[0].Actions) != actions {
			t.Errorf("from %v: %v, %v", threshold, result.Techniques, result.Sentences[0].Actions)
		}
	}
}
