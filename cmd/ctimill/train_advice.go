package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/dataset"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/mlp/judge"
)

func trainAdviceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "advice --out FILE LABELS",
		Short: "Fit the model of exploited CVEs, recommendations and defences",
		Long: `Fit the three judgements behind the advice, and print how well each does on
reports and techniques that it was not fitted to. The result is for building into
ctimill; docs/advice.md describes it and the labels.`,
		Example: `  ctimill train advice --out advice.safetensors --documents reports.jsonl judgements.jsonl`,
		Args:    cobra.ExactArgs(1),
	}
	out := cmd.Flags().String("out", "", "write the model to this `file`")
	documents := cmd.Flags().StringArray("documents", nil, "JSON Lines `file` with the texts of the labelled reports (repeatable)")
	graph := addGraphFlag(cmd)
	_ = cmd.MarkFlagRequired("out") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		old, err := os.ReadFile(*out)
		if len(old) > 0 {
			_, err = advice.ParseModel(old)
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("%s is not replaced: %w", *out, err)
		}
		g, err := graph.load()
		if err != nil {
			return err
		}
		examples, missing, err := dataset.Advice(paths[0], *documents...)
		if err != nil {
			return err
		} else if missing > 0 {
			warn(cmd.ErrOrStderr(), fmt.Sprintf("%d reports are left out, since --documents lacks their text", missing))
		}
		model, scores, err := advice.Fit(cmd.Context(), g, examples)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(*out, model.Save); err != nil {
			return err
		}
		return printScores(cmd.OutOrStdout(), scores)
	}
	return cmd
}

func printScores(w io.Writer, scores []judge.Score) error {
	table := newTable(w)
	fmt.Fprintln(table, "judgement\tcandidates\tprecision\trecall\tlog loss\tcalibration error")
	for _, s := range scores {
		fmt.Fprintf(table, "%s\t%d\t%.3f\t%.3f\t%.3f\t%.3f\n", s.Judgement, s.Candidates, s.Precision, s.Recall, s.LogLoss, s.CalibrationError)
	}
	return table.Flush()
}
