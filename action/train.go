package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/lexical"
	"github.com/ctimill/ctimill/action/internal/stance"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
	"github.com/ctimill/ctimill/weights"
)

// TrainConfig says what [Train] learns from. Graph, Data and Settings are
// required.
type TrainConfig struct {
	// Graph gives the knowledge, and the techniques' descriptions if it has
	// kept its prose.
	Graph *kg.Graph
	// Encoder is adapted to the task. With none, the model is lexical only.
	Encoder Encoder
	Data    []Dataset
	// Dev chooses the best epoch, the calibration and the thresholds. Without
	// it the last epoch is kept, and scores are only roughly probabilities.
	Dev []Dataset
	// HoldOut names the reports of test sets, by title. Procedure examples that
	// cite one of them, or one of Dev, are not trained on.
	HoldOut  []string
	Settings Settings
	Linker   Linker // as in [Config]
	// Checkpoint is a file that keeps the state of training: every two minutes,
	// after each epoch, and when ctx ends. A run with the same data and settings
	// goes on from it. The caller removes it; "" means none.
	Checkpoint string
	// Progress, unless nil, is called after each step and each stage.
	Progress func(Progress)
}

// Progress tells how far training is.
type Progress = task.Progress

func (cfg *TrainConfig) note(format string, args ...any) {
	if cfg.Progress != nil {
		cfg.Progress(Progress{Note: fmt.Sprintf(format, args...)})
	}
}

// Train fits the lexical model, adapts the encoder together with the heads, and
// calibrates each [Method] on the development sets. The same configuration
// gives the same model on the same kind of processor, interrupted or not.
func Train(ctx context.Context, cfg TrainConfig) (*Model, error) {
	if cfg.Graph == nil {
		return nil, errors.New("training needs a knowledge graph")
	}
	if err := cfg.check(); err != nil {
		return nil, err
	}
	titles := slices.Clone(cfg.HoldOut)
	for _, d := range cfg.Dev {
		for _, report := range reports(d.Rows) {
			titles = append(titles, d.Rows[report[0]].Doc)
		}
	}
	c := newCorpus(cfg.Graph, cfg.Data, newHeldOut(titles))
	mf := manifest{Encoder: cfg.Encoder, Settings: cfg.Settings, Classes: c.classes, Priors: c.priors, Affinity: lowest}
	if (cfg.Encoder != Encoder{}) {
		mf.Layers, mf.LetterCase = c.layers, c.layers&nameLayer != 0 && cfg.Settings.Frozen == 0
	}
	if len(c.classes) == 0 && mf.Layers == 0 && c.layers&stanceLayer == 0 {
		return nil, errors.New("nothing to learn: no row has a technique or a stance, and spans need an encoder")
	}
	for _, d := range cfg.Data {
		mf.Data = append(mf.Data, d.summary())
	}
	cfg.note("%d sentences and %d techniques; %d procedure examples cite held-out reports and are left out", len(c.examples), len(c.classes), c.leaks)

	tensors := make(map[string]weights.Tensor)
	if (cfg.Encoder != Encoder{}) {
		var err error
		if tensors, err = fineTune(ctx, &cfg, c, &mf); err != nil {
			return nil, err
		}
	}
	words, err := trainLexical(ctx, c)
	if err != nil {
		return nil, err
	}
	tensors[lexicalTensor] = bytesTensor(words.Bytes())
	if c.layers&stanceLayer != 0 {
		stances, err := trainStance(ctx, c)
		if err != nil {
			return nil, err
		}
		tensors[stanceTensor] = bytesTensor(stances.Bytes())
	}
	return cfg.calibrate(ctx, mf, tensors)
}

func bytesTensor(data []byte) weights.Tensor {
	return weights.Tensor{DType: weights.U8, Shape: []int{len(data)}, Data: data}
}

func (cfg *TrainConfig) check() error {
	for _, d := range slices.Concat(cfg.Data, cfg.Dev) {
		for i, row := range d.Rows {
			if err := errors.Join(row.check(), checkTechniques(row, cfg.Graph)); err != nil {
				return fmt.Errorf("%s: row %d: %w", d.Name, i+1, err)
			}
		}
		if len(d.Procedures) == 0 && len(d.Metrics()) == 0 {
			return fmt.Errorf(`%s: no row has "techniques", a "stance", an Action span or a name`, d.Name)
		}
	}
	for _, d := range cfg.Dev {
		if len(d.Rows) == 0 {
			return fmt.Errorf("%s: a development set must be rows of reports", d.Name)
		}
	}
	return cfg.Settings.check()
}

func trainStance(ctx context.Context, c *corpus) (*stance.Model, error) {
	var examples []stance.Example
	for _, e := range c.examples {
		if e.Stance != "" {
			examples = append(examples, stance.Example{
				Text: general.Rewrite(e.Text).String, Kind: string(e.Kind), Stance: slices.Index(stances, e.Stance), Informative: e.informative(),
			})
		}
	}
	return stance.Train(ctx, examples)
}

func trainLexical(ctx context.Context, c *corpus) (*lexical.Model, error) {
	// An error on a sentence that has the technique costs more, as these are few.
	const positive, negative = 4, 1
	var examples []*example
	var features [][]uint32
	for i := range c.examples {
		if e := &c.examples[i]; e.scope != nil && strings.TrimSpace(e.Text) != "" {
			examples, features = append(examples, e), append(features, lexical.Features(general.Rewrite(e.Text).String))
		}
	}
	return lexical.Train(ctx, features, len(c.classes), func(text, class int) float32 {
		cost := examples[text].cost(c.classes[class])
		if cost > 0 {
			return positive * cost
		}
		return negative * cost
	})
}
