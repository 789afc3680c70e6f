// Package bert runs and trains BERT, RoBERTa, DistilBERT, MPNet and ModernBERT
// encoders, with the soft positions and the visibility mask that K-BERT and K-CTIAA need.
//
// Most users need [Load] and [Model.Embed]. [Model.Encode] gives every token's
// state for sequences that the caller builds, [NewTrainer] fine-tunes an
// encoder, in full or with LoRA, and [Model.Save] writes it for transformers.
// Package task has classifiers and taggers on top of it.
package bert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// Precision is the arithmetic of an encoder's products. Sums and all else are float32.
type Precision string

// The precisions.
const (
	Float32 Precision = "f32"
	// BFloat16 is nearly twice as fast and nearly as exact. Where the processor
	// lacks it, it stands for Float32.
	BFloat16 Precision = "bf16"
	Int8     Precision = "int8" // two to four times as fast
)

// or returns the precision that p, or if it is empty the other, comes to on this machine.
func (p Precision) or(other Precision) Precision {
	if p = cmp.Or(p, other); p == BFloat16 && !tensor.FastBFloat16() {
		return Float32
	}
	return p
}

// pack lays a weight out for products in a floating-point precision.
func (p Precision) pack(dst *tensor.Packed, weight tensor.Matrix, transposed bool) {
	if p == BFloat16 {
		dst.PackBFloat16(weight, transposed)
	} else {
		dst.Pack(weight, transposed)
	}
}

// Fastest returns Int8 where the machine has kernels for it, and else Float32.
func Fastest() Precision {
	if tensor.FastInt8() {
		return Int8
	}
	return Float32
}

// Options configure a [Model]. The zero value is the published encoder in float32.
type Options struct {
	Precision Precision
	// Adapter, unless nil, is merged into the weights. It costs no time afterwards.
	Adapter *Adapter
	// CacheDir, unless empty, keeps int8 weights, which then load in milliseconds.
	// A folder that cannot be written is no error.
	CacheDir string
	// SentenceTransformers makes [Model.Embed] cut, pool and normalise as the folder's
	// modules.json declares, and so give the vectors of that library.
	SentenceTransformers bool
}

// A Model is an encoder. It is safe for concurrent use.
type Model struct {
	source
	options Options

	embeddings    embeddings
	embeddingNorm tensor.Norm
	relativeBias  tensor.Matrix // heads × distances; empty but in MPNet
	layers        []layer
	recipe        recipe
	files         []*weights.File // that this model mapped
}

// A source is what models of one encoder share, whatever their options.
type source struct {
	config     Config
	arch       *architecture
	declared   *configFile
	tokenizer  Tokenizer
	checkpoint checkpoint
	dir        string
	file       *weights.File // nil if the weights are random
}

// The files of an encoder's folder.
const (
	configName  = "config.json"
	weightsFile = "model.safetensors"
)

func (s *source) path() string { return filepath.Join(s.dir, weightsFile) }

var errClosed = errors.New("the encoder is closed")

// Load reads the encoder in a folder as Hugging Face publishes it: config.json,
// model.safetensors and the tokenizer's files. If the checkpoint is a classifier's,
// its head is in [Model.Head].
func Load(dir string, opts Options) (*Model, error) {
	m := &Model{source: source{dir: dir}, options: opts}
	err := m.readConfig()
	if err != nil {
		return nil, err
	}
	if err := m.readRecipe(); err != nil {
		return nil, err
	}
	if m.tokenizer, err = LoadTokenizer(dir); err != nil {
		return nil, err
	}
	if m.tokenizer.Len() > m.config.Vocab {
		return nil, fmt.Errorf("%s: the tokenizer has %d tokens, and the encoder only %d", dir, m.tokenizer.Len(), m.config.Vocab)
	}
	if m.file, err = weights.Open(m.path()); err != nil {
		return nil, err
	}
	m.files = append(m.files, m.file)
	if m.checkpoint, err = newCheckpoint(m.config, m.arch, m.read); err == nil {
		err = m.build()
	}
	if err != nil {
		_ = m.Close()
		return nil, fmt.Errorf("%s: %w", m.path(), err)
	}
	return m, nil
}

