package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/dataset"
	"github.com/ctimill/ctimill/internal/terminal"
)

func datasetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dataset",
		Short: "Turn public labelled data into rows for train and eval",
		Long: `Turn a checkout of a public data set into gzipped JSON Lines, a file for each
split, in a folder named after the set. docs/datasets.md names the repositories,
their commits and their licences.`,
		Example: `  ctimill dataset tram2 --out data/labelled tram SoK_CTI_TTP
  ctimill dataset annoctr --out data/labelled anno-ctr-lrec-coling-2024
  ctimill dataset malwaretextdb --out data/labelled secureNLP
  ctimill dataset attack --out data/labelled enterprise-attack.json
  ctimill dataset model-labelled --out data/labelled dataset/labels/sentences.jsonl.gz documents.jsonl`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	out := cmd.PersistentFlags().StringP("out", "o", ".", "`folder` to write into")
	add := func(use, short string, args cobra.PositionalArgs, read func(paths []string) ([]dataset.Split, error)) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, paths []string) error {
			splits, err := read(paths)
			if err = cmp.Or(err, cmd.Context().Err()); err != nil {
				return err
			}
			table := newTable(cmd.OutOrStdout())
			fmt.Fprintln(table, "file\treports\trows\tpositive")
			for _, split := range splits {
				path, err := split.Write(*out)
				if err != nil {
					return err
				}
				reports, positive := countRows(split.Rows)
				fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", terminal.Line(path), reports, len(split.Rows), positive)
			}
			return table.Flush()
		}})
	}
	add("tram2 TRAM-CHECKOUT SOK-CHECKOUT", "TRAM2: sentences and phrases with techniques", cobra.ExactArgs(2),
		func(paths []string) ([]dataset.Split, error) { return dataset.TRAM2(paths[0], paths[1]) })
	add("annoctr CHECKOUT", "AnnoCTR: sentences with techniques and entities", cobra.ExactArgs(1),
		func(paths []string) ([]dataset.Split, error) { return dataset.AnnoCTR(paths[0]) })
	add("malwaretextdb CHECKOUT", "MalwareTextDB 2.0: sentences with actions and their relations", cobra.ExactArgs(1),
		func(paths []string) ([]dataset.Split, error) { return dataset.MalwareTextDB(paths[0]) })
	add("attack BUNDLE...", "ATT&CK's procedure examples, and its mitigations as advice", cobra.MinimumNArgs(1),
		func(paths []string) ([]dataset.Split, error) { return dataset.ATTACK(paths...) })
	add("model-labelled LABELS DOCUMENTS...", "The project's model-labelled sentences, joined with their documents", cobra.MinimumNArgs(2),
		func(paths []string) ([]dataset.Split, error) {
			splits, missing, err := dataset.ModelLabelled(paths[0], paths[1:]...)
			if err == nil && missing > 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "ctimill: %d sentences are left out: their documents are missing or have changed\n", missing)
			}
			return splits, err
		})
	return cmd
}

// countRows returns the number of reports, and of rows with a technique or, where
// techniques are not annotated, with a span.
func countRows(rows []dataset.Row) (reports, positive int) {
	docs := make(map[string]bool)
	for _, row := range rows {
		docs[row.Doc] = true
		if len(row.Techniques) > 0 || row.Techniques == nil && len(row.Spans) > 0 {
			positive++
		}
	}
	return len(docs), positive
}
