package store

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// maxRowsOfAName bounds the sentences that one verdict on a name or a target labels.
const maxRowsOfAName = 5

// TrainingRows returns the sentences that the verdicts label, in the order of the
// text. To accept a technique vouches for the evidence that the analyst gave, or
// else for its best; to reject it denies all of its evidence. A verdict on a name
// or a target labels the first sentences that have it, and one on a claim its
// evidence. A row lists all of that kind that still stands on its sentence, since
// leaving something out would teach that it is wrong.
func (r *Review) TrainingRows() []action.Row {
	rows := map[document.Span]*action.Row{}
	rowAt := func(s document.Span) *action.Row {
		if rows[s] == nil {
			rows[s] = &action.Row{Doc: r.Report.SHA256, Text: r.Report.Text[s.Start:s.End]}
		}
		return rows[s]
	}
	for sentence, accepted := range r.techniqueSentences() {
		ids := append([]string{}, accepted...)
		for _, t := range r.Report.Techniques {
			if slices.ContainsFunc(t.Evidence, func(p document.Passage) bool { return p.Span == sentence }) {
				ids = append(ids, t.ID)
			}
		}
		slices.Sort(ids)
		rowAt(sentence).Techniques = slices.Compact(ids)
	}
	for _, sentence := range r.briefSentences() {
		row := rowAt(sentence)
		row.Spans, row.Relations = labelBrief(r.Report, sentence)
	}
	var ordered []action.Row
	for _, s := range slices.SortedFunc(maps.Keys(rows), func(a, b document.Span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }) {
		ordered = append(ordered, *rows[s])
	}
	return ordered
}

// techniqueSentences returns those that verdicts on techniques label, each with the accepted ones.
func (r *Review) techniqueSentences() map[document.Span][]string {
	sentences := map[document.Span][]string{}
	for v := range r.of(Technique) {
		evidence := slices.Clone(v.Evidence)
		if v.Technique != nil {
			evidence = append(evidence, v.Technique.Evidence...)
		}
		if i := slices.IndexFunc(r.Found.Techniques, func(t ctimill.Technique) bool { return t.ID == v.Value }); i >= 0 {
			evidence = append(evidence, r.Found.Techniques[i].Evidence...)
		}
		for i, p := range relocateAll(r.Report, evidence) {
			if v.Decision == Rejected {
				sentences[p.Span] = slices.Clip(sentences[p.Span])
			} else if i < max(1, len(v.Evidence)) {
				sentences[p.Span] = append(sentences[p.Span], v.Value)
			}
		}
	}
	return sentences
}

// briefSentences returns those that verdicts on names, targets and claims label.
func (r *Review) briefSentences() (sentences []document.Span) {
	var places []document.Span
	for _, report := range []*ctimill.Report{r.Found, r.Report} {
		for _, e := range report.Entities {
			if r.recordOf(Entity, e.ID) != nil {
				places = append(places, e.Mentions[:min(len(e.Mentions), maxRowsOfAName)]...)
			}
		}
		for _, t := range report.Targets {
			if r.recordOf(Target, t.Value) != nil {
				places = append(places, t.Mentions[:min(len(t.Mentions), maxRowsOfAName)]...)
			}
		}
		for _, c := range report.Claims {
			if isLink(c) && r.recordOf(Claim, tripleOf(c).String()) != nil {
				places = append(places, c.Evidence.Span)
			}
		}
	}
	if len(places) == 0 {
		return nil
	}
	all := document.SplitSentences(r.Report.Text)
	for _, place := range places {
		if i := sort.Search(len(all), func(i int) bool { return all[i].End > place.Start }); i < len(all) && all[i].Start < place.End {
			sentences = append(sentences, all[i])
		}
	}
	return sentences
}

// isLink reports whether a claim is of a kind that the tagger finds within a sentence.
func isLink(c ctimill.Claim) bool {
	return !c.Inferred && c.Relation != ctimill.Indicates && c.Relation != ctimill.RelatedTo && !techniqueID.MatchString(c.Target)
}

// labelBrief returns the names, targets and CVEs of a sentence, and the claims that it states between them.
func labelBrief(r *ctimill.Report, sentence document.Span) ([]action.Span, []action.Relation) {
	spans, relations, indexOf := []action.Span{}, []action.Relation{}, map[string]int{}
	label := func(id string, places []document.Span, span action.Span) {
		for _, place := range places {
			if sentence.Start <= place.Start && place.End <= sentence.End {
				if _, ok := indexOf[id]; !ok {
					indexOf[id] = len(spans)
				}
				span.Start, span.End = place.Start-sentence.Start, place.End-sentence.Start
				spans = append(spans, span)
			}
		}
	}
	for _, e := range r.Entities {
		label(e.ID, e.Mentions, action.Span{Label: action.Label(e.Type), Role: action.Role(e.Role)})
	}
	for _, t := range r.Targets {
		label(t.Value, t.Mentions, action.Span{Label: action.Label(t.Type), Role: action.Involved, Value: t.Value})
	}
	for _, in := range r.Indicators {
		if in.Type == ioc.CVE {
			label(in.Value, in.Places, action.Span{Label: action.Label(action.CVE)})
		}
	}
	for _, c := range r.Claims {
		from, hasFrom := indexOf[c.Source]
		to, hasTo := indexOf[c.Target]
		if hasFrom && hasTo && isLink(c) && c.Evidence.Overlaps(sentence) {
			relations = append(relations, action.Relation{Type: action.RelationType(c.Relation), From: from, To: to})
		}
	}
	return spans, relations
}
