package hbksl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/mlp"
)

// A Label says what a value of a document is.
type Label struct {
	Value     string    // as [Extract] gives it
	Rejection Rejection // empty for an indicator
	// Random marks a value that was drawn at random from an ordinary document.
	// Only such values calibrate a model and measure it.
	Random bool
}

// A TrainingSet holds the features of labelled values. The zero value is empty.
type TrainingSet struct {
	samples   []sample
	documents int
}

type sample struct {
	Label
	typ       ioc.Type
	document  int
	signs     []sign
	settings  []setting
	blockable bool // an address whose block hits nobody else
}

// Add adds the labelled values of a document. It passes over those that the
// document lacks, and those that rules decide, such as well-known sites.
func (t *TrainingSet) Add(d *document.Document, labels []Label) {
	byValue := make(map[string]Label, len(labels))
	for _, l := range labels {
		byValue[l.Value] = l
	}
	describer := describer{survey: newSurvey(d, true)}
	for _, e := range describer.entries {
		l, labelled := byValue[e.value]
		if _, certain := describer.certain(e); !labelled || certain {
			continue
		}
		signs := slices.Clone(describer.describe(e))
		for i, s := range signs { // so that the document can be freed
			signs[i] = sign{feature: feature{s.family, strings.Clone(s.name)}, ground: s.ground, weight: s.weight}
		}
		t.samples = append(t.samples, sample{l, e.typ, t.documents, signs, describer.settingsOf(e), e.typ.Network() && e.collateral() == ""})
	}
	t.documents++
}

// Len returns the number of values that a model would be fitted to.
func (t *TrainingSet) Len() int { return len(t.samples) }

// The settings of training, chosen by cross-validation.
var config = mlp.Config{Alpha: 1.7, Iterations: 150}

const (
	folds = 5
	// minDocuments must have a feature for it to become an input, and minInSetting for it to become one in a setting.
	minDocuments, minInSetting = 2, 6
	// safePrecision is the share of true indicators among the addresses, and among the hashes, that are safe to block.
	safePrecision = 0.97
	// minRandom is the fewest random addresses that can calibrate a model.
	minRandom = 200
)

// An Outcome is the verdict on a random value by a model that has not seen its document.
type Outcome struct {
	Label
	Type       ioc.Type
	Confidence float64
	Safe       bool // an address that is safe to block
}

// Train fits a model to t alone. It first cross-validates by document, and the
// outcomes on the random values calibrate the model and set the probability from
// which an address is safe to block. The same set gives the same model.
func Train(ctx context.Context, t *TrainingSet) (*Model, []Outcome, error) {
	var held []sample
	var odds []float64
	for fold := range folds {
		inFold := func(s sample) bool { return s.document%folds == fold }
		m, err := fit(ctx, slices.DeleteFunc(slices.Clone(t.samples), inFold), nil)
		if err != nil {
			return nil, nil, err
		}
		e := encoder{Model: m}
		for _, s := range t.samples {
			if s.Random && inFold(s) {
				e.encode(s.signs, s.settings)
				held, odds = append(held, s), append(odds, logOdds(m.network.Probabilities(e.x)))
			}
		}
	}
	c, err := calibrate(ctx, held, odds)
	if err != nil {
		return nil, nil, err
	}
	m, err := fit(ctx, t.samples, nil)
	if err != nil {
		return nil, nil, err
	}
	m.calibration = c
	outcomes := make([]Outcome, len(held))
	for i, s := range held {
		p := c.probability(odds[i])
		outcomes[i] = Outcome{s.Label, s.typ, p, s.blockable && p >= c.Safe}
	}
	return m, outcomes, nil
}

// Refit returns a model that also fits t, and otherwise stays close to m. It
// suits an analyst's own verdicts, however few. The calibration stays that of m.
func (m *Model) Refit(ctx context.Context, t *TrainingSet) (*Model, error) {
	if t.Len() == 0 {
		return nil, errors.New("there is no labelled value to learn from")
	}
	return fit(ctx, t.samples, m)
}

