package bert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/tensor"
)

// TrainConfig says what a [Trainer] trains. The zero value is full fine-tuning
// without dropout.
type TrainConfig struct {
	// Rank, unless zero, trains only a LoRA update of that rank for each linear
	// map. Queries, keys and values are one map.
	Rank int
	// Alpha scales the update by Alpha/Rank. Zero means Rank.
	Alpha float32
	// Dropout is the share of zeroed values after the embeddings and after each
	// block's last map. Attention weights have none.
	Dropout float32
	// Frozen is how many of the lowest layers stay as they are. If any do, so do
	// the embeddings. They run as in inference, in the model's precision.
	Frozen int
	// Features, unless zero, also trains a table with so many rows, from zeros. Each
	// token's row, which [Sequence.Features] chooses, is added to its embedding. It
	// tells the encoder what the tokenizer drops, such as letter case. No layer may
	// then be frozen.
	Features int
	// Precision is that of the products; empty means BFloat16. Weights, gradients
	// and sums are float32 in all. Int8 needs a Rank: it rounds only the products
	// with the weights that stay as they are, which are most of the work.
	Precision Precision
	Seed      uint64
	// From, unless nil, is where training starts: an adapter made with the same
	// Rank, Frozen and Features.
	From *Adapter
}

// A Trainer fine-tunes an encoder. A step is Forward, the caller's own heads and
// loss, Backward, and [AdamW.Step] on Params. The same steps give the same weights
// on any number of threads. It is not safe for concurrent use.
type Trainer struct {
	// Passes counts the calls of Forward, and with the seed decides what dropout
	// drops. To resume training, restore it and the Params' values.
	Passes uint64

	model  *Model
	config TrainConfig
	params []*Param

	embeddings, embeddingGrads embeddings // a table that is not trained has no gradient
	embeddingNorm              trainedNorm
	words, relative            *Param // the tables of words and of MPNet's bias
	layers                     []trainedLayer
	dropoutFactors             []float32

	batch
	turns        turns
	relativeBias tensor.Matrix
	input        tensor.Matrix // of the lowest trained layer
	stream       tensor.Matrix // the sum before it, if the architecture keeps that
	grads        gradients
	scratch      linearScratch
}

