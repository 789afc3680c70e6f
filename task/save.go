package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

const (
	featureTable = "embeddings.features"
	headsPrefix  = "heads."
	manifestKey  = "ctimill.task"
)

// A manifest is what a saved model holds beyond transformers' own format.
type manifest struct {
	Version    int             `json:"version"`
	Heads      []savedHead     `json:"heads"`
	Window     int             `json:"window,omitempty"`
	LetterCase bool            `json:"letter_case,omitempty"`
	Tree       *kg.TreeOptions `json:"tree,omitempty"`
	// Standard says that the first head is saved as transformers' own.
	Standard bool `json:"standard,omitempty"`
}

const manifestVersion = 1

// A savedHead has one of its fields set.
type savedHead struct {
	Classifier *Classifier `json:"classifier,omitempty"`
	Tagger     *Tagger     `json:"tagger,omitempty"`
	Relater    *Relater    `json:"relater,omitempty"`
}

// Load reads a folder that [Model.Save] wrote, or a Hugging Face model for
// sequence or token classification, with its labels. Package weights/hub finds
// or downloads one. A model that was trained with a graph needs it set again.
func Load(dir string, opts bert.Options) (*Model, error) {
	encoder, err := bert.Load(dir, opts)
	if err != nil {
		return nil, err
	}
	m := New(encoder)
	if err := m.loadHeads(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, err), m.Close())
	}
	return m, nil
}

func (m *Model) loadHeads() error {
	encoder, mf := m.Encoder, manifest{Standard: true}
	if saved, ok := encoder.Metadata()[manifestKey]; ok {
		if mf.Standard = false; json.Unmarshal([]byte(saved), &mf) != nil || len(mf.Heads) == 0 {
			return errors.New("the description of its heads is damaged")
		}
		if mf.Version > manifestVersion {
			return fmt.Errorf("its heads have format version %d, and this ctimill reads up to %d: upgrade ctimill", mf.Version, manifestVersion)
		}
	}
	for _, h := range mf.Heads {
		switch {
		case h.Classifier != nil:
			m.Heads = append(m.Heads, h.Classifier)
		case h.Tagger != nil:
			m.Heads = append(m.Heads, h.Tagger)
		case h.Relater != nil:
			m.Heads = append(m.Heads, h.Relater)
		}
	}
	if m.Window, m.LetterCase, m.needsGraph = mf.Window, mf.LetterCase, mf.Tree != nil; m.needsGraph {
		m.Tree = *mf.Tree
	}
	if mf.Standard {
		if err := m.loadStandardHead(); err != nil {
			return err
		}
	}
	if table, ok := encoder.Tensor(headsPrefix + featureTable); ok {
		adapter, err := bert.NewAdapter(map[string]weights.Tensor{featureTable: table})
		if err != nil {
			return err
		}
		cased, err := encoder.With(bert.Options{Precision: encoder.Precision(), Adapter: adapter})
		if err != nil {
			return err
		}
		m.Encoder, m.base, m.adapter = cased, encoder, adapter
	}
	return m.restore(func(name string) (weights.Tensor, bool) { return encoder.Tensor(headsPrefix + name) })
}

// loadStandardHead makes the checkpoint's own head the first.
func (m *Model) loadStandardHead() error {
	form, err := m.Encoder.Head()
	if err != nil {
		return err
	}
	if len(m.Heads) == 0 {
		m.Heads = []Head{&Classifier{}}
		if form.Kind == bert.TokenClassification {
			m.Heads[0] = &Tagger{}
		}
	}
	switch h := m.Heads[0].(type) {
	case *Classifier:
		h.Labels, h.MultiLabel, h.projection = form.Labels, form.MultiLabel, newProjection(form)
	case *Tagger:
		h.setForm(form)
		for _, t := range h.tags {
			if t.label != "" && !slices.Contains(h.Labels, t.label) {
				h.Labels = append(h.Labels, t.label)
			}
		}
	}
	return nil
}

