package action

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ctimill/ctimill/action/internal/heads"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// A run is the training of the encoder and the heads.
type run struct {
	cfg        *TrainConfig
	id         string // its fingerprint
	classes    []string
	train, dev []sample

	encoder      *bert.Model // as published
	trainer      *bert.Trainer
	heads, grads *heads.Heads
	params       []*bert.Param // the encoder's and the heads'
	optimizer    bert.AdamW

	place
	best map[string]weights.Tensor // the adapter and heads of the best epoch
}

// A place is how far a run has come.
type place struct {
	Epoch     int     `json:"epoch"`
	Batch     int     `json:"batch"` // the next one of the epoch
	Step      int     `json:"step"`
	Loss      float64 `json:"loss"`
	BestEpoch int     `json:"best_epoch"`
	BestScore float64 `json:"best_score"`
}

// adapt trains the adapter and the heads, and returns their tensors with the
// techniques' vectors, whose ids it puts in mf.
func adapt(ctx context.Context, cfg *TrainConfig, c *corpus, mf *manifest) (map[string]weights.Tensor, error) {
	encoder, err := bert.Load(cfg.Encoder.Dir, bert.Options{Precision: bert.Fastest()})
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	r, err := newRun(cfg, c, encoder)
	if err != nil {
		return nil, err
	}
	resumed, err := r.resume()
	if err == nil && !resumed {
		err = r.start(ctx)
	}
	if err == nil {
		err = r.fit(ctx)
	}
	if err != nil {
		return nil, err
	}

	adapted, err := r.load(r.best)
	if err != nil {
		return nil, err
	}
	for _, e := range cfg.Graph.Techniques(kg.Enterprise, kg.Mobile, kg.ICS) {
		mf.Vectors = append(mf.Vectors, e.ID)
	}
	slices.Sort(mf.Vectors)
	vectors, err := embedTechniques(ctx, adapted, cfg.Graph, mf.Vectors, "", "")
	r.best[vectorsTensor] = weights.NewF16(vectors.Data, vectors.Rows, vectors.Cols)
	return r.best, err
}

func newRun(cfg *TrainConfig, c *corpus, encoder *bert.Model) (*run, error) {
	s := cfg.Settings
	r := &run{cfg: cfg, classes: c.classes, encoder: encoder}
	var err error
	r.trainer, err = bert.NewTrainer(encoder, bert.TrainConfig{Rank: s.Rank, Alpha: float32(s.Rank), Dropout: float32(s.Dropout), Seed: s.Seed, Frozen: s.Frozen})
	if err != nil {
		return nil, err
	}
	p := newPlanter(cfg.Graph, encoder, s.Knowledge)
	r.train = newSamples(p, c.examples, s)
	var dev []example
	for _, d := range cfg.Dev {
		dev = append(dev, d.examples(cfg.Graph)...)
	}
	all := newSamples(p, merge(dev, nil), s)
	r.dev = pick(all, draw(all, rand.New(rand.NewPCG(0, 0))))

	r.heads, r.grads = heads.Zero(encoder.Config().Hidden, len(c.classes)+1), heads.Zero(encoder.Config().Hidden, len(c.classes)+1)
	values, grads := r.heads.Named(), r.grads.Named()
	r.params = slices.Clone(r.trainer.Params())
	for _, name := range slices.Sorted(maps.Keys(values)) {
		p := bert.NewParam(headsPrefix+name, values[name])
		p.Grad, p.RateScale = grads[name], float32(s.HeadRate/s.Rate)
		r.params = append(r.params, p)
	}
	r.id = r.fingerprint()
	steps := r.steps()
	if steps == 0 {
		return nil, errors.New("an epoch draws no sentence")
	}
	r.optimizer = bert.AdamW{Rate: float32(s.Rate), Decay: 0.01, Clip: 5, Warmup: steps/20 + 1, Total: steps}
	return r, nil
}

// start gives the heads their first values. Each class begins as the vector of
// its description, which is a fair classifier already.
func (r *run) start(ctx context.Context) error {
	const scale, rare = 2, -8
	classes := tensor.New(len(r.classes)+1, r.encoder.Config().Hidden)
	bias := make([]float32, classes.Rows)
	if len(r.classes) > 0 {
		vectors, err := embedTechniques(ctx, r.encoder, r.cfg.Graph, r.classes, "", "")
		if err != nil {
			return err
		}
		for i, v := range newSpace(vectors).vectors.Data {
			classes.Data[i], bias[i/classes.Cols] = scale*v, rare
		}
	}
	first := heads.New(classes, bias, rand.New(rand.NewPCG(r.cfg.Settings.Seed, 0))).Named()
	for name, m := range r.heads.Named() {
		m.Copy(first[name])
	}
	return nil
}

