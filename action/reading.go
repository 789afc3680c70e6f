package action

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/heads"
	"github.com/ctimill/ctimill/action/internal/lexical"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/tensor"
)

// A reading is what the models make of one sentence, before its report is
// weighed as a whole.
type reading struct {
	candidates []link.Candidate // for calibration and for clauses; otherwise let go
	scores     []link.Score     // of a calibrated tagger
	gate       float32          // see [gate]
	spans      []Span
	relations  []Relation
	clauses    []clause

	// The best of its windows, until finish.
	cosines, logits []float32
}

// batchWindows is the number of windows that go to the encoder at once.
const batchWindows = 96

// read runs the models over sentences.
func (t *Tagger) read(ctx context.Context, sentences []string) ([]reading, error) {
	readings := make([]reading, len(sentences))
	var (
		windows []window
		owners  []int // the sentence of each window
		texts   []string
	)
	for i, sentence := range sentences {
		var text general.Text
		if strings.ContainsFunc(sentence, unicode.IsLetter) {
			text = general.Rewrite(sentence)
		}
		texts = append(texts, text.String)
		if t.encoder != nil {
			for _, w := range t.planter.windows(text) {
				windows, owners = append(windows, w), append(owners, i)
			}
		}
		if t.encoder != nil && len(windows) < batchWindows && len(texts) < 8*batchWindows && i < len(sentences)-1 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for at := 0; at < len(windows); {
			end := min(len(windows), at+2*batchWindows)
			if err := t.encode(ctx, windows[at:end], owners[at:end], readings); err != nil {
				return nil, err
			}
			at = end
		}
		for j, text := range texts {
			n := i + 1 - len(texts) + j
			readings[n].finish(t, sentences[n], text)
		}
		windows, owners, texts = windows[:0], owners[:0], texts[:0]
	}
	return readings, nil
}

// encode adds what the encoder and the heads say about windows to the readings
// of their owners.
func (t *Tagger) encode(ctx context.Context, windows []window, owners []int, readings []reading) error {
	states, err := t.encoder.Encode(ctx, sequences(windows))
	if err != nil {
		return err
	}
	stacked := stack(windows, states)
	means := tensor.New(len(windows), stacked.Cols)
	for i, part := range unstack(windows, stacked) {
		copy(means.Row(i), meanRow(part))
	}
	cosines := t.space.cosines(means)
	for i, owner := range owners {
		readings[owner].cosines = greater(readings[owner].cosines, cosines.Row(i))
	}
	if t.heads == nil {
		return nil
	}
	mf := &t.model.manifest
	for i, out := range unstack(windows, t.heads.Forward(stacked)) {
		r, logits := &readings[owners[i]], heads.Logits(out)
		r.logits = greater(r.logits, logits)
		if mf.Actions && gate(logits) >= mf.Gate {
			r.parse(t.heads, windows[i], out, len(mf.Classes))
		}
	}
	return nil
}

// gate returns the evidence that a sentence has actions: the last class's logit,
// and some of the best technique's.
func gate(logits []float32) float32 {
	last := len(logits) - 1
	if last == 0 {
		return logits[last]
	}
	return logits[last] + 0.4*slices.Max(logits[:last])
}

// greater returns the greater of each pair of values, in best, which may be nil.
func greater(best, values []float32) []float32 {
	if best == nil {
		return values
	}
	for i, v := range values {
		best[i] = max(best[i], v)
	}
	return best
}

// phraseWeight is what the lexical model's margin for an action's own words
// counts beside the head's scores for its tokens.
const phraseWeight = 3

// finish finds the candidates of a sentence, given also as generalised text,
// and lets go of the scores of all other techniques.
func (r *reading) finish(t *Tagger, sentence, text string) {
	c := t.catalog
	if strings.TrimSpace(text) != "" {
		margins, peaks := t.model.lexical.Scan(text)
		r.candidates = link.Candidates(c.techniques, link.Signals{
			Margins: c.byTechnique(margins),
			Peaks:   c.byTechnique(peaks),
			Cosines: r.cosines,
			Logits:  c.byTechnique(r.logits),
			Names:   c.names.Find(text),
		})
	}
	if r.logits != nil {
		r.gate = gate(r.logits)
	}
	r.cosines, r.logits = nil, nil
	if t.model.manifest.Settings.DeedsOnly {
		r.keepDeeds(sentence)
	}
	for i, cl := range r.clauses {
		margins := t.model.lexical.Margins(lexical.Features(general.Rewrite(sentence[cl.phrase.Start:cl.phrase.End]).String))
		affinity := make([]float32, len(r.candidates))
		for n, candidate := range r.candidates {
			if class := c.class[candidate.Technique]; class >= 0 {
				affinity[n] = cl.affinity[class] + phraseWeight*margins[class]
			}
		}
		r.clauses[i].affinity = affinity
	}
	if t.calibration != nil {
		if r.scores = t.calibration.Scores(c.techniques, r.candidates); len(r.clauses) == 0 {
			r.candidates = nil
		}
	}
}

// candidate returns the index of a technique among the candidates, or -1.
func (r *reading) candidate(technique int) int {
	return slices.IndexFunc(r.candidates, func(c link.Candidate) bool { return c.Technique == technique })
}