// Save writes the model into a folder, with any LoRA adapter merged in. If its
// first head is a [Classifier] that is not PerToken, or a [Tagger] without a CRF,
// transformers loads that head too, and gives the same logits on plain text. It
// cannot read letter case, so it gets no head of such a model.
func (m *Model) Save(dir string) error {
	if err := m.checkTrained(); err != nil {
		return err
	}
	mf := manifest{Version: manifestVersion, Window: m.Window, LetterCase: m.LetterCase}
	if m.Graph != nil || m.needsGraph {
		mf.Tree = &m.Tree
	}
	opts := bert.SaveOptions{Tensors: make(map[string]weights.Tensor)}
	for i, h := range m.Heads {
		var saved savedHead
		var form *bert.Head
		switch h := h.(type) {
		case *Classifier:
			saved.Classifier, form = h, h.form
		case *Tagger:
			saved.Tagger, form = h, h.form
		case *Relater:
			saved.Relater = h
		}
		mf.Heads = append(mf.Heads, saved)
		if standard := form != nil && form.Kind != ""; i == 0 && standard && !m.LetterCase {
			mf.Standard, opts.Head = true, form
			continue
		}
		for _, p := range h.params() {
			opts.Tensors[headsPrefix+m.tensorName(i, p)] = tensorOf(p.Value)
		}
	}
	encoder := m.Encoder
	if m.LetterCase && m.adapter != nil {
		tensors := m.adapter.Tensors()
		opts.Tensors[headsPrefix+featureTable] = tensors[featureTable]
		delete(tensors, featureTable)
		adapter, err := bert.NewAdapter(tensors)
		if err != nil {
			return err
		}
		if encoder, err = m.base.With(bert.Options{Adapter: adapter}); err != nil {
			return err
		}
	}
	described, err := json.Marshal(mf)
	if err != nil {
		return err
	}
	opts.Metadata = map[string]string{manifestKey: string(described)}
	return encoder.Save(dir, opts)
}

// Adapter returns what training changed in the encoder, or nil before training.
// With [Model.Tensors] it stores a model without the pretrained weights.
func (m *Model) Adapter() *bert.Adapter { return m.adapter }

// Tensors returns a copy of the heads' weights, each under its head's name or
// index, as in "names.weight".
func (m *Model) Tensors() map[string]weights.Tensor {
	tensors := make(map[string]weights.Tensor)
	for i, h := range m.Heads {
		for _, p := range h.params() {
			tensors[m.tensorName(i, p)] = tensorOf(p.Value)
		}
	}
	return tensors
}

// Restore gives new heads the weights that [Model.Tensors] returned, in any
// floating-point type. The encoder must have been loaded with the adapter.
func (m *Model) Restore(tensors map[string]weights.Tensor) error {
	return m.restore(func(name string) (weights.Tensor, bool) {
		t, ok := tensors[name]
		return t, ok
	})
}

// restore fills the heads that have no weights yet.
func (m *Model) restore(find func(name string) (weights.Tensor, bool)) error {
	if err := m.adopt(nil); err != nil {
		return err
	}
	for i, h := range m.Heads {
		if h.params() != nil {
			continue
		}
		h.allocate(m.Encoder, rand.New(rand.NewPCG(0, 0)))
		for _, p := range h.params() {
			t, _ := find(m.tensorName(i, p))
			if err := fill(p.Value, t); err != nil {
				return fmt.Errorf("%s: %w", m.tensorName(i, p), err)
			}
		}
	}
	m.pack(m.Encoder.Precision())
	return nil
}

func (m *Model) tensorName(head int, p *bert.Param) string { return m.nameOf(head) + "." + p.Name }

func tensorOf(m tensor.Matrix) weights.Tensor { return weights.NewF32(m.Data, m.Rows, m.Cols) }

// fill copies a tensor into a matrix of its size.
func fill(m tensor.Matrix, t weights.Tensor) error {
	values, err := t.Float32s()
	if err != nil || len(values) != len(m.Data) {
		return fmt.Errorf("a tensor of %d×%d is missing or damaged", m.Rows, m.Cols)
	}
	copy(m.Data, values)
	return nil
}
