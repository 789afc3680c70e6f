package action

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/task"
)

// doubtful is the least probability of a mention or a link that is reported.
const doubtful = 0.2

// mentions returns those of a sentence, and the links between them.
func (n *network) mentions(e *task.Encoding, text general.Text) ([]Mention, []Link) {
	values, cves := text.Names()
	var spans []task.Span
	for _, tagger := range []*task.Tagger{n.names, n.references, n.targets} {
		if tagger != nil {
			spans = append(spans, poolLabels(tagger.Candidates(e, doubtful/4))...)
		}
	}
	spans = slices.DeleteFunc(spans, func(s task.Span) bool {
		isValue := slices.ContainsFunc(values, placeOf(s).Overlaps)
		return s.Probability < doubtful || isValue
	})
	for i := 0; i < len(cves) && n.links != nil; i++ {
		spans = append(spans, task.Span{Start: cves[i].Start, End: cves[i].End, Label: string(CVE), Probability: 1})
	}
	if len(spans) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(spans, func(a, b task.Span) int { return cmp.Or(a.Start-b.Start, cmp.Compare(b.Probability, a.Probability)) })

	mentions, places := make([]Mention, len(spans)), make([]Range, len(spans))
	for i, s := range spans {
		places[i] = placeOf(s)
		mentions[i] = Mention{Range: original(text, places[i]), Label: MentionLabel(s.Label), Probability: s.Probability}
	}
	if n.roles != nil {
		_, logits := n.roles.Logits(e, places...)
		for i, m := range mentions {
			if m.Label.IsName() || m.Label == Sector || m.Label == Country {
				mentions[i].Involved = n.roles.Probabilities(logits[i])[0]
			}
		}
	}
	var links []Link
	if n.links != nil {
		for _, r := range n.links.Relations(e, spans, doubtful) {
			links = append(links, Link{LinkType(r.Type), r.From, r.To, r.Probability})
		}
	}
	return mentions, links
}

// poolLabels joins the candidates that differ only in their label, under the
// likeliest. What is as likely malware as a tool is surely a name.
func poolLabels(candidates []task.Span) []task.Span {
	slices.SortFunc(candidates, func(a, b task.Span) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End, cmp.Compare(b.Probability, a.Probability))
	})
	var pooled []task.Span
	for _, s := range candidates {
		if last := len(pooled) - 1; last >= 0 && placeOf(pooled[last]) == placeOf(s) {
			pooled[last].Probability = min(1, pooled[last].Probability+s.Probability)
		} else {
			pooled = append(pooled, s)
		}
	}
	return pooled
}
