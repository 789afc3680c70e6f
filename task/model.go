package task

import (
	"context"
	"errors"
	"slices"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tensor"
)

// A Model is an encoder with heads. Set its fields before training or using it.
// It is safe for concurrent use, except while it is trained.
type Model struct {
	// Encoder is replaced by the fine-tuned one when training ends.
	Encoder *bert.Model
	Heads   []Head

	// Window, unless 0, is the most tokens of a text that are encoded together,
	// if the encoder takes that many.
	Window int
	// LetterCase tells the encoder how each word is capitalised, which an
	// uncased one cannot see. Training learns an embedding for it.
	LetterCase bool
	// Graph, unless nil, hangs its facts on the entities that a text names.
	// Tree says which facts.
	Graph *kg.Graph
	Tree  kg.TreeOptions

	base       *bert.Model   // the encoder before training
	adapter    *bert.Adapter // what training changed in it
	needsGraph bool          // it was saved with one
}

// New returns a model whose heads are yet to be trained.
func New(encoder *bert.Model, heads ...Head) *Model {
	return &Model{Encoder: encoder, Heads: heads}
}

// Close closes the encoder.
func (m *Model) Close() error {
	if m.base != nil {
		return m.base.Close()
	}
	return m.Encoder.Close()
}

// A Range is the bytes of a text from Start up to End.
type Range = segment.Span

// An Input is a text, or a pair of texts such as a query and a passage.
type Input struct {
	Text string
	// Pair is the second text, for a [Classifier]. If the two do not fit one
	// window, the longer is read in parts, each beside the start of the shorter.
	Pair string
	// Words are parts of Text that count as one word each, in order. The rest
	// is split at spaces and punctuation.
	Words []Range
	// Mentions, unless nil, are the entities that Text names, in order, in place
	// of those that the model's graph finds.
	Mentions []kg.Mention
}

// A Score is a label with its probability and its logit.
type Score struct {
	Label       string
	Probability float64
	Logit       float32
}

// A Span is a labelled part of a text. Probability is set in predictions.
type Span struct {
	Start, End  int
	Label       string
	Probability float64
}

// A Relation links two spans, given by their indexes. Probability is set in
// predictions.
type Relation struct {
	Type        string
	From, To    int
	Probability float64
}

// A Prediction is what a model's heads say about an input.
type Prediction struct {
	Scores    []Score // of each classifier's labels, best first
	Spans     []Span  // of each tagger, in the order of the text
	Relations []Relation
}

// Predict runs all heads on the inputs. A [Relater] links the spans of the
// taggers before it. To ask one head, or to give it spans, use [Model.Encode].
func (m *Model) Predict(ctx context.Context, inputs ...Input) ([]Prediction, error) {
	if err := m.checkTrained(); err != nil {
		return nil, err
	}
	predictions := make([]Prediction, len(inputs))
	err := m.Each(ctx, inputs, func(i int, e *Encoding) {
		for _, h := range m.Heads {
			h.predict(e, &predictions[i])
		}
	})
	if err != nil {
		return nil, err
	}
	return predictions, nil
}

func (m *Model) checkTrained() error {
	if len(m.Heads) == 0 || slices.ContainsFunc(m.Heads, func(h Head) bool { return h.params() == nil }) {
		return errors.New("the model has no trained head")
	}
	return nil
}

// Encode runs the encoder over the inputs, for the heads' methods.
func (m *Model) Encode(ctx context.Context, inputs ...Input) ([]*Encoding, error) {
	encodings := make([]*Encoding, len(inputs))
	if err := m.Each(ctx, inputs, func(i int, e *Encoding) { encodings[i] = e }); err != nil {
		return nil, err
	}
	return encodings, nil
}

// batchBytes is about how much text goes to the encoder at once.
const batchBytes = 24 << 10

// Each is like [Model.Encode], but hands each encoding to f, with the index of
// its input, and so needs little memory. f is called concurrently.
func (m *Model) Each(ctx context.Context, inputs []Input, f func(i int, e *Encoding)) error {
	if m.needsGraph && m.Graph == nil {
		return errors.New("the model was trained on sentence trees: set its Graph")
	}
	for start, end := 0, 0; start < len(inputs); start = end {
		for size := 0; end < len(inputs) && size < batchBytes; end++ {
			size += len(inputs[end].Text) + len(inputs[end].Pair) + 16
		}
		batch := m.tokenize(inputs[start:end])
		states, err := m.Encoder.Encode(ctx, sequences(batch))
		if err != nil {
			return err
		}
		setStates(batch, states)
		inParallel(len(batch), func(i int) { f(start+i, batch[i]) })
	}
	return nil
}

func inParallel(n int, f tensor.TaskFunc) { tensor.Parallel(n, f) }
