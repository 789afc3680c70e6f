package task

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

// A Classifier gives labels to a text, a pair of texts, or spans that the caller
// names. It learns from [Annotation.Labels] and, if OfSpans is set, from
// [Annotation.Spans].
type Classifier struct {
	Name   string   `json:"name,omitempty"` // in metrics and tensors' names
	Labels []string `json:"labels"`         // nil takes them from the training examples
	// MultiLabel lets any number of labels apply, each with its own probability.
	// A classifier with only one label, such as a reranker, is always of this kind.
	MultiLabel bool `json:"multi_label,omitempty"`
	// OfSpans makes it learn the labels of spans. Spans of the same bytes are one
	// with several labels, and an empty label stands for none.
	OfSpans bool `json:"of_spans,omitempty"`
	// PerToken scores each token, and takes the average of the mean and the best
	// score, so that one phrase is not drowned in a long text. Otherwise the head
	// is that of transformers for the encoder, which mostly reads the first token.
	PerToken bool `json:"per_token,omitempty"`
	// Start, unless nil, holds the weights from which a PerToken head is trained,
	// such as a vector of each label's description.
	Start *bert.Linear `json:"-"`

	projection
}

func (c *Classifier) name() string { return c.Name }

func (c *Classifier) independent() bool { return c.MultiLabel || len(c.Labels) == 1 }

func (c *Classifier) adopt(all []Annotation) (err error) {
	var used []string
	for _, a := range all {
		used = append(used, a.Labels...)
		for _, s := range a.Spans {
			if c.OfSpans && s.Label != "" {
				used = append(used, s.Label)
			}
		}
	}
	if c.Labels, err = adoptLabels(c.Labels, used); err != nil {
		return err
	}
	for _, a := range all {
		if !c.independent() && a.Labels != nil && len(a.Labels) != 1 {
			return fmt.Errorf("an example has the labels %q: give it one, or set MultiLabel", a.Labels)
		}
		if a.Weights != nil && len(a.Weights) != len(c.Labels) {
			return fmt.Errorf("an example has %d weights for %d labels", len(a.Weights), len(c.Labels))
		}
	}
	if c.Start != nil && (c.Start.Weight.Rows != len(c.Labels) || len(c.Start.Bias) != len(c.Labels)) {
		return fmt.Errorf("the weights to start from are not those of %d labels", len(c.Labels))
	}
	return nil
}

func (c *Classifier) allocate(encoder *bert.Model, random *rand.Rand) {
	if !c.PerToken {
		c.projection = newProjection(encoder.NewHead(bert.SequenceClassification, c.Labels, random.Uint64()))
		c.form.MultiLabel = c.MultiLabel
		return
	}
	out := bert.Linear{Weight: tensor.New(len(c.Labels), encoder.Config().Hidden), Bias: make([]float32, len(c.Labels))}
	if c.Start != nil {
		out.Weight.Copy(c.Start.Weight)
		copy(out.Bias, c.Start.Bias)
	}
	c.projection = newProjection(&bert.Head{Classifier: out})
}

// Scores returns the labels with their probabilities for a text, best first.
func (c *Classifier) Scores(e *Encoding) []Score {
	logits, _ := c.Logits(e)
	scores := make([]Score, len(logits))
	for i, p := range c.Probabilities(logits) {
		scores[i] = Score{c.Labels[i], p, logits[i]}
	}
	slices.SortStableFunc(scores, func(a, b Score) int { return cmp.Compare(b.Logit, a.Logit) })
	return scores
}

// Probabilities returns the probabilities that logits stand for.
func (c *Classifier) Probabilities(logits []float32) []float64 {
	probabilities := make([]float64, len(logits))
	for i, p := range softmax(logits) {
		if probabilities[i] = float64(p); c.independent() {
			probabilities[i] = sigmoid(logits[i])
		}
	}
	return probabilities
}

// Logits returns a logit for each label, in their order: for the whole text, and
// for each of the given parts of it. A part without a word has logits of 0.
//
// Of a long text's windows, the best counts if labels are independent, and
// otherwise their mean.
func (c *Classifier) Logits(e *Encoding, parts ...Range) (text []float32, ofParts [][]float32) {
	logits, _ := c.logits(e, parts)
	return logits[0], logits[1:]
}

// logits returns those of the text and then of each part, and the function that
// adds their gradient to that of the states.
func (c *Classifier) logits(e *Encoding, parts []Range) ([][]float32, func(d [][]float32, dStates tensor.Matrix)) {
	groups := make([]Range, 0, len(e.windows)+len(parts))
	for _, w := range e.windows {
		groups = append(groups, w.rows)
	}
	for _, part := range parts {
		rows, _ := e.rowsOf(part)
		groups = append(groups, rows)
	}
	pool, n := c.poolStates, len(e.windows)
	if c.PerToken {
		pool = c.poolScores
	}
	pooled, backward := pool(e.States, groups, n)
	var peak float32
	if c.independent() {
		peak = 1
	}
	text, backToWindows := meanAndMax(pooled.Slice(0, n), peak)
	logits := [][]float32{text}
	for i := n; i < len(groups); i++ {
		if groups[i].Start == groups[i].End {
			clear(pooled.Row(i))
		}
		logits = append(logits, pooled.Row(i))
	}
	return logits, func(d [][]float32, dStates tensor.Matrix) {
		dPooled := tensor.New(pooled.Rows, pooled.Cols)
		backToWindows(d[0], dPooled.Slice(0, n))
		for i, row := range d[1:] {
			copy(dPooled.Row(n+i), row)
		}
		backward(dPooled, dStates)
	}
}

