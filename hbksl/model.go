package hbksl

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/mlp"
	"github.com/ctimill/ctimill/weights"
)

// A Model tells indicators from other values. It is safe for concurrent use.
type Model struct {
	network *mlp.Network
	inputs  []input // of the network
	indexes map[feature]index
	// support has a digit for each: the power of four that the number of values reaches which it was fitted to.
	support string
	calibration
}

// An index finds the inputs of one feature.
type index struct {
	inputs   [settings]int32 // from 1
	emphasis float64
}

// An input is a feature in a setting.
type input struct {
	feature
	setting setting
}

// A calibration turns the network's log-odds into a probability, and says from
// which probability an address, and a hash, is safe to block.
type calibration struct {
	Slope     float64 `json:"slope"`
	Intercept float64 `json:"intercept"`
	Safe      float64 `json:"safe"`
	SafeHash  float64 `json:"safe_hash"`
}

// classes are the network's outputs. The first is an indicator.
var classes = []Rejection{"", Victim, Benign, NoAddress}

// keepFrom is the probability from which a value is kept.
const keepFrom = 0.5

//go:embed model.safetensors
var builtinFile []byte

// Builtin returns the model that comes with the package.
func Builtin() *Model { return builtin() }

var builtin = sync.OnceValue(func() *Model {
	m, err := LoadModel(builtinFile)
	if err != nil {
		panic("hbksl: the built-in model: " + err.Error())
	}
	return m
})

func newModel(network *mlp.Network, inputs []input, c calibration) *Model {
	m := &Model{network: network, inputs: inputs, indexes: make(map[feature]index, len(inputs)/2), calibration: c}
	for i, in := range inputs {
		index := m.indexes[in.feature]
		index.inputs[in.setting], index.emphasis = int32(i+1), cmp.Or(emphasis[in.family], 1)
		m.indexes[in.feature] = index
	}
	return m
}

// The keys of a model file's metadata.
const (
	versionKey     = "hbksl.version"
	featuresKey    = "hbksl.features"
	supportKey     = "hbksl.support"
	calibrationKey = "hbksl.calibration"
	version        = "2"
)

// In a model file an input is the digit of its setting, its family, nameMark and its name. inputMark parts them.
const inputMark, nameMark = "¶", "·"

// Save writes the model as a safetensors file, for [LoadModel]. The file names
// the words and sites that two or more of its documents have beside a value.
func (m *Model) Save(w io.Writer) error {
	names := make([]string, len(m.inputs))
	for i, in := range m.inputs {
		names[i] = fmt.Sprint(in.setting) + in.family + nameMark + in.name
	}
	c, err := json.Marshal(m.calibration)
	if err != nil {
		return err
	}
	return m.network.Save(w, map[string]string{versionKey: version, featuresKey: strings.Join(names, inputMark), supportKey: m.support, calibrationKey: string(c)})
}

// LoadModel returns the model that [Model.Save] wrote.
func LoadModel(data []byte) (*Model, error) {
	file, err := weights.Parse(data)
	if err != nil {
		return nil, err
	}
	metadata := file.Metadata()
	if v, ok := metadata[versionKey]; !ok {
		return nil, errors.New("the file holds no model of indicators")
	} else if v != version {
		return nil, fmt.Errorf("the model has version %q, and this release reads version %s", v, version)
	}
	network, err := mlp.Load(file)
	if err != nil {
		return nil, err
	}
	var inputs []input
	for name := range strings.SplitSeq(metadata[featuresKey], inputMark) {
		if name != "" && setting(name[0]-'0') < settings {
			family, own, _ := strings.Cut(name[1:], nameMark)
			inputs = append(inputs, input{feature{family, own}, setting(name[0] - '0')})
		}
	}
	var c calibration
	fits := len(inputs) == network.Inputs() && len(metadata[supportKey]) == len(inputs) && network.Classes() == len(classes)
	if err := json.Unmarshal([]byte(metadata[calibrationKey]), &c); err != nil || !fits {
		return nil, errors.New("the model of indicators is damaged")
	}
	m := newModel(network, inputs, c)
	m.support = metadata[supportKey]
	return m, nil
}

