package workbench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

// A figure is drawn as an arc diagram: a row for each event and report, oldest
// first, and to their left an arc for each link. Titles thus never overlap,
// however many there are.

// Sizes in pixels. The style sheet has the same row height.
const (
	rowHeight = 30
	laneWidth = 24
	arcsWidth = 190 // at most; beyond it the lanes get narrower
	nodeSpace = 10
)

type diagram struct {
	figure
	Rows          []row
	Arcs          []arc
	Omitted       int // weaker links that are not drawn
	Width, Height int
}

// A row is the heading of an event, or one of its reports.
type row struct {
	Event  string // its name, on a heading
	Report store.Summary
	IsCopy bool
	Y      int
}

type arc struct {
	ID            string
	Ends          [2]end
	Values        []string
	BetweenEvents bool
	Path          string
	X, Y          int // of the apex

	top, bottom, lane int
}

// Listed returns the values that the page lists.
func (a arc) Listed() []string { return a.Values[:min(len(a.Values), valuesListed)] }

// An end is the report or the event at which an arc ends.
type end struct {
	Name    string
	Reports []store.Summary
}

func draw(f figure, reports map[string]store.Summary) *diagram {
	d := &diagram{figure: f}
	rowOf, ends := map[string]int{}, map[string]end{}
	add := func(id string, e end, r row) {
		r.Y = len(d.Rows)*rowHeight + rowHeight/2
		rowOf[id], ends[id] = len(d.Rows), e
		d.Rows = append(d.Rows, r)
	}
	byDate := func(a, b string) int { return cmp.Or(reports[a].Date.Compare(reports[b].Date), cmp.Compare(a, b)) }
	events := slices.SortedFunc(slices.Values(f.events), func(a, b correlate.Event) int {
		return byDate(slices.MinFunc(a.ReportIDs, byDate), slices.MinFunc(b.ReportIDs, byDate))
	})
	for i, e := range events {
		var members []store.Summary
		for _, id := range slices.SortedFunc(slices.Values(e.ReportIDs), byDate) {
			members = append(members, reports[id])
		}
		if name := fmt.Sprintf("Event %d", i+1); f.IsGroup {
			add(e.ID, end{name, members}, row{Event: name + " · " + view.Count(len(e.ReportIDs), "report")})
		}
		copies := map[string]bool{}
		for _, set := range e.Copies {
			for _, id := range set[1:] {
				copies[id] = true
			}
		}
		for _, s := range members {
			add(s.ID, end{view.Line(s.Title), []store.Summary{s}}, row{Report: s, IsCopy: copies[s.ID]})
		}
	}
	link := func(links []correlate.Link, betweenEvents bool) {
		drawn := strongest(links)
		d.Omitted += len(links) - len(drawn)
		for _, l := range drawn {
			if rowOf[l.A] > rowOf[l.B] {
				l.A, l.B = l.B, l.A
			}
			d.Arcs = append(d.Arcs, arc{
				ID: fmt.Sprintf("link-%s-%d", f.ID, len(d.Arcs)), Ends: [2]end{ends[l.A], ends[l.B]}, Values: l.Values,
				BetweenEvents: betweenEvents, top: rowOf[l.A], bottom: rowOf[l.B],
			})
		}
	}
	for _, e := range events {
		link(e.Links, false)
	}
	if f.IsGroup {
		link(f.Links, true)
	}
	d.layOut()
	return d
}

// spareLinks is the number of links drawn beyond those that hold a cluster together.
const spareLinks = 3

// strongest returns a maximum spanning tree of links that come strongest first,
// and the strongest few of the others.
func strongest(links []correlate.Link) []correlate.Link {
	parent := map[string]string{}
	root := func(id string) string {
		for parent[id] != "" {
			id, parent[id] = parent[id], cmp.Or(parent[parent[id]], parent[id])
		}
		return id
	}
	var kept []correlate.Link
	spare := spareLinks
	for _, l := range links {
		if a, b := root(l.A), root(l.B); a != b {
			parent[a] = b
		} else if spare--; spare < 0 {
			continue
		}
		kept = append(kept, l)
	}
	return kept
}

// layOut gives each arc a lane outside the shorter arcs that it passes.
func (d *diagram) layOut() {
	slices.SortStableFunc(d.Arcs, func(a, b arc) int { return cmp.Compare(a.bottom-a.top, b.bottom-b.top) })
	taken := make([]int, len(d.Rows)) // the outermost lane below each row
	lanes := 1
	for i := range d.Arcs {
		a := &d.Arcs[i]
		a.lane = slices.Max(taken[a.top:a.bottom]) + 1
		for j := a.top; j < a.bottom; j++ {
			taken[j] = a.lane
		}
		lanes = max(lanes, a.lane)
	}
	span := min(lanes*laneWidth, arcsWidth)
	d.Width, d.Height = span+laneWidth/2+nodeSpace+2, len(d.Rows)*rowHeight
	for i := range d.Arcs {
		a := &d.Arcs[i]
		reach, top, bottom := span*a.lane/lanes, d.Rows[a.top].Y, d.Rows[a.bottom].Y
		a.X, a.Y = d.NodeX()-reach, (top+bottom)/2
		a.Path = fmt.Sprintf("M%d %dA%d %d 0 0 0 %d %d", d.NodeX(), top, reach, (bottom-top)/2, d.NodeX(), bottom)
	}
	slices.SortStableFunc(d.Arcs, func(a, b arc) int { return cmp.Compare(a.Y, b.Y) }) // the order of the Tab key
}

// NodeX returns where the rows' dots are.
func (d *diagram) NodeX() int { return d.Width - nodeSpace }
