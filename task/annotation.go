package task

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctimill/ctimill/kg"
)

// An Example is an input with what the heads should say about it. A nil list
// was not annotated, and teaches nothing. An empty one was, and holds nothing.
type Example struct {
	// Text, Pair, Words and Mentions are those of an [Input].
	Text, Pair string
	Words      []Range
	Mentions   []kg.Mention

	// Labels, Spans and Relations are an [Annotation] for every head.
	Labels    []string
	Spans     []Span
	Relations []Relation
	// For gives some heads an annotation of their own instead.
	For map[Head]Annotation
}

// An Annotation is what one head should say about an input.
type Annotation struct {
	Labels    []string // of the text
	Spans     []Span
	Relations []Relation // between Spans

	// Weights, unless nil, says for each of a classifier's labels what an error
	// on it counts, in place of 1. A weight of 0 leaves the label open.
	Weights []float32
	// Unknown are the parts of the text that a tagger may tag in any way.
	Unknown []Range
}

func (a Annotation) weightOf(label int) float32 {
	if a.Weights == nil {
		return 1
	}
	return a.Weights[label]
}

func (x *Example) annotation(h Head) Annotation {
	if a, ok := x.For[h]; ok {
		return a
	}
	return Annotation{Labels: x.Labels, Spans: x.Spans, Relations: x.Relations}
}

func inputsOf(examples []Example) []Input {
	inputs := make([]Input, len(examples))
	for i, x := range examples {
		inputs[i] = Input{x.Text, x.Pair, x.Words, x.Mentions}
	}
	return inputs
}

// adopt checks examples against the heads, and gives labels to those without.
func (m *Model) adopt(examples []Example) error {
	for i, h := range m.Heads {
		var all []Annotation
		for n := range examples {
			a := examples[n].annotation(h)
			for _, s := range a.Spans {
				if size := len(examples[n].Text); s.Start < 0 || s.Start >= s.End || s.End > size {
					return fmt.Errorf("example %d: the span from %d to %d is empty or outside the text's %d bytes", n, s.Start, s.End, size)
				}
			}
			if h.annotates(a) {
				all = append(all, a)
			}
		}
		if err := h.adopt(all); err != nil {
			return fmt.Errorf("head %s: %w", m.nameOf(i), err)
		}
	}
	return nil
}

// adoptLabels returns the known labels, which must hold all that are used, or if
// there are none, those that are used.
func adoptLabels(known, used []string) ([]string, error) {
	slices.Sort(used)
	if used = slices.Compact(used); len(known) == 0 {
		if len(used) == 0 {
			return nil, errors.New("it has no labels, and no example has any for it")
		}
		return slices.Clone(used), nil
	}
	for _, label := range used {
		if !slices.Contains(known, label) {
			return known, fmt.Errorf("an example has the label %q, which is not one of its own", label)
		}
	}
	return known, nil
}
