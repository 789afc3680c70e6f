package action

import (
	"slices"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
)

// classifier returns the class under which a technique counts, or "" if it does
// not: its parent if list is nil, and else whichever of the two the list has.
func classifier(g *kg.Graph, list []string) func(id string) string {
	listed := make(map[string]bool)
	for _, id := range list {
		listed[resolve(g, id)] = true
	}
	return func(id string) string {
		switch id = resolve(g, id); {
		case listed[id]:
			return id
		case list == nil || listed[parentID(id)]:
			return parentID(id)
		}
		return ""
	}
}

// compare counts, for each report in the order of its first row, how far the
// sentences found agree with the rows, one for one. What a row does not
// annotate is not counted.
func compare(rows []Row, found []Sentence, class func(id string) string) []Tally {
	var tallies []Tally
	for _, report := range reports(rows) {
		t := Tally{Doc: rows[report[0]].Doc}
		var allWanted, allSaid []string
		for _, i := range report {
			row, s := rows[i], found[i].Row("", Input{})
			if row.Techniques != nil {
				wanted, said := classes(row.Techniques, class), classes(s.Techniques, class)
				t.Sentences.Add(task.Count(wanted, said))
				allWanted, allSaid = append(allWanted, row.Techniques...), append(allSaid, s.Techniques...)
			}
			if row.Stance != "" {
				t.Stances.Add(task.Count([]Stance{row.Stance}, []Stance{s.Stance}))
			}
			if row.Spans != nil {
				t.Names.Add(task.Count(marks(row.Spans, nameLabels...), marks(s.Spans, nameLabels...)))
				t.Spans.Add(task.Count(marks(row.Spans, clauseLabels...), marks(s.Spans, clauseLabels...)))
				t.Actions.Add(compareVerbs(marks(row.Spans, LabelAction), marks(s.Spans, LabelAction)))
			}
			if row.Relations != nil {
				t.Pairs.Add(comparePairs(verbObjects(row.Spans, row.Relations), verbObjects(s.Spans, s.Relations)))
			}
		}
		t.Techniques = task.Count(classes(allWanted, class), classes(allSaid, class))
		tallies = append(tallies, t)
	}
	return tallies
}

// reports returns the indexes of each report's rows.
func reports(rows []Row) [][]int {
	var all [][]int
	index := make(map[string]int)
	for i, row := range rows {
		n, ok := index[row.Doc]
		if !ok {
			n, all = len(all), append(all, nil)
			index[row.Doc] = n
		}
		all[n] = append(all[n], i)
	}
	return all
}

func classes(ids []string, class func(string) string) []string {
	var all []string
	for _, id := range ids {
		if c := class(id); c != "" && !slices.Contains(all, c) {
			all = append(all, c)
		}
	}
	return all
}

// A mark is all of a span that is compared.
type mark struct {
	Range
	label Label
}

// marks returns those of the spans that have one of the labels, each once.
func marks(spans []Span, labels ...Label) []mark {
	var kept []mark
	for _, s := range spans {
		if m := (mark{s.place(), s.Label}); slices.Contains(labels, s.Label) && !slices.Contains(kept, m) {
			kept = append(kept, m)
		}
	}
	return kept
}

// overlaps reports whether two spans share a third of what they cover together.
func overlaps(a, b Range) bool {
	return 3*(min(a.End, b.End)-max(a.Start, b.Start)) >= max(a.End, b.End)-min(a.Start, b.Start)
}

func compareVerbs(wanted, said []mark) Counts {
	c := Counts{Predicted: len(said), Wanted: len(wanted)}
	for _, w := range wanted {
		if i := slices.IndexFunc(said, func(s mark) bool { return overlaps(w.Range, s.Range) }); i >= 0 {
			said = slices.Delete(said, i, i+1)
			c.Hits++
		}
	}
	return c
}

func verbObjects(spans []Span, relations []Relation) [][2]Range {
	var pairs [][2]Range
	for _, r := range relations {
		if r.Type == ActionObj && spans[r.From].Label == LabelAction {
			pairs = append(pairs, [2]Range{spans[r.From].place(), spans[r.To].place()})
		}
	}
	return pairs
}

func comparePairs(wanted, said [][2]Range) Counts {
	c := Counts{Predicted: len(said), Wanted: len(wanted)}
	for _, w := range wanted {
		if slices.ContainsFunc(said, func(s [2]Range) bool { return overlaps(w[0], s[0]) && overlaps(w[1], s[1]) }) {
			c.Hits++
		}
	}
	return c
}
