package action

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/lexical"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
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
	// Checkpoint is a file that keeps the state of training: every two minutes,
	// after each epoch, and when ctx ends. A run with the same data and settings
	// goes on from it. The caller removes it; "" means none.
	Checkpoint string
	// Progress, unless nil, is called after each step and each stage.
	Progress func(Progress)
}

// Progress tells how far training is.
type Progress struct {
	// Note is set at the end of a stage, such as an epoch, and sums it up.
	Note        string
	Step, Steps int           // of all epochs
	Loss        float64       // a sentence, over the last hundred steps or so
	Left        time.Duration // 0 until it is known
}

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
	mf := manifest{Encoder: cfg.Encoder, Settings: cfg.Settings, Classes: c.classes, Priors: c.priors, Gate: ungated}
	mf.Actions = cfg.Encoder != Encoder{} && slices.ContainsFunc(c.examples, func(e example) bool { return e.hasAction() })
	if len(c.classes) == 0 && !mf.Actions {
		return nil, errors.New("nothing to learn: no row has a technique, and Action spans need an encoder")
	}
	for _, d := range cfg.Data {
		mf.Data = append(mf.Data, d.summary())
	}
	cfg.note("%d sentences and %d techniques; %d procedure examples cite held-out reports and are left out", len(c.examples), len(c.classes), c.leaks)

	tensors, methods := make(map[string]weights.Tensor), []Method{Lexical}
	if (cfg.Encoder != Encoder{}) {
		var err error
		if tensors, err = adapt(ctx, &cfg, c, &mf); err != nil {
			return nil, err
		}
		methods = append(methods, Similarity, Trained)
	}
	words, err := trainLexical(ctx, c)
	if err != nil {
		return nil, err
	}
	tensors[lexicalTensor] = weights.Tensor{DType: weights.U8, Shape: []int{len(words.Bytes())}, Data: words.Bytes()}
	draft, err := newModel(mf, tensors)
	if err != nil {
		return nil, err
	}
	mf.Calibrations, mf.Gate = make(map[Method]*link.Calibration), 0
	for _, method := range methods {
		if err := cfg.calibrate(ctx, draft, method, &mf); err != nil {
			return nil, err
		}
	}
	return newModel(mf, tensors)
}

func (cfg *TrainConfig) check() error {
	for _, d := range slices.Concat(cfg.Data, cfg.Dev) {
		for i, row := range d.Rows {
			if err := errors.Join(row.check(), checkTechniques(row, cfg.Graph)); err != nil {
				return fmt.Errorf("%s: row %d: %w", d.Name, i+1, err)
			}
		}
		if len(d.Procedures) == 0 && len(d.Metrics()) == 0 {
			return fmt.Errorf(`%s: no row has "techniques" or an Action span`, d.Name)
		}
	}
	for _, d := range cfg.Dev {
		if len(d.Rows) == 0 {
			return fmt.Errorf("%s: a development set must be rows of reports", d.Name)
		}
	}
	return cfg.Settings.check()
}

// calibrate sets in mf what the development sets choose for one method.
func (cfg *TrainConfig) calibrate(ctx context.Context, draft *Model, method Method, mf *manifest) error {
	t, err := newTagger(ctx, Config{
		Graph: cfg.Graph, Model: draft, Encoder: cfg.Encoder, Precision: bert.Fastest(), Domains: domainsOf(cfg.Graph, mf.Classes),
	}, method)
	if err != nil {
		return err
	}
	defer t.Close()
	sets := slices.DeleteFunc(slices.Clone(cfg.Dev), func(d Dataset) bool {
		return !slices.Contains(d.Metrics(), ReportF1) && (method != Trained || !mf.Actions)
	})
	dev, err := readDev(ctx, t, sets)
	if err != nil {
		return err
	}
	var f1 float64
	if mf.Calibrations[method], f1 = calibrate(t, dev); f1 > 0 {
		cfg.note("calibrated the %s method: dev technique F1 a report %.3f", method, f1)
	}
	if method == Trained && mf.Actions {
		if mf.Gate, f1 = chooseGate(dev); f1 > 0 {
			cfg.note("chose the threshold for actions: dev Action F1 %.3f", f1)
		}
	}
	return nil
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