// batches returns the samples of an epoch, by index. They depend only on the
// seed and the epoch, so that a resumed run draws the same.
func (r *run) batches(epoch int) [][]int {
	random := rand.New(rand.NewPCG(r.cfg.Settings.Seed, uint64(epoch)+1))
	return slices.Collect(slices.Chunk(draw(r.train, random), r.cfg.Settings.Batch))
}

func (r *run) steps() (n int) {
	for epoch := range r.cfg.Settings.Epochs {
		n += len(r.batches(epoch))
	}
	return n
}

// fit trains until the last epoch, or until dev stops improving.
func (r *run) fit(ctx context.Context) error {
	const saveEvery = 2 * time.Minute
	s, steps := r.cfg.Settings, r.optimizer.Total
	began, firstStep, saved := time.Now(), r.Step, time.Now()
	for r.Epoch < s.Epochs && r.Epoch-r.BestEpoch < s.Patience {
		for batches := r.batches(r.Epoch); r.Batch < len(batches); {
			if ctx.Err() != nil {
				return errors.Join(ctx.Err(), r.save())
			}
			loss, err := r.step(pick(r.train, batches[r.Batch]))
			if err != nil {
				return err
			}
			if math.IsNaN(loss) || math.IsInf(loss, 0) {
				return fmt.Errorf("training diverged at step %d: lower the learning rates", r.Step+1)
			}
			r.Batch, r.Step = r.Batch+1, r.Step+1
			r.Loss += (loss - r.Loss) / float64(min(r.Step, 100))
			if r.cfg.Progress != nil {
				left := time.Since(began) / time.Duration(r.Step-firstStep) * time.Duration(steps-r.Step)
				r.cfg.Progress(Progress{Step: r.Step, Steps: steps, Loss: r.Loss, Left: left})
			}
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
	if r.BestEpoch < s.Epochs {
		r.cfg.note("keeping epoch %d, the best on dev", r.BestEpoch)
	}
	return nil
}

// step learns from one batch, and returns its loss a sentence.
func (r *run) step(batch []sample) (float64, error) {
	windows := windowsOf(batch)
	states, err := r.trainer.Forward(sequences(windows))
	if err != nil {
		return 0, err
	}
	stacked := stack(windows, states)
	out := r.heads.Forward(stacked)
	dOut := tensor.New(out.Rows, out.Cols)
	outs, dOuts := unstack(windows, out), unstack(windows, dOut)
	var loss float64
	for i, s := range batch {
		loss += s.loss(r.heads, r.classes, outs[i], 1/float32(r.cfg.Settings.Batch), dOuts[i], r.grads)
	}
	grads := make([]tensor.Matrix, len(batch))
	for i, d := range unstack(windows, r.heads.Backward(stacked, dOut, r.grads)) {
		grads[i] = tensor.New(states[i].Rows, states[i].Cols)
		grads[i].Slice(0, d.Rows).Copy(d)
	}
	r.trainer.Backward(grads)
	r.optimizer.Step(r.params)
	return loss, nil
}

// endEpoch scores the weights on dev, and keeps them if they are the best yet.
func (r *run) endEpoch(ctx context.Context) error {
	tensors := make(map[string]weights.Tensor)
	for name, m := range r.heads.Named() {
		tensors[headsPrefix+name] = weights.NewF16(m.Data, m.Rows, m.Cols)
	}
	for name, t := range r.trainer.Adapter().Tensors() {
		values, err := t.Float32s()
		if err != nil {
			return err
		}
		tensors[adapterPrefix+name] = weights.NewF16(values, t.Shape...)
	}
	note, score := fmt.Sprintf("epoch %d: loss %.3f", r.Epoch+1, r.Loss), 0.0
	if len(r.dev) > 0 {
		encoder, err := r.load(tensors)
		if err != nil {
			return err
		}
		v, err := validate(ctx, encoder, r.heads, r.classes, r.dev)
		if err != nil {
			return err
		}
		note, score = note+"; dev "+v.String(), v.mean()
	}
	r.Epoch, r.Batch = r.Epoch+1, 0
	if score >= r.BestScore {
		r.best, r.BestEpoch, r.BestScore = tensors, r.Epoch, score
	}
	r.cfg.note("%s", note)
	return nil
}

// load returns the encoder with the adapter that is among tensors.
func (r *run) load(tensors map[string]weights.Tensor) (*bert.Model, error) {
	adapter, err := bert.NewAdapter(under(tensors, adapterPrefix))
	if err != nil {
		return nil, err
	}
	return r.encoder.With(bert.Options{Precision: bert.Fastest(), Adapter: adapter})
}
