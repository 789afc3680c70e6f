package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/internal/articleset"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

func init() { trainCommands = append(trainCommands, trainArticlesCommand) }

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
	addArticleFlags(cmd, &config)
	_ = cmd.MarkFlagRequired("out") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		config.Combination = article.Combination(strings.ToUpper(*combination))
		if old, _ := os.ReadFile(*out); len(old) > 0 {
			if _, err := article.LoadClassifier(old); err != nil {
				return fmt.Errorf("%s: not replaced, since it is no classifier that this ctimill reads: %w", *out, err)
			}
		}
		examples, err := readArticles(cmd, names)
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

// addArticleFlags adds the flags that [readArticles] reads, and those settings
// of which an evaluation has only one.
func addArticleFlags(cmd *cobra.Command, config *article.Config) {
	flags := cmd.Flags()
	flags.StringArray("threat", nil, "an `INPUT` of threat articles (repeatable)")
	flags.StringArray("other", nil, "an `INPUT` of other articles (repeatable)")
	flags.String("labels", "", "table `file` with the label of each address or file")
	flags.Bool("skip-bad", false, "go on without the articles that cannot be read or have no label")
	flags.BoolVar(&config.Paper, "paper", false, "use the GCO paper's encoding and penalty")
	flags.Uint64Var(&config.Seed, "seed", 0, "seed of all that is random")
	addInputFlags(cmd)
}

func readArticles(cmd *cobra.Command, names []string) (examples []article.Example, err error) {
	flags, set := cmd.Flags(), articleset.Set{Inputs: names}
	set.Threats, _ = flags.GetStringArray("threat")
	set.Others, _ = flags.GetStringArray("other")
	if path, _ := flags.GetString("labels"); path != "" {
		if set.Table, err = articleset.ReadTable(path); err != nil {
			return nil, err
		}
	}
	jobs, _ := flags.GetUint16("jobs")
	bad := 0
	for example, err := range set.Read(cmd.Context(), inputOptions(cmd), int(jobs)) {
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
	if skip, _ := flags.GetBool("skip-bad"); bad > 0 && !skip {
		return nil, fmt.Errorf("%d of %d articles cannot be used; --skip-bad goes on without them", bad, bad+len(examples))
	}
	if len(examples) == 0 {
		return nil, errors.New("no articles: give an INPUT, or --threat and --other")
	}
	return examples, nil
}