func fit(ctx context.Context, samples []sample, prior *Model) (*Model, error) {
	config, base := config, cmp.Or(prior, new(Model))
	m := newModel(nil, slices.Concat(base.inputs, newInputs(samples, base)), base.calibration)
	config.Inputs, config.Prior = len(m.inputs), base.network
	x, y, e := make([]mlp.Vector, len(samples)), make([]int, len(samples)), encoder{Model: m}
	support := make([]int, len(m.inputs))
	for i, digit := range base.support {
		// The more values a weight rests on, the less a few new ones move it.
		support[i] = 1 << (2 * min(max(digit-'0', 0), 9))
		config.Stiffness = append(config.Stiffness, 0.3+float64(support[i])/20)
	}
	for prior != nil && len(config.Stiffness) < len(support) {
		config.Stiffness = append(config.Stiffness, 0.3)
	}
	for i, s := range samples {
		e.encode(s.signs, s.settings)
		for _, input := range e.x.Index {
			support[input]++
		}
		x[i], y[i] = mlp.Vector{Index: append([]int{}, e.x.Index...), Value: slices.Clone(e.x.Value)}, slices.Index(classes, s.Rejection)
	}
	for class, name := range classes {
		if prior == nil && !slices.Contains(y, class) {
			return nil, fmt.Errorf("too few values are labelled %s to fit a model from the start", cmp.Or(name, "ioc"))
		}
	}
	digits := make([]byte, len(support))
	for i, n := range support {
		digits[i] = '0' + byte(min((bits.Len(uint(n|1))-1)/2, 9))
	}
	m.support = string(digits)
	var err error
	m.network, _, err = mlp.Fit(ctx, x, y, config)
	return m, err
}

// newInputs returns, in order, those that enough documents show and that base
// lacks. A model that starts from nothing is for everyone, and learns no one's sites.
func newInputs(samples []sample, base *Model) (inputs []input) {
	type tally struct{ documents, last int }
	tallies := make(map[input]tally)
	for _, s := range samples {
		for _, sign := range s.signs {
			if sign.family == ownSite && base.network == nil || !utf8.ValidString(sign.name) || strings.Contains(sign.name, inputMark) {
				continue
			}
			old := base.indexes[sign.feature].inputs
			for _, setting := range s.settings {
				in, needed := input{sign.feature, setting}, minInSetting
				if setting <= inNote {
					needed = minDocuments
				}
				if t := tallies[in]; old[setting] == 0 && (t.documents == 0 || t.last != s.document) {
					if tallies[in] = (tally{t.documents + 1, s.document}); t.documents+1 == needed {
						inputs = append(inputs, in)
					}
				}
			}
		}
	}
	slices.SortFunc(inputs, func(a, b input) int {
		return cmp.Or(cmp.Compare(a.family, b.family), cmp.Compare(a.name, b.name), cmp.Compare(a.setting, b.setting))
	})
	return inputs
}

// calibrate fits Platt's scaling to held-out log-odds, and finds the lowest
// probability from which addresses, and hashes, are right often enough.
func calibrate(ctx context.Context, held []sample, odds []float64) (calibration, error) {
	x, y := make([]mlp.Vector, len(held)), make([]int, len(held))
	var addresses, hashes []int
	for i, s := range held {
		if x[i].Value = odds[i : i+1]; s.Rejection == "" {
			y[i] = 1
		}
		if s.blockable {
			addresses = append(addresses, i)
		} else if s.typ.Hash() {
			hashes = append(hashes, i)
		}
	}
	if len(addresses) < minRandom {
		return calibration{}, fmt.Errorf("%d addresses were drawn at random, and calibration needs %d", len(addresses), minRandom)
	}
	line, _, err := mlp.Fit(ctx, x, y, mlp.Config{Alpha: 0.01})
	if err != nil {
		return calibration{}, err
	}
	_, slope := line.Explain(mlp.Vector{Value: []float64{1}}, 1)
	atZero := line.Probabilities(mlp.Vector{})
	c := calibration{Slope: slope[0], Intercept: logOdds([]float64{atZero[1], atZero[0], 0, 0})}
	threshold := func(values []int) float64 {
		slices.SortStableFunc(values, func(a, b int) int { return cmp.Compare(odds[b], odds[a]) })
		lowest, right := 1.0, 0
		for n, i := range values {
			right += y[i]
			p := c.probability(odds[i])
			lastOfTie := n+1 == len(values) || c.probability(odds[values[n+1]]) < p
			if lastOfTie && p >= keepFrom && float64(right) >= safePrecision*float64(n+1) {
				lowest = p
			}
		}
		return lowest
	}
	c.Safe = threshold(addresses)
	if c.SafeHash = c.Safe; len(hashes) >= minRandom {
		c.SafeHash = threshold(hashes)
	}
	return c, nil
}
