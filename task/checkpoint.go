package task

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

var checkpointFormat = weights.Format{Name: "ctimill training checkpoint", Version: 2}

// state is all of a checkpoint but its tensors.
type state struct {
	place
	Updates int    `json:"updates"`
	Passes  uint64 `json:"passes"`
}

// fingerprint identifies all that decides the course of a run.
func (r *run) fingerprint() (string, error) {
	h, c, m := sha256.New(), r.cfg, r.model
	fmt.Fprintln(h, c.Epochs, c.Batch, c.Rate, c.HeadRate, c.Rank, c.Frozen, c.Dropout, c.Precision, c.Seed, c.Patience, m.LetterCase)
	// The encoder is known by what it makes of a text.
	probe, err := r.base.Encode(context.Background(), []bert.Sequence{r.base.Sequence(r.base.Tokenizer().Tokenize("a probe"))})
	if err != nil {
		return "", err
	}
	fmt.Fprintln(h, probe[0].Data)
	for _, head := range m.Heads {
		described, _ := json.Marshal(head) // it holds only strings, numbers and booleans
		fmt.Fprintln(h, string(described), c.Weights[head])
	}
	for _, examples := range append(slices.Clip(r.epochs), c.Dev) {
		fmt.Fprintln(h, len(examples))
		for batch := range slices.Chunk(examples, 256) {
			for i, e := range m.tokenize(inputsOf(batch)) {
				for _, w := range e.windows {
					fmt.Fprintln(h, w.sequence.IDs, len(w.sequence.Mask) > 0 && m.Tree.Symmetric)
				}
				for _, head := range m.Heads {
					a := batch[i].annotation(head)
					var weight float32
					for _, w := range a.Weights {
						weight += w
					}
					if head.annotates(a) {
						fmt.Fprintln(h, a.Labels, a.Spans, a.Relations, a.Unknown, weight)
					}
				}
			}
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:16]), nil
}

// matrices returns the parameters and their moments by name.
func (r *run) matrices() map[string]tensor.Matrix {
	all := make(map[string]tensor.Matrix)
	for _, p := range r.params {
		all["value."+p.Name], all["mean."+p.Name], all["variance."+p.Name] = p.Value, p.Mean, p.Variance
	}
	return all
}

const bestPrefix = "best."

func (r *run) save() error {
	if r.cfg.Checkpoint == "" {
		return nil
	}
	tensors := make(map[string]weights.Tensor)
	for name, m := range r.matrices() {
		tensors[name] = tensorOf(m)
	}
	for name, t := range r.best {
		tensors[bestPrefix+name] = t
	}
	encoded, err := json.Marshal(state{r.place, r.optimizer.Steps, r.trainer.Passes})
	if err != nil {
		return err
	}
	return atomicfile.Write(r.cfg.Checkpoint, func(w io.Writer) error {
		return checkpointFormat.Write(w, tensors, map[string]string{"state": string(encoded)})
	})
}

// resume takes up the checkpoint, if there is one.
func (r *run) resume() (err error) {
	if r.cfg.Checkpoint == "" {
		return nil
	}
	if r.Run, err = r.fingerprint(); err != nil {
		return err
	}
	data, err := os.ReadFile(r.cfg.Checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := r.restore(data); err != nil {
		return fmt.Errorf("%s: %w; remove it to start anew", r.cfg.Checkpoint, err)
	}
	r.report(Progress{Note: fmt.Sprintf("resuming after step %d of %d", r.Step, r.optimizer.Total)})
	return nil
}

func (r *run) restore(data []byte) error {
	file, err := checkpointFormat.Parse(data)
	if err != nil {
		return err
	}
	var s state
	if json.Unmarshal([]byte(file.Metadata()["state"]), &s) != nil || s.Run != r.Run {
		return errors.New("the checkpoint is of a run with other data, settings, knowledge or encoder")
	}
	for name, m := range r.matrices() {
		t, _ := file.Tensor(name)
		if err := fill(m, t); err != nil {
			return err
		}
	}
	r.place, r.optimizer.Steps, r.trainer.Passes, r.best = s.place, s.Updates, s.Passes, make(map[string]weights.Tensor)
	for _, p := range r.params {
		if t, ok := file.Tensor(bestPrefix + p.Name); ok {
			r.best[p.Name] = t
		}
	}
	return nil
}
