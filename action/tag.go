package action

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/link"
)

// Tag analyses the sentences of one report, given in order. Time is linear in
// the length of the text.
func (t *Tagger) Tag(ctx context.Context, sentences []string) (*Result, error) {
	inputs := make([]Input, len(sentences))
	for i, s := range sentences {
		inputs[i].Text = s
	}
	return t.TagInputs(ctx, inputs)
}

// TagInputs is [Tagger.Tag] for a caller who knows the report's layout.
func (t *Tagger) TagInputs(ctx context.Context, inputs []Input) (*Result, error) {
	whole := make([]int, len(inputs))
	for i := range whole {
		whole[i] = i
	}
	readings, err := t.read(ctx, inputs, [][]int{whole})
	if err != nil {
		return nil, err
	}
	return t.decide(inputs, readings), nil
}

// TagRows is [Tagger.Tag] for the rows of any number of reports. It reads only
// Doc, Text and Kind, and returns a Sentence for each row.
func (t *Tagger) TagRows(ctx context.Context, rows []Row) ([]Sentence, error) {
	inputs, all := inputsOf(rows), reports(rows)
	readings, err := t.read(ctx, inputs, all)
	if err != nil {
		return nil, err
	}
	found := make([]Sentence, len(rows))
	for _, report := range all {
		for n, s := range t.decide(pick(inputs, report), pick(readings, report)).Sentences {
			found[report[n]] = s
		}
	}
	return found, nil
}

// Evaluate tags labelled rows and compares the outcome with their labels.
// Technique ids in the text are blanked first, so that they give nothing away.
//
// With no list, every technique counts, as its parent. With one, a technique
// counts as itself or else as its parent if the list has that, and otherwise
// not at all.
func (t *Tagger) Evaluate(ctx context.Context, rows []Row, list []string) ([]Tally, error) {
	blanked := slices.Clone(rows)
	for i, row := range rows {
		blanked[i].Text = general.BlankIDs(row.Text)
	}
	found, err := t.TagRows(ctx, blanked)
	if err != nil {
		return nil, err
	}
	return compare(rows, found, classifier(t.catalog.graph, list)), nil
}

// decide weighs the readings of a report's sentences.
func (t *Tagger) decide(inputs []Input, readings []reading) *Result {
	c := t.catalog
	scores := make([][]link.Score, len(readings))
	for i, r := range readings {
		scores[i] = r.scores
	}
	result := &Result{Sentences: make([]Sentence, len(readings))}
	inferred := make([][]int, len(readings))
	findings := t.calibration.Findings(c.techniques, scores)
	for _, f := range findings {
		for _, s := range f.Support {
			inferred[s.Sentence] = append(inferred[s.Sentence], f.Technique)
		}
	}
	stated := statedIDs(c.graph, inputs)
	for i := range readings {
		r := &readings[i]
		s := Sentence{Stance: r.stance, Mentions: r.mentions, Links: r.links, Stated: stated[i]}
		s.Spans, s.Relations = append([]Span{}, r.spans...), append([]Relation{}, r.relations...)
		s.Actions = t.actions(r, inputs[i].Text, inferred[i])
		s.labelVerbs()
		s.Techniques = slices.Clone(s.Stated)
		for _, technique := range inferred[i] {
			if !slices.Contains(s.Stated, c.ids[technique]) {
				s.Techniques = append(s.Techniques, c.ids[technique])
			}
		}
		result.Sentences[i] = s
	}
	for _, f := range findings {
		result.addInferred(c.ids[f.Technique], f)
	}
	result.addStated()
	return result
}

// addInferred adds a technique to the report's. Among its evidence, a sentence
// that tells of a deed is of more use to a reader than a heading or a caption.
func (r *Result) addInferred(id string, f link.Finding) {
	worth := func(s link.Support) float64 {
		if slices.ContainsFunc(r.Sentences[s.Sentence].Actions, func(a Action) bool { return slices.Contains(a.Techniques, id) }) {
			return s.Probability + 0.25
		}
		return s.Probability
	}
	slices.SortStableFunc(f.Support, func(a, b link.Support) int { return cmp.Compare(worth(b), worth(a)) })
	technique := Technique{ID: id, Score: f.Probability}
	for _, s := range f.Support {
		technique.Evidence = append(technique.Evidence, s.Sentence)
	}
	r.Techniques = append(r.Techniques, technique)
}

// addStated puts the sentences' stated ids first among the report's techniques.
// A sentence that describes a technique stays ahead of one that only cites it.
func (r *Result) addStated() {
	index := make(map[string]int)
	cited := make(map[[2]int]bool)
	for n, t := range r.Techniques {
		index[t.ID] = n
		for _, i := range t.Evidence {
			cited[[2]int{n, i}] = true
		}
	}
	for i, s := range r.Sentences {
		for _, id := range s.Stated {
			n, ok := index[id]
			if !ok {
				n, r.Techniques = len(r.Techniques), append(r.Techniques, Technique{ID: id})
				index[id] = n
			}
			t := &r.Techniques[n]
			if t.Stated, t.Score = true, 1; !cited[[2]int{n, i}] {
				t.Evidence = append(t.Evidence, i)
			}
		}
	}
	slices.SortFunc(r.Techniques, func(a, b Technique) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), strings.Compare(a.ID, b.ID))
	})
}

func pick[T any](all []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for n, i := range indexes {
		picked[n] = all[i]
	}
	return picked
}

func inputsOf(rows []Row) []Input {
	inputs := make([]Input, len(rows))
	for i, row := range rows {
		inputs[i] = Input{Text: row.Text, Kind: row.Kind}
	}
	return inputs
}
