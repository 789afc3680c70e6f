package action

import (
	"slices"

	"github.com/ctimill/ctimill/action/internal/logistic"
)

// The filter of verbs keeps the threat actions: the deeds that lead into the
// ontology, as "dumps passwords" does and "conducts campaigns" does not.

// byGate returns the weights that judge a verb by its sentence's gate alone.
func byGate() []float64 { return []float64{0, 1, 0, 0, 0, 0, 0, 0} }

// bestTechnique returns the greatest of the head's logits but anyAction's, which
// is last, or 0 if the model knows no technique.
func bestTechnique(logits []float32) float32 {
	if len(logits) == 1 {
		return 0
	}
	return slices.Max(logits[:len(logits)-1])
}

// gate returns the evidence that a sentence has actions.
func gate(logits []float32) float32 { return logits[len(logits)-1] + 0.4*bestTechnique(logits) }

// verbFeatures returns what the filter of verbs weighs.
func (r *reading) verbFeatures(verb Range) []float64 {
	const noLogit, noAffinity = -9, -12 // of a verb without an object
	logit, affinity, hasObject := float32(noLogit), float32(noAffinity), false
	for _, c := range r.clauses {
		if c.Verb == verb {
			logit, hasObject = max(logit, c.logit), true
			for _, a := range c.affinity {
				affinity = max(affinity, a)
			}
		}
	}
	return []float64{
		1, float64(r.gate), oneIf(hasObject), float64(logit), float64(affinity), r.stance.Deed,
		oneIf(r.hasMention(Group, Campaign, AttackerReference)), oneIf(r.hasMention(Sector, Country)),
	}
}

// keepThreatActions drops the verbs that do not pass, and with the last of them
// the negated ones too.
func (r *reading) keepThreatActions(verbs *filter) {
	dropped, left := make([]bool, len(r.spans)), false
	for i, s := range r.spans {
		if s.Label != LabelAction {
			continue
		}
		if dropped[i] = !verbs.passes(r.verbFeatures(s.place())); dropped[i] {
			r.clauses = slices.DeleteFunc(r.clauses, func(c clause) bool { return c.Verb == s.place() })
		} else {
			left = true
		}
	}
	if r.spans, r.relations = without(r.spans, r.relations, dropped); !left {
		r.spans, r.relations, r.clauses = nil, nil, nil
	}
}

// fitVerbFilter returns the filter with the best F1 of dev's actions, and that F1.
// Where a set gives actions their own techniques, only those that have one count,
// and the weights are fitted to them. Without actions it returns nil.
func fitVerbFilter(dev []devSet) (*filter, float64) {
	var all, queries []logistic.Sample
	var wanted int
	for _, d := range dev {
		for i, e := range d.examples {
			if e.layers&clauseLayer == 0 {
				continue
			}
			asked := e.layers&queryLayer != 0
			right := marks(slices.DeleteFunc(slices.Clone(e.Spans), func(s Span) bool { return asked && len(s.Techniques) == 0 }), LabelAction)
			wanted += len(right)
			r := &d.readings[i]
			if r.sentence(e.Kind).Asserted < 0.5 {
				continue
			}
			for _, verb := range marks(r.spans, LabelAction) {
				hit := slices.ContainsFunc(right, func(m mark) bool { return overlaps(m.Range, verb.Range) })
				s := logistic.Sample{Features: r.verbFeatures(verb.Range), Positive: hit, Weight: 1}
				if all = append(all, s); asked {
					queries = append(queries, s)
				}
			}
		}
	}
	f, steps := &filter{Weights: logistic.Fit(queries, byGate(), 2)}, make([]step, len(all))
	for i, s := range all {
		steps[i] = step{float32(f.score(s.Features)), Counts{Predicted: 1, Hits: int(oneIf(s.Positive))}}
	}
	threshold, f1 := chooseThreshold(steps, wanted)
	if f.Threshold = float64(threshold); f1 == 0 {
		return nil, 0
	}
	return f, f1
}