// Random returns a float32 encoder with random weights and no tokenizer, for
// tests and benchmarks. It panics if the config is no encoder's.
func Random(config Config, seed uint64) *Model {
	m := &Model{source: source{config: config, arch: bertArchitecture(), declared: new(configFile)}}
	err := config.check()
	if err == nil {
		m.checkpoint, err = randomCheckpoint(config, seed)
	}
	if err == nil {
		err = m.build()
	}
	if err != nil {
		panic("bert: " + err.Error())
	}
	return m
}

// With returns the same encoder under other options, which replace m's. It
// shares m's files, and can be used until m is closed.
func (m *Model) With(opts Options) (*Model, error) {
	other := &Model{source: m.source, options: opts}
	if err := cmp.Or(other.readRecipe(), other.build()); err != nil {
		return nil, err
	}
	return other, nil
}

// Config returns the encoder's shape.
func (m *Model) Config() Config { return m.config }

// Precision returns the arithmetic in use.
func (m *Model) Precision() Precision { return m.options.Precision.or(Float32) }

// Tokenizer returns the encoder's tokenizer.
func (m *Model) Tokenizer() Tokenizer { return m.tokenizer }

// Close releases the mapped files. The model must not be in use.
func (m *Model) Close() error {
	var err error
	for _, file := range m.files {
		err = cmp.Or(err, file.Close())
	}
	m.files, m.layers = nil, nil
	return err
}

// build lays the weights out for the kernels.
func (m *Model) build() error {
	if p := m.Precision(); p != Float32 && p != BFloat16 && p != Int8 {
		return fmt.Errorf("unknown precision %q: want %s, %s or %s", p, Float32, BFloat16, Int8)
	}
	if err := m.options.Adapter.fits(m.checkpoint); err != nil {
		return err
	}
	for i, name := range tableNames {
		m.embeddings[i] = m.merged(name)
	}
	m.embeddingNorm, m.config.Features = m.norm("embeddings.norm"), m.merged(featureTable).Rows
	m.relativeBias = biasByDistance(m.merged(relativeTable))
	m.layers = make([]layer, m.config.Layers)
	for i := range m.layers {
		l := &m.layers[i]
		l.norms = [2]tensor.Norm{m.norm(normName(i, 0)), m.norm(normName(i, 1))}
		for which := range linears {
			l.linears[which].bias = m.merged(linearName(i, which) + ".bias").Data
		}
	}

	cache := m.cachePath()
	if cache != "" && m.readCache(cache) {
		return nil
	}
	errs := make([]error, len(m.layers)*linears)
	inParallel(len(errs), func(part int) {
		name := linearName(part/linears, part%linears)
		l, weight := &m.layers[part/linears].linears[part%linears], m.merged(name+".weight")
		switch {
		case !finite(weight.Data) || !finite(l.bias): // rounding to int8 would hide it
			errs[part] = fmt.Errorf("%s is damaged: it holds what is not a number", name)
		case m.Precision() == Int8:
			l.int8 = tensor.PackInt8(weight)
		default:
			m.Precision().pack(&l.packed, weight, true)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	if cache != "" {
		m.writeCache(cache)
	}
	return nil
}

func (m *Model) merged(name string) tensor.Matrix {
	return m.options.Adapter.merged(m.checkpoint, name)
}

func (m *Model) norm(name string) tensor.Norm {
	return m.newNorm(m.merged(name+".gain"), m.merged(name+".bias"))
}

// newNorm returns a norm that shares the tensors' memory. bias may be empty.
func (s *source) newNorm(gain, bias tensor.Matrix) tensor.Norm {
	if bias.Rows == 0 {
		bias = tensor.New(1, gain.Cols)
	}
	return tensor.Norm{Gain: gain.Data, Bias: bias.Data, Epsilon: s.config.epsilon()}
}

func finite(values []float32) bool {
	const exponent = 0xff << 23
	var carry uint32
	for _, x := range values {
		carry |= math.Float32bits(x)&exponent + 1<<23
	}
	return carry>>31 == 0
}

func inParallel(n int, f tensor.TaskFunc) { tensor.Parallel(n, f) }
