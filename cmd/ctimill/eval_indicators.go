package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/indicatorset"
	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
)

type evalIndicatorsFlags struct {
	indicatorset.Options
	labels        []string
	crossValidate bool
	inputs        *inputFlags
}

func evalIndicatorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "indicators [--labels FILE|DIR] INPUT...",
		Short: "Measure the extraction of indicators",
		Long: `Compare the values that are kept of reports, and those of them that are safe to
block, with their labels. Reports without labels are passed over.

` + valueLabelsHelp + `

Folders of labels suit reports that are labelled in full. The labels of NAME.pdf,
or of any other format, are NAME.tsv, NAME.csv or NAME.iocs.txt. Their columns are
type, value and label (yes, no or either; yes if there is none). There a kept
address, hash or CVE without a label is wrong, unless --partial.`,
		Example: `  ctimill eval indicators values.jsonl
  ctimill eval indicators --labels labels/ --partial --format json reports/`,
		Args: cobra.MinimumNArgs(1),
	}
	flags, f := cmd.Flags(), &evalIndicatorsFlags{inputs: addInputFlags(cmd)}
	flags.StringArrayVar(&f.labels, "labels", nil, "a table, or a `folder` of labels (folders are repeatable)")
	flags.BoolVar(&f.Partial, "partial", false, "count only the values that have a label")
	flags.BoolVar(&f.Refang, "refang", false, "undo the authors' defanging first, so that context must decide")
	flags.BoolVar(&f.NoKeySentences, "no-key-sentences", false, "do without key sentences, headings and column headers")
	flags.BoolVar(&f.Paper, "paper", false, "measure the GCO paper's method alone")
	flags.BoolVar(&f.crossValidate, "cross-validate", false, "fit models to the labels, and measure on the addresses that were drawn at random")
	model, format := addIndicatorModelFlag(cmd), addFormatFlag(cmd, "text, or json with the wrong and missed values", "json")
	for _, other := range []string{"refang", "no-key-sentences", "paper", "indicator-model"} {
		cmd.MarkFlagsMutuallyExclusive("cross-validate", other)
	}
	cmd.RunE = func(cmd *cobra.Command, names []string) (err error) {
		if f.Model, err = model.load(); err != nil {
			return err
		}
		totals, err := f.measure(cmd, names)
		if err != nil {
			return err
		}
		if *format == "json" {
			return terminal.WriteJSON(cmd.OutOrStdout(), totals)
		}
		return printIndicatorScores(cmd.OutOrStdout(), totals)
	}
	return cmd
}

func (f *evalIndicatorsFlags) measure(cmd *cobra.Command, names []string) ([]indicatorset.Total, error) {
	isFile := func(path string) bool { info, err := os.Stat(path); return err == nil && !info.IsDir() }
	if len(f.labels) > 0 && !slices.ContainsFunc(f.labels, isFile) && !f.crossValidate {
		totals, err := indicatorset.Measure(cmd.Context(), f.labels, input.All(names, f.inputs.options(cmd)), int(f.inputs.jobs), f.Options)
		for _, t := range totals {
			for _, path := range t.Unused {
				warn(cmd.ErrOrStderr(), path+": not counted, since no input is its report")
			}
		}
		return totals, err
	}
	total, table, set := indicatorset.Total{Labels: "all"}, "", new(hbksl.TrainingSet)
	if len(f.labels) > 1 {
		return nil, errors.New("--labels takes one table, or folders")
	} else if len(f.labels) == 1 {
		table = f.labels[0]
	}
	err := eachLabelled(cmd, f.inputs, table, names, func(a indicatorset.Article) {
		if total.Reports++; f.crossValidate {
			set.Add(a.Document, a.Labels)
		} else {
			total.Add(a.Score(f.Options))
		}
	})
	if err == nil && f.crossValidate {
		var outcomes []hbksl.Outcome
		_, outcomes, err = hbksl.Train(cmd.Context(), set)
		total.Score, total.CalibrationError = indicatorset.ScoreOutcomes(outcomes)
	}
	return []indicatorset.Total{total}, err
}

func printIndicatorScores(w io.Writer, totals []indicatorset.Total) error {
	table := newTable(w)
	fmt.Fprintln(table, "labels\treports\tindicators\tprecision\trecall\tF1\tsafe: precision\trecall")
	for _, t := range totals {
		precision, recall, f1 := t.Figures()
		safePrecision, safeRecall := t.SafeFigures()
		fmt.Fprintf(table, "%s\t%d\t%d\t%.3f\t%.3f\t%.3f\t%.3f\t%.3f\n",
			terminal.Line(t.Labels), t.Reports, t.Right+len(t.Missed), precision, recall, f1, safePrecision, safeRecall)
	}
	if all := totals[len(totals)-1]; all.CalibrationError > 0 {
		fmt.Fprintf(table, "The confidence is off by %.3f on average.\n", all.CalibrationError)
	} else if all.Kinds > 0 {
		fmt.Fprintf(table, "Of %d kinds that were given, %d differ from the label.\n", all.Kinds, all.WrongKinds)
	}
	return table.Flush()
}
