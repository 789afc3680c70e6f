package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/terminal"
)

func init() { commands = append(commands, textCommand) }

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
	format := cmd.Flags().String("format", "text", "text, tree (the simplified HTML) or json (with title, date, publisher and TLP)")
	addInputFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		var render func(source string, d *document.Document) (string, error)
		between, separator := "", "\f"
		switch *format {
		case "text":
			render = func(_ string, d *document.Document) (string, error) { return d.Text, nil }
		case "tree":
			render = func(_ string, d *document.Document) (string, error) { return d.HTML(), nil }
		case "json":
			separator = ""
			render = func(source string, d *document.Document) (string, error) {
				var line strings.Builder
				err := terminal.WriteJSON(&line, struct {
					Source string `json:"source"`
					*document.Document
				}{source, d})
				return line.String(), err
			}
		default:
			return fmt.Errorf("unknown format %q: use text, tree or json", *format)
		}
		out := cmd.OutOrStdout()
		return eachInput(cmd, names,
			func(_ context.Context, source string, d *document.Document) (string, error) { return render(source, d) },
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
