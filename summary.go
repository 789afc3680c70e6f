package ctimill

import (
	"slices"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/document"
)

const summarySentences = 3

// summarize returns sentences of d that cover the report's actor, its malware
// and the way in, as far as it has them.
func summarize(d *document.Document, r *Report) []string {
	leading := func(types ...EntityType) []document.Span {
		if i := slices.IndexFunc(r.Entities, func(e Entity) bool { return e.Role == Involved && slices.Contains(types, e.Type) }); i >= 0 {
			return r.Entities[i].Mentions
		}
		return nil
	}
	var wayIn []document.Span
	for _, t := range r.Techniques {
		if slices.Contains(t.Tactics, "initial-access") {
			for _, p := range t.Evidence {
				wayIn = append(wayIn, p.Span)
			}
		}
	}
	slices.SortFunc(wayIn, func(a, b document.Span) int { return a.Start - b.Start })
	summary := []string{}
	for _, s := range article.Summary(d, summarySentences, leading(Group, Campaign), leading(Malware, Tool), wayIn) {
		summary = append(summary, d.Text[s.Start:s.End])
	}
	return summary
}
