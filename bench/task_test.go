package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/task"
)

// BenchmarkHeads predicts with each kind of head, the encoder included. The heads have
// had a few steps of training, to find each sentence's first two words and link them.
func BenchmarkHeads(b *testing.B) {
	dir := filepath.Join(os.Getenv("CTIMILL_ENCODERS"), encoders[0].name)
	if os.Getenv("CTIMILL_ENCODERS") == "" {
		b.Log("on a toy encoder: CTIMILL_ENCODERS is not set")
		dir = "../bert/testdata/tiny/bert"
	}
	var (
		inputs   []task.Input
		examples []task.Example
	)
	for i, text := range speedSentences(b, 200) {
		inputs = append(inputs, task.Input{Text: text})
		if at := word.FindAllStringIndex(text, 2); len(at) == 2 && len(examples) < 32 {
			examples = append(examples, task.Example{
				Text: text, Labels: strings.Fields("even odd")[i%2:][:1],
				Spans:     []task.Span{{Start: at[0][0], End: at[0][1], Label: "first"}, {Start: at[1][0], End: at[1][1], Label: "second"}},
				Relations: []task.Relation{{Type: "before", From: 0, To: 1}},
			})
		}
	}
	for _, kind := range []struct {
		name  string
		heads func() []task.Head
	}{
		{"classifier", func() []task.Head { return []task.Head{new(task.Classifier)} }},
		{"tagger", func() []task.Head { return []task.Head{new(task.Tagger)} }},
		{"CRF", func() []task.Head { return []task.Head{&task.Tagger{CRF: true}} }},
		{"relater", func() []task.Head { return []task.Head{new(task.Tagger), new(task.Relater)} }},
	} {
		b.Run(kind.name, func(b *testing.B) {
			encoder, err := bert.Load(dir, bert.Options{Precision: bert.Fastest()})
			if err != nil {
				b.Fatal(err)
			}
			defer encoder.Close()
			m := task.New(encoder, kind.heads()...)
			if err := m.Train(b.Context(), examples, task.TrainConfig{Frozen: encoder.Config().Layers, Batch: 4, HeadRate: 0.02}); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if _, err := m.Predict(b.Context(), inputs...); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*len(inputs))/b.Elapsed().Seconds(), "sentences/s")
		})
	}
}

// BenchmarkNearest finds ten of 100,000 vectors of MiniLM's size.
func BenchmarkNearest(b *testing.B) {
	all, vectors := randomMatrix(100_000, 384), [][]float32{}
	for i := range all.Rows {
		vectors = append(vectors, all.Row(i))
	}
	index := task.NewIndex(vectors)
	for b.Loop() {
		index.Nearest(vectors[0], 10)
	}
}
