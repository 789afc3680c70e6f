package bert

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/ctimill/ctimill/tensor"
)

// Encode returns the last layer's states: for each sequence a matrix with a row
// for each token. A sequence's states do not depend on the other sequences, nor
// on the number of threads.
func (m *Model) Encode(ctx context.Context, seqs []Sequence) ([]tensor.Matrix, error) {
	var b batch
	b.set(seqs)
	states := tensor.New(b.tokens(), m.config.Hidden)
	if err := m.EncodeInto(ctx, states, seqs); err != nil {
		return nil, err
	}
	return b.split(states), nil
}

// EncodeInto is like Encode, but writes the states of all sequences one below
// the other into dst, and allocates nothing in the steady state.
func (m *Model) EncodeInto(ctx context.Context, dst tensor.Matrix, seqs []Sequence) error {
	return m.encode(ctx, dst, seqs, m.config.Layers)
}

// chunkTokens is how many tokens a goroutine takes through the layers together:
// enough to repay reading the weights, and few enough to stay in its cache.
const chunkTokens = 384

// A pass is a call of encode under way.
type pass struct {
	batch
	ctx    context.Context
	model  *Model
	layers int
	dst    tensor.Matrix
	chunks []int // the first sequence of each, and the one after the last
}

var (
	passes     = sync.Pool{New: func() any { return new(pass) }}
	workspaces = sync.Pool{New: func() any { return new(workspace) }}
)

// encode sets dst to the states after the given number of layers.
func (m *Model) encode(ctx context.Context, dst tensor.Matrix, seqs []Sequence, layers int) error {
	if m.layers == nil {
		return errClosed
	}
	if err := checkSequences(seqs, m.config); err != nil {
		return err
	}
	e := passes.Get().(*pass)
	defer func() {
		e.ctx, e.model, e.dst, e.seqs = nil, nil, tensor.Matrix{}, nil
		passes.Put(e)
	}()
	e.set(seqs)
	if dst.Rows != e.tokens() || dst.Cols != m.config.Hidden {
		return fmt.Errorf("the states are %d×%d, and the matrix for them %d×%d", e.tokens(), m.config.Hidden, dst.Rows, dst.Cols)
	}
	e.ctx, e.model, e.layers, e.dst = ctx, m, layers, dst
	e.divide()
	tensor.Parallel(len(e.chunks)-1, e)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for i := range dst.Rows {
		// A norm spreads what is not a number over the whole row.
		if x := dst.Row(i)[0]; x != x {
			return fmt.Errorf("%s: the states are not numbers: the weights are damaged", m.path())
		}
	}
	return nil
}

// divide cuts the batch into even chunks, the same number for each thread.
func (e *pass) divide() {
	threads := runtime.GOMAXPROCS(0)
	count := (e.tokens() + threads*chunkTokens - 1) / (threads * chunkTokens) * threads
	e.chunks = append(e.chunks[:0], 0)
	for i := 1; i <= len(e.seqs); i++ {
		if e.starts[i]*count/e.tokens() > e.starts[i-1]*count/e.tokens() {
			e.chunks = append(e.chunks, i)
		}
	}
}

// Run takes one chunk through the layers.
func (e *pass) Run(chunk int) {
	first, end, m := e.chunks[chunk], e.chunks[chunk+1], e.model
	if e.ctx.Err() != nil {
		return
	}
	w := workspaces.Get().(*workspace)
	w.set(e.seqs[first:end])
	w.heads, w.state.Matrix = m.config.Heads, e.dst.Slice(e.starts[first], e.starts[end])
	w.attended.Resize(w.tokens(), m.config.Hidden)
	w.middle.Resize(w.tokens(), m.config.Hidden)

	m.embeddings.sum(w.state.Matrix, &w.batch)
	m.embeddingNorm.Apply(w.state.Matrix, w.state.Matrix, tensor.Matrix{})
	w.state.round(&m.layers[0].linears[qkv])
	for i := 0; i < e.layers && e.ctx.Err() == nil; i++ {
		m.layers[i].forward(w, m.config)
	}
	w.seqs, w.state.Matrix = nil, tensor.Matrix{}
	workspaces.Put(w)
}
