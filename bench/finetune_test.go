package bench

import (
	"fmt"
	"os"
	"testing"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/task"
)

// BenchmarkFineTuning trains a tagger with LoRA for one epoch of CyNER, and reports its
// F1 on dev. That shows what a precision costs in accuracy, beside what a seed does.
func BenchmarkFineTuning(b *testing.B) {
	if os.Getenv("CTIMILL_DATA") == "" || os.Getenv("CTIMILL_ENCODERS") == "" {
		b.Skip("needs the data sets and an encoder: set CTIMILL_DATA and CTIMILL_ENCODERS")
	}
	train, dev := cynerExamples(b, "train"), cynerExamples(b, "dev")
	encoder, _ := loadEncoder(b, encoders[0].name, encoders[0].config)
	for seed := range uint64(3) {
		for _, precision := range precisions() {
			b.Run(fmt.Sprintf("%s/seed=%d", precision, seed), func(b *testing.B) {
				var m *task.Model
				for b.Loop() {
					m = task.New(encoder, new(task.Tagger))
					config := task.TrainConfig{Epochs: 1, Rank: 16, Rate: 2e-3, HeadRate: 5e-3, Dropout: 0.1, Precision: precision, Seed: seed}
					if err := m.Train(b.Context(), train, config); err != nil {
						b.Fatal(err)
					}
				}
				metrics, err := m.Evaluate(b.Context(), dev)
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(metrics[0].Value, "dev-F1")
			})
		}
	}
}

func cynerExamples(b *testing.B, split string) (examples []task.Example) {
	f, err := os.Open(testenv.Data(b, "labelled", "cyner", split+".jsonl.gz"))
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	rows, err := action.ReadRows(f, f.Name())
	if err != nil {
		b.Fatal(err)
	}
	for _, row := range rows {
		spans := []task.Span{}
		for _, s := range row.Spans {
			spans = append(spans, task.Span{Start: s.Start, End: s.End, Label: string(s.Label)})
		}
		examples = append(examples, task.Example{Text: row.Text, Spans: spans})
	}
	return examples
}
