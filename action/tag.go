package action

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/action/internal/stance"
	"github.com/ctimill/ctimill/kg"
)

// Tag analyses the sentences of one report, given in order. Headings and the
// rows of tables count as sentences. Time is linear in the length of the text.
func (t *Tagger) Tag(ctx context.Context, sentences []string) (*Result, error) {
	readings, err := t.read(ctx, stance.Asserted(sentences))
	if err != nil {
		return nil, err
	}
	return t.decide(sentences, readings), nil
}

// TagInputs is [Tagger.Tag] for a caller who knows the report's layout.
func (t *Tagger) TagInputs(ctx context.Context, inputs []Input) (*Result, error) {
	sentences := make([]string, len(inputs))
	for i, in := range inputs {
		sentences[i] = in.Text
	}
	return t.Tag(ctx, sentences)
}

// TagRows is [Tagger.Tag] for the rows of any number of reports. It reads only
// Doc and Text, and returns a Sentence for each row.
func (t *Tagger) TagRows(ctx context.Context, rows []Row) ([]Sentence, error) {
	readings, err := t.readRows(ctx, rows)
	if err != nil {
		return nil, err
	}
	found := make([]Sentence, len(rows))
	for _, report := range reports(rows) {
		for n, s := range t.decide(texts(pick(rows, report)), pick(readings, report)).Sentences {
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

func (t *Tagger) readRows(ctx context.Context, rows []Row) ([]reading, error) {
	asserted := make([]string, len(rows))
	for _, report := range reports(rows) {
		for n, s := range stance.Asserted(texts(pick(rows, report))) {
			asserted[report[n]] = s
		}
	}
	return t.read(ctx, asserted)
}

// decide weighs the readings of a report's sentences.
func (t *Tagger) decide(sentences []string, readings []reading) *Result {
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
	for i, r := range readings {
		s := Sentence{
			Spans:     append([]Span{}, r.spans...),
			Relations: append([]Relation{}, r.relations...),
			Actions:   r.actions(c, sentences[i], inferred[i]),
			Stated:    statedIDs(c.graph, sentences[i]),
		}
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

// statedIDs returns the current ids of the techniques that a sentence cites.
func statedIDs(g *kg.Graph, sentence string) []string {
	ids := []string{}
	for _, id := range general.TechniqueIDs(sentence) {
		// A sub-technique that is newer than the graph still has its parent.
		e := cmp.Or(g.Entity(id.Value), g.Entity(parentID(id.Value)))
		if e != nil && e.Type == kg.Technique && !slices.Contains(ids, e.ID) {
			ids = append(ids, e.ID)
		}
	}
	return ids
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

func texts(rows []Row) []string {
	all := make([]string, len(rows))
	for i, row := range rows {
		all[i] = row.Text
	}
	return all
}
