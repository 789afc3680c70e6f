package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
)

var word = regexp.MustCompile(`\pL{3,}`)

// glossary says what the catalogues do not: which words are deeds, doers and
// targets. A word gets the role that it has most often in the training rows, if
// that is at least three times and a fifth of its uses.
func glossary(rows []action.Row) []kg.Triple {
	const deed, doer, target = "threat action", "threat agent", "target of attack"
	uses, roles := make(map[string]int), make(map[[2]string]int)
	for _, row := range rows {
		for _, w := range word.FindAllString(strings.ToLower(row.Text), -1) {
			uses[w]++
		}
		count := func(s action.Span, role string) {
			if words := word.FindAllString(strings.ToLower(row.Text[s.Start:s.End]), -1); len(words) > 0 {
				roles[[2]string{words[len(words)-1], role}]++
			}
		}
		for _, s := range row.Spans {
			if s.Label == action.LabelAction {
				count(s, deed)
			}
		}
		for _, r := range row.Relations {
			if r.Type == action.SubjAction {
				count(row.Spans[r.From], doer)
			} else if r.Type != action.ActionMod {
				count(row.Spans[r.To], target)
			}
		}
	}
	var triples []kg.Triple
	for _, w := range slices.Sorted(maps.Keys(uses)) {
		role := slices.MaxFunc([]string{deed, doer, target}, func(a, b string) int { return roles[[2]string{w, a}] - roles[[2]string{w, b}] })
		if n := roles[[2]string{w, role}]; n >= 3 && 5*n >= uses[w] {
			triples = append(triples, kg.Triple{Head: w, Relation: kg.IsA, Tail: role})
		}
	}
	return triples
}
