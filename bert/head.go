package bert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/tensor"
)

// HeadKind is what a [Head] labels, as transformers names it.
type HeadKind string

// The kinds of head.
const (
	SequenceClassification HeadKind = "SequenceClassification" // a text or a pair
	TokenClassification    HeadKind = "TokenClassification"    // each token
)

// Activation is a function of each value.
type Activation string

// The activations of heads.
const (
	Tanh Activation = "tanh"
	ReLU Activation = "relu"
	GELU Activation = "gelu"
)

// A Linear is the map x·Weightᵀ + Bias.
type Linear struct {
	Weight tensor.Matrix // outputs × inputs
	Bias   []float32     // nil if there is none
}

// A Head turns hidden states into logits, as a checkpoint of transformers does:
//
//	Classifier(Norm(Activation(Dense(pool(states)))))
//
// Package task runs and trains heads.
type Head struct {
	Kind       HeadKind
	Labels     []string
	MultiLabel bool    // each label is decided alone, by a sigmoid
	Pooling    Pooling // of a sequence's states; a token head has none

	Dense      *Linear // such as BERT's pooler; nil if there is none
	Activation Activation
	Norm       *tensor.Norm // nil if there is none
	Classifier Linear
}

// ErrNoHead is the error of [Model.Head] for a plain encoder.
var ErrNoHead = errors.New("the checkpoint has no classification head")

// Task returns what the checkpoint was fine-tuned for, such as
// "SequenceClassification" or "QuestionAnswering", or "" for a plain encoder.
// [Model.Encode] and [Model.Embed] stop before that task's head.
func (m *Model) Task() string {
	for _, class := range m.declared.Classes {
		if _, task, _ := strings.Cut(class, "For"); task != "MaskedLM" && task != "PreTraining" {
			return task
		}
	}
	return ""
}

// Head returns a copy of the checkpoint's head.
func (m *Model) Head() (*Head, error) {
	kind := HeadKind(m.Task())
	if kind == "" {
		return nil, fmt.Errorf("%s: %w", m.dir, ErrNoHead)
	}
	if kind != SequenceClassification && kind != TokenClassification {
		return nil, fmt.Errorf("%s: a head for %s is not supported, only for %s and %s", m.dir, kind, SequenceClassification, TokenClassification)
	}
	h := m.NewHead(kind, m.declared.labels(), 0)
	if !slices.Contains([]Activation{"", Tanh, ReLU, GELU}, h.Activation) {
		return nil, fmt.Errorf("%s: a head with the activation %q is not supported", m.dir, h.Activation)
	}
	h.MultiLabel = m.declared.Problem == multiLabelProblem
	for name, values := range h.tensors(m.arch) {
		stored, err := m.read(name, values.Rows, values.Cols)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.path(), err)
		}
		values.Copy(stored)
	}
	return h, nil
}

const multiLabelProblem = "multi_label_classification"

// labels returns id2label, with transformers' defaults.
func (f *configFile) labels() []string {
	labels := make([]string, cmp.Or(len(f.Labels), 2))
	for id := range labels {
		labels[id] = cmp.Or(f.Labels[id], "LABEL_"+strconv.Itoa(id))
	}
	return labels
}

// NewHead returns an untrained head in the form that transformers has for this
// architecture, so that [Model.Save] can write it. Dense and Norm start from the
// checkpoint's, if it has them.
func (m *Model) NewHead(kind HeadKind, labels []string, seed uint64) *Head {
	random, hidden, form := rand.New(rand.NewPCG(seed, 0)), m.config.Hidden, m.arch.head(kind)
	linear := func(outputs int) Linear {
		return Linear{randomMatrix(random, outputs, hidden), make([]float32, outputs)}
	}
	h := &Head{Kind: kind, Labels: slices.Clone(labels), Activation: form.activation, Classifier: linear(len(labels))}
	if kind == SequenceClassification {
		h.Pooling = cmp.Or(form.pooling, CLSPooling)
	}
	if form.dense != "" {
		h.Dense = new(linear(hidden))
		if form.noDenseBias {
			h.Dense.Bias = nil
		}
	}
	if form.norm != "" {
		h.Norm = new(m.newNorm(asRow(slices.Repeat([]float32{1}, hidden)), tensor.Matrix{}))
	}
	for name, values := range h.tensors(m.arch) {
		if stored, err := m.read(name, values.Rows, values.Cols); err == nil && !strings.HasPrefix(name, form.classifier) {
			values.Copy(stored)
		}
	}
	return h
}

func (a *architecture) head(kind HeadKind) headForm {
	if kind == SequenceClassification {
		return a.sequenceHead
	}
	return a.tokenHead
}

// tensors returns views of the head's tensors, under their published names.
func (h *Head) tensors(arch *architecture) map[string]tensor.Matrix {
	all, form := map[string]tensor.Matrix{}, arch.head(h.Kind)
	for name, l := range map[string]*Linear{form.dense: h.Dense, form.classifier: &h.Classifier} {
		if l != nil {
			all[name+".weight"] = l.Weight
		}
		if l != nil && l.Bias != nil {
			all[name+".bias"] = asRow(l.Bias)
		}
	}
	if h.Norm != nil {
		all[form.norm+".weight"] = asRow(h.Norm.Gain)
		if !arch.noNormBias {
			all[form.norm+".bias"] = asRow(h.Norm.Bias)
		}
	}
	return all
}

// Logits returns the logits for the states of one sequence: one row for a
// sequence head, and a row for each token for a token head.
func (h *Head) Logits(states tensor.Matrix) tensor.Matrix {
	x := states
	if h.Kind == SequenceClassification {
		x = asRow(h.Pooling.Pool(states))
	}
	if h.Dense != nil {
		x = h.Dense.apply(x)
		h.Activation.apply(x)
	}
	if h.Norm != nil {
		normed := tensor.New(x.Rows, x.Cols)
		h.Norm.Apply(normed, x, tensor.Matrix{})
		x = normed
	}
	return h.Classifier.apply(x)
}

func (l *Linear) apply(x tensor.Matrix) tensor.Matrix {
	y := tensor.New(x.Rows, l.Weight.Rows)
	for i := range y.Rows {
		copy(y.Row(i), l.Bias)
	}
	tensor.Gemm(y, x, l.Weight, tensor.Op{TransB: true, Add: true})
	return y
}

func (a Activation) apply(x tensor.Matrix) {
	switch a {
	case GELU:
		tensor.GELU(x, x)
	case ReLU:
		for i, v := range x.Data {
			x.Data[i] = max(v, 0)
		}
	case Tanh:
		for i, v := range x.Data {
			x.Data[i] = float32(math.Tanh(float64(v)))
		}
	}
}