// NewTrainer returns a trainer that starts from m, which must have no adapter.
// It does not change m, which must stay open.
func NewTrainer(m *Model, config TrainConfig) (*Trainer, error) {
	config.Precision = config.Precision.or(BFloat16)
	switch {
	case !slices.Contains([]Precision{Float32, BFloat16, Int8}, config.Precision):
		return nil, fmt.Errorf("training in %q: want %s, %s or %s", config.Precision, BFloat16, Float32, Int8)
	case config.Precision == Int8 && config.Rank == 0:
		return nil, fmt.Errorf("training in %s needs a rank: all weights train in %s or %s", Int8, BFloat16, Float32)
	case m.options.Adapter != nil:
		return nil, errors.New("the encoder has an adapter merged in: load it without, and start From the adapter")
	case config.Rank < 0 || config.Rank > m.config.Hidden || config.Alpha < 0:
		return nil, fmt.Errorf("the rank is %d and alpha %v, want a rank from 0 to %d and no negative alpha", config.Rank, config.Alpha, m.config.Hidden)
	case !(config.Dropout >= 0 && config.Dropout < 1):
		return nil, fmt.Errorf("the dropout is %v, want at least 0 and less than 1", config.Dropout)
	case config.Frozen < 0 || config.Frozen > m.config.Layers:
		return nil, fmt.Errorf("%d layers are frozen, of %d", config.Frozen, m.config.Layers)
	case config.Features < 0 || config.Features > 0 && config.Frozen > 0:
		return nil, fmt.Errorf("%d features with %d frozen layers: features need every layer trained", config.Features, config.Frozen)
	}
	t := &Trainer{model: m, config: config, layers: make([]trainedLayer, m.config.Layers-config.Frozen)}
	t.dropoutFactors = dropoutFactors(config.Dropout, m.config.Hidden, config.Seed)
	t.relative = &Param{Value: m.checkpoint.get(relativeTable)}
	if t.trainsEmbeddings() {
		for i, name := range tableNames {
			p := t.param(name)
			t.embeddings[i], t.embeddingGrads[i] = p.Value, p.Grad
			if name == wordTable {
				t.words = p
			}
		}
		if t.words.trained() {
			t.words.Used = make([]bool, t.words.Value.Rows)
		}
		t.relative = t.param(relativeTable)
		t.embeddingNorm = t.newNorm("embeddings.norm")
	}
	random := rand.New(rand.NewPCG(config.Seed, 0))
	for i := range t.layers {
		l, number := &t.layers[i], config.Frozen+i
		l.number = number
		for which := range linears {
			l.linears[which] = t.newLinear(linearName(number, which), random)
		}
		l.norms = [2]trainedNorm{t.newNorm(normName(number, 0)), t.newNorm(normName(number, 1))}
	}
	if config.From != nil {
		if err := t.restore(config.From); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// trainsEmbeddings reports whether the gradient must go below the first layer.
func (t *Trainer) trainsEmbeddings() bool {
	return t.config.Rank == 0 && t.config.Frozen == 0 || t.config.Features > 0
}

// param returns one of the encoder's tensors. It has a Grad if it is trained.
func (t *Trainer) param(name string) *Param {
	if name == featureTable && t.config.Features > 0 {
		t.params = append(t.params, NewParam(name, tensor.New(t.config.Features, t.model.config.Hidden)))
		return t.params[len(t.params)-1]
	}
	if t.config.Rank > 0 || t.model.checkpoint[name] == nil {
		return &Param{Name: name, Value: t.model.checkpoint.get(name)}
	}
	p := NewParam(name, t.model.checkpoint.clone(name))
	t.params = append(t.params, p)
	return p
}

// Params returns what is trained, always in the same order.
func (t *Trainer) Params() []*Param { return slices.Clone(t.params) }

// scale returns the factor that an adapter has multiplied into a parameter.
func (t *Trainer) scale(name string) float32 {
	if !strings.HasSuffix(name, loraOut) {
		return 1
	}
	return cmp.Or(t.config.Alpha/float32(t.config.Rank), 1)
}

// Adapter returns a copy of what is trained, for [Options].
func (t *Trainer) Adapter() *Adapter {
	a := &Adapter{map[string]tensor.Matrix{}}
	for _, p := range t.params {
		m := tensor.New(p.Value.Rows, p.Value.Cols)
		scaleInto(m.Data, p.Value.Data, t.scale(p.Name))
		a.tensors[p.Name] = m
	}
	return a
}

func (t *Trainer) restore(a *Adapter) error {
	if len(a.tensors) != len(t.params) {
		return fmt.Errorf("the adapter has %d tensors, and these settings train %d", len(a.tensors), len(t.params))
	}
	for _, p := range t.params {
		m := a.tensors[p.Name]
		if firstSegmentOnly(p.Name, m) {
			m = a.merged(t.model.checkpoint, p.Name)
		}
		if m.Rows != p.Value.Rows || m.Cols != p.Value.Cols {
			return fmt.Errorf("the adapter has no %s of %d×%d", p.Name, p.Value.Rows, p.Value.Cols)
		}
		scaleInto(p.Value.Data, m.Data, 1/t.scale(p.Name))
	}
	return nil
}

// Forward returns the states as [Model.Encode] does, but with dropout. They and
// seqs must not be modified before Backward, and the next Forward overwrites them.
func (t *Trainer) Forward(seqs []Sequence) ([]tensor.Matrix, error) {
	config := t.model.config
	config.Features = t.config.Features
	if err := checkSequences(seqs, config); err != nil {
		return nil, err
	}
	t.Passes++
	t.set(seqs)
	t.turns.set(&t.model.source, &t.batch)
	t.relativeBias = biasByDistance(t.relative.Value)
	x, residual, err := t.lowestInput()
	if err != nil {
		return nil, err
	}
	for i := range t.layers {
		x, residual = t.layers[i].forward(t, x, residual)
	}
	return t.split(x), nil
}

// lowestInput returns that of the lowest trained layer, and what its first block is added to.
func (t *Trainer) lowestInput() (x, residual tensor.Matrix, err error) {
	rows, hidden := t.tokens(), t.model.config.Hidden
	if t.model.arch.keepsSum && t.config.Frozen > 0 {
		t.stream.Resize(rows, hidden)
	}
	t.input.Resize(rows, hidden)
	if t.trainsEmbeddings() {
		t.embeddingNorm.input.Resize(rows, hidden)
		t.embeddings.sum(t.embeddingNorm.input, &t.batch)
		t.embeddingNorm.forward(&t.input)
	} else if err := t.model.encode(context.Background(), t.seqs, goal{layers: t.config.Frozen, dst: t.input, stream: t.stream}); err != nil {
		return x, residual, err
	}
	t.dropout(0).apply(t.input, t.input, tensor.Matrix{})
	if t.stream.Rows > 0 {
		return t.input, t.stream, nil
	}
	return t.input, t.input, nil
}

// Backward takes the loss's gradient at the states of the last Forward, and adds
// that at each parameter to its Grad. It panics if the shapes differ.
func (t *Trainer) Backward(grads []tensor.Matrix) {
	if len(grads) != len(t.seqs) || t.starts == nil {
		panic("bert: Backward wants a gradient for each sequence of the last Forward")
	}
	g := &t.grads
	g.state.Resize(t.tokens(), t.model.config.Hidden)
	g.biases = make([]tensor.Matrix, len(grads))
	for i, grad := range grads {
		t.rows(g.state, i).Copy(grad)
		if t.relative.trained() {
			g.biases[i] = tensor.New(t.relativeBias.Rows, t.relativeBias.Cols)
		}
	}
	if t.model.arch.keepsSum {
		g.stream.Resize(g.state.Rows, g.state.Cols)
		g.stream.Clear()
	}
	for i := len(t.layers) - 1; i >= 0; i-- {
		t.layers[i].backward(t, i > 0 || t.trainsEmbeddings())
	}
	if t.trainsEmbeddings() {
		t.embeddingsBackward()
	}
}

func (t *Trainer) embeddingsBackward() {
	g := &t.grads
	if t.model.arch.keepsSum {
		add(g.state.Data, g.stream.Data)
	}
	t.dropout(0).apply(g.state, g.state, tensor.Matrix{})
	t.embeddingNorm.backward(g.state)
	t.embeddingGrads.sumBackward(g.state, &t.batch)
	for i, s := range t.seqs {
		biasByDistanceBackward(t.relative.Grad, g.biases[i])
		for j := 0; j < len(s.IDs) && t.words.Used != nil; j++ {
			t.words.Used[s.IDs[j]] = true
		}
	}
}

func scaleInto(dst, x []float32, by float32) {
	for i, v := range x {
		dst[i] = v * by
	}
}
