package action

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
	"github.com/ctimill/ctimill/weights"
)

// describe returns the text that stands for a technique: its title with the
// start of its description, or with its top terms if the graph has no prose.
func describe(g *kg.Graph, id string) string {
	const most = 40 // words; descriptions go on to examples and side matters
	e := g.Entity(id)
	words := strings.Fields(e.Description)
	if len(words) == 0 {
		for _, term := range e.Terms {
			words = append(words, term.Term)
		}
	}
	return title(g, e) + ". " + strings.Join(words[:min(most, len(words))], " ")
}

// embed returns the vectors of techniques and attack patterns. If cacheDir is
// set they are kept there, under a name made from the texts and from maker,
// which must identify the encoder.
func embed(ctx context.Context, encoder *bert.Model, g *kg.Graph, ids []string, cacheDir, maker string) ([][]float32, error) {
	texts, key := make([]string, len(ids)), sha256.New()
	fmt.Fprintln(key, maker)
	for i, id := range ids {
		texts[i] = describe(g, id)
		fmt.Fprintln(key, texts[i])
	}
	if cacheDir == "" || len(ids) == 0 {
		return encoder.Embed(ctx, texts)
	}
	path, hidden := filepath.Join(cacheDir, "vectors", fmt.Sprintf("%x.safetensors", key.Sum(nil)[:16])), encoder.Config().Hidden
	if data, err := os.ReadFile(path); err == nil {
		if file, err := vectorsFormat.Parse(data); err == nil {
			t, _ := file.Tensor(vectorsTensor)
			if vectors, err := rowsOf(t, len(ids), hidden); err == nil {
				return vectors, nil
			}
		}
	}
	vectors, err := encoder.Embed(ctx, texts)
	// The cache only saves time, so a failure to write it is none of the caller's.
	if err == nil && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = atomicfile.Write(path, func(w io.Writer) error {
			return vectorsFormat.Write(w, map[string]weights.Tensor{vectorsTensor: weights.NewF32(slices.Concat(vectors...), len(ids), hidden)}, nil)
		})
	}
	return vectors, err
}

var vectorsFormat = weights.Format{Name: "ctimill vectors", Version: 1}

func rowsOf(t weights.Tensor, rows, cols int) ([][]float32, error) {
	values, err := t.Float32s()
	if err != nil || len(values) != rows*cols {
		return nil, errDamaged
	}
	return slices.Collect(slices.Chunk(values, cols)), nil
}

// loadVectors takes the techniques' vectors from the model where it has them for
// this encoder, and computes the rest. Attack patterns have only the model's.
func (t *Tagger) loadVectors(ctx context.Context, cfg Config) (err error) {
	encoder, maker := t.network.Encoder, fmt.Sprint(cfg.Encoder.SHA256, " ", cfg.Precision)
	byID := make(map[string][]float32)
	if ids := t.model.manifest.Vectors; t.method == Trained {
		stored, err := rowsOf(t.model.tensors[vectorsTensor], len(ids), encoder.Config().Hidden)
		if err != nil {
			return err
		}
		var patterns [][]float32
		for i, id := range ids {
			if byID[id] = stored[i]; strings.HasPrefix(id, "CAPEC-") {
				t.patternIDs, patterns = append(t.patternIDs, id), append(patterns, stored[i])
			}
		}
		maker, t.patterns = maker+" "+t.model.id, task.NewCentredIndex(patterns)
	}
	if cfg.Encoder.SHA256 == "" {
		cfg.CacheDir = ""
	}
	missing := slices.DeleteFunc(slices.Clone(t.catalog.ids), func(id string) bool { return byID[id] != nil })
	computed, err := embed(ctx, encoder, cfg.Graph, missing, cfg.CacheDir, maker)
	if err != nil {
		return err
	}
	for i, id := range missing {
		byID[id] = computed[i]
	}
	vectors := make([][]float32, len(t.catalog.ids))
	for i, id := range t.catalog.ids {
		vectors[i] = byID[id]
	}
	t.descriptions = task.NewCentredIndex(vectors)
	return nil
}
