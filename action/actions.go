package action

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/lexical"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/task"
)

// A clause is an action as the heads found it, before it has techniques.
type clause struct {
	Action
	// phrase is the generalised text from the first to the last of its verb,
	// object and modifiers.
	phrase Range
	// logit is the head's greatest for it, of any technique, and affinity says how
	// strongly it speaks for each of the sentence's candidates.
	logit    float32
	affinity []float32
	vector   []float32 // of its phrase
}

// parse gives a reading its spans, relations and clauses.
func (t *Tagger) parse(r *reading, e *task.Encoding) {
	n := t.network
	found := n.clauses.Spans(e)
	if !slices.ContainsFunc(found, func(s task.Span) bool { return s.Label == string(LabelAction) }) {
		return
	}
	spans, places := make([]Span, len(found)), make([]Range, len(found))
	for i, s := range found {
		places[i] = placeOf(s)
		spans[i] = Span{Start: s.Start, End: s.End, Label: Label(s.Label)}
	}
	var relations []Relation
	for _, rel := range n.syntax.Relations(e, found, 0.5) {
		relations = append(relations, Relation{RelationType(rel.Type), rel.From, rel.To})
	}
	relations = withoutFalseObjects(relations)
	dropped := make([]bool, len(spans))
	if t.model.manifest.Settings.DeedsOnly {
		dropped = idleVerbs(r.text.String, spans)
	}
	if n.verbs != nil {
		_, logits := n.verbs.Logits(e, places...)
		for i, s := range spans {
			if s.Label == LabelAction {
				spans[i].Label = verbLabels[slices.Index(logits[i], slices.Max(logits[i]))]
				dropped[i] = dropped[i] || spans[i].Label == LabelAdvised
			}
		}
	}
	r.spans, r.relations = without(spans, relations, dropped)
	r.clauses = clausesOf(r.spans, r.relations)

	for i := range r.spans {
		place := original(r.text, r.spans[i].place())
		r.spans[i].Start, r.spans[i].End = place.Start, place.End
	}
	for i := range r.clauses {
		c := &r.clauses[i]
		if c.Verb, c.Object = original(r.text, c.Verb), original(r.text, c.Object); c.Subject != (Range{}) {
			c.Subject = original(r.text, c.Subject)
		}
	}
}

// withoutFalseObjects drops the objects that grammar rules out, since relations are
// scored one by one: a verb's own subject, and what stands before a verb that has
// an object after it. The spans' indexes are in the order of the text.
func withoutFalseObjects(relations []Relation) []Relation {
	subjects, hasObjectAfter := make(map[Relation]bool), make(map[int]bool)
	for _, rel := range relations {
		if rel.Type == SubjAction {
			subjects[rel] = true
		}
		if rel.Type == ActionObj && rel.To > rel.From {
			hasObjectAfter[rel.From] = true
		}
	}
	return slices.DeleteFunc(relations, func(rel Relation) bool {
		isBefore := rel.Type == ActionObj && rel.To < rel.From
		return isBefore && (hasObjectAfter[rel.From] || subjects[Relation{SubjAction, rel.To, rel.From}])
	})
}

// without returns spans and relations without some verbs, and without the spans
// that no other verb holds.
func without(spans []Span, relations []Relation, dropped []bool) ([]Span, []Relation) {
	if !slices.Contains(dropped, true) {
		return spans, relations
	}
	for _, rel := range relations {
		dropped[rel.To] = dropped[rel.To] || rel.Type == ActionMod && dropped[rel.From]
	}
	relations = slices.DeleteFunc(relations, func(rel Relation) bool { return dropped[rel.From] || dropped[rel.To] })
	related := make([]bool, len(spans))
	for _, rel := range relations {
		related[rel.From], related[rel.To] = true, true
	}
	var kept []Span
	index := make([]int, len(spans))
	for i, s := range spans {
		if related[i] || slices.Contains(verbLabels, s.Label) && !dropped[i] {
			index[i], kept = len(kept), append(kept, s)
		}
	}
	for i, rel := range relations {
		relations[i] = Relation{rel.Type, index[rel.From], index[rel.To]}
	}
	return kept, relations
}

