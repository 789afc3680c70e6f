package advice

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/ctimill/ctimill/mlp/judge"
	"github.com/ctimill/ctimill/weights"
)

// A Model makes the three judgements that advice rests on: whether a CVE was
// exploited, whether a sentence is a concrete recommendation, and whether a
// defence works against a technique. [Fit] makes one, and package
// weights/builtin has one ready. It is safe for concurrent use.
type Model struct{ judges map[judgement]*judge.Judge }

type judgement string

const (
	exploited   judgement = "exploited"
	recommended judgement = "recommended"
	works       judgement = "works"
)

var judgements = []judgement{exploited, recommended, works}

// likely is the probability from which a judgement is yes.
const likely = 0.5

func (m *Model) probability(j judgement, f judge.Features) float64 {
	return judge.Rounded(m.judges[j].Decide(f).Of(judge.Yes))
}

var format = weights.Format{Name: "advice model", Version: 1}

// Save writes the model as a safetensors file. Its metadata "judges" holds each
// judge's features, and the tensors are [judge.Tensors].
func (m *Model) Save(w io.Writer) error {
	described, err := json.Marshal(m.judges)
	if err != nil {
		return err
	}
	tensors, err := judge.Tensors(m.judges)
	if err != nil {
		return err
	}
	return format.Write(w, tensors, map[string]string{"judges": string(described)})
}

// ParseModel reads what [Model.Save] wrote.
func ParseModel(data []byte) (*Model, error) {
	file, err := format.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("advice: %w", err)
	}
	m := new(Model)
	if err := json.Unmarshal([]byte(file.Metadata()["judges"]), &m.judges); err != nil {
		return nil, fmt.Errorf("advice: %w", err)
	}
	if err := judge.Load(file, m.judges, judgements...); err != nil {
		return nil, fmt.Errorf("advice: %w", err)
	}
	return m, nil
}
