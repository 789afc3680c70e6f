package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/weights/builtin"
)

// generatedArticle returns sentences of made-up words with Zipf's frequencies.
func generatedArticle(random *rand.Rand, sentences int) *document.Document {
	ranks := rand.NewZipf(random, 1.1, 8, 20000)
	var text strings.Builder
	for i := range sentences {
		text.WriteString("The")
		for range 18 {
			text.WriteString(" ")
			for rank := ranks.Uint64() + 26; rank > 0; rank /= 20 {
				text.WriteString([]string{"b", "d", "k", "m", "t"}[rank%5] + []string{"a", "i", "o", "u"}[rank%4])
			}
		}
		text.WriteString([]string{". ", ". ", ".\n\n"}[i%3])
	}
	return document.FromText(text.String())
}

// BenchmarkArticle shows that the speed in MB/s holds as a document grows.
func BenchmarkArticle(b *testing.B) {
	b.Log("on generated text")
	for _, sentences := range []int{100, 10000} {
		d := generatedArticle(rand.New(rand.NewPCG(1, 1)), sentences)
		for i, step := range []func(){
			func() { article.Topics(d, 10) }, func() { article.Summary(d, 3) }, func() { builtin.Classifier().Classify(d) },
		} {
			b.Run(fmt.Sprintf("%s/sentences=%d", []string{"topics", "summary", "classify"}[i], sentences), func(b *testing.B) {
				b.SetBytes(int64(len(d.Text)))
				for b.Loop() {
					step()
				}
			})
		}
	}
}

func BenchmarkClassifierLoad(b *testing.B) {
	var file bytes.Buffer
	if err := builtin.Classifier().Save(&file); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := article.LoadClassifier(file.Bytes()); err != nil {
			b.Fatal(err)
		}
	}
}
