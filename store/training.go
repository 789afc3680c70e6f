package store

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
)

// TrainingRows returns the sentences that the verdicts on techniques label, in
// the order of the text. To accept a technique vouches for its best evidence; to
// reject it denies all of its evidence. A row lists every technique that still
// stands on its sentence, since leaving one out would teach that it is wrong.
func (r *Review) TrainingRows() []action.Row {
	var sentences []document.Passage
	accepted := map[document.Span][]string{}
	for v := range r.of(Technique) {
		evidence := slices.Clone(v.Evidence)
		if v.Technique != nil {
			evidence = append(evidence, v.Technique.Evidence...)
		}
		if i := slices.IndexFunc(r.Found.Techniques, func(t ctimill.Technique) bool { return t.ID == v.Value }); i >= 0 {
			evidence = append(evidence, r.Found.Techniques[i].Evidence...)
		}
		if evidence = relocateAll(r.Report, evidence); v.Decision == Accepted {
			evidence = evidence[:min(len(evidence), max(1, len(v.Evidence)))]
			for _, p := range evidence {
				accepted[p.Span] = append(accepted[p.Span], v.Value)
			}
		}
		sentences = append(sentences, evidence...)
	}
	slices.SortFunc(sentences, func(a, b document.Passage) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })

	var rows []action.Row
	for _, sentence := range slices.CompactFunc(sentences, func(a, b document.Passage) bool { return a.Span == b.Span }) {
		ids := append([]string{}, accepted[sentence.Span]...)
		for _, t := range r.Report.Techniques {
			if slices.ContainsFunc(t.Evidence, func(p document.Passage) bool { return p.Span == sentence.Span }) {
				ids = append(ids, t.ID)
			}
		}
		slices.Sort(ids)
		rows = append(rows, action.Row{Doc: r.Report.SHA256, Text: sentence.Text, Techniques: slices.Compact(ids)})
	}
	return rows
}
