package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/terminal"
)

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval FILE...",
		Short: "Measure a model on labelled sentences",
		Long: `Tag labelled sentences and compare the outcome with their labels.

FILE is JSON Lines or CoNLL, as for "ctimill train"; several are scored as one.
Technique ids in the text are blanked first. Every figure that the labels allow
is printed, with a 95% bootstrap interval over reports:

  report-f1       F1 of a report's techniques, averaged over reports
  sentence-f1     F1 of sentences' techniques
  action-f1       F1 of Action spans; a third in common is a hit
  verb-object-f1  F1 of verbs with their objects, likewise
  span-f1         F1 of exact Action, Entity and Modifier spans
  name-f1         F1 of exact names of groups, campaigns, malware and tools
  stance-accuracy share of sentences with the right stance

A sub-technique counts as its parent, unless --classes has it.`,
		Example: `  ctimill eval annoctr/test.jsonl.gz
  ctimill eval --classes tram2/train.jsonl.gz tram2/test.jsonl.gz
  ctimill eval --model my-model --format json my-test.jsonl`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.AddCommand(evalArticlesCommand(), evalIndicatorsCommand())
	models := addTaggerFlags(cmd)
	classes := cmd.Flags().String("classes", "", "count only the techniques that occur in this labelled `file`")
	format := addFormatFlag(cmd, "text, or json with the counts of each report", "json")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		graph, err := models.graph.load()
		if err != nil {
			return err
		}
		var list []string
		if *classes != "" {
			d, err := action.ReadDataset(*classes, graph)
			if err != nil {
				return err
			}
			if list = d.Techniques(); len(list) == 0 {
				return fmt.Errorf("%s: no row has a technique", *classes)
			}
		}
		var all action.Dataset
		for _, path := range paths {
			d, err := action.ReadDataset(path, graph)
			if err != nil {
				return err
			}
			if len(d.Metrics()) == 0 {
				return fmt.Errorf(`%s: no row has "techniques", a "stance", an Action span or a name`, path)
			}
			all.Rows = append(all.Rows, d.Rows...)
		}
		tagger, err := models.tagger(cmd)
		if err != nil {
			return err
		}
		defer tagger.Close()
		tallies, err := tagger.Evaluate(cmd.Context(), all.Rows, list)
		if err != nil {
			return err
		}
		return printEvaluation(cmd, *format, tagger.Method(), all, tallies)
	}
	return cmd
}

func printEvaluation(cmd *cobra.Command, format string, method action.Method, d action.Dataset, tallies []action.Tally) error {
	type figure struct {
		Value float64 `json:"value"`
		Low   float64 `json:"low"`
		High  float64 `json:"high"`
	}
	figures := make(map[action.Metric]figure)
	for _, m := range d.Metrics() {
		low, high := m.Interval(tallies)
		figures[m] = figure{m.Of(tallies), low, high}
	}
	if format == "json" {
		return terminal.WriteJSON(cmd.OutOrStdout(), map[string]any{"method": method, "figures": figures, "reports": tallies})
	}
	table := newTable(cmd.OutOrStdout())
	fmt.Fprintf(table, "method: %s, reports: %d, sentences: %d\n", method, len(tallies), len(d.Rows))
	for _, m := range d.Metrics() {
		fmt.Fprintf(table, "%s\t%.3f\t(%.3f to %.3f)\n", m, figures[m].Value, figures[m].Low, figures[m].High)
	}
	return table.Flush()
}
