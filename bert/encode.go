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
	return m.encode(ctx, seqs, goal{dst: dst, layers: m.config.Layers, outputsOnly: true})
}

// chunkTokens is how many tokens a goroutine takes through the layers together:
// enough to repay reading the weights, and few enough to stay in its cache.
const chunkTokens = 384

// A goal is what a pass is to compute.
type goal struct {
	layers      int           // to go through
	dst         tensor.Matrix // for the states after them
	stream      tensor.Matrix // unless empty, for the sum that the architecture keeps
	outputsOnly bool          // heed the sequences' Outputs
}

// A pass is a call of encode under way.
type pass struct {
	batch
	ctx   context.Context
	model *Model
	goal
	chunks []int // the first sequence of each, and the one after the last
}

var (
	passes     = sync.Pool{New: func() any { return new(pass) }}
	workspaces = sync.Pool{New: func() any { return new(workspace) }}
)

func (m *Model) encode(ctx context.Context, seqs []Sequence, g goal) error {
	dst := g.dst
	if m.layers == nil {
		return errClosed
	}
	if err := checkSequences(seqs, m.config); err != nil {
		return err
	}
	e := passes.Get().(*pass)
	defer func() {
		e.ctx, e.model, e.goal, e.seqs = nil, nil, goal{}, nil
		passes.Put(e)
	}()
	e.set(seqs)
	if dst.Rows != e.tokens() || dst.Cols != m.config.Hidden {
		return fmt.Errorf("the states are %d×%d, and the matrix for them %d×%d", e.tokens(), m.config.Hidden, dst.Rows, dst.Cols)
	}
	e.ctx, e.model, e.goal = ctx, m, g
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
	states := e.dst.Slice(e.starts[first], e.starts[end])
	w.model, w.state.Matrix = m, states
	w.set(e.seqs[first:end])
	w.wanted.set(w.seqs)
	w.turns.set(&m.source, &w.batch)

	m.embeddings.sum(states, &w.batch)
	m.embeddingNorm.Apply(states, states, tensor.Matrix{})
	w.state.round(&m.layers[0].linears[qkv])
	if m.arch.keepsSum {
		w.stream.Resize(states.Rows, states.Cols)
		w.stream.Copy(states)
	}
	for w.layer = 0; w.layer < e.layers && e.ctx.Err() == nil; w.layer++ {
		if e.outputsOnly && w.layer == e.layers-1 {
			w.wanted.setOutputs(w.seqs)
		}
		m.layers[w.layer].forward(w)
	}
	w.scatter(states, &w.wanted)
	if e.stream.Rows > 0 {
		e.stream.Slice(e.starts[first], e.starts[end]).Copy(w.stream)
	}
	w.model, w.seqs, w.wanted.seqs, w.state.Matrix = nil, nil, nil, tensor.Matrix{}
	workspaces.Put(w)
}
