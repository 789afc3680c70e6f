package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/kg"
)

// counterResult is one line of "counter --format json".
type counterResult struct {
	ID              string              `json:"id"`
	ReplacedBy      string              `json:"replaced_by,omitempty"`
	Name            string              `json:"name"`
	Retired         bool                `json:"retired,omitempty"`
	Countermeasures []kg.Defense        `json:"countermeasures"`
	Mitigations     []counterMitigation `json:"mitigations"`
}

type counterMitigation struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

func counterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "counter ID...",
		Short: "List the countermeasures and mitigations of ATT&CK techniques",
		Long: `List the D3FEND countermeasures of each ATT&CK technique, with the digital
artifacts that link them, and ATT&CK's own mitigations. A revoked id stands for
its successor.`,
		Example: `  ctimill counter T1003.001
  ctimill counter --format json T1566 T1059.001
  ctimill counter --kg site.kg T1486`,
		Args: cobra.MinimumNArgs(1),
	}
	format := addFormatFlag(cmd, "text or json", "json")
	graph := addGraphFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		g, err := graph.load()
		if err != nil {
			return err
		}
		var status error
		out, between := cmd.OutOrStdout(), ""
		for _, arg := range args {
			for id := range strings.SplitSeq(strings.Trim(arg, ","), ",") {
				result, err := counter(g, strings.TrimSpace(id))
				if err != nil {
					warn(cmd.ErrOrStderr(), err)
					status = errReported
					continue
				}
				if *format == "json" {
					err = terminal.WriteJSON(out, result)
				} else {
					fmt.Fprint(out, between)
					err, between = result.print(out), "\n"
				}
				if err != nil {
					return err
				}
			}
		}
		return status
	}
	return cmd
}

func counter(g *kg.Graph, id string) (counterResult, error) {
	e := g.Entity(id)
	if e == nil || e.Type != kg.Technique {
		named := g.Named(id)
		if i := slices.IndexFunc(named, func(e *kg.Entity) bool { return e.Type == kg.Technique }); i >= 0 {
			return counterResult{}, fmt.Errorf("%q is a name: give the id, such as %s", id, named[i].ID)
		}
		return counterResult{}, fmt.Errorf("the graph has no technique with the id %q", id)
	}
	r := counterResult{ID: strings.ToUpper(id), Name: e.Name, Retired: e.Retired, Countermeasures: g.Countermeasures(id), Mitigations: []counterMitigation{}}
	if r.ID != e.ID {
		r.ReplacedBy = e.ID
	}
	for _, m := range g.Heads(id, kg.Mitigates) {
		r.Mitigations = append(r.Mitigations, counterMitigation{m.ID, m.Name})
	}
	return r, nil
}

func (r counterResult) print(w io.Writer) error {
	title := r.ID + " " + r.Name
	if r.ReplacedBy != "" {
		title = fmt.Sprintf("%s %s (replaces %s)", r.ReplacedBy, r.Name, r.ID)
	}
	if r.Retired {
		title += " (retired)"
	}
	fmt.Fprintln(w, terminal.Line(title))
	table := newTable(w)
	fmt.Fprintf(table, "  D3FEND countermeasures: %d\n", len(r.Countermeasures))
	for _, c := range r.Countermeasures {
		fmt.Fprintf(table, "    %s\t%s\t%s\t%s\n", terminal.Line(c.ID), terminal.Line(c.Name), terminal.Line(c.Tactic), terminal.Line(strings.Join(c.Artifacts, ", ")))
	}
	fmt.Fprintf(table, "  ATT&CK mitigations: %d\n", len(r.Mitigations))
	for _, m := range r.Mitigations {
		fmt.Fprintf(table, "    %s\t%s\n", terminal.Line(m.ID), terminal.Line(m.Name))
	}
	return table.Flush()
}
