package action

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill/action/internal/lexical"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/action/internal/stance"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/weights"
)

// modelFile is the name of the file in a model's folder.
const modelFile = "techniques.safetensors"

var modelFormat = weights.Format{Name: "ctimill action model", Version: 2}

const (
	lexicalTensor = "lexical"
	stanceTensor  = "stance"
	vectorsTensor = "vectors"
	adapterPrefix = "adapter."
	headsPrefix   = "heads."
)

// An Encoder is a pretrained encoder on disk. The zero value is none.
type Encoder struct {
	Name   string `json:"name"` // for messages and records, such as its hub id
	Dir    string `json:"-"`
	SHA256 string `json:"sha256"` // of its weights; this is what identifies it
}

// A Model is what [Train] makes: a lexical model with its calibration and, if
// it was trained with an encoder, that encoder's adapter, the heads and the
// techniques' vectors. It is safe for concurrent use.
type Model struct {
	id       string
	data     []byte
	tensors  map[string]weights.Tensor
	manifest manifest
	lexical  *lexical.Model
	stance   *stance.Model // nil if it was trained without stances
}

// A manifest is all of a model but its tensors.
type manifest struct {
	Encoder  Encoder  `json:"encoder,omitzero"`
	Settings Settings `json:"settings"`
	Data     []string `json:"data"` // what it was trained on

	Classes      []string                     `json:"classes"` // the techniques that it was trained on
	Priors       []float32                    `json:"priors"`  // for each class, the log odds that a report has it
	Vectors      []string                     `json:"vectors,omitempty"`
	Calibrations map[Method]*link.Calibration `json:"calibrations"`

	Layers     layers `json:"layers"` // the labels that it has heads for
	LetterCase bool   `json:"letter_case,omitempty"`
	// Compounds says that "cmd.exe" and "side-loading" are one word each.
	Compounds bool `json:"compounds,omitempty"`
	// Sentences chooses those that are encoded, and Verbs the threat actions.
	Sentences *filter `json:"sentences,omitempty"`
	Verbs     *filter `json:"verbs,omitempty"`
	// Affinity is the evidence from which an action can have a technique.
	Affinity float32 `json:"affinity"`
	// Stances calibrates the stance without the head, under Lexical, and with it.
	Stances map[Method]stance.Calibration `json:"stances,omitempty"`
}

// OpenModel reads the model in a folder that [Model.Save] wrote.
func OpenModel(dir string) (*Model, error) {
	path := filepath.Join(dir, modelFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s is no folder of a trained model: %w", dir, err)
	}
	m, err := ParseModel(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// ParseModel returns the model that the bytes of its one file hold. It keeps
// data, which must not change.
func ParseModel(data []byte) (*Model, error) {
	file, err := modelFormat.Parse(data)
	if err != nil {
		return nil, err
	}
	notes := file.Metadata()
	m := &Model{id: modelFormat.ID(file), data: data, tensors: file.Tensors()}
	if json.Unmarshal([]byte(notes["manifest"]), &m.manifest) != nil {
		return nil, errDamaged
	}
	if m.lexical, err = lexical.Parse(m.tensors[lexicalTensor].Data); err != nil {
		return nil, err
	}
	if t, ok := m.tensors[stanceTensor]; ok {
		if m.stance, err = stance.Parse(t.Data); err != nil {
			return nil, err
		}
	}
	if modelFormat.VersionOf(file) == 1 {
		if err := m.upgrade(notes["manifest"]); err != nil {
			return nil, err
		}
	}
	if n := len(m.manifest.Classes); m.lexical.Classes() != n || len(m.manifest.Priors) != n {
		return nil, errDamaged
	}
	return m, nil
}

// check reports whether the model, which may be nil, is calibrated for a method.
func (m *Model) check(method Method) error {
	if m == nil {
		return nil
	}
	mf := &m.manifest
	err := cmp.Or(mf.Calibrations[method].Check(), mf.Calibrations[Lexical].Check(), mf.Sentences.check(len(signPrior)+len(costWeights)), mf.Verbs.check(len(byGate())))
	if m.stance != nil {
		err = cmp.Or(err, mf.Stances[Lexical].Check(), mf.Stances[Trained].Check())
	}
	return err
}

var errDamaged = errors.New("the model is damaged")

// newModel packs a manifest and its tensors.
func newModel(mf manifest, tensors map[string]weights.Tensor) (*Model, error) {
	encoded, err := json.Marshal(mf)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	if err := modelFormat.Write(&data, tensors, map[string]string{"manifest": string(encoded)}); err != nil {
		return nil, err
	}
	return ParseModel(data.Bytes())
}

// Save writes the model into a folder, which it makes if need be.
func (m *Model) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.WriteBytes(filepath.Join(dir, modelFile), m.data)
}

// ID returns twelve hexadecimal digits that identify the model's content.
func (m *Model) ID() string { return m.id }

// Encoder returns the encoder that the model was trained with, without its
// folder. It is zero for a lexical model.
func (m *Model) Encoder() Encoder { return m.manifest.Encoder }

// Settings returns the settings that the model was trained with.
func (m *Model) Settings() Settings { return m.manifest.Settings }

// under returns the tensors whose names begin with prefix, by the rest of it.
func under(all map[string]weights.Tensor, prefix string) map[string]weights.Tensor {
	tensors := make(map[string]weights.Tensor)
	for name, t := range all {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			tensors[rest] = t
		}
	}
	return tensors
}
