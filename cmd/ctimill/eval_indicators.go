package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/indicatorset"
	"github.com/ctimill/ctimill/internal/terminal"
)

func evalIndicatorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "indicators --labels DIR INPUT...",
		Short: "Measure the extraction of indicators",
		Long: `Compare the addresses, hashes and CVEs that are kept of reports with their labels.

The labels of NAME.pdf, or of any other format, are NAME.tsv, NAME.csv or
NAME.iocs.txt in DIR. Their columns are type, value and label (yes, no or either;
yes if there is none). A kept value without a label is wrong, unless --partial.
Reports without labels are passed over.`,
		Example: `  ctimill eval indicators --labels labels/ reports/
  ctimill eval indicators --labels labels/ --partial --format json reports/`,
		Args: cobra.MinimumNArgs(1),
	}
	flags, opts := cmd.Flags(), indicatorset.Options{}
	folders := flags.StringArray("labels", nil, "`folder` of labels, which gets a line of figures (repeatable)")
	flags.BoolVar(&opts.Partial, "partial", false, "count only the values that have a label")
	flags.BoolVar(&opts.Refang, "refang", false, "undo the authors' defanging first, so that context must decide")
	flags.BoolVar(&opts.NoKeySentences, "no-key-sentences", false, "do without key sentences, headings and column headers")
	format := addFormatFlag(cmd, "text, or json with the wrong and missed values", "json")
	inputs := addInputFlags(cmd)
	_ = cmd.MarkFlagRequired("labels")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		totals, err := indicatorset.Measure(cmd.Context(), *folders, ctimill.Inputs(names, inputs.options(cmd)), int(inputs.jobs), opts)
		if err != nil {
			return err
		}
		for _, t := range totals {
			for _, path := range t.Unused {
				warn(cmd.ErrOrStderr(), path+": not counted, since no input is its report")
			}
		}
		if *format == "json" {
			return terminal.WriteJSON(cmd.OutOrStdout(), totals)
		}
		table := newTable(cmd.OutOrStdout())
		fmt.Fprintln(table, "labels\treports\tindicators\tprecision\trecall\tF1")
		for _, t := range totals {
			precision, recall, f1 := t.Figures()
			fmt.Fprintf(table, "%s\t%d\t%d\t%.3f\t%.3f\t%.3f\n", terminal.Line(t.Labels), t.Reports, t.Right+len(t.Missed), precision, recall, f1)
		}
		return table.Flush()
	}
	return cmd
}
