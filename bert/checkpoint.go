package bert

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// A checkpoint holds an encoder's weights under this package's names, whatever
// the architecture:
//
//	embeddings.{words,positions,type}   a row for each token, position or segment
//	embeddings.norm.{gain,bias}
//	attention.relative                  MPNet's bias: a row for each bucket
//	layer.N.{qkv,output,up,down}.{weight,bias}
//	layer.N.{attention_norm,output_norm}.{gain,bias}
//
// An architecture may lack some. A weight has a row for each output, and a vector is one row. A tensor is in
// parts, to be stacked, so that all can stay in the mapped file.
type checkpoint map[string][]tensor.Matrix

// get returns a tensor, which must not be modified. It is empty if the encoder has none.
func (c checkpoint) get(name string) tensor.Matrix {
	switch len(c[name]) {
	case 0:
		return tensor.Matrix{}
	case 1:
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

// A part is a published tensor, and its place in a [checkpoint].
type part struct {
	name, published string
	rows, cols      int
	skip            int // first rows that the encoder never uses
}

// parts lists the tensors of an architecture.
func parts(c Config, arch *architecture) (all []part) {
	add := func(name, published string, rows, cols int) { all = append(all, part{name, published, rows, cols, 0}) }
	norm := func(name, published string) {
		add(name+".gain", published+".weight", 1, c.Hidden)
		if !arch.noNormBias {
			add(name+".bias", published+".bias", 1, c.Hidden)
		}
	}

	add(wordTable, arch.words+".weight", c.Vocab, c.Hidden)
	if arch.rotary == nil {
		all = append(all, part{positionTable, "embeddings.position_embeddings.weight", arch.firstPosition + c.MaxLength, c.Hidden, arch.firstPosition})
	}
	if c.Segments > 0 {
		add(typeTable, "embeddings.token_type_embeddings.weight", c.Segments, c.Hidden)
	}
	norm("embeddings.norm", arch.embeddingNorm)
	if arch.relativeBias {
		add(relativeTable, "encoder.relative_attention_bias.weight", relativeBuckets, c.Heads)
	}

	for i := range c.Layers {
		prefix := fmt.Sprintf(arch.layer, i)
		linear := func(which int, published string, outputs, inputs int, noBias bool) {
			add(linearName(i, which)+".weight", prefix+published+".weight", outputs, inputs)
			if !noBias {
				add(linearName(i, which)+".bias", prefix+published+".bias", 1, outputs)
			}
		}
		for _, published := range arch.qkv {
			linear(qkv, published, 3*c.Hidden/len(arch.qkv), c.Hidden, arch.noAttentionBias)
		}
		linear(output, arch.output, c.Hidden, c.Hidden, arch.noAttentionBias)
		linear(up, arch.up, arch.raised(c), c.Hidden, arch.noFeedForwardBias)
		linear(down, arch.down, c.Hidden, c.Inner, arch.noFeedForwardBias)
		norm(normName(i, 0), prefix+arch.attentionNorm)
		norm(normName(i, 1), arch.outputNormOf(i, c))
	}
	return all
}

// newCheckpoint collects the tensors of an architecture. read is given their
// published names and shapes.
func newCheckpoint(c Config, arch *architecture, read func(name string, rows, cols int) (tensor.Matrix, error)) (checkpoint, error) {
	all := checkpoint{}
	for _, p := range parts(c, arch) {
		m, err := read(p.published, p.rows, p.cols)
		if err != nil {
			return nil, err
		}
		all[p.name] = append(all[p.name], m.Slice(p.skip, m.Rows))
	}
	if c.Segments == 0 {
		all[typeTable] = []tensor.Matrix{tensor.New(1, c.Hidden)}
	}
	return all, nil
}

// oldNames are what the checkpoints converted from TensorFlow call a norm's tensors.
var oldNames = strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta")

// read returns a tensor of the checkpoint's file, which must not be modified.
func (m *Model) read(name string, rows, cols int) (tensor.Matrix, error) {
	name = strings.TrimPrefix(name, m.arch.prefix)
	for _, spelling := range []string{name, m.arch.prefix + name, oldNames.Replace(name), m.arch.prefix + oldNames.Replace(name)} {
		t, ok := m.Tensor(spelling)
		if !ok {
			continue
		}
		values, err := toMatrix(t)
		if err != nil {
			return values, fmt.Errorf("%s: %w", name, err)
		}
		if values.Rows != rows || values.Cols != cols {
			return values, fmt.Errorf("%s is %d×%d, but config.json implies %d×%d", name, values.Rows, values.Cols, rows, cols)
		}
		return values, nil
	}
	return tensor.Matrix{}, fmt.Errorf("no tensor %s", name)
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

func asRow(values []float32) tensor.Matrix {
	return tensor.Matrix{Rows: 1, Cols: len(values), Stride: len(values), Data: values}
}

func cloneMatrix(m tensor.Matrix) tensor.Matrix {
	clone := tensor.New(m.Rows, m.Cols)
	clone.Copy(m)
	return clone
}

// randomMatrix draws weights of the size that BERT's training starts from.
func randomMatrix(random *rand.Rand, rows, cols int) tensor.Matrix {
	m := tensor.New(rows, cols)
	for i := range m.Data {
		m.Data[i] = 0.02 * float32(random.NormFloat64())
	}
	return m
}

func randomCheckpoint(c Config, seed uint64) (checkpoint, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	return newCheckpoint(c, bertArchitecture(), func(name string, rows, cols int) (tensor.Matrix, error) {
		m := randomMatrix(random, rows, cols)
		if strings.HasSuffix(name, "LayerNorm.weight") {
			for i := range m.Data {
				m.Data[i]++
			}
		}
		return m, nil
	})
}
