package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/kg"
)

// counterResult is one line of "counter --format json".
type counterResult struct {
	ID              string              `json:"id"`
	ReplacedBy      string              `json:"replaced_by,omitempty"`
	Name            string              `json:"name"`
	Retired         bool                `json:"retired,omitempty"`
	Countermeasures []counterDefense    `json:"countermeasures"`
	Mitigations     []counterMitigation `json:"mitigations"`
	Detections      []kg.Detection      `json:"detections"`
}

type counterDefense struct {
	kg.Defense
	explanation
}

type counterMitigation struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	explanation
}

// An explanation says what a defence is, and where to read more.
type explanation struct {
	Description string `json:"description,omitempty"`
	URL         string `json:"url"`
}

func explain(defense *kg.Entity) explanation {
	return explanation{advice.Describe(defense), advice.Link(defense)}
}

func counterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "counter ID...",
		Short: "List the countermeasures, mitigations and logs of ATT&CK techniques",
		Long: `List the D3FEND countermeasures of each ATT&CK technique, with the digital
artifacts that link them, ATT&CK's own mitigations, and the logs that its detection
strategy reads. A revoked id stands for its successor.`,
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
	r := counterResult{
		ID: strings.ToUpper(id), Name: e.Name, Retired: e.Retired,
		Countermeasures: []counterDefense{}, Mitigations: []counterMitigation{}, Detections: append([]kg.Detection{}, g.Detections(id)...),
	}
	for _, c := range g.Countermeasures(id) {
		r.Countermeasures = append(r.Countermeasures, counterDefense{c, explain(g.Entity(c.ID))})
	}
	if r.ID != e.ID {
		r.ReplacedBy = e.ID
	}
	for _, m := range g.Heads(id, kg.Mitigates) {
		r.Mitigations = append(r.Mitigations, counterMitigation{m.ID, m.Name, explain(m)})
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
	for _, d := range r.Detections {
		fmt.Fprintf(table, "  ATT&CK detection: %s\n", terminal.Line(d.ID+" "+d.Name))
		for _, a := range d.Analytics {
			for _, l := range advice.Logs(a) {
				fmt.Fprintf(table, "    %s\t%s\t%s\n", terminal.Line(strings.Join(a.Platforms, ", ")), terminal.Line(l.Name()), terminal.Line(l.Summary()))
			}
		}
	}
	return table.Flush()
}
