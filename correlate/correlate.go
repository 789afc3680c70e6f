// Package correlate links threat reports into events, and events into
// potential threat groups, by the values that they share.
//
// Two reports with three or more shared values are one [Event], and every
// report has an event. Events with two or more shared values are one [Group],
// if they hold four or more reports. Both relations are transitive. These are
// the rules of the GCO paper (section 5.4); [Options] changes the numbers.
//
// Most users need only [Run].
package correlate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
)

// A Report is what correlation needs to know of one document.
type Report struct {
	ID     string // unique among the reports
	Source string // the name to show; ID if empty
	// Marking says who may see the report, such as a TLP level. It is only
	// passed on to the result.
	Marking string

	// Values are the report's indicators. They are compared byte for byte.
	Values []string
	// Weak are values that unrelated attacks share, such as CVEs. They count
	// only with [Options.CountAll], even where another report has them in Values.
	Weak []string
	// Sketch stands for the text, so that copies are recognised. A report with
	// the zero Sketch is a copy of no other.
	Sketch Sketch
	// Actors counts the report's mentions of each named threat actor. It
	// labels the result and never links anything.
	Actors map[string]int
}

// Options are the settings of [Run]. The zero value gives the defaults.
type Options struct {
	EventValues  int // shared values that make two reports one event; default 3
	GroupValues  int // shared values that put two events in one group; default 2
	GroupReports int // reports in the smallest group; default 4

	// Common is the largest number of reports that a value can be in and still
	// link them. The default is 2% of the reports, and at least 20.
	Common int
	// CountAll counts as the paper does: weak and common values link reports,
	// and each copy of a report is a report.
	CountAll bool
}

// A Result holds the events and the groups, each largest first.
type Result struct {
	Events []Event `json:"events"`
	Groups []Group `json:"groups"`
	// Common lists the values that were in too many reports to link any.
	Common []string `json:"common_values,omitempty"`
	// Markings has the marking of each report that has one, by its ID.
	Markings map[string]string `json:"tlp,omitempty"`
}

// A Cluster is a set of reports that belong together.
type Cluster struct {
	// ID derives from the first of ReportIDs, so it seldom changes as the
	// cluster grows.
	ID        string   `json:"id"`
	Reports   []string `json:"reports"`    // each report's Source, in the order of ReportIDs
	ReportIDs []string `json:"report_ids"` // sorted
	Size      int      `json:"size"`       // the number of reports, copies counted once

	// Links join the cluster's parts, strongest first: the reports of an event,
	// the events of a group. With up to 32 parts every link is listed; with
	// more, enough of them to connect all.
	Links []Link `json:"links"`
	// Actor is the actor that the reports name most. It is a suggestion, not
	// an attribution, and the zero value if they name none.
	Actor Actor `json:"suggested_actor,omitzero"`
}

// An Event is a cluster of reports. Its links are between report IDs.
type Event struct {
	Cluster
	// Copies lists the sets of report IDs that are copies of one report. The
	// first of a set stands for all of it in Links.
	Copies [][]string `json:"copies,omitempty"`
}

// A Group is a potential threat group. Its links are between event IDs.
type Group struct {
	Cluster
	Events []string `json:"events"` // their IDs
}

// A Link gives the values that two reports, or two events, share.
type Link struct {
	A      string   `json:"a"`
	B      string   `json:"b"`
	Values []string `json:"values"` // sorted
}

