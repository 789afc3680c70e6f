package action

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/task"
)

// A teacher turns examples into what a network's heads should say.
type teacher struct {
	*network
	weights map[weightsKey][]float32 // many examples share theirs
}

type weightsKey struct {
	scope      *scope
	techniques string
	actions    bool
}

// longest is the most bytes of a generalised sentence that are trained on.
const longest = 600

func (t *teacher) example(e *example) task.Example {
	text := general.Rewrite(e.Text)
	if len(text.String) > longest {
		text.String = text.String[:strings.LastIndexByte(text.String[:longest], ' ')+1]
	}
	in := t.input(text)
	x := task.Example{Text: in.Text, Words: in.Words, Mentions: in.Mentions, For: make(map[task.Head]task.Annotation)}
	has := func(layer layers) bool { return e.layers&layer != 0 }

	verbs, _ := project(e, text, verbLabels, nil)
	clauses, origins := project(e, text, slices.Concat(clauseLabels, verbLabels), clauseRelations)
	x.For[t.techniques] = t.techniquesOf(e, clauses, origins)
	for i, s := range clauses.Spans {
		if slices.Contains(verbLabels, Label(s.Label)) {
			clauses.Spans[i].Label = string(LabelAction)
		}
	}
	// Where few sentences are annotated as an attack, the tagger learns grammar
	// from those, and the gate what is an attack.
	if has(clauseLayer) && (len(verbs.Spans) > 0 || e.Stance != "") {
		x.For[t.clauses], x.For[t.syntax] = clauses, clauses
	}
	if has(verbLayer) {
		x.For[t.verbs] = verbs
	}
	if e.Stance != "" {
		x.For[t.stance] = task.Annotation{Labels: []string{string(e.Stance)}}
	}

	mentions, origins := project(e, text, mentionLabels, linkRelations)
	for layer, head := range map[layers]*task.Tagger{nameLayer: t.names, referenceLayer: t.references, targetLayer: t.targets} {
		if has(layer) {
			x.For[head] = mentions
		}
	}
	var roles task.Annotation
	for i, s := range mentions.Spans {
		if s.Label = string(origins[i].Role); s.Label != "" {
			roles.Spans = append(roles.Spans, s)
		}
	}
	if x.For[t.roles] = roles; has(linkLayer) {
		_, cves := text.Names()
		for _, cve := range cves {
			if s := (task.Span{Start: cve.Start, End: cve.End, Label: string(CVE)}); cve.End <= len(text.String) && !slices.Contains(mentions.Spans, s) {
				mentions.Spans = append(slices.Clip(mentions.Spans), s)
			}
		}
		x.For[t.links] = mentions
	}
	return x
}

// project returns an example's spans of some labels and its relations of some
// types, in its generalised text, and the spans that they came from.
func project(e *example, text general.Text, labels []Label, types []task.RelationType) (a task.Annotation, origins []Span) {
	a.Spans = []task.Span{}
	index := make(map[int]int)
	for i, s := range e.Spans {
		if start, end := text.Rewritten(s.Start, s.End); slices.Contains(labels, s.Label) && start < end && end <= len(text.String) {
			index[i] = len(a.Spans)
			a.Spans, origins = append(a.Spans, task.Span{Start: start, End: end, Label: string(s.Label)}), append(origins, s)
		}
	}
	if e.Relations != nil && types != nil {
		a.Relations = []task.Relation{}
	}
	for _, r := range e.Relations {
		from, hasFrom := index[r.From]
		if to, hasTo := index[r.To]; hasFrom && hasTo && slices.Contains(typeNames(types), r.Type) {
			a.Relations = append(a.Relations, task.Relation{Type: string(r.Type), From: from, To: to})
		}
	}
	return a, origins
}

// techniquesOf returns the techniques of an example, and of each of its actions.
func (t *teacher) techniquesOf(e *example, clauses task.Annotation, origins []Span) task.Annotation {
	known := func(ids []string) (labels []string) {
		for _, id := range ids {
			for _, label := range []string{id, parentID(id)} {
				if _, ok := slices.BinarySearch(t.techniques.Labels[:len(t.techniques.Labels)-1], label); ok {
					labels = append(labels, label)
				}
			}
		}
		return labels
	}
	a := task.Annotation{Labels: append([]string{}, known(e.Techniques)...), Weights: t.weightsOf(e)}
	if e.has(LabelAction, LabelDenied) {
		a.Labels = append(a.Labels, anyAction)
	}
	if e.layers&queryLayer == 0 {
		return a
	}
	spans, relations := slices.Clone(origins), make([]Relation, len(clauses.Relations))
	for i, s := range clauses.Spans {
		spans[i].Start, spans[i].End = s.Start, s.End
	}
	for i, r := range clauses.Relations {
		relations[i] = Relation{RelationType(r.Type), r.From, r.To}
	}
	for _, c := range clausesOf(spans, relations) {
		verb := spans[slices.IndexFunc(spans, func(s Span) bool { return s.place() == c.Verb })]
		for _, label := range append(known(verb.Techniques), anyAction) {
			if verb.Label != LabelAdvised {
				a.Spans = append(a.Spans, task.Span{Start: c.phrase.Start, End: c.phrase.End, Label: label})
			}
		}
	}
	return a
}

// weightsOf returns what an error on each technique costs, and last on anyAction.
func (t *teacher) weightsOf(e *example) []float32 {
	const present = 2 // beside 1 for a technique that a sentence lacks
	key := weightsKey{e.scope, strings.Join(e.Techniques, " "), e.layers&clauseLayer != 0}
	if known, ok := t.weights[key]; ok {
		return known
	}
	weights := make([]float32, len(t.techniques.Labels))
	for class, id := range t.techniques.Labels[:len(weights)-1] {
		cost := e.cost(id)
		weights[class] = max(present*cost, -cost)
	}
	if key.actions {
		weights[len(weights)-1] = 1
	}
	t.weights[key] = weights
	return weights
}
