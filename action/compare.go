package action

import (
	"slices"

	"github.com/ctimill/ctimill/kg"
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
			row, s := rows[i], found[i]
			if row.Techniques != nil {
				wanted, said := classes(row.Techniques, class), classes(s.Techniques, class)
				t.Sentences.add(common(wanted, said))
				allWanted, allSaid = append(allWanted, row.Techniques...), append(allSaid, s.Techniques...)
			}
			if row.Spans != nil {
				t.Spans.add(common(withLabel(row.Spans, labels...), s.Spans))
				t.Actions.add(compareVerbs(withLabel(row.Spans, LabelAction), withLabel(s.Spans, LabelAction)))
			}
			if row.Relations != nil {
				t.Pairs.add(comparePairs(verbObjects(row.Spans, row.Relations), verbObjects(s.Spans, s.Relations)))
			}
		}
		t.Techniques = common(classes(allWanted, class), classes(allSaid, class))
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

func withLabel(spans []Span, labels ...Label) []Span {
	var kept []Span
	for _, s := range spans {
		if slices.Contains(labels, s.Label) && !slices.Contains(kept, s) {
			kept = append(kept, s)
		}
	}
	return kept
}

func common[T comparable](wanted, said []T) Counts {
	c := Counts{Predicted: len(said), Wanted: len(wanted)}
	for _, w := range wanted {
		if slices.Contains(said, w) {
			c.Hits++
		}
	}
	return c
}

// overlaps reports whether two spans share a third of what they cover together.
func overlaps(a, b Span) bool {
	return 3*(min(a.End, b.End)-max(a.Start, b.Start)) >= max(a.End, b.End)-min(a.Start, b.Start)
}

func compareVerbs(wanted, said []Span) Counts {
	c := Counts{Predicted: len(said), Wanted: len(wanted)}
	for _, w := range wanted {
		if i := slices.IndexFunc(said, func(s Span) bool { return overlaps(w, s) }); i >= 0 {
			said = slices.Delete(said, i, i+1)
			c.Hits++
		}
	}
	return c
}

func verbObjects(spans []Span, relations []Relation) [][2]Span {
	var pairs [][2]Span
	for _, r := range relations {
		if r.Type == ActionObj {
			pairs = append(pairs, [2]Span{spans[r.From], spans[r.To]})
		}
	}
	return pairs
}

func comparePairs(wanted, said [][2]Span) Counts {
	c := Counts{Predicted: len(said), Wanted: len(wanted)}
	for _, w := range wanted {
		if slices.ContainsFunc(said, func(s [2]Span) bool { return overlaps(w[0], s[0]) && overlaps(w[1], s[1]) }) {
			c.Hits++
		}
	}
	return c
}
