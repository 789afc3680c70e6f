package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/kg"
)

func kgShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [NAME]",
		Short: "Print what the graph knows of an entity, or its sources",
		Long: `Print each entity that has NAME as its id, name or alias, with its triples.
Without NAME, print the graph's sources and their releases.`,
		Example: `  ctimill kg show "Fancy Bear"
  ctimill kg show --format json T1003.001
  ctimill kg show --kg site.kg`,
	}
	format := addFormatFlag(cmd, "text or json", "json")
	graph := addGraphFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		g, err := graph.load()
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		if len(words) == 0 && *format == "json" {
			return terminal.WriteJSON(out, g.Releases())
		} else if len(words) == 0 {
			return printSources(out, g)
		}
		name := strings.Join(words, " ")
		entities := g.Named(name)
		if len(entities) == 0 {
			return fmt.Errorf("the graph has no entity with the id, name or alias %q", name)
		}
		for i, e := range entities {
			if *format == "json" {
				err = terminal.WriteJSON(out, struct {
					*kg.Entity
					Triples []kg.Triple `json:"triples"`
				}{e, g.Triples(e.ID)})
			} else {
				if i > 0 {
					fmt.Fprintln(out)
				}
				err = printGraphEntity(out, g, e)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func printGraphEntity(w io.Writer, g *kg.Graph, e *kg.Entity) error {
	kind := strings.TrimSpace(string(e.Domain) + " " + string(e.Type))
	if e.Retired {
		kind = "retired " + kind
	}
	fmt.Fprintln(w, terminal.Line(fmt.Sprintf("%s (%s)", graphLabel(e), kind)))
	if e.Description != "" {
		fmt.Fprintln(w, terminal.Line(e.Description))
	}
	table := newTable(w)
	row := func(relation, value string) {
		fmt.Fprintf(table, "  %s\t%s\n", terminal.Line(relation), terminal.Line(value))
	}
	if len(e.Aliases) > 0 {
		row("also called", strings.Join(e.Aliases, ", "))
	}
	for _, old := range g.Predecessors(e.ID) {
		row("replaces", graphLabel(old))
	}
	for _, t := range g.Triples(e.ID) {
		relation, other := t.Relation+" ->", t.Tail
		if t.Head != e.ID {
			relation, other = "<- "+t.Relation, t.Head
		}
		// The id of a revoked entity gives its successor, and is left out.
		if entity := g.Entity(other); entity.ID == other {
			row(relation, graphLabel(entity))
		}
	}
	return table.Flush()
}

// graphLabel is an entity's name, after its id if that is one that people use.
func graphLabel(e *kg.Entity) string {
	if e.ID == e.Name || strings.Contains(e.ID, ":") {
		return e.Name
	}
	return e.ID + " " + e.Name
}
