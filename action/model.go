package action

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/action/internal/lexical"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// modelFile is the name of the file in a model's folder.
const modelFile = "techniques.safetensors"

const (
	modelFormat  = "ctimill action model"
	modelVersion = 1

	lexicalTensor = "lexical"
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
	// Actions says whether the span heads were trained, and Gate is the evidence
	// from which a sentence has actions.
	Actions bool    `json:"actions"`
	Gate    float32 `json:"gate"`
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
	file, err := weights.Parse(data)
	if err != nil {
		return nil, err
	}
	notes := file.Metadata()
	if err := checkFormat(notes, modelFormat, modelVersion); err != nil {
		return nil, err
	}
	m := &Model{id: notes["id"], data: data, tensors: tensorsOf(file)}
	if notes["checksum"] != checksum(notes["manifest"], m.tensors) || json.Unmarshal([]byte(notes["manifest"]), &m.manifest) != nil {
		return nil, errDamaged
	}
	if m.lexical, err = lexical.Parse(m.tensors[lexicalTensor].Data); err != nil {
		return nil, err
	}
	if n := len(m.manifest.Classes); m.lexical.Classes() != n || len(m.manifest.Priors) != n {
		return nil, errDamaged
	}
	return m, nil
}

var errDamaged = errors.New("the model is damaged")

func checkFormat(notes map[string]string, format string, version int) error {
	found, err := strconv.Atoi(notes["version"])
	switch {
	case notes["format"] != format || err != nil:
		return fmt.Errorf("not a %s", format)
	case found > version:
		return fmt.Errorf("the file has format version %d and this ctimill reads up to %d: upgrade ctimill", found, version)
	}
	return nil
}

// checksum guards against damage, and is quick enough to check on every start.
func checksum(manifest string, tensors map[string]weights.Tensor) string {
	sum := crc32.ChecksumIEEE([]byte(manifest))
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		sum = crc32.Update(sum, crc32.IEEETable, tensors[name].Data)
	}
	return fmt.Sprintf("%08x", sum)
}

// newModel packs a manifest and its tensors.
func newModel(mf manifest, tensors map[string]weights.Tensor) (*Model, error) {
	encoded, err := json.Marshal(mf)
	if err != nil {
		return nil, err
	}
	notes := map[string]string{"format": modelFormat, "version": strconv.Itoa(modelVersion), "manifest": string(encoded)}
	var unsigned, signed bytes.Buffer
	if err := weights.Write(&unsigned, tensors, notes); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(unsigned.Bytes())
	maps.Copy(notes, map[string]string{"id": fmt.Sprintf("%x", sum[:6]), "checksum": checksum(string(encoded), tensors)})
	if err := weights.Write(&signed, tensors, notes); err != nil {
		return nil, err
	}
	return ParseModel(signed.Bytes())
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

func tensorsOf(file *weights.File) map[string]weights.Tensor {
	tensors := make(map[string]weights.Tensor)
	for _, name := range file.Names() {
		tensors[name], _ = file.Tensor(name)
	}
	return tensors
}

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

// fill copies a tensor into a matrix of its size.
func fill(m tensor.Matrix, t weights.Tensor) error {
	values, err := t.Float32s()
	if err != nil || len(values) != len(m.Data) {
		return errDamaged
	}
	copy(m.Data, values)
	return nil
}
