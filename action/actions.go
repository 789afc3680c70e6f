package action

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/crf"
	"github.com/ctimill/ctimill/action/internal/heads"
	"github.com/ctimill/ctimill/tensor"
)

// A clause is an action as the heads found it, before it has techniques.
type clause struct {
	Action
	phrase Range // from the first to the last of its verb, object and modifiers
	// affinity says how strongly it speaks for each class, and after
	// [reading.finish] for each of the sentence's candidates.
	affinity []float32
}

// parse adds the spans, relations and clauses of a window to r.
func (r *reading) parse(h *heads.Heads, w window, out tensor.Matrix, classes int) {
	spans := h.Spans(out, w.firsts)
	if !slices.ContainsFunc(spans, func(s crf.Span) bool { return s.Kind == heads.Action }) {
		return
	}
	relations := h.Relations(out, w.firsts, spans)
	targets := func(t RelationType, from int) (to []int) {
		for _, rel := range relations {
			if relationKinds[rel.Type].name == t && rel.From == from {
				to = append(to, rel.To)
			}
		}
		return to
	}
	place := func(span int) Range { return Range{w.words[spans[span].Start].Start, w.words[spans[span].End-1].End} }

	base := len(r.spans)
	for i, s := range spans {
		r.spans = append(r.spans, Span{place(i).Start, place(i).End, labels[s.Kind]})
	}
	for _, rel := range relations {
		r.relations = append(r.relations, Relation{relationKinds[rel.Type].name, base + rel.From, base + rel.To})
	}

	for verb, s := range spans {
		if s.Kind != heads.Action {
			continue
		}
		var subject Range
		if i := slices.IndexFunc(relations, func(rel heads.Relation) bool { return rel.To == verb }); i >= 0 {
			subject = place(relations[i].From)
		}
		add := func(object Range, parts []int) {
			c := clause{Action{Subject: subject, Verb: place(verb), Object: object}, place(verb), make([]float32, classes)}
			for n, part := range append(parts, verb) {
				c.phrase = Range{min(c.phrase.Start, place(part).Start), max(c.phrase.End, place(part).End)}
				first, end := w.tokensOf(spans[part])
				for token := first; token < end; token++ {
					for class := range c.affinity {
						if score := heads.TokenScore(out, token, class); n == 0 && token == first || score > c.affinity[class] {
							c.affinity[class] = score
						}
					}
				}
			}
			r.clauses = append(r.clauses, c)
		}
		var indirect []int
		var object Range
		for _, modifier := range targets(ActionMod, verb) {
			for _, entity := range targets(ModObj, modifier) {
				if indirect = append(indirect, entity); object == (Range{}) && entity == modifier+1 {
					object = Range{place(modifier).Start, place(entity).End}
				}
			}
		}
		direct := targets(ActionObj, verb)
		for _, entity := range direct {
			add(place(entity), append([]int{entity}, indirect...))
		}
		if len(direct) == 0 && object != (Range{}) {
			add(object, indirect)
		}
	}
}

// actions returns the sentence's actions, and hands each of its techniques to
// those that speak for it most. One such as "runs it" says nothing
// unless it has a technique, and is left out.
func (r *reading) actions(c *catalog, sentence string, techniques []int) []Action {
	const tie = 0.5 // affinities this close to the best count as the best
	actions := make([]Action, len(r.clauses))
	for i, cl := range r.clauses {
		actions[i] = cl.Action
	}
	for _, t := range techniques {
		n := r.candidate(t)
		if n < 0 || len(actions) == 0 {
			continue
		}
		best := r.clauses[0].affinity[n]
		for _, cl := range r.clauses {
			best = max(best, cl.affinity[n])
		}
		for i, cl := range r.clauses {
			if cl.affinity[n] < best-tie {
				continue
			}
			actions[i].Techniques = append(actions[i].Techniques, c.ids[t])
			for _, pattern := range c.patterns(t) {
				if !slices.Contains(actions[i].Patterns, pattern) {
					actions[i].Patterns = append(actions[i].Patterns, pattern)
				}
			}
		}
	}
	return slices.DeleteFunc(actions, func(a Action) bool {
		return a.Techniques == nil && slices.Contains(pronouns, strings.ToLower(sentence[a.Object.Start:a.Object.End]))
	})
}

var pronouns = strings.Fields("it them this that these those one which")
