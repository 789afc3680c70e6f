package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

// summarise writes tables.md and plot.png from the result files in a folder.
func summarise(dir string) error {
	paths, err := filepath.Glob(filepath.Join(dir, "*.json"))
	if err != nil || len(paths) == 0 {
		return fmt.Errorf("%s has no result files; -data makes them", dir)
	}
	var all group
	for _, path := range paths {
		r, err := readResult(path)
		if err != nil {
			return err
		}
		all = append(all, r)
	}
	if err := all.check(); err != nil {
		return err
	}
	var b strings.Builder
	b.WriteString("Figures are means over seeds, with 95% bootstrap intervals over reports.\nA gain is over plain BERT, with the same seeds and draws.\n")
	b.WriteString("\n## Threat actions on MalwareTextDB (the paper's Table 3)\n")
	compareVariants(&b, all, actions, measure{action.SpanF1, allTest}, measure{action.ActionF1, allTest},
		measure{action.PairF1, allTest}, measure{action.SpanF1, informedTest})
	compareThresholds(&b, all)
	b.WriteString("\n## Techniques on TRAM2\n")
	compareVariants(&b, all, techniques, measure{action.ReportF1, allTest}, measure{action.SentenceF1, allTest},
		measure{action.SentenceF1, informedTest}, measure{action.ReportF1, allDev}, measure{action.SentenceF1, allDev})
	describeKnowledge(&b, all)
	compareBare(&b, all)
	compareRemedies(&b, all)
	if err := compareNames(&b, dir); err != nil {
		return err
	}
	if err := atomicfile.WriteBytes(filepath.Join(dir, "tables.md"), []byte(b.String())); err != nil {
		return err
	}
	return writePlot(filepath.Join(dir, "plot.png"), all)
}

func (e estimate) format(verb string) string {
	return fmt.Sprintf(verb+" ("+verb+" to "+verb+")", e.value, e.low, e.high)
}

func row(b *strings.Builder, cells ...string) { fmt.Fprintf(b, "| %s |\n", strings.Join(cells, " | ")) }

func header(b *strings.Builder, cells ...string) {
	row(b, cells...)
	fmt.Fprintf(b, "|%s\n", strings.Repeat("---|", len(cells)))
}

// gainOf returns the text of g's gain over baseline, or "" if there is none.
func (m measure) gainOf(g, baseline group) string {
	if e, ok := m.gain(g, baseline); ok && g[0].Variant != plain {
		return e.format("%+.3f")
	}
	return ""
}

// compareVariants writes a table for each measure.
func compareVariants(b *strings.Builder, all group, task string, measures ...measure) {
	for _, m := range measures {
		started := false
		for _, v := range append(slices.Clip(variants), variant{name: onBase, title: "K-CTIAA on bert-base-uncased"}) {
			g := all.of(task, v.name)
			if len(g) == 0 || len(m.tallies(g[0])) == 0 {
				continue
			}
			if !started {
				started = true
				fmt.Fprintf(b, "\n%s:\n\n", [...]string{
					allTest:      fmt.Sprintf("All %d test sentences of %d reports", g[0].Sentences, len(g[0].All)),
					informedTest: fmt.Sprintf("Only the %d test sentences to which K-CTIAA gives knowledge", g[0].InformedSentences),
					allDev:       fmt.Sprintf("The %d dev reports", len(g[0].Dev)),
				}[m.part])
				header(b, "variant", string(m.metric), "by seed", "gain")
			}
			row(b, v.title, m.estimate(g).format("%.3f"), strings.Join(m.seeds(g), ", "), m.gainOf(g, all.of(task, plain)))
		}
	}
}

// A point is the first seed's result at a pruning threshold.
type point struct {
	threshold float64
	result
}

func sweep(all group) []point {
	var points []point
	for _, threshold := range thresholds {
		for _, r := range all.of(actions, thresholdVariant(threshold)) {
			if r.Settings.Seed == 1 {
				points = append(points, point{threshold, r})
			}
		}
	}
	return points
}

func compareThresholds(b *strings.Builder, all group) {
	for i, p := range sweep(all) {
		if i == 0 {
			b.WriteString("\n## The pruning threshold, one seed (the paper's Tables 4 and 5)\n\n")
			header(b, "threshold", string(action.SpanF1), "branches an entity above it", "of which within the budget")
		}
		each := func(branches int) string { return fmt.Sprintf("%.2f", float64(branches)/float64(max(1, p.Entities))) }
		row(b, fmt.Sprintf("%.2f", p.threshold), measure{metric: action.SpanF1}.estimate(group{p.result}).format("%.3f"), each(p.Relevant), each(p.kept()))
	}
}
