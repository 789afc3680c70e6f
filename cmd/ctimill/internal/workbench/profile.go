package workbench

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/store"
)

// A profile is what the store knows of a name or a CVE.
type profile struct {
	*store.Profile
	Scope   scope `json:"-"` // the reports that involve it
	bench   *Workbench
	request *http.Request
}

func (w *Workbench) profile(r *http.Request) (any, error) {
	s, err := w.scopeOf(r)
	if err != nil {
		return nil, err
	}
	p, err := w.store.Profile(r.Context(), r.PathValue("name"), s.query)
	if err != nil {
		return nil, err
	}
	s.query = p.Query
	s.Set("entity", p.ID)
	s.Set("role", string(ctimill.Involved))
	return profile{p, s, w, r}, nil
}

// Matrix returns the profile's techniques, with the counts of their own pages.
func (p profile) Matrix() (Matrix, error) {
	tallies, err := p.bench.store.Tallies(p.request.Context(), p.Query)
	own := map[string]bool{}
	for _, t := range p.Techniques {
		own[t.ID] = true
	}
	return p.bench.matrixOf(slices.DeleteFunc(tallies, func(t store.Tally) bool { return !own[t.ID] }), p.Scope), err
}

// A section is a page of one of a profile's lists.
type section struct {
	Window
	Findings []store.Finding
	Reports  []store.Hit
}

// Section returns a page of findings.
func (p profile) Section(name string, all []store.Finding) (s section, err error) {
	if s.Window, err = namedWindow(p.request, name, 15); err == nil {
		s.Findings = cut(&s.Window, all)
	}
	return s, err
}

// Reports returns a page of a time line.
func (p profile) Reports(name string, line store.Timeline) (s section, err error) {
	if s.Window, err = namedWindow(p.request, name, 10); err == nil {
		s.Reports = cut(&s.Window, line.Reports)
	}
	return s, err
}

// Ties says how claims link a finding to the profile's own entity.
func (s section) Ties(f store.Finding) []string {
	passive := map[ctimill.Relation]string{
		ctimill.Uses: "uses it", ctimill.Exploits: "exploits it", ctimill.AttributedTo: "attributed to it", ctimill.Drops: "drops it",
		ctimill.Downloads: "downloads it", ctimill.VariantOf: "a variant of it", ctimill.Indicates: "indicates it", ctimill.RelatedTo: "related",
	}
	active := map[ctimill.Relation]string{
		ctimill.Uses: "used", ctimill.Targets: "targeted", ctimill.Exploits: "exploited", ctimill.AttributedTo: "behind it", ctimill.Drops: "dropped",
		ctimill.Downloads: "downloaded", ctimill.VariantOf: "its origin", ctimill.RelatedTo: "related",
	}
	var ties []string
	for _, c := range f.Claims {
		words := active
		if c.Source == f.ID {
			words = passive
		}
		if tie := words[c.Relation]; tie != "" && !slices.Contains(ties, tie) {
			ties = append(ties, tie)
		}
	}
	return ties
}

// An axis draws the dated reports of a profile on a line of whole years.
type axis struct {
	first, last int // years
	Undated     int
}

// Axis returns nil if no report has a date.
func (p profile) Axis() *axis {
	var (
		a     axis
		years []int
	)
	for _, hit := range slices.Concat(p.Involved.Reports, p.Mentioned.Reports) {
		if hit.Date.IsZero() {
			a.Undated++
		} else {
			years = append(years, hit.Date.Year())
		}
	}
	if years == nil {
		return nil
	}
	a.first, a.last = slices.Min(years), slices.Max(years)
	return &a
}

// X returns where a day lies, as a share of the width.
func (a *axis) X(day time.Time) string {
	years := float64(day.Year()-a.first) + float64(day.YearDay()-1)/366
	return fmt.Sprintf("%.2f%%", 100*years/float64(a.last-a.first+1))
}

// Ticks returns the days that get a label: up to seven new years, or the
// quarters of a single year.
func (a *axis) Ticks() (days []time.Time) {
	months := 12 * ((a.last-a.first)/7 + 1)
	if a.first == a.last {
		months = 3
	}
	for day := time.Date(a.first, time.January, 1, 0, 0, 0, 0, time.UTC); day.Year() <= a.last; day = day.AddDate(0, months, 0) {
		days = append(days, day)
	}
	return days
}

// Label names a tick.
func (a *axis) Label(day time.Time) string {
	if a.first == a.last {
		return day.Format("Jan 2006")
	}
	return day.Format("2006")
}
