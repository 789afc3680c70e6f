package workbench

import (
	"net/http"
	"slices"

	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// A correlation holds the events and groups of the store.
type correlation struct {
	*correlate.Result
	Window   Window `json:"-"`
	Alone    int    `json:"-"` // reports that are linked to no other
	Scope    scope  `json:"-"`
	Selected int    `json:"-"` // reports
	holders  func(value string) ([]store.Summary, error)
	reports  map[string]store.Summary
	figures  []figure
	groups   []*kg.Entity
}

// A figure is a group, or an event of several reports that is in no group.
type figure struct {
	correlate.Cluster
	IsGroup bool
	events  []correlate.Event
}

// correlation correlates the whole store. The page then shows the figures that
// hold a selected report.
func (w *Workbench) correlation(r *http.Request) (any, error) {
	scope, err := w.scopeOf(r)
	if err != nil {
		return nil, err
	}
	result, err := w.store.Correlate(r.Context(), visible(r), correlate.Options{})
	if err != nil {
		return nil, err
	}
	c := &correlation{Result: result, Scope: scope, groups: w.graph.Entities(kg.Group), reports: map[string]store.Summary{}}
	c.holders = func(value string) ([]store.Summary, error) {
		return w.store.List(r.Context(), store.Query{Indicator: value, MaxTLP: gateOf(r).Max})
	}
	if c.Window, err = windowOf(r, 8); err != nil {
		return nil, err
	}
	all, err := w.store.List(r.Context(), visible(r))
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		c.reports[s.ID] = s
	}
	chosen, err := w.store.List(r.Context(), scope.query)
	if err != nil {
		return nil, err
	}
	c.Selected = len(chosen)
	selected := map[string]bool{}
	for _, s := range chosen {
		selected[s.ID] = true
	}
	figures := slices.DeleteFunc(figuresOf(result), func(f figure) bool {
		if !slices.ContainsFunc(f.ReportIDs, func(id string) bool { return selected[id] }) {
			return true
		}
		if len(f.ReportIDs) == 1 {
			c.Alone++
		}
		return len(f.ReportIDs) == 1
	})
	c.figures = cut(&c.Window, figures)
	return c, nil
}

func figuresOf(result *correlate.Result) []figure {
	ungrouped := map[string]correlate.Event{}
	for _, e := range result.Events {
		ungrouped[e.ID] = e
	}
	var figures []figure
	for _, g := range result.Groups {
		f := figure{Cluster: g.Cluster, IsGroup: true}
		for _, id := range g.Events {
			f.events = append(f.events, ungrouped[id])
			delete(ungrouped, id)
		}
		figures = append(figures, f)
	}
	for _, e := range result.Events {
		if _, ok := ungrouped[e.ID]; ok {
			figures = append(figures, figure{Cluster: e.Cluster, events: []correlate.Event{e}})
		}
	}
	return figures
}

// GroupID returns what names a suggested actor's profile. Its name alone could be
// taken for the malware that shares it.
func (c *correlation) GroupID(name string) string {
	if i := slices.IndexFunc(c.groups, func(e *kg.Entity) bool { return e.Name == name }); i >= 0 {
		return c.groups[i].ID
	}
	return name
}

// Diagrams returns the drawings of the page.
func (c *correlation) Diagrams() ([]*diagram, error) {
	diagrams := make([]*diagram, len(c.figures))
	for i, f := range c.figures {
		diagrams[i] = draw(f, c.reports)
		for j := range diagrams[i].Arcs {
			if err := c.narrow(&diagrams[i].Arcs[j]); err != nil {
				return nil, err
			}
		}
	}
	return diagrams, nil
}

// valuesListed is the most values of a link that the page lists.
const valuesListed = 100

// narrow keeps, at each end of an arc, the reports that have a listed value.
func (c *correlation) narrow(a *arc) error {
	if len(a.Ends[0].Reports)+len(a.Ends[1].Reports) == 2 {
		return nil
	}
	holds := map[string]bool{}
	for _, value := range a.Listed() {
		holders, err := c.holders(value)
		if err != nil {
			return err
		}
		for _, s := range holders {
			holds[s.ID] = true
		}
	}
	for i, end := range a.Ends {
		a.Ends[i].Reports = slices.DeleteFunc(slices.Clone(end.Reports), func(s store.Summary) bool { return !holds[s.ID] })
	}
	return nil
}