// clausesOf returns a clause for each object of each verb, or for a verb that has
// none, for what follows its first preposition.
func clausesOf(spans []Span, relations []Relation) []clause {
	from, subjects := make([][]Relation, len(spans)), make([]Range, len(spans))
	for _, rel := range relations {
		if from[rel.From] = append(from[rel.From], rel); rel.Type == SubjAction {
			subjects[rel.To] = spans[rel.From].place()
		}
	}
	var clauses []clause
	for verb, s := range spans {
		if !slices.Contains(verbLabels, s.Label) {
			continue
		}
		var direct, indirect []Range
		phrase := s.place()
		for _, rel := range from[verb] {
			if rel.Type == ActionObj {
				direct = append(direct, spans[rel.To].place())
			}
			for _, onward := range from[rel.To] {
				if rel.Type == ActionMod && onward.Type == ModObj {
					if phrase = hull(phrase, spans[onward.To].place()); onward.To == rel.To+1 {
						indirect = append(indirect, hull(spans[rel.To].place(), spans[onward.To].place()))
					}
				}
			}
		}
		if direct == nil {
			direct = indirect[:min(1, len(indirect))]
		}
		for _, object := range direct {
			a := Action{Subject: subjects[verb], Verb: s.place(), Object: object, Negated: s.Label == LabelDenied}
			clauses = append(clauses, clause{Action: a, phrase: hull(phrase, object)})
		}
	}
	return clauses
}

func hull(a, b Range) Range { return Range{Start: min(a.Start, b.Start), End: max(a.End, b.End)} }

// query asks the ontology about one clause (section 3.5 of the paper), given the
// head's logits of the techniques for its phrase.
func (t *Tagger) query(r *reading, c *clause, e *task.Encoding, logits []float32) {
	const lexicalWeight = 3 // of a margin for the phrase's words, beside a logit
	margins := t.model.lexical.Margins(lexical.Features(r.text.String[c.phrase.Start:c.phrase.End]))
	c.affinity = make([]float32, len(r.candidates))
	for n, candidate := range r.candidates {
		if class := t.catalog.class[candidate.Technique]; class >= 0 {
			c.affinity[n] = logits[candidate.Technique] + lexicalWeight*margins[class]
		}
	}
	c.vector = e.MeanOf(c.phrase)
}

// speakers returns the clauses that speak for a technique most, by their indexes.
func (r *reading) speakers(technique int, least float32) (clauses []int, affinity []float32) {
	const tie = 1 // affinities this close to the best count as the best
	n := slices.IndexFunc(r.candidates, func(c link.Candidate) bool { return c.Technique == technique })
	for _, c := range r.clauses {
		if n >= 0 && !c.Negated {
			least = max(least, min(0, c.affinity[n]-tie))
		}
	}
	for i, c := range r.clauses {
		if n >= 0 && !c.Negated && c.affinity[n] >= least {
			clauses, affinity = append(clauses, i), append(affinity, c.affinity[n])
		}
	}
	return clauses, affinity
}

// actions returns the sentence's actions, each with those of the sentence's
// techniques that it speaks for. One such as "runs it" says nothing unless it has
// a technique, and is left out.
func (t *Tagger) actions(r *reading, sentence string, techniques []int) []Action {
	actions := make([]Action, len(r.clauses))
	for i, c := range r.clauses {
		actions[i] = c.Action
	}
	for _, technique := range techniques {
		speakers, _ := r.speakers(technique, t.model.manifest.Affinity)
		for _, i := range speakers {
			actions[i].Techniques = append(actions[i].Techniques, t.catalog.ids[technique])
			for _, pattern := range t.nearestPatterns(&r.clauses[i], technique) {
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

// nearestPatterns returns the attack pattern of a technique that is nearest to a
// clause, or all of them if the model has the vector of none.
func (t *Tagger) nearestPatterns(c *clause, technique int) []string {
	all := t.catalog.patterns(technique)
	if len(all) < 2 {
		return all
	}
	nearest, best, cosines := all, float32(-2), t.patterns.Cosines(c.vector)
	for i, id := range all {
		if n, ok := slices.BinarySearch(t.patternIDs, id); ok && cosines[n] > best {
			nearest, best = all[i:i+1], cosines[n]
		}
	}
	return nearest
}

// labelVerbs copies the actions' techniques to the spans of their verbs.
func (s *Sentence) labelVerbs() {
	byVerb := make(map[Range][]string)
	for _, a := range s.Actions {
		byVerb[a.Verb] = append(byVerb[a.Verb], a.Techniques...)
	}
	for i, span := range s.Spans {
		s.Spans[i].Techniques = slices.Compact(slices.Sorted(slices.Values(byVerb[span.place()])))
	}
}
