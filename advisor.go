package ctimill

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// Advice is one thing to do about the attack that a report describes.
type Advice = advice.Item

// An Advisor makes the advice of reports. It is safe for concurrent use.
type Advisor struct{ planner *advice.Planner }

// NewAdvisor returns an advisor for a site that has the given defences, named as
// for [advice.Config]. It fails only if the graph lacks one of them.
func NewAdvisor(g *kg.Graph, have ...string) (*Advisor, error) {
	detections := func(technique string) []kg.Detection { return builtin.Graph().Detections(technique) }
	planner, err := advice.NewPlanner(advice.Config{Graph: g, Model: builtin.Advice(), Detections: detections, Have: have})
	if err != nil {
		return nil, err
	}
	return &Advisor{planner}, nil
}

// Advise makes a report's Advice, Exploited, Watch and Coverage, and its
// techniques' Logs, anew from its techniques, indicators and claims. Call it after
// changing those, for another site, or for a stored report that has no advice.
// It replaces those lists and Techniques, and writes into none, so r may be a
// shallow copy.
func (a *Advisor) Advise(r *Report) {
	d := &document.Document{Text: r.Text, Pages: r.Pages}
	if r.Advice == nil {
		r.Advice = builtin.Advice().Recommendations(d)
	}
	attack := advice.Attack{
		Text: r.Text, Exploited: exploited(d, r),
		Recommendations: slices.DeleteFunc(slices.Clone(r.Advice), func(item Advice) bool { return item.Kind != advice.Recommendation }),
	}
	for _, t := range r.Techniques {
		attack.Techniques = append(attack.Techniques, advice.Technique{ID: t.ID, Probability: t.Score, Evidence: t.Evidence})
	}
	plan := a.planner.Plan(attack)
	r.Advice, r.Exploited, r.Watch, r.Coverage = plan.Items, attack.Exploited, plan.Watch, plan.Coverage
	r.Techniques = slices.Clone(r.Techniques)
	for i, t := range r.Techniques {
		r.Techniques[i].Logs = plan.Logs[t.ID]
	}
}

// exploited returns the report's CVEs that its text or a claim says were exploited.
func exploited(d *document.Document, r *Report) []advice.Exploit {
	var cves []advice.CVE
	for _, in := range r.Indicators {
		if in.Type == ioc.CVE {
			cves = append(cves, advice.CVE{ID: in.Value, Places: in.Places})
		}
	}
	found := builtin.Advice().Exploited(d, cves)
	for _, c := range r.Claims {
		isNew := c.Relation == Exploits && !slices.ContainsFunc(found, func(e advice.Exploit) bool { return e.CVE == c.Target })
		if isNew && slices.ContainsFunc(cves, func(cve advice.CVE) bool { return cve.ID == c.Target }) {
			found = append(found, advice.Exploit{CVE: c.Target, Confidence: c.Confidence, Evidence: c.Evidence})
		}
	}
	slices.SortStableFunc(found, func(a, b advice.Exploit) int { return cmp.Compare(b.Confidence, a.Confidence) })
	return found
}
