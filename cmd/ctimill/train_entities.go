package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/dataset"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

func trainEntitiesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "entities --out FILE --sentences FILE BRIEFS...",
		Short: "Fit the model of names, roles, targets and claims",
		Long: `Fit the judgements on whole reports, for the --entities flag of analyze, and print
how well each does on reports that it was not fitted to.

BRIEFS are JSON Lines, a labelled report a row, as docs/briefs.md describes them.
The technique model must not have been trained on those reports.`,
		Example: `  ctimill train entities --out entities.safetensors --sentences train.jsonl briefs.jsonl`,
		Args:    cobra.MinimumNArgs(1),
	}
	out := cmd.Flags().String("out", "", "write the model to this `file`")
	sentences := cmd.Flags().StringArray("sentences", nil, "`file` of sentences with labelled mentions and links (repeatable)")
	documents := cmd.Flags().StringArray("documents", nil, "JSON Lines `file` with the texts of the briefs that have none (repeatable)")
	models := addTaggerFlags(cmd)
	_ = cmd.MarkFlagRequired("out") // the flags exist
	_ = cmd.MarkFlagRequired("sentences")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if _, err := entity.OpenModel(*out); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("not replaced, since it is no entity model that this ctimill reads: %w", err)
		}
		config, err := models.config()
		if err != nil {
			return err
		}
		if config.Graph, err = models.graph.load(); err != nil {
			return err
		}
		var rows []action.Row
		for _, path := range *sentences {
			set, err := action.ReadDataset(path, config.Graph)
			if err != nil {
				return err
			}
			rows = append(rows, set.Rows...)
		}
		var briefs []dataset.Brief
		for _, path := range paths {
			some, missing, err := dataset.Briefs(path, *documents...)
			if err != nil {
				return err
			} else if missing > 0 {
				warn(cmd.ErrOrStderr(), fmt.Sprintf("%s: %d rows are left out, since --documents lacks their text", path, missing))
			}
			briefs = append(briefs, some...)
		}
		var examples []entity.Example
		for _, config.Encoder = range []string{config.Encoder, ctimill.NoEncoder} {
			tagged, err := tagBriefs(cmd, config, briefs)
			if err != nil {
				return err
			}
			examples = append(examples, tagged...)
		}
		model, scores, err := entity.Fit(cmd.Context(), config.Graph, examples, rows)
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

// tagBriefs takes each report through the steps before the brief.
func tagBriefs(cmd *cobra.Command, config ctimill.Config, briefs []dataset.Brief) ([]entity.Example, error) {
	analyzer, err := newAnalyzer(cmd, config)
	if err != nil {
		return nil, err
	}
	defer analyzer.Close()
	bar := newInputProgress()
	defer func() { _ = bar.Clear() }()
	examples := make([]entity.Example, len(briefs))
	for i, b := range briefs {
		in, err := analyzer.Tag(cmd.Context(), document.FromText(b.Text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.Report, err)
		}
		if config.Encoder != ctimill.NoEncoder && !in.Mentions {
			return nil, errors.New("fitting needs the encoder, and a technique model that finds names")
		}
		examples[i] = entity.Example{Report: b.Report, Input: in, Labels: b.Labels}
		_ = bar.Add(1)
	}
	return examples, nil
}