// poolStates pools each group of states, of which the first are whole windows,
// and then projects it.
func (c *Classifier) poolStates(states tensor.Matrix, groups []Range, windows int) (tensor.Matrix, func(d, dStates tensor.Matrix)) {
	pooled := tensor.New(len(groups), states.Cols)
	for i := range groups {
		if i < windows && c.form.Pooling != bert.MeanPooling {
			groups[i].End = groups[i].Start + 1
		}
		copy(pooled.Row(i), meanRow(rowsIn(states, groups[i])))
	}
	logits, backward := c.forward(pooled)
	return logits, func(d, dStates tensor.Matrix) {
		d = backward(d)
		for i, g := range groups {
			addToRows(rowsIn(dStates, g), 1/float32(g.End-g.Start), d.Row(i))
		}
	}
}

// poolScores projects every state, and then pools each group.
func (c *Classifier) poolScores(states tensor.Matrix, groups []Range, _ int) (tensor.Matrix, func(d, dStates tensor.Matrix)) {
	scores, backward := c.forward(states)
	logits, back := tensor.New(len(groups), scores.Cols), make([]func([]float32, tensor.Matrix), len(groups))
	for i, g := range groups {
		var row []float32
		row, back[i] = meanAndMax(rowsIn(scores, g), 0.5)
		copy(logits.Row(i), row)
	}
	return logits, func(d, dStates tensor.Matrix) {
		dScores := tensor.New(scores.Rows, scores.Cols)
		for i, g := range groups {
			back[i](d.Row(i), rowsIn(dScores, g))
		}
		addScaled(dStates.Data, 1, backward(dScores).Data)
	}
}

// meanAndMax returns for each column a blend of its mean and, by the share peak,
// its greatest value, with the function that adds a gradient to that of m.
func meanAndMax(m tensor.Matrix, peak float32) ([]float32, func(d []float32, dm tensor.Matrix)) {
	blend := make([]float32, m.Cols)
	if m.Rows == 0 {
		return blend, func([]float32, tensor.Matrix) {}
	}
	best := slices.Clone(m.Row(0))
	tensor.AddRows(blend, m)
	for i := range m.Rows {
		for j, v := range m.Row(i)[:len(best)] {
			if v > best[j] {
				best[j] = v
			}
		}
	}
	for j := range blend {
		blend[j] = (1-peak)*blend[j]/float32(m.Rows) + peak*best[j]
	}
	return blend, func(d []float32, dm tensor.Matrix) {
		addToRows(dm, (1-peak)/float32(m.Rows), d)
		left := slices.Clone(d) // of equal values, the first takes the gradient
		for i := range m.Rows {
			for j, v := range m.Row(i) {
				if v == best[j] {
					dm.Row(i)[j] += peak * left[j]
					left[j] = 0
				}
			}
		}
	}
}

func (c *Classifier) predict(e *Encoding, p *Prediction) { p.Scores = append(p.Scores, c.Scores(e)...) }

func (c *Classifier) annotates(a Annotation) bool {
	return a.Labels != nil || c.OfSpans && len(a.Spans) > 0
}

// targets returns the annotated parts of a text, and the indexes of the labels of
// the text and then of each part. They are nil for what is not annotated.
func (c *Classifier) targets(e *Encoding, a Annotation) (parts []Range, labels [][]int) {
	add := func(to []int, label string) []int {
		if i := slices.Index(c.Labels, label); i >= 0 {
			return append(to, i)
		}
		return to
	}
	if labels = make([][]int, 1); a.Labels != nil {
		labels[0] = []int{}
	}
	for _, label := range a.Labels {
		labels[0] = add(labels[0], label)
	}
	for _, s := range a.Spans {
		part := Range{Start: s.Start, End: s.End}
		if _, ok := e.rowsOf(part); !ok || !c.OfSpans {
			continue
		}
		i := slices.Index(parts, part)
		if i < 0 {
			i, parts, labels = len(parts), append(parts, part), append(labels, []int{})
		}
		labels[i+1] = add(labels[i+1], s.Label)
	}
	return parts, labels
}

func (c *Classifier) loss(e *Encoding, a Annotation, scale float32, dStates tensor.Matrix) (loss float64) {
	parts, labels := c.targets(e, a)
	logits, backward := c.logits(e, parts)
	d := make([][]float32, len(logits))
	for i, right := range labels {
		d[i] = make([]float32, len(c.Labels))
		switch {
		case right != nil && c.independent():
			for j, z := range logits[i] {
				l, derivative := binaryLoss(z, slices.Contains(right, j))
				weight := scale * a.weightOf(j)
				loss, d[i][j] = loss+float64(weight)*l, weight*derivative
			}
		case len(right) > 0:
			loss += softmaxLoss(logits[i], right[0], scale*a.weightOf(right[0]), d[i])
		}
	}
	backward(d, dStates)
	return loss
}

func (c *Classifier) compare(e *Encoding, a Annotation) (t tally) {
	parts, labels := c.targets(e, a)
	logits, _ := c.logits(e, parts)
	for i, right := range labels {
		switch {
		case right != nil && c.independent():
			for j, z := range logits[i] {
				if weight := a.weightOf(j); weight > 0 {
					t.ranking = append(t.ranking, ranked{z, min(1, weight), slices.Contains(right, j)})
				}
			}
		case len(right) > 0:
			t.Add(Count(right[:1], []int{argmax(logits[i])}))
		}
	}
	return t
}

func (c *Classifier) metric(t tally) Metric {
	if c.independent() {
		return Metric{Name: "average precision", Value: averagePrecision(t.ranking)}
	}
	return Metric{Name: "accuracy", Value: t.Recall()}
}
