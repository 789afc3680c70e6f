package bert

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// A checkpoint holds an encoder's weights under this package's names, whatever
// the architecture:
//
//	embeddings.{words,positions,type}   a row for each token or position; one row
//	embeddings.norm.{gain,bias}
//	layer.N.{qkv,output,up,down}.{weight,bias}
//	layer.N.{attention_norm,output_norm}.{gain,bias}
//
// A weight has a row for each output, and a vector is one row. A tensor is in
// parts, to be stacked, so that all can stay in the mapped file.
type checkpoint map[string][]tensor.Matrix

// get returns a tensor, which must not be modified.
func (c checkpoint) get(name string) tensor.Matrix {
	if len(c[name]) == 1 {
		return c[name][0]
	}
	return c.clone(name)
}

func (c checkpoint) clone(name string) tensor.Matrix {
	parts := c[name]
	m := tensor.New(len(parts)*parts[0].Rows, parts[0].Cols)
	for i, part := range parts {
		m.Slice(i*part.Rows, (i+1)*part.Rows).Copy(part)
	}
	m.Resize(c.shape(name)) // a bias's parts lie side by side
	return m
}

func (c checkpoint) shape(name string) (rows, cols int) {
	parts := c[name]
	if strings.HasSuffix(name, ".bias") {
		return 1, len(parts) * parts[0].Cols
	}
	return len(parts) * parts[0].Rows, parts[0].Cols
}

// The linear maps of a layer, in the order of use.
const (
	qkv = iota
	output
	up
	down
	linears
)

func linearName(layer, linear int) string {
	return fmt.Sprintf("layer.%d.%s", layer, [linears]string{"qkv", "output", "up", "down"}[linear])
}

// The norms of a layer follow its attention and its feed-forward block.
func normName(layer, which int) string {
	return fmt.Sprintf("layer.%d.%s", layer, [2]string{"attention_norm", "output_norm"}[which])
}

// newCheckpoint collects the tensors of an architecture. read is given their
// published names and shapes; with no rows, it is to return a table's first.
func newCheckpoint(c Config, arch architecture, read func(name string, rows, cols int) tensor.Matrix) checkpoint {
	all := checkpoint{}
	add := func(name string, m tensor.Matrix) { all[name] = append(all[name], m) }
	norm := func(name, published string) {
		add(name+".gain", read(published+".weight", 1, c.Hidden))
		add(name+".bias", read(published+".bias", 1, c.Hidden))
	}

	add("embeddings.words", read("embeddings.word_embeddings.weight", c.Vocab, c.Hidden))
	positions := read("embeddings.position_embeddings.weight", arch.firstPosition+c.MaxLength, c.Hidden)
	add("embeddings.positions", positions.Slice(min(arch.firstPosition, positions.Rows), positions.Rows))
	if arch.tokenTypes {
		add("embeddings.type", read("embeddings.token_type_embeddings.weight", 0, c.Hidden))
	} else {
		add("embeddings.type", tensor.New(1, c.Hidden))
	}
	norm("embeddings.norm", "embeddings.LayerNorm")

	for i := range c.Layers {
		prefix := fmt.Sprintf(arch.layer, i)
		linear := func(which int, published string, outputs, inputs int) {
			add(linearName(i, which)+".weight", read(prefix+published+".weight", outputs, inputs))
			add(linearName(i, which)+".bias", read(prefix+published+".bias", 1, outputs))
		}
		linear(qkv, arch.query, c.Hidden, c.Hidden)
		linear(qkv, arch.key, c.Hidden, c.Hidden)
		linear(qkv, arch.value, c.Hidden, c.Hidden)
		linear(output, arch.output, c.Hidden, c.Hidden)
		linear(up, arch.up, c.Inner, c.Hidden)
		linear(down, arch.down, c.Hidden, c.Inner)
		norm(normName(i, 0), prefix+arch.attentionNorm)
		norm(normName(i, 1), prefix+arch.outputNorm)
	}
	return all
}

// oldNames are what the checkpoints converted from TensorFlow call a norm's tensors.
var oldNames = strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")

func readCheckpoint(file *weights.File, c Config, arch architecture) (checkpoint, error) {
	var first error
	all := newCheckpoint(c, arch, func(name string, rows, cols int) tensor.Matrix {
		for _, prefix := range []string{"", arch.prefix} {
			for _, spelling := range []string{name, oldNames.Replace(name)} {
				t, ok := file.Tensor(prefix + spelling)
				if !ok {
					continue
				}
				m, err := toMatrix(t)
				switch {
				case err != nil:
					first = cmp.Or(first, fmt.Errorf("%s: %w", name, err))
				case m.Cols != cols || m.Rows != cmp.Or(rows, m.Rows):
					first = cmp.Or(first, fmt.Errorf("%s is %d×%d, but config.json implies %d×%d", name, m.Rows, m.Cols, rows, cols))
				default:
					return m.Slice(0, max(rows, 1))
				}
			}
		}
		first = cmp.Or(first, fmt.Errorf("no tensor %s", name))
		return tensor.Matrix{}
	})
	return all, first
}

// toMatrix returns a matrix, or a vector as one row. It may share t's memory.
func toMatrix(t weights.Tensor) (tensor.Matrix, error) {
	values, err := t.Float32s()
	if err != nil {
		return tensor.Matrix{}, err
	}
	if len(values) == 0 || len(t.Shape) == 0 || len(t.Shape) > 2 {
		return tensor.Matrix{}, fmt.Errorf("the shape %v is no vector or matrix", t.Shape)
	}
	cols := t.Shape[len(t.Shape)-1]
	return tensor.Matrix{Rows: len(values) / cols, Cols: cols, Stride: cols, Data: values}, nil
}

// randomCheckpoint draws weights of the size that BERT's training starts from.
func randomCheckpoint(c Config, seed uint64) checkpoint {
	random := rand.New(rand.NewPCG(seed, 0))
	return newCheckpoint(c, bertNames, func(name string, rows, cols int) tensor.Matrix {
		m := tensor.New(max(rows, 1), cols)
		for i := range m.Data {
			m.Data[i] = 0.02 * float32(random.NormFloat64())
		}
		if strings.HasSuffix(name, "LayerNorm.weight") {
			for i := range m.Data {
				m.Data[i]++
			}
		}
		return m
	})
}
