package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// TrainConfig says how [Model.Train] trains. The zero value fine-tunes all
// weights for three epochs.
type TrainConfig struct {
	Epochs int // default 3
	Batch  int // examples a step; default 16
	// Rate and HeadRate are AdamW's peak learning rates for the encoder and the
	// heads. They rise over the first 5% of the steps, and then fall to 0. The
	// defaults are 5e-5, or 1e-3 with LoRA, and 1e-3.
	Rate, HeadRate float64
	// Rank, Frozen, Dropout, Precision and Seed are those of [bert.TrainConfig].
	// A Rank above 0 trains a LoRA adapter.
	Rank, Frozen int
	Dropout      float64
	Precision    bert.Precision
	Seed         uint64
	// Weights says what a head's loss counts, in place of 1.
	Weights map[Head]float32

	// Draw, unless nil, makes each epoch's examples from all of them: to sample
	// or to augment. Its result must depend only on its arguments.
	Draw func(all []Example, random *rand.Rand) []Example

	// Dev, unless empty, is evaluated after each epoch, and the epoch with the best
	// mean of its metrics is kept. Patience, unless 0, ends training after so many
	// epochs without a better one.
	Dev      []Example
	Patience int

	// Checkpoint, unless empty, is a file that keeps the state of training: every
	// two minutes, after each epoch, and when the context ends. A run with the same
	// examples and settings goes on from it. The caller removes it.
	Checkpoint string
	// Progress, unless nil, is called after each step and each epoch.
	Progress func(Progress)
}

// Progress tells how far training is.
type Progress struct {
	// Note is set at the end of a stage, such as an epoch, and sums it up.
	Note        string
	Step, Steps int           // of all epochs
	Loss        float64       // of an example, over the last hundred steps or so
	Left        time.Duration // 0 until it is known
}

// Train fine-tunes the encoder together with the heads. Each example teaches
// the heads that it annotates. The same arguments give the same weights on the
// same kind of processor, with any number of threads, interrupted or not.
func (m *Model) Train(ctx context.Context, examples []Example, cfg TrainConfig) error {
	r, err := m.newRun(examples, cfg)
	if err != nil {
		return err
	}
	if err := r.resume(); err != nil {
		return err
	}
	if err := r.fit(ctx); err != nil {
		return err
	}
	for _, p := range r.params {
		if err := fill(p.Value, r.best[p.Name]); err != nil {
			return err
		}
		p.Grad, p.Mean, p.Variance = tensor.Matrix{}, tensor.Matrix{}, tensor.Matrix{}
	}
	tuned, err := r.tuned()
	if err == nil {
		*m = *tuned
	}
	return err
}

// A run is a training under way.
type run struct {
	model     *Model
	base      *bert.Model
	cfg       TrainConfig
	epochs    [][]Example // in the order in which they are learnt
	trainer   *bert.Trainer
	params    []*bert.Param // the encoder's and the heads'
	optimizer bert.AdamW

	place
	best map[string]weights.Tensor // the parameters of the best epoch
}

// A place is how far a run has come.
type place struct {
	Run       string  `json:"run"` // its fingerprint
	Epoch     int     `json:"epoch"`
	Next      int     `json:"next"` // example of the epoch
	Step      int     `json:"step"`
	Loss      float64 `json:"loss"`
	BestEpoch int     `json:"best_epoch"`
	BestScore float64 `json:"best_score"`
}

func (cfg *TrainConfig) complete() error {
	if min(cfg.Epochs, cfg.Batch, cfg.Patience) < 0 || !(cfg.Rate >= 0 && cfg.HeadRate >= 0) {
		return errors.New("epochs, batch, patience and learning rates cannot be negative")
	}
	rate := 5e-5
	if cfg.Rank > 0 {
		rate = 1e-3
	}
	cfg.Epochs, cfg.Batch, cfg.Rate, cfg.HeadRate = cmp.Or(cfg.Epochs, 3), cmp.Or(cfg.Batch, 16), cmp.Or(cfg.Rate, rate), cmp.Or(cfg.HeadRate, 1e-3)
	return nil
}

func (m *Model) newRun(examples []Example, cfg TrainConfig) (*run, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	r, steps := &run{model: m, base: cmp.Or(m.base, m.Encoder), cfg: cfg}, 0
	for epoch := range cfg.Epochs {
		random, drawn := rand.New(rand.NewPCG(cfg.Seed, uint64(epoch)+1)), slices.Clone(examples)
		if cfg.Draw != nil {
			drawn = cfg.Draw(drawn, random)
		}
		random.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
		r.epochs, steps = append(r.epochs, drawn), steps+(len(drawn)+cfg.Batch-1)/cfg.Batch
	}
	if steps == 0 || len(m.Heads) == 0 {
		return nil, errors.New("training needs a head and examples")
	}
	if err := m.adopt(slices.Concat(examples, slices.Concat(r.epochs...), cfg.Dev)); err != nil {
		return nil, err
	}

	config := bert.TrainConfig{Rank: cfg.Rank, Frozen: cfg.Frozen, Dropout: float32(cfg.Dropout), Precision: cfg.Precision, Seed: cfg.Seed, From: m.adapter}
	if m.LetterCase {
		config.Features = cases
	}
	var err error
	if r.trainer, err = bert.NewTrainer(r.base, config); err != nil {
		return nil, err
	}
	r.params = r.trainer.Params()
	for _, p := range r.params {
		if p.Name == featureTable { // it starts at zero, and must grow as large as an embedding
			p.RateScale = float32(cfg.HeadRate / cfg.Rate)
		}
	}
	random := rand.New(rand.NewPCG(cfg.Seed, 0))
	for i, h := range m.Heads {
		if h.params() == nil {
			h.allocate(r.base, random)
		}
		for _, p := range h.params() {
			trained := bert.NewParam(m.tensorName(i, p), p.Value)
			p.Grad, trained.RateScale = trained.Grad, float32(cfg.HeadRate/cfg.Rate)
			r.params = append(r.params, trained)
		}
	}
	r.optimizer = bert.AdamW{Rate: float32(cfg.Rate), Decay: 0.01, Clip: 5, Warmup: steps/20 + 1, Total: steps}
	return r, nil
}