// Run correlates the reports. The result does not depend on their order, nor
// on that of their values.
//
// Time and memory grow about linearly with the number of values, also when a
// few of them are in every report.
func Run(ctx context.Context, reports []Report, opts Options) (*Result, error) {
	if min(opts.EventValues, opts.GroupValues, opts.GroupReports, opts.Common) < 0 {
		return nil, errors.New("correlate: a threshold is negative")
	}
	reports = slices.Clone(reports)
	slices.SortFunc(reports, func(a, b Report) int { return cmp.Compare(a.ID, b.ID) })
	for i := 1; i < len(reports); i++ {
		if reports[i].ID == reports[i-1].ID {
			return nil, fmt.Errorf("correlate: two reports have the ID %q", reports[i].ID)
		}
	}

	// An original is a report with its copies.
	originals := singletons(len(reports))
	if !opts.CountAll {
		var err error
		if originals, err = findCopies(ctx, reports); err != nil {
			return nil, err
		}
	}
	result := &Result{Events: []Event{}, Groups: []Group{}}
	for _, r := range reports {
		if r.Marking != "" {
			if result.Markings == nil {
				result.Markings = map[string]string{}
			}
			result.Markings[r.ID] = r.Marking
		}
	}
	limit := cmp.Or(opts.Common, max(20, len(originals)/50))
	if opts.CountAll {
		limit = len(originals)
	}
	var values *family
	values, result.Common = linkingValues(reports, originals, opts.CountAll, limit)

	events, err := values.join(ctx, cmp.Or(opts.EventValues, 3))
	if err != nil {
		return nil, err
	}
	held := make([][][]int, len(events)) // the originals of each event
	for i, c := range events {
		var event Event
		for _, m := range c.members {
			held[i] = append(held[i], originals[m])
			if len(originals[m]) > 1 {
				event.Copies = append(event.Copies, reportIDs(reports, originals[m]))
			}
		}
		event.Cluster = newCluster("event", reports, held[i])
		event.Links = values.links(c, func(m int) string { return reports[originals[m][0]].ID })
		result.Events = append(result.Events, event)
	}

	values = values.merge(events)
	groups, err := values.join(ctx, cmp.Or(opts.GroupValues, 2))
	if err != nil {
		return nil, err
	}
	for _, c := range groups {
		var group Group
		var all [][]int
		for _, m := range c.members {
			all = append(all, held[m]...)
			group.Events = append(group.Events, result.Events[m].ID)
		}
		if len(all) >= cmp.Or(opts.GroupReports, 4) {
			group.Cluster = newCluster("group", reports, all)
			group.Links = values.links(c, func(m int) string { return result.Events[m].ID })
			result.Groups = append(result.Groups, group)
		}
	}

	slices.SortFunc(result.Events, func(a, b Event) int { return largestFirst(&a.Cluster, &b.Cluster) })
	slices.SortFunc(result.Groups, func(a, b Group) int { return largestFirst(&a.Cluster, &b.Cluster) })
	return result, nil
}

// linkingValues returns the values of each original, less those that are in
// more than limit originals, which it returns apart.
func linkingValues(reports []Report, originals [][]int, weak bool, limit int) (f *family, common []string) {
	f = &family{sets: make([][]int32, len(originals))}
	numbers, ignored := map[string]int32{}, map[string]bool{}
	for i := range reports {
		for _, value := range reports[i].Weak {
			ignored[value] = !weak
		}
	}
	for i, copies := range originals {
		for _, c := range copies {
			values := reports[c].Values
			if weak {
				values = slices.Concat(values, reports[c].Weak)
			}
			for _, value := range values {
				if ignored[value] {
					continue
				}
				n, ok := numbers[value]
				if !ok {
					n = int32(len(f.names))
					numbers[value] = n
					f.names = append(f.names, value)
				}
				f.sets[i] = append(f.sets[i], n)
			}
		}
	}
	return f, f.rank(limit)
}

// newCluster describes the reports of some originals.
func newCluster(kind string, reports []Report, originals [][]int) Cluster {
	members := slices.Concat(originals...)
	slices.Sort(members)
	c := Cluster{ReportIDs: reportIDs(reports, members), Size: len(originals), Actor: suggestActor(reports, originals)}
	for _, m := range members {
		c.Reports = append(c.Reports, cmp.Or(reports[m].Source, reports[m].ID))
	}
	sum := sha256.Sum256([]byte(c.ReportIDs[0]))
	c.ID = kind + "-" + hex.EncodeToString(sum[:8])
	return c
}

func reportIDs(reports []Report, members []int) []string {
	ids := make([]string, len(members))
	for i, m := range members {
		ids[i] = reports[m].ID
	}
	return ids
}

func largestFirst(a, b *Cluster) int {
	return cmp.Or(cmp.Compare(b.Size, a.Size), cmp.Compare(a.ReportIDs[0], b.ReportIDs[0]))
}

// singletons returns [[0] [1] … [n-1]].
func singletons(n int) [][]int {
	sets := make([][]int, n)
	for i := range sets {
		sets[i] = []int{i}
	}
	return sets
}