// ID returns a short digest of the model's file, to tell it from others.
func (m *Model) ID() string {
	file := builtinFile
	if m != Builtin() {
		var saved bytes.Buffer
		_ = m.Save(&saved) // a buffer takes all
		file = saved.Bytes()
	}
	return fmt.Sprintf("%x", sha256.Sum256(file))[:12]
}

// SafeFrom returns the probability from which the model calls an address safe to block.
func (m *Model) SafeFrom() float64 { return m.Safe }

// An encoder turns signs into the inputs of a model.
type encoder struct {
	*Model
	x     mlp.Vector
	signs []*sign // the one behind each component of x
	place []int32 // in x of each input, from 1
}

// encode sets x, with the greatest weight of each feature that the model has.
func (e *encoder) encode(signs []sign, holding []setting) {
	for _, input := range e.x.Index {
		e.place[input] = 0
	}
	if len(e.place) < len(e.inputs) {
		e.place = make([]int32, len(e.inputs))
	}
	e.x.Index, e.x.Value, e.signs = e.x.Index[:0], e.x.Value[:0], e.signs[:0]
	for i, s := range signs {
		index, known := e.indexes[s.feature]
		if !known {
			continue
		}
		for _, setting := range holding {
			input, value := int(index.inputs[setting])-1, s.weight*index.emphasis
			if setting > ofHash || setting != always && !s.ground.verbal() {
				value *= settingEmphasis
			}
			if input < 0 {
				continue
			} else if k := e.place[input] - 1; k < 0 {
				e.x.Index, e.x.Value, e.signs = append(e.x.Index, input), append(e.x.Value, value), append(e.signs, &signs[i])
				e.place[input] = int32(len(e.signs))
			} else if value > e.x.Value[k] {
				e.x.Value[k], e.signs[k] = value, &signs[i]
			}
		}
	}
}

// logOdds returns those of an indicator, given the probability of each class.
func logOdds(p []float64) float64 {
	const tiny = 1e-12
	return math.Log((p[0] + tiny) / (p[1] + p[2] + p[3] + tiny))
}

func (c calibration) probability(logOdds float64) float64 {
	return math.Round(1000/(1+math.Exp(-c.Slope*logOdds-c.Intercept))) / 1000
}

func (c calibration) safeFrom(t ioc.Type) float64 {
	if t.Hash() {
		return c.SafeHash
	}
	return c.Safe
}

// A judge applies a model to the values of one document.
type judge struct {
	*Model
	describer describer
	encoder   *encoder
}

// spareEncoders keeps their tables, which have a place for each input, from one document to the next.
var spareEncoders = sync.Pool{New: func() any { return new(encoder) }}

func newJudge(s *survey, m *Model) *judge {
	e, _ := spareEncoders.Get().(*encoder)
	e.Model = m
	return &judge{m, describer{survey: s}, e}
}

// release ends the use of the judge and of its survey.
func (j *judge) release() {
	j.describer.release()
	j.encoder.signs = nil // they would keep the document
	spareEncoders.Put(j.encoder)
}

func (j *judge) judge(e *entry) verdict {
	if v, ok := j.describer.certain(e); ok {
		return v
	}
	j.encoder.encode(j.describer.describe(e), j.describer.settingsOf(e))
	p, pulls := j.network.Explain(j.encoder.x, 0)
	v := verdict{confidence: j.probability(logOdds(p)), mention: e.first()}
	if v.confidence < keepFrom {
		likeliest := 1
		for class := range p[1:] {
			if p[class+1] > p[likeliest] {
				likeliest = class + 1
			}
		}
		v.rejection = classes[likeliest]
	}
	v.explain(j.describer.Text, j.encoder.signs, pulls)
	return v
}

// handling says whether a kept value is safe to block unread, and else why not.
func (j *judge) handling(e *entry, v verdict) (Handling, string) {
	if !e.typ.Network() && !e.typ.Hash() {
		return "", ""
	}
	if caution := e.collateral(); caution != "" {
		return Review, caution
	}
	if v.confidence < j.safeFrom(e.typ) {
		return Review, "not certain enough to block unread"
	}
	return Block, ""
}