func (r *run) report(p Progress) {
	if r.cfg.Progress != nil {
		r.cfg.Progress(p)
	}
}

// fit trains until the last epoch, or until dev stops improving.
func (r *run) fit(ctx context.Context) error {
	const saveEvery = 2 * time.Minute
	steps, began, firstStep, saved := r.optimizer.Total, time.Now(), r.Step, time.Now()
	for r.Epoch < r.cfg.Epochs && (r.cfg.Patience == 0 || r.Epoch-r.BestEpoch < r.cfg.Patience) {
		for batch := range slices.Chunk(r.epochs[r.Epoch][r.Next:], r.cfg.Batch) {
			if ctx.Err() != nil {
				return errors.Join(ctx.Err(), r.save())
			}
			loss, err := r.step(batch)
			if err != nil {
				return err
			}
			if math.IsNaN(loss) || math.IsInf(loss, 0) {
				return fmt.Errorf("training diverged at step %d: lower the learning rates", r.Step+1)
			}
			r.Next, r.Step = r.Next+len(batch), r.Step+1
			r.Loss += (loss - r.Loss) / float64(min(r.Step, 100))
			left := time.Since(began) / time.Duration(r.Step-firstStep) * time.Duration(steps-r.Step)
			r.report(Progress{Step: r.Step, Steps: steps, Loss: r.Loss, Left: left})
			if time.Since(saved) > saveEvery {
				if err := r.save(); err != nil {
					return err
				}
				saved = time.Now()
			}
		}
		ended := r.endEpoch(ctx)
		if err := errors.Join(ended, r.save()); err != nil {
			return err
		}
	}
	if r.BestEpoch < r.cfg.Epochs {
		r.report(Progress{Note: fmt.Sprintf("keeping epoch %d, the best on dev", r.BestEpoch)})
	}
	return nil
}

// step learns from one batch, and returns its loss an example.
func (r *run) step(batch []Example) (loss float64, err error) {
	encodings := r.model.tokenize(inputsOf(batch))
	states, err := r.trainer.Forward(sequences(encodings))
	if err != nil {
		return 0, err
	}
	setStates(encodings, states)
	r.model.pack(bert.Float32)
	var grads []tensor.Matrix
	for n, e := range encodings {
		dStates := tensor.New(e.States.Rows, e.States.Cols)
		for _, h := range r.model.Heads {
			weight, given := r.cfg.Weights[h]
			if !given {
				weight = 1
			}
			if a := batch[n].annotation(h); h.annotates(a) {
				loss += h.loss(e, a, weight/float32(r.cfg.Batch), dStates)
			}
		}
		for _, w := range e.windows {
			grad := tensor.New(len(w.sequence.IDs), dStates.Cols)
			grad.Slice(0, w.rows.End-w.rows.Start).Copy(rowsIn(dStates, w.rows))
			grads = append(grads, grad)
		}
	}
	r.trainer.Backward(grads)
	r.optimizer.Step(r.params)
	return loss, nil
}

// endEpoch scores the weights on dev, and keeps them if they are the best yet.
func (r *run) endEpoch(ctx context.Context) error {
	note, score := fmt.Sprintf("epoch %d: loss %.3f", r.Epoch+1, r.Loss), 0.0
	if len(r.cfg.Dev) > 0 {
		tuned, err := r.tuned()
		if err != nil {
			return err
		}
		metrics, err := tuned.Evaluate(ctx, r.cfg.Dev)
		if err != nil {
			return err
		}
		separator := "; dev: "
		for _, metric := range metrics {
			note, separator, score = note+separator+metric.String(), ", ", score+metric.Value/float64(len(metrics))
		}
	}
	if r.Epoch, r.Next = r.Epoch+1, 0; score >= r.BestScore {
		r.best, r.BestEpoch, r.BestScore = make(map[string]weights.Tensor), r.Epoch, score
		for _, p := range r.params {
			r.best[p.Name] = tensorOf(p.Value)
		}
	}
	r.report(Progress{Note: note})
	return nil
}

// tuned returns the model with the weights as they are now.
func (r *run) tuned() (*Model, error) {
	m := *r.model
	m.base, m.adapter = r.base, r.trainer.Adapter()
	m.pack(r.base.Precision())
	var err error
	m.Encoder, err = r.base.With(bert.Options{Precision: r.base.Precision(), Adapter: m.adapter})
	return &m, err
}

func (m *Model) pack(precision bert.Precision) {
	for _, h := range m.Heads {
		h.pack(precision)
	}
}
