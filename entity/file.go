package entity

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/ctimill/ctimill/mlp/judge"
	"github.com/ctimill/ctimill/weights"
)

var format = weights.Format{Name: "entity model", Version: 1}

// A manifest is all of a model but its networks.
type manifest struct {
	Lexicon lexicon                    `json:"lexicon"`
	Judges  map[judgement]*judge.Judge `json:"judges"`
}

// Save writes the model as a safetensors file. Its metadata "manifest" holds the
// names that many reports bear, and each judge's features and classes,
// and the tensors are [judge.Tensors].
func (m *Model) Save(w io.Writer) error {
	tensors, err := judge.Tensors(m.judges)
	if err != nil {
		return err
	}
	described, err := json.Marshal(manifest{m.lexicon.values, m.judges})
	if err != nil {
		return err
	}
	return format.Write(w, tensors, map[string]string{"manifest": string(described)})
}

// OpenModel reads a file that [Model.Save] wrote.
func OpenModel(path string) (*Model, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := parseModel(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// ParseModel reads what [Model.Save] wrote.
func ParseModel(data []byte) (*Model, error) {
	m, err := parseModel(data)
	if err != nil {
		return nil, fmt.Errorf("entity: %w", err)
	}
	return m, nil
}

func parseModel(data []byte) (*Model, error) {
	file, err := format.Parse(data)
	if err != nil {
		return nil, err
	}
	var described manifest
	if err := json.Unmarshal([]byte(file.Metadata()["manifest"]), &described); err != nil {
		return nil, err
	}
	names := []judgement{linkWording, targetWording}
	for _, s := range steps {
		names = append(names, s.with(false), s.with(true))
	}
	if err := judge.Load(file, described.Judges, names...); err != nil {
		return nil, err
	}
	return &Model{lexicon: described.Lexicon.index(), judges: described.Judges, id: format.ID(file)}, nil
}

// ID identifies a model that was read from a file.
func (m *Model) ID() string { return m.id }
