package bench

import (
	"testing"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/weights/builtin"
)

func lexicalTagger(b *testing.B) *action.Tagger {
	b.Helper()
	model, err := action.ParseModel(builtin.Techniques())
	if err != nil {
		b.Fatal(err)
	}
	tagger, err := action.NewTagger(b.Context(), action.Config{Graph: builtin.Graph(), Model: model})
	if err != nil {
		b.Fatal(err)
	}
	return tagger
}

// BenchmarkTaggerLoad is the technique model's share of a cold start, without
// the encoder: checking the file and indexing the techniques' names.
func BenchmarkTaggerLoad(b *testing.B) {
	builtin.Graph()
	for b.Loop() {
		lexicalTagger(b)
	}
}

// BenchmarkTagLexical tags one report an operation, without an encoder.
func BenchmarkTagLexical(b *testing.B) {
	tagger, sentences := lexicalTagger(b), graphSentences(b)[:200]
	for b.Loop() {
		if _, err := tagger.Tag(b.Context(), sentences); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*len(sentences))/b.Elapsed().Seconds(), "sentences/s")
}
