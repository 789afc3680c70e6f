package main

import (
	"fmt"
	"path/filepath"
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
	b.WriteString("Figures are means over seeds, with 95% bootstrap intervals over test reports.\nA gain is over plain BERT, with the same seeds and draws.\n")
	compareVariants(&b, all, actions, "Threat actions on MalwareTextDB (the paper's Table 3)",
		measure{metric: action.SpanF1}, measure{metric: action.ActionF1}, measure{metric: action.PairF1}, measure{action.SpanF1, true})
	compareThresholds(&b, all)
	compareVariants(&b, all, techniques, "Techniques on TRAM2",
		measure{metric: action.ReportF1}, measure{metric: action.SentenceF1}, measure{action.SentenceF1, true})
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

// compareVariants writes a table for each measure.
func compareVariants(b *strings.Builder, all group, task, title string, measures ...measure) {
	for i, m := range measures {
		started := false
		for _, v := range append(variants[:len(variants):len(variants)], variant{name: onBase, title: "K-CTIAA on bert-base-uncased"}) {
			g := all.of(task, v.name)
			if len(g) == 0 || len(m.tallies(g[0])) == 0 {
				continue
			}
			if !started {
				if started = true; i == 0 {
					fmt.Fprintf(b, "\n## %s\n", title)
				}
				if m.informed {
					fmt.Fprintf(b, "\nOnly the %d sentences to which K-CTIAA gives knowledge:\n\n", g[0].InformedSentences)
				} else {
					fmt.Fprintf(b, "\nAll %d sentences of %d reports:\n\n", g[0].Sentences, len(g[0].All))
				}
				header(b, "variant", string(m.metric), "by seed", "gain")
			}
			gain := ""
			if e, ok := m.gain(g, all.of(task, plain)); ok && v.name != plain {
				gain = e.format("%+.3f")
			}
			row(b, v.title, m.estimate(g).format("%.3f"), strings.Join(m.seeds(g), ", "), gain)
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
		row(b, fmt.Sprintf("%.2f", p.threshold), measure{metric: action.SpanF1}.estimate(group{p.result}).format("%.3f"), each(p.Relevant), each(p.Kept))
	}
}
