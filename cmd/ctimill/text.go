package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/terminal"
)

func textCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "text INPUT...",
		Short: "Print the text of documents, as read",
		Long: `Print the text of documents as every other command sees it: a line for each
block or table row, a tab between cells, and a form feed between documents.
Addresses are as the author wrote them, not defanged.

` + inputHelp,
		Example: `  ctimill text report.pdf
  ctimill text --password s3cret locked.pdf
  ctimill text --format tree page.html
  ctimill text --format json reports/ > texts.jsonl`,
		Args: cobra.MinimumNArgs(1),
	}
	format := addFormatFlag(cmd, "text, tree (the simplified HTML) or json (with title, date, publisher and TLP)", "tree", "json")
	inputs := addInputFlags(cmd)
	inputs.addGate(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		between, separator := "", "\f"
		if *format == "json" {
			separator = ""
		}
		out := cmd.OutOrStdout()
		return eachInput(cmd, inputs, names,
			func(_ context.Context, source string, d *document.Document) (string, error) {
				return renderText(*format, source, d)
			},
			func(text string) error {
				if isTerminal(out) {
					text = terminal.Text(text)
				}
				_, err := io.WriteString(out, between+text)
				between = separator
				return err
			})
	}
	return cmd
}

func renderText(format, source string, d *document.Document) (string, error) {
	switch format {
	case "text":
		return d.Text, nil
	case "tree":
		return d.HTML(), nil
	}
	var line strings.Builder
	err := terminal.WriteJSON(&line, struct {
		Source string `json:"source"`
		*document.Document
	}{source, d})
	return line.String(), err
}
