// Package berttest writes a very small encoder with random weights, so that
// tests can load and train one without a download.
package berttest

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/tfidf"
	"github.com/ctimill/ctimill/weights"
)

const hidden, inner, layers, positions = 32, 64, 2, 64

// WriteEncoder makes dir an encoder's folder. Its vocabulary has the words of text, and
// spells all others letter by letter. The same arguments give the same files.
func WriteEncoder(dir, text string, seed uint64) error {
	vocab := slices.Collect(tfidf.Words(text))
	for c := '!'; c <= '~'; c++ {
		vocab = append(vocab, string(c), "##"+string(c))
	}
	slices.Sort(vocab)
	vocab = append([]string{"[PAD]", "[UNK]", "[CLS]", "[SEP]"}, slices.Compact(vocab)...)

	random, tensors := rand.New(rand.NewPCG(seed, 0)), make(map[string]weights.Tensor)
	add := func(name string, mean, width float32, shape ...int) {
		n := 1
		for _, size := range shape {
			n *= size
		}
		values := make([]float32, n)
		for i := range values {
			values[i] = mean + width*(random.Float32()-0.5)
		}
		tensors[name] = weights.NewF32(values, shape...)
	}
	norm := func(name string) {
		add(name+".LayerNorm.weight", 1, 0, hidden)
		add(name+".LayerNorm.bias", 0, 0, hidden)
	}
	linear := func(name string, outputs, inputs int) {
		add(name+".weight", 0, 0.25, outputs, inputs)
		add(name+".bias", 0, 0, outputs)
	}
	add("embeddings.word_embeddings.weight", 0, 1, len(vocab), hidden)
	add("embeddings.position_embeddings.weight", 0, 0.25, positions, hidden)
	add("embeddings.token_type_embeddings.weight", 0, 0, 2, hidden)
	norm("embeddings")
	for i := range layers {
		layer := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"self.query", "self.key", "self.value", "output.dense"} {
			linear(layer+"attention."+name, hidden, hidden)
		}
		linear(layer+"intermediate.dense", inner, hidden)
		linear(layer+"output.dense", hidden, inner)
		norm(layer + "attention.output")
		norm(layer + "output")
	}
	var model bytes.Buffer
	err := errors.Join(weights.Write(&model, tensors, nil), os.MkdirAll(dir, 0o777))
	for name, content := range map[string]string{
		"model.safetensors":     model.String(),
		"vocab.txt":             strings.Join(vocab, "\n") + "\n",
		"tokenizer_config.json": `{"do_lower_case": true}`,
		"config.json": fmt.Sprintf(`{"model_type": "bert", "hidden_act": "gelu", "vocab_size": %d, "max_position_embeddings": %d,
			"hidden_size": %d, "intermediate_size": %d, "num_hidden_layers": %d, "num_attention_heads": 2}`, len(vocab), positions, hidden, inner, layers),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return err
}
