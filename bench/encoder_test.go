package bench

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights/builtin"
)

var encoders = []struct {
	name      string
	config    bert.Config
	sentences int
}{
	{"all-MiniLM-L6-v2", bert.Config{Vocab: 30522, MaxLength: 512, Hidden: 384, Inner: 1536, Layers: 6, Heads: 12}, 1000},
	{"bert-base-uncased", bert.Config{Vocab: 30522, MaxLength: 512, Hidden: 768, Inner: 3072, Layers: 12, Heads: 12}, 100},
	{name: "ModernBERT-base", sentences: 100}, // these have no stand-in of random weights
	{name: "all-mpnet-base-v2", sentences: 100},
}

// speedSentences returns the first of the data sets' speed sentences, or without
// the data generated ones of about their length.
func speedSentences(b *testing.B, n int) []string {
	if data, err := os.ReadFile(filepath.Join(os.Getenv("CTIMILL_DATA"), "labelled", "speed-sentences.txt")); err == nil {
		return strings.Split(string(data), "\n")[:n]
	}
	b.Log("on generated sentences: CTIMILL_DATA is not set")
	tools := builtin.Graph().Entities(kg.Tool)
	sentences := make([]string, n)
	for i := range sentences {
		sentences[i] = fmt.Sprintf("The attackers ran %s to steal credentials%s.",
			tools[i%len(tools)].Name, strings.Repeat(", and then moved on to another host", i%7))
	}
	return sentences
}

const shortSentence = "The loader injects its payload into explorer.exe."

var word = regexp.MustCompile(`\w+|\S`)

// loadEncoder returns a pretrained encoder and its way to cut text into tokens,
// or without it random weights and a token for each word.
func loadEncoder(b *testing.B, name string, config bert.Config) (*bert.Model, func(string) []bert.Token) {
	dir := filepath.Join(os.Getenv("CTIMILL_ENCODERS"), name)
	if _, err := os.Stat(dir); err == nil {
		m, err := bert.Load(dir, bert.Options{})
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = m.Close() })
		return m, m.Tokenizer().Tokenize
	}
	if config.Layers == 0 {
		b.Skipf("needs %s in CTIMILL_ENCODERS", name)
	}
	b.Logf("on random weights: CTIMILL_ENCODERS has no %s", name)
	return bert.Random(config, 1), func(text string) (tokens []bert.Token) {
		for _, at := range word.FindAllStringIndex(text, -1) {
			id := crc32.ChecksumIEEE([]byte(text[at[0]:at[1]])) % uint32(config.Vocab)
			tokens = append(tokens, bert.Token{ID: int32(id), Start: at[0], End: at[1]})
		}
		return tokens
	}
}

// sentenceTrees returns the sentences as sequences, with the count of their own
// tokens and of all.
func sentenceTrees(sentences []string, tokenize func(string) []bert.Token, knowledge bool) (seqs []bert.Sequence, own, all int) {
	opts := kg.TreeOptions{Threshold: kg.DefaultThreshold, Budget: 32}
	if !knowledge {
		opts.Budget = -1
	}
	for _, text := range sentences {
		tokens := tokenize(text)
		tokens = append(append([]bert.Token{{ID: 101}}, tokens[:min(len(tokens), 510)]...), bert.Token{ID: 102})
		tree := kg.NewTree(builtin.Graph(), text, tokens, tokenize, opts)
		seqs = append(seqs, bert.Sequence{IDs: tree.IDs, Positions: tree.Positions, Mask: kg.Mask[bert.Range](tree), Outputs: len(tokens)})
		own, all = own+len(tokens), all+len(tree.IDs)
	}
	return seqs, own, all
}

// encoderInput returns the sequences of a kind of input, with the count of their own tokens and of all.
func encoderInput(b *testing.B, kind string, sentences int, tokenize func(string) []bert.Token) (seqs []bert.Sequence, own, all int) {
	texts := speedSentences(b, sentences)
	switch kind {
	case "one":
		texts = []string{shortSentence}
	case "512":
		texts = []string{strings.Join(texts[:50], " "), strings.Join(texts[50:100], " ")}
	}
	return sentenceTrees(texts, tokenize, kind == "knowledge")
}

// precisions returns those that differ on this machine.
func precisions() []bert.Precision {
	if tensor.FastBFloat16() {
		return []bert.Precision{bert.Float32, bert.BFloat16, bert.Int8}
	}
	return []bert.Precision{bert.Float32, bert.Int8}
}

// BenchmarkEncoder counts the sentences' own tokens, so knowledge shows as a cost. Beside
// many sentences, it takes one short one, and two sequences of 512 tokens.
func BenchmarkEncoder(b *testing.B) {
	for _, e := range encoders {
		for _, precision := range precisions() {
			for _, input := range []string{"plain", "knowledge", "one", "512"} {
				b.Run(fmt.Sprintf("%s/%s/%s", e.name, precision, input), func(b *testing.B) {
					m, tokenize := loadEncoder(b, e.name, e.config)
					m, err := m.With(bert.Options{Precision: precision})
					if err != nil {
						b.Fatal(err)
					}
					seqs, own, all := encoderInput(b, input, e.sentences, tokenize)
					states := tensor.New(all, m.Config().Hidden)
					states.Clear() // so that its pages are there
					for b.Loop() {
						if err := m.EncodeInto(b.Context(), states, seqs); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(own*b.N)/b.Elapsed().Seconds(), "tokens/s")
				})
			}
		}
	}
}

// BenchmarkTrainingStep trains MiniLM on batches of 32 sentences.
func BenchmarkTrainingStep(b *testing.B) {
	for _, method := range []struct {
		name   string
		config bert.TrainConfig
	}{
		{"LoRA", bert.TrainConfig{Rank: 16, Dropout: 0.1}},
		{"LoRA-int8", bert.TrainConfig{Rank: 16, Dropout: 0.1, Precision: bert.Int8}},
		{"full", bert.TrainConfig{Dropout: 0.1}},
	} {
		b.Run(method.name, func(b *testing.B) {
			m, tokenize := loadEncoder(b, encoders[0].name, encoders[0].config)
			seqs, tokens, _ := sentenceTrees(speedSentences(b, 32), tokenize, false)
			trainer, err := bert.NewTrainer(m, method.config)
			if err != nil {
				b.Fatal(err)
			}
			optimizer := bert.AdamW{Rate: 1e-5, Decay: 0.01, Clip: 1}
			for b.Loop() {
				states, err := trainer.Forward(seqs)
				if err != nil {
					b.Fatal(err)
				}
				trainer.Backward(states) // the gradient of half their squares
				optimizer.Step(trainer.Params())
			}
			b.ReportMetric(float64(tokens*b.N)/b.Elapsed().Seconds(), "tokens/s")
		})
	}
}

// BenchmarkTokenizer is WordPiece with offsets, on one thread.
func BenchmarkTokenizer(b *testing.B) {
	dir := filepath.Join(os.Getenv("CTIMILL_ENCODERS"), encoders[0].name)
	if os.Getenv("CTIMILL_ENCODERS") == "" {
		b.Log("on a toy vocabulary: CTIMILL_ENCODERS is not set")
		dir = "../bert/testdata/tiny/bert"
	}
	tokenizer, err := bert.LoadTokenizer(dir)
	if err != nil {
		b.Fatal(err)
	}
	sentences, tokens := speedSentences(b, 1000), 0
	for b.Loop() {
		for _, s := range sentences {
			tokens += len(tokenizer.Tokenize(s))
		}
	}
	b.ReportMetric(float64(tokens)/b.Elapsed().Seconds(), "tokens/s")
}
