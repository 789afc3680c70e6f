package task

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/tensor"
)

// A Tagger finds labelled spans, by giving each word a BIO tag from the state of
// its first token. It learns from [Annotation.Spans]: it passes over those with
// other labels than its own, and of two that share a word, over the later.
type Tagger struct {
	Name   string   `json:"name,omitempty"` // in metrics and tensors' names
	Labels []string `json:"labels"`         // of spans; nil takes them from the training examples
	// CRF chooses the tags together, with a conditional random field. Otherwise
	// each word has its own softmax, as in transformers.
	CRF bool `json:"crf,omitempty"`

	projection
	transitions *bert.Param
	tags        []tag // one for each logit
}

// A tag is "O", "B-label" or "I-label".
type tag struct {
	label string // "" outside any span
	begin bool
}

func parseTags(names []string) []tag {
	tags := make([]tag, len(names))
	for i, name := range names {
		if label, ok := strings.CutPrefix(name, "B-"); ok {
			tags[i] = tag{label, true}
		} else if name != "O" {
			tags[i].label = strings.TrimPrefix(name, "I-")
		}
	}
	return tags
}

// Tags returns the names of the tags, in the order of the logits.
func (t *Tagger) Tags() []string { return slices.Clone(t.form.Labels) }

func (t *Tagger) name() string { return t.Name }

func (t *Tagger) adopt(all []Annotation) (err error) {
	var used []string
	for _, a := range all {
		for _, s := range a.Spans {
			used = append(used, s.Label)
		}
	}
	if t.Labels == nil {
		t.Labels, err = adoptLabels(nil, used)
	}
	return err
}

func (t *Tagger) allocate(encoder *bert.Model, random *rand.Rand) {
	names := []string{"O"}
	for _, label := range t.Labels {
		names = append(names, "B-"+label, "I-"+label)
	}
	if !t.CRF {
		t.setForm(encoder.NewHead(bert.TokenClassification, names, random.Uint64()))
		return
	}
	t.setForm(&bert.Head{Labels: names, Classifier: randomLinear(len(names), encoder.Config().Hidden, 0, random)})
	t.transitions = &bert.Param{Name: "transitions", Value: tensor.New(len(names), len(names))}
}

func (t *Tagger) setForm(form *bert.Head) {
	t.projection, t.tags = newProjection(form), parseTags(form.Labels)
}

func (t *Tagger) params() []*bert.Param {
	if t.transitions == nil {
		return t.projection.params()
	}
	return append(t.projection.params(), t.transitions)
}

func (t *Tagger) chain() chain { return chain{len(t.tags), t.transitions.Value.Data} }

// Logits returns a row for each of the encoding's states, and a column for each
// of [Tagger.Tags].
func (t *Tagger) Logits(e *Encoding) tensor.Matrix {
	logits, _ := t.forward(e.States)
	return logits
}

// Spans returns the most probable spans, in order. Under a CRF, a span's
// probability is that of exactly those words having that label. Otherwise it is
// the mean over its words' tags.
func (t *Tagger) Spans(e *Encoding) []Span {
	logits, _ := t.forward(e.wordStates())
	path, certainty := make([]int, logits.Rows), make([]float64, logits.Rows)
	if t.CRF {
		path = t.chain().decode(logits.Data)
	}
	for i := 0; i < logits.Rows && !t.CRF; i++ {
		path[i] = argmax(logits.Row(i))
		certainty[i] = float64(softmax(logits.Row(i))[path[i]])
	}
	var spans []Span
	var sums *lattice
	for first, end := 0, 0; first < len(path); first = end {
		label, sum := t.tags[path[first]].label, certainty[first]
		for end++; end < len(path) && t.tags[path[end]] == (tag{label: label}); end++ {
			sum += certainty[end]
		}
		if label == "" {
			continue
		}
		s := Span{e.words[first].bytes.Start, e.words[end-1].bytes.End, label, sum / float64(end-first)}
		if t.CRF {
			if sums == nil {
				sums = t.chain().sum(logits.Data)
			}
			for last, p := range sums.spans(first, path[first], 0) {
				if s.Probability = p; last == end-1 {
					break
				}
			}
		}
		spans = append(spans, s)
	}
	return spans
}

