package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/dataset/articleset"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

const articleLabelsHelp = `An article gets its label from --threat or --other, which label all that they
name; else from the table that --labels names, with the columns "address" (or
"file") and "label"; else from "threat" in its JSON Lines row.

` + inputHelp

func trainArticlesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "articles --out FILE [INPUT...]",
		Short: "Train the classifier of threat articles",
		Long: `Train a classifier on labelled articles, for the --classifier flag of classify,
analyze and collect.

` + articleLabelsHelp,
		Example: `  ctimill train articles --out mine.safetensors --threat wanted/ --other unwanted/
  ctimill train articles --out mine.safetensors --labels labels.csv articles/
  ctimill train articles --out mine.safetensors labelled.jsonl`,
	}
	flags, config := cmd.Flags(), article.Config{}
	out := flags.String("out", "", "write the classifier to this `file`")
	combination := flags.String("combination", "A", "the features, by their `letter` in the GCO paper")
	flags.Float64Var(&config.Alpha, "alpha", 0, alphaHelp)
	flags.Float64Var(&config.Scale, "scale", 0, scaleHelp)
	addArticleSettings(flags, &config)
	articles := addArticleFlags(cmd)
	_ = cmd.MarkFlagRequired("out") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		config.Combination = article.Combination(strings.ToUpper(*combination))
		if err := checkReplaceable(*out, "classifier", article.LoadClassifier); err != nil {
			return err
		}
		examples, err := articles.read(cmd, names)
		if err != nil {
			return err
		}
		classifier, err := article.Train(cmd.Context(), examples, config)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(*out, classifier.Save); err != nil {
			return err
		}
		warn(cmd.ErrOrStderr(), fmt.Sprintf("%s: trained on %d articles", *out, len(examples)))
		return nil
	}
	return cmd
}

var (
	alphaHelp = fmt.Sprintf("strength of the L2 penalty (default %g)", article.Config{}.WithDefaults().Alpha)
	scaleHelp = fmt.Sprintf("weight of the numeric features beside the topic words (default %g)", article.Config{}.WithDefaults().Scale)
)

// addArticleSettings adds those settings of which an evaluation has only one.
func addArticleSettings(flags *pflag.FlagSet, config *article.Config) {
	flags.BoolVar(&config.Paper, "paper", false, "use the GCO paper's encoding and penalty")
	flags.Uint64Var(&config.Seed, "seed", 0, "seed of all that is random")
}

// articleFlags are the flags of the commands that read labelled articles.
type articleFlags struct {
	inputs          *inputFlags
	threats, others []string
	labels          string
	skipBad         bool
}

func addArticleFlags(cmd *cobra.Command) *articleFlags {
	flags, f := cmd.Flags(), &articleFlags{inputs: addInputFlags(cmd)}
	flags.StringArrayVar(&f.threats, "threat", nil, "an `INPUT` of threat articles (repeatable)")
	flags.StringArrayVar(&f.others, "other", nil, "an `INPUT` of other articles (repeatable)")
	flags.StringVar(&f.labels, "labels", "", "table `file` with the label of each address or file")
	flags.BoolVar(&f.skipBad, "skip-bad", false, "go on without the articles that cannot be read or have no label")
	return f
}

func (f *articleFlags) read(cmd *cobra.Command, names []string) (examples []article.Example, err error) {
	set := articleset.Set{Inputs: names, Threats: f.threats, Others: f.others}
	if f.labels != "" {
		if set.Table, err = articleset.ReadTable(f.labels); err != nil {
			return nil, err
		}
	}
	bad := 0
	for example, err := range set.Read(cmd.Context(), f.inputs.options(cmd), int(f.inputs.jobs)) {
		switch {
		case cmd.Context().Err() != nil:
			return nil, cmd.Context().Err()
		case err != nil:
			warn(cmd.ErrOrStderr(), err)
			bad++
		default:
			examples = append(examples, example)
		}
	}
	if bad > 0 && !f.skipBad {
		return nil, fmt.Errorf("%d of %d articles cannot be used; --skip-bad goes on without them", bad, bad+len(examples))
	}
	if len(examples) == 0 {
		return nil, errors.New("no articles: give an INPUT, or --threat and --other")
	}
	return examples, nil
}
