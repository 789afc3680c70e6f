package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/internal/terminal"
)

func evalArticlesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "articles [INPUT...]",
		Short: "Measure the classifier of threat articles",
		Long: `Measure the built-in classifier, or the one named, on labelled articles.

With --folds or --by-site, cross-validate instead: train on a part of the
articles and test on the rest, with a line for each combination, alpha and scale.
Times are seconds a fold. --format folds also prints each fold's vectors, for
other learners.

` + articleLabelsHelp,
		Example: `  ctimill eval articles --threat wanted/ --other unwanted/
  ctimill eval articles --folds 10 --repeats 10 --combination A,B,C,D,E,F,H labelled.jsonl
  ctimill eval articles --by-site --alpha 0.01,0.1,1 labelled.jsonl`,
	}
	flags, base := cmd.Flags(), article.Config{}
	var k positive
	flags.Var(&k, "folds", "cross-validate over this `number` of random folds")
	bySite := flags.Bool("by-site", false, "cross-validate by leaving out one site at a time")
	training := new(pflag.FlagSet) // what only cross-validation has a use for
	repeats := training.Int("repeats", 1, "`times` to deal the random folds")
	combinations := training.StringSlice("combination", []string{"A"}, "the features, by their `letters` in the GCO paper")
	alphas := training.Float64Slice("alpha", nil, alphaHelp)
	scales := training.Float64Slice("scale", nil, scaleHelp)
	addArticleSettings(training, &base)
	flags.AddFlagSet(training)
	format := addFormatFlag(cmd, "text, json or folds", "json", "folds")
	classifierFile := addClassifierFlag(cmd)
	articles := addArticleFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("folds", "by-site", "classifier")
	cmd.MarkFlagsMutuallyExclusive("repeats", "by-site")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		crossValidate, out := k > 0 || *bySite, cmd.OutOrStdout()
		var given string
		training.VisitAll(func(f *pflag.Flag) {
			if f.Changed {
				given = f.Name
			}
		})
		if given != "" && !crossValidate {
			return fmt.Errorf("--%s needs --folds or --by-site", given)
		}
		classifier, err := classifierFile.load()
		if err != nil {
			return err
		}
		examples, err := articles.read(cmd, names)
		if err != nil {
			return err
		}
		if !crossValidate {
			var e article.Evaluation
			for _, example := range examples {
				e.Add(classifier.Judge(example.Features), example.Threat)
			}
			return printArticleScore(out, *format, article.Config{}, e)
		}

		var folds []article.Fold
		if *bySite {
			folds, err = article.SiteFolds(examples)
		} else {
			folds, err = article.RandomFolds(examples, int(k), *repeats, base.Seed)
		}
		if err != nil {
			return err
		}
		var visit func(article.Fold, *article.Classifier) error
		if *format == "folds" {
			visit = func(f article.Fold, c *article.Classifier) error { return writeFold(out, examples, f, c) }
		}
		for _, config := range articleConfigs(base, *combinations, *alphas, *scales) {
			e, err := article.CrossValidate(cmd.Context(), examples, folds, config, visit)
			if err != nil {
				return err
			}
			if err := printArticleScore(out, *format, config, e); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func articleConfigs(c article.Config, combinations []string, alphas, scales []float64) (all []article.Config) {
	orDefault := func(values []float64) []float64 { return append(values, make([]float64, max(0, 1-len(values)))...) }
	for _, letter := range combinations {
		c.Combination = article.Combination(strings.ToUpper(letter))
		for _, c.Alpha = range orDefault(alphas) {
			for _, c.Scale = range orDefault(scales) {
				all = append(all, c.WithDefaults())
			}
		}
	}
	return all
}

// printArticleScore prints one line. The config is zero if nothing was trained.
func printArticleScore(w io.Writer, format string, c article.Config, e article.Evaluation) error {
	if format != "text" {
		return terminal.WriteJSON(w, struct {
			Combination article.Combination `json:"combination,omitempty"`
			Alpha       float64             `json:"alpha,omitempty"`
			Scale       float64             `json:"scale,omitempty"`
			Accuracy    float64             `json:"accuracy"`
			article.Tally
			Train float64 `json:"train_seconds,omitempty"`
			Test  float64 `json:"test_seconds,omitempty"`
		}{c.Combination, c.Alpha, c.Scale, e.Accuracy(), e.Tally, e.TrainTime.Seconds(), e.TestTime.Seconds()})
	}
	line := fmt.Sprintf("accuracy %.4f  precision %.3f  recall %.3f  log-loss %.3f  verdicts %d",
		e.Accuracy(), e.Precision(), e.Recall(), e.Loss/float64(e.Total()), e.Total())
	if c.Combination != "" {
		line = fmt.Sprintf("%s  alpha %-6g  scale %-4g  %s  train %.2f  test %.4f", c.Combination, c.Alpha, c.Scale, line, e.TrainTime.Seconds(), e.TestTime.Seconds())
	}
	_, err := fmt.Fprintln(w, line)
	return err
}
