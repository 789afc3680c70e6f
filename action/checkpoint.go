package action

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"

	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

const (
	checkpointFormat  = "ctimill training checkpoint"
	checkpointVersion = 1
	bestPrefix        = "best."
)

// state is all of a checkpoint but its tensors.
type state struct {
	place
	Run     string `json:"run"`
	Updates int    `json:"updates"`
	Passes  uint64 `json:"passes"`
}

// fingerprint identifies all that decides the course of a run.
func (r *run) fingerprint() string {
	h := sha256.New()
	fmt.Fprintln(h, r.cfg.Encoder.SHA256, r.cfg.Settings, r.classes)
	for _, samples := range [][]sample{r.train, r.dev} {
		fmt.Fprintln(h, len(samples))
		for _, s := range samples {
			fmt.Fprintln(h, s.window.tree.IDs, s.Techniques, s.spans, s.relations, s.chance, s.scope == nil || s.scope.listed == nil)
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:16])
}

// matrices returns the parameters and their moments by name.
func (r *run) matrices() map[string]tensor.Matrix {
	all := make(map[string]tensor.Matrix)
	for _, p := range r.params {
		all["value."+p.Name], all["mean."+p.Name], all["variance."+p.Name] = p.Value, p.Mean, p.Variance
	}
	return all
}

func (r *run) save() error {
	if r.cfg.Checkpoint == "" {
		return nil
	}
	tensors := make(map[string]weights.Tensor)
	for name, m := range r.matrices() {
		tensors[name] = weights.NewF32(m.Data, m.Rows, m.Cols)
	}
	for name, t := range r.best {
		tensors[bestPrefix+name] = t
	}
	encoded, err := json.Marshal(state{r.place, r.id, r.optimizer.Steps, r.trainer.Passes})
	if err != nil {
		return err
	}
	return atomicfile.Write(r.cfg.Checkpoint, func(w io.Writer) error {
		return weights.Write(w, tensors, map[string]string{
			"format": checkpointFormat, "version": strconv.Itoa(checkpointVersion),
			"state": string(encoded), "checksum": checksum(string(encoded), tensors),
		})
	})
}

// resume takes up the checkpoint, and reports whether there was one.
func (r *run) resume() (bool, error) {
	data, err := os.ReadFile(r.cfg.Checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	if err := r.restore(data); err != nil {
		return false, fmt.Errorf("%s: %w; remove it to start anew", r.cfg.Checkpoint, err)
	}
	r.cfg.note("resuming after step %d of %d", r.Step, r.optimizer.Total)
	return true, nil
}

func (r *run) restore(data []byte) error {
	file, err := weights.Parse(data)
	if err != nil {
		return err
	}
	notes, tensors := file.Metadata(), tensorsOf(file)
	if err := checkFormat(notes, checkpointFormat, checkpointVersion); err != nil {
		return err
	}
	var s state
	if notes["checksum"] != checksum(notes["state"], tensors) || json.Unmarshal([]byte(notes["state"]), &s) != nil {
		return errors.New("the checkpoint is damaged")
	}
	if s.Run != r.id {
		return errors.New("the checkpoint is of a run with other data, settings, knowledge or encoder")
	}
	for name, m := range r.matrices() {
		if err := fill(m, tensors[name]); err != nil {
			return err
		}
	}
	r.place, r.optimizer.Steps, r.trainer.Passes, r.best = s.place, s.Updates, s.Passes, under(tensors, bestPrefix)
	return nil
}
