package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/internal/terminal"
)

func tagCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tag [SENTENCE...]",
		Short: "Tag sentences with names, threat actions and techniques",
		Long: `Tag sentences with their stance, names, threat actions and ATT&CK techniques.

Without arguments, standard input is JSON Lines: a "text" in each row, and a
"doc" that names its report. A "kind" may say that it is a heading, cell, item or
code. Rows of one report are weighed together, as "ctimill analyze" weighs them.
A report's "tlp" stays on its rows. Arguments are the sentences of one report.

Each row is printed as JSON with its "stance", "spans", "relations" and
"techniques", which can be corrected and given to "ctimill train". It also has
its "actions", the ids that are "stated" in it, and "stance_scores", "mentions"
and "links" with their probabilities. Offsets count UTF-8 bytes.`,
		Example: `  ctimill tag "The loader adds a Run key and deletes its dropper."
  ctimill tag < rows.jsonl > tagged.jsonl
  ctimill tag --model my-model --precision int8 < rows.jsonl
  ctimill tag --explain "APT28 sent a spearphishing link."`,
	}
	models := addTaggerFlags(cmd)
	explain := cmd.Flags().Bool("explain", false, "draw each sentence's scores, and any tree and visibility matrix, in place of JSON")
	var gate export.Gate
	share.AddMaxTLP(cmd.Flags(), &gate.Max)
	cmd.RunE = func(cmd *cobra.Command, sentences []string) error {
		rows, err := rowsToTag(cmd, sentences)
		if err != nil {
			return err
		}
		if rows, err = admitRows(&gate, rows); err != nil {
			return err
		}
		defer tellOfGate(cmd, gate)
		tagger, err := models.tagger(cmd)
		if err != nil {
			return err
		}
		defer tagger.Close()
		if *explain {
			return explainRows(cmd, tagger, rows)
		}
		found, err := tagger.TagRows(cmd.Context(), rows)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		for i, row := range rows {
			if err := terminal.WriteJSON(out, taggedRow(row, found[i])); err != nil {
				return err
			}
		}
		return out.Flush()
	}
	return cmd
}

// taggedRow returns a row that "ctimill train" reads, with all else that was found.
func taggedRow(row action.Row, s action.Sentence) any {
	tagged := s.Row(row.Doc, action.Input{Text: row.Text, Kind: row.Kind})
	tagged.TLP = row.TLP
	return struct {
		action.Row
		Stated   []string         `json:"stated"`
		Actions  []action.Action  `json:"actions"`
		Stances  action.Stances   `json:"stance_scores,omitzero"`
		Mentions []action.Mention `json:"mentions,omitempty"`
		Links    []action.Link    `json:"links,omitempty"`
	}{tagged, s.Stated, s.Actions, s.Stance, s.Mentions, s.Links}
}

// admitRows gives each row the strictest marking of its report's rows, and
// returns those that pass the gate.
func admitRows(gate *export.Gate, rows []action.Row) ([]action.Row, error) {
	markings, admitted := map[string]document.TLP{}, map[string]bool{}
	for i, row := range rows {
		marking, err := document.ParseTLP(row.TLP)
		if err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
		markings[row.Doc] = markings[row.Doc].Stricter(marking)
	}
	for doc, marking := range markings {
		admitted[doc] = gate.Admit(marking)
	}
	for i, row := range rows {
		rows[i].TLP = string(markings[row.Doc])
	}
	return slices.DeleteFunc(rows, func(row action.Row) bool { return !admitted[row.Doc] }), nil
}

func rowsToTag(cmd *cobra.Command, sentences []string) ([]action.Row, error) {
	var rows []action.Row
	for _, s := range sentences {
		rows = append(rows, action.Row{Text: s})
	}
	if len(rows) > 0 {
		return rows, nil
	}
	if isTerminal(os.Stdin) {
		return nil, errors.New(`give sentences as arguments, or rows on standard input; see "ctimill tag --help"`)
	}
	rows, err := action.ReadRows(stdin(cmd), "standard input")
	if err == nil && len(rows) == 0 {
		err = errors.New("standard input has no rows")
	}
	return rows, err
}

func explainRows(cmd *cobra.Command, tagger *action.Tagger, rows []action.Row) error {
	between := ""
	for _, row := range rows {
		drawing, err := tagger.Explain(cmd.Context(), row.Text)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(cmd.OutOrStdout(), between+terminal.Text(drawing)); err != nil {
			return err
		}
		between = "\n"
	}
	return nil
}
