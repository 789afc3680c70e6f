package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
)

// printCorrelation prints each group with its events, and then the other events
// that link reports.
func printCorrelation(w io.Writer, result *correlate.Result, all bool) {
	p := clusterPrinter{w: w, all: all, names: map[string]string{}}
	events, reports := map[string]correlate.Event{}, 0
	marking := document.TLPClear
	for _, e := range result.Events {
		events[e.ID], p.names[e.ID] = e, e.ID
		reports += len(e.Reports)
		for i, id := range e.ReportIDs {
			own := document.TLP(result.Markings[id])
			p.names[id], marking = view.Join(" ", view.Source(e.Reports[i]), view.TLP(own)), marking.Combine(own)
		}
		if len(e.Reports) == 1 {
			p.names[e.ID] = p.names[e.ReportIDs[0]]
		}
	}
	if marking != "" && reports > 0 {
		fmt.Fprintf(w, "%s\n\n", view.TLP(marking))
	}
	for _, g := range result.Groups {
		p.heading("", "Potential threat group", g.Cluster)
		for _, id := range g.Events {
			p.event("  ", events[id])
			delete(events, id)
		}
		p.links("  ", g.Links)
		fmt.Fprintln(w)
	}
	alone := 0
	for _, e := range result.Events {
		if _, ungrouped := events[e.ID]; ungrouped && len(e.Reports) == 1 {
			alone++
		} else if ungrouped {
			p.event("", e)
			fmt.Fprintln(w)
		}
	}
	fmt.Fprintf(w, "%s: %s, %s, %d in neither a group nor an event with another.\n",
		view.Count(reports, "report"), view.Count(len(result.Events), "event"), view.Count(len(result.Groups), "group"), alone)
	if len(result.Common) > 0 {
		fmt.Fprintf(w, "Too common to link reports: %s\n", p.values(result.Common))
	}
}

type clusterPrinter struct {
	w     io.Writer
	all   bool
	names map[string]string // of reports and events, by id
}

func (p clusterPrinter) heading(indent, kind string, c correlate.Cluster) {
	fmt.Fprintf(p.w, "%s%s %s: %s", indent, kind, c.ID, view.Count(c.Size, "report"))
	if c.Actor.Name != "" {
		fmt.Fprintf(p.w, "; suggestion: %s, named in %d", view.Line(c.Actor.Name), c.Actor.Reports)
	}
	fmt.Fprintln(p.w)
}

func (p clusterPrinter) event(indent string, e correlate.Event) {
	if len(e.Reports) == 1 {
		fmt.Fprintf(p.w, "%s%s\n", indent, p.names[e.ID])
		return
	}
	p.heading(indent, "Event", e.Cluster)
	original := map[string]string{}
	for _, copies := range e.Copies {
		for _, id := range copies[1:] {
			original[id] = " (a copy of " + p.names[copies[0]] + ")"
		}
	}
	var lines []string
	for _, id := range e.ReportIDs {
		lines = append(lines, p.names[id]+original[id])
	}
	slices.Sort(lines)
	for _, line := range lines {
		fmt.Fprintf(p.w, "%s  %s\n", indent, line)
	}
	p.links(indent+"  ", e.Links)
}

func (p clusterPrinter) links(indent string, links []correlate.Link) {
	const shown = 10
	for i, link := range links {
		if i == shown && !p.all {
			fmt.Fprintf(p.w, "%s- and %s (see --all)\n", indent, view.Count(len(links)-shown, "weaker link"))
			return
		}
		fmt.Fprintf(p.w, "%s- %s and %s share\n%s    %s\n", indent, p.names[link.A], p.names[link.B], indent, p.values(link.Values))
	}
}

func (p clusterPrinter) values(values []string) string {
	shown := make([]string, len(values))
	for i, v := range values {
		shown[i] = view.Line(v)
	}
	if p.all {
		return firstOf(shown, len(shown))
	}
	return firstOf(shown, 3)
}
