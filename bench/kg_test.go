package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// BenchmarkGraphLoad is the built-in graph's share of a cold start: decoding
// it, joining its sources and indexing its names.
func BenchmarkGraphLoad(b *testing.B) {
	file := builtin.Graph().Encode()
	for b.Loop() {
		g, err := kg.Decode(file)
		if err != nil {
			b.Fatal(err)
		}
		g.Named("Mimikatz")
	}
}

// graphSentences generates a sentence about each group of the built-in graph.
func graphSentences(b *testing.B) []string {
	b.Log("on generated sentences")
	g := builtin.Graph()
	groups, tools := g.Entities(kg.Group), g.Entities(kg.Tool)
	sentences := make([]string, len(groups))
	for i, group := range groups {
		sentences[i] = fmt.Sprintf("In the second week %s ran %s on the mail server, and then sent what it had gathered to an IP address abroad.",
			group.Name, tools[i%len(tools)].Name)
	}
	return sentences
}

func BenchmarkGraphFind(b *testing.B) {
	text := strings.Join(graphSentences(b), " ")
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		builtin.Graph().Find(text)
	}
}

// BenchmarkSentenceTree makes one tree an operation, with a token for each word.
func BenchmarkSentenceTree(b *testing.B) {
	tokenize := func(text string) (tokens []kg.Token) {
		start := 0
		for word := range strings.SplitSeq(text, " ") {
			tokens = append(tokens, kg.Token{Start: start, End: start + len(word)})
			start += len(word) + 1
		}
		return tokens
	}
	sentences := graphSentences(b)
	for i := 0; b.Loop(); i++ {
		text := sentences[i%len(sentences)]
		kg.Mask[kg.Range](kg.NewTree(builtin.Graph(), text, tokenize(text), tokenize, kg.TreeOptions{}))
	}
}
