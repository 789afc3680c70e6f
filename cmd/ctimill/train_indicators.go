package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/cmd/ctimill/internal/indicatorset"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/store"
)

const valueLabelsHelp = `A value's label is ioc, victim, benign or junk. It comes from "labels" in a JSON
Lines row, as in {"text": "...", "labels": {"evil.example": "ioc"}}, or from the
table that --labels names, with the columns id (a row's "id" or a file's name),
value and label.`

func trainIndicatorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "indicators --out FILE [--store FILE] [INPUT...]",
		Short: "Refit the model that tells indicators from other values",
		Long: `Adapt the built-in model to your verdicts in a store and to labelled documents, for
the --indicator-model flag of iocs and analyze. The file names words and sites of
those reports, so it is as confidential as they are.

` + valueLabelsHelp,
		Example: `  ctimill train indicators --out verdicts.safetensors values.jsonl`,
	}
	flags, inputs, verdicts := cmd.Flags(), addInputFlags(cmd), addStoreFlag(cmd)
	out := flags.String("out", "", "write the model to this `file`")
	table := flags.String("labels", "", "table `file` with the labels of values")
	anew := flags.Bool("anew", false, `fit and calibrate without the built-in model; the table needs a column "drawn" that says "random" for 200 addresses`)
	_ = cmd.MarkFlagRequired("out") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if err := checkReplaceable(*out, "model of indicators", hbksl.LoadModel); err != nil {
			return err
		}
		if len(names) == 0 && verdicts.path == "" {
			return errors.New("nothing to learn from: give --store or an INPUT")
		}
		set, marked := new(hbksl.TrainingSet), false
		if len(names) > 0 {
			err := eachLabelled(cmd, inputs, *table, names, func(a indicatorset.Article) {
				set.Add(a.Document, a.Labels)
				marked = marked || export.Restricted(a.Document.TLP)
			})
			if err != nil {
				return err
			}
		}
		if verdicts.path != "" {
			err := verdicts.with(cmd, func(s *store.Store) error {
				for review, err := range s.Reviews(cmd.Context(), store.Query{Reviewed: true}) {
					if err != nil {
						return err
					}
					addVerdicts(set, review)
					marked = marked || export.Restricted(review.Report.TLP)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		model, err := fitIndicators(cmd, set, *anew)
		if err != nil {
			return err
		}
		if err := atomicfile.WriteGuarded(*out, model.Save, func() bool { return marked }); err != nil {
			return err
		}
		warn(cmd.ErrOrStderr(), fmt.Sprintf("%s: fitted to %d values; safe to block from a confidence of %.3f", *out, set.Len(), model.SafeFrom()))
		return nil
	}
	return cmd
}

func fitIndicators(cmd *cobra.Command, set *hbksl.TrainingSet, anew bool) (*hbksl.Model, error) {
	if !anew {
		return hbksl.Builtin().Refit(cmd.Context(), set)
	}
	model, _, err := hbksl.Train(cmd.Context(), set)
	return model, err
}

// addVerdicts adds an analyst's verdicts on the values of a report.
func addVerdicts(set *hbksl.TrainingSet, r *store.Review) {
	var labels []hbksl.Label
	for _, v := range r.Verdicts {
		if v.Subject != store.Indicator {
			continue
		}
		label := hbksl.Label{Value: v.Value}
		if v.Decision == store.Rejected {
			label.Rejection = hbksl.Benign
		}
		labels = append(labels, label)
	}
	d := document.FromText(r.Found.Text)
	d.URL = r.Found.URL
	set.Add(d, labels)
}

// eachLabelled calls f on the inputs that have labels, in their rows or in the table.
func eachLabelled(cmd *cobra.Command, inputs *inputFlags, table string, names []string, f func(indicatorset.Article)) (err error) {
	var labels indicatorset.Table
	if table != "" {
		if labels, err = indicatorset.ReadTable(table); err != nil {
			return err
		}
	}
	return indicatorset.EachArticle(cmd.Context(), labels, input.All(names, inputs.options(cmd)), int(inputs.jobs), f)
}