// Candidates returns every span that has at least the given probability, which
// must be above 0, by their starts. They may overlap. Without a CRF they are
// among those of [Tagger.Spans].
func (t *Tagger) Candidates(e *Encoding, least float64) []Span {
	if !t.CRF {
		return slices.DeleteFunc(t.Spans(e), func(s Span) bool { return s.Probability < least })
	}
	logits, _ := t.forward(e.wordStates())
	sums := t.chain().sum(logits.Data)
	var spans []Span
	for first, w := range e.words {
		for begin := 1; begin < len(t.tags); begin += 2 {
			for last, p := range sums.spans(first, begin, least) {
				if p >= least {
					spans = append(spans, Span{w.bytes.Start, e.words[last].bytes.End, t.tags[begin].label, p})
				}
			}
		}
	}
	return spans
}

func (t *Tagger) predict(e *Encoding, p *Prediction) { p.Spans = append(p.Spans, t.Spans(e)...) }

func (t *Tagger) annotates(a Annotation) bool { return a.Spans != nil }

// unknown is the tag of a word that is not annotated.
const unknown = -1

// path returns the tag of each word, and the spans that it holds, widened to
// whole words.
func (t *Tagger) path(e *Encoding, a Annotation) (path []int, spans []Span) {
	path = slices.Repeat([]int{slices.Index(t.tags, tag{})}, len(e.words))
	for _, r := range a.Unknown {
		for words := e.wordsOf(r.Start, r.End); words.Start < words.End; words.Start++ {
			path[words.Start] = unknown
		}
	}
	free := 0
	for _, s := range slices.SortedStableFunc(slices.Values(a.Spans), func(a, b Span) int { return cmp.Compare(a.Start, b.Start) }) {
		words := e.wordsOf(s.Start, s.End)
		if words.Start < free || words.Start == words.End || !slices.Contains(t.Labels, s.Label) {
			continue
		}
		inside := slices.Index(t.tags, tag{label: s.Label})
		for i := words.Start; i < words.End; i++ {
			path[i] = inside
		}
		if begin := slices.Index(t.tags, tag{s.Label, true}); begin >= 0 {
			path[words.Start] = begin
		}
		spans, free = append(spans, Span{Start: e.words[words.Start].bytes.Start, End: e.words[words.End-1].bytes.End, Label: s.Label}), words.End
	}
	return path, spans
}

func (t *Tagger) loss(e *Encoding, a Annotation, scale float32, dStates tensor.Matrix) (loss float64) {
	if len(e.words) == 0 {
		return 0
	}
	path, _ := t.path(e, a)
	logits, backward := t.forward(e.wordStates())
	d := tensor.New(logits.Rows, logits.Cols)
	if t.CRF {
		loss = t.chain().loss(logits.Data, path, scale, d.Data, t.transitions.Grad.Data)
	}
	for i, right := range path {
		if !t.CRF && right != unknown {
			loss += softmaxLoss(logits.Row(i), right, scale, d.Row(i))
		}
	}
	d = backward(d)
	for i, w := range e.words {
		addScaled(dStates.Row(w.rows.Start), 1, d.Row(i))
	}
	return loss
}

func (t *Tagger) compare(e *Encoding, a Annotation) tally {
	path, wanted := t.path(e, a)
	found := slices.DeleteFunc(t.Spans(e), func(s Span) bool { return path[e.wordsOf(s.Start, s.End).Start] == unknown })
	for i := range found {
		found[i].Probability = 0
	}
	return tally{Counts: Count(wanted, found)}
}

func (t *Tagger) metric(sum tally) Metric { return Metric{Name: "span F1", Value: sum.F1()} }
