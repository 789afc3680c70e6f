package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
)

func percent(part, whole int) string {
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(max(1, whole)))
}

// describeKnowledge writes what K-CTIAA's branches on MalwareTextDB are about.
func describeKnowledge(b *strings.Builder, all group) {
	g := all.of(actions, full)
	if len(g) == 0 {
		return
	}
	s := g[0].survey
	fmt.Fprintf(b, "\n## What the knowledge is about\n\nK-CTIAA's %d branches on MalwareTextDB's test sentences:\n\n", s.kept())
	header(b, "on an entity of the type", "share")
	types := slices.Sorted(maps.Keys(s.Kept))
	slices.SortStableFunc(types, func(a, b kg.Type) int { return cmp.Compare(s.Kept[b], s.Kept[a]) })
	for _, t := range types {
		row(b, string(t), percent(s.Kept[t], s.kept()))
	}
}

// compareBare writes what K-CTIAA's models lose without their branches.
func compareBare(b *strings.Builder, all group) {
	b.WriteString("\n## K-CTIAA's models, tested without their branches\n\n")
	header(b, "data", "figure", "with branches", "without", "what the branches add")
	for _, each := range []struct {
		task   string
		metric action.Metric
	}{{actions, action.SpanF1}, {actions, action.ActionF1}, {techniques, action.ReportF1}, {techniques, action.SentenceF1}} {
		if g, m := all.of(each.task, full), (measure{each.metric, allTest}); len(g) > 0 {
			row(b, each.task, string(m.metric), fmt.Sprintf("%.3f", m.estimate(g).value), fmt.Sprintf("%.3f", m.estimate(g.bare()).value), m.gainOf(g, g.bare()))
		}
	}
}

// compareRemedies writes each remedy beside plain BERT and K-CTIAA.
func compareRemedies(b *strings.Builder, all group) {
	b.WriteString("\n## Remedies on MalwareTextDB\n\nSpan F1. The last columns are the labelled test spans that hold a name from the graph.\n\n")
	header(b, "variant", "dev", "gain on dev", "test", "by seed", "gain on test", "actions named", "entities named")
	dev, test, baseline := measure{action.SpanF1, allDev}, measure{action.SpanF1, allTest}, all.of(actions, plain)
	beside := slices.DeleteFunc(slices.Clone(variants), func(v variant) bool { return v.name != plain && v.name != full })
	for _, v := range append(beside, remedies...) {
		g := all.of(actions, v.name)
		if len(g) == 0 {
			continue
		}
		named := func(l action.Label) string {
			if v.name == plain {
				return ""
			}
			return percent(g[0].Named[l], g[0].Spans[l])
		}
		row(b, v.title, fmt.Sprintf("%.3f", dev.estimate(g).value), dev.gainOf(g, baseline),
			fmt.Sprintf("%.3f", test.estimate(g).value), strings.Join(test.seeds(g), ", "), test.gainOf(g, baseline), named(action.LabelAction), named(action.LabelEntity))
	}
}
