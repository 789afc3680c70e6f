package action

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// A space holds the techniques' vectors. They are measured from their centre,
// since an encoder puts all text about one subject in a narrow cone.
type space struct {
	centre  []float32
	vectors tensor.Matrix // of length 1
}

// newSpace takes over vectors.
func newSpace(vectors tensor.Matrix) space {
	s := space{meanRow(vectors), vectors}
	s.place(vectors)
	return s
}

func (s space) place(m tensor.Matrix) {
	for i := range m.Rows {
		row, squares := m.Row(i), float32(1e-12)
		for j := range row {
			row[j] -= s.centre[j]
			squares += row[j] * row[j]
		}
		scale := float32(1 / math.Sqrt(float64(squares)))
		for j := range row {
			row[j] *= scale
		}
	}
}

// cosines compares each row of m, which it changes, with each technique.
func (s space) cosines(m tensor.Matrix) tensor.Matrix {
	s.place(m)
	out := tensor.New(m.Rows, s.vectors.Rows)
	tensor.Gemm(out, m, s.vectors, tensor.Op{TransB: true})
	return out
}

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

// embedTechniques returns the vectors of techniques. If cacheDir is set they
// are kept there, under a name made from the texts and from maker, which must
// identify the encoder.
func embedTechniques(ctx context.Context, encoder *bert.Model, g *kg.Graph, ids []string, cacheDir, maker string) (tensor.Matrix, error) {
	texts, key := make([]string, len(ids)), sha256.New()
	fmt.Fprintln(key, maker)
	for i, id := range ids {
		texts[i] = describe(g, id)
		fmt.Fprintln(key, texts[i])
	}
	vectors := tensor.New(len(ids), encoder.Config().Hidden)
	path := filepath.Join(cacheDir, "vectors", fmt.Sprintf("%x.safetensors", key.Sum(nil)[:16]))
	if cacheDir != "" && readVectors(path, vectors) {
		return vectors, nil
	}
	embedded, err := encoder.Embed(ctx, texts)
	if err != nil {
		return tensor.Matrix{}, err
	}
	for i, v := range embedded {
		copy(vectors.Row(i), v)
	}
	// The cache only saves time, so a failure to write it is none of the caller's.
	if cacheDir != "" && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		t := weights.NewF32(vectors.Data, vectors.Rows, vectors.Cols)
		_ = atomicfile.Write(path, func(w io.Writer) error {
			return weights.Write(w, map[string]weights.Tensor{vectorsTensor: t}, map[string]string{"sha256": fmt.Sprintf("%x", sha256.Sum256(t.Data))})
		})
	}
	return vectors, nil
}

// readVectors fills vectors from a cache file, and reports whether it was whole.
func readVectors(path string, vectors tensor.Matrix) bool {
	file, err := weights.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	t, _ := file.Tensor(vectorsTensor)
	return file.Metadata()["sha256"] == fmt.Sprintf("%x", sha256.Sum256(t.Data)) && fill(vectors, t) == nil
}

// loadSpace takes the techniques' vectors from the model where it has them for
// this encoder, and computes the rest.
func (t *Tagger) loadSpace(ctx context.Context, cfg Config) error {
	vectors := tensor.New(len(t.catalog.ids), t.encoder.Config().Hidden)
	maker := fmt.Sprint(cfg.Encoder.SHA256, " ", cfg.Precision)
	var stored []string
	var have tensor.Matrix
	if t.method == Trained {
		stored, maker = t.model.manifest.Vectors, maker+" "+t.model.id
		have = tensor.New(len(stored), vectors.Cols)
		if err := fill(have, t.model.tensors[vectorsTensor]); err != nil {
			return err
		}
	}
	var missing []string
	for i, id := range t.catalog.ids {
		if n, ok := slices.BinarySearch(stored, id); ok {
			copy(vectors.Row(i), have.Row(n))
		} else {
			missing = append(missing, id)
		}
	}
	if len(missing) > 0 {
		cacheDir := cfg.CacheDir
		if cfg.Encoder.SHA256 == "" {
			cacheDir = ""
		}
		computed, err := embedTechniques(ctx, t.encoder, cfg.Graph, missing, cacheDir, maker)
		if err != nil {
			return err
		}
		for n, id := range missing {
			copy(vectors.Row(t.catalog.index[id]), computed.Row(n))
		}
	}
	t.space = newSpace(vectors)
	return nil
}
