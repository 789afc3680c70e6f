package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/weights/builtin"
)

func classifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "classify INPUT...",
		Short: "Tell threat articles from the rest",
		Long: `Say of each document whether it is a threat article: one that gives technical
details of an actual attack, malware or campaign, as news, how-tos, opinion and
product notes do not. The score is the probability that it is one. The built-in
classifier knows only English, and needs no encoder.

` + inputHelp,
		Example: `  ctimill classify page.html report.pdf
  ctimill classify --format json articles/
  ctimill classify --classifier mine.safetensors articles/`,
		Args: cobra.MinimumNArgs(1),
	}
	format := addFormatFlag(cmd, "text or json", "json")
	classifierFile := addClassifierFlag(cmd)
	inputs := addInputFlags(cmd)
	inputs.addGate(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		classifier, err := classifierFile.load()
		if err != nil {
			return err
		}
		type record struct {
			Source string `json:"source"`
			article.Verdict
		}
		return eachInput(cmd, inputs, names,
			func(_ context.Context, source string, d *document.Document) (record, error) {
				return record{source, classifier.Classify(d)}, nil
			},
			func(r record) error {
				if *format == "json" {
					return terminal.WriteJSON(cmd.OutOrStdout(), r)
				}
				class := "other"
				if r.Threat {
					class = "threat"
				}
				_, err := fmt.Fprintf(cmd.OutOrStdout(), "%-6s  %.2f  %s\n", class, r.Score, terminal.Line(r.Source))
				return err
			})
	}
	return cmd
}

// A classifierFlag is the --classifier flag.
type classifierFlag struct{ path string }

func addClassifierFlag(cmd *cobra.Command) *classifierFlag {
	f := new(classifierFlag)
	cmd.Flags().StringVar(&f.path, "classifier", "", "article classifier `file` from \"ctimill train articles\" (default: built in)")
	return f
}

// load returns the classifier that the flag names, or the built-in one.
func (f *classifierFlag) load() (*article.Classifier, error) {
	if f.path == "" {
		return builtin.Classifier(), nil
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return nil, err
	}
	c, err := article.LoadClassifier(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return c, nil
}
