package store

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// of yields the records of a subject.
func (r *Review) of(subject Subject) iter.Seq[*record] {
	return func(yield func(*record) bool) {
		for _, record := range r.records {
			if record.Subject == subject && !yield(record) {
				return
			}
		}
	}
}

func (r *Review) applyMarking() {
	if r.marked = r.marked.Stricter(r.Found.TLP); r.marked != r.Found.TLP {
		r.Report.TLP, r.Report.TLPEvidence, r.Report.TLPCorrected = r.marked, "another copy or an earlier version", false
	}
	if v := r.recordOf(Marking, ""); v != nil {
		given := document.TLP(strings.TrimPrefix(v.Value, none))
		if overruled := r.marked.Compare(v.Over) > 0 && r.marked.Compare(given) > 0; !overruled {
			r.Report.TLP, r.Report.TLPEvidence, r.Report.TLPCorrected = given, "set by the analyst", true
		}
	}
}

func (r *Review) applyDate() {
	if v := r.recordOf(Date, ""); v != nil {
		r.Report.Date, r.Report.DateKind = time.Time{}, ""
		if day, err := time.Parse(time.DateOnly, v.Value); err == nil {
			r.Report.Date, r.Report.DateKind = day, document.DateGiven
		}
	}
}

func (r *Review) applyIndicators(exclusions []exclusion) {
	report := r.Report
	// Each list keeps its order, and what comes from another goes to its end.
	var lists, arrivals [3][]hbksl.Indicator
	const indicators, fingerprints, rejected = 0, 1, 2
	listOf := func(in *hbksl.Indicator, kept bool) int {
		if !kept {
			return rejected
		} else if in.Type.Fingerprint() {
			return fingerprints
		}
		return indicators
	}
	judged := map[string]bool{}
	for found, wasRejected := range values(r.Found) {
		in, kept := *found, !wasRejected
		if v := r.recordOf(Indicator, in.Value); v != nil {
			judged[in.Value], kept = true, r.judgeIndicator(&in, v, ReasonAccepted)
		} else if kept && covering(exclusions, in.Type, in.Value) != nil {
			reject(&in, ReasonExcluded)
			kept = false
		}
		if l := listOf(&in, kept); kept != wasRejected {
			lists[l] = append(lists[l], in)
		} else {
			arrivals[l] = append(arrivals[l], in)
		}
	}
	var scanned map[string][]document.Span
	for v := range r.of(Indicator) {
		if judged[v.Value] || v.Indicator == nil {
			continue
		}
		if scanned == nil {
			scanned = map[string][]document.Span{}
			for _, c := range ioc.Scan(report.Text) {
				scanned[c.Value] = append(scanned[c.Value], document.Span{Start: c.Start, End: c.End})
			}
		}
		in := *v.Indicator
		if in.Places = scanned[in.Value]; in.Places == nil {
			in.Places = occurrences(report.Text, in.Value)
		}
		in.Evidence = cmp.Or(relocate(report, in.Evidence), around(report, first(in.Places)))
		l := listOf(&in, r.judgeIndicator(&in, v, ReasonAdded))
		arrivals[l] = append(arrivals[l], in)
	}
	for l, list := range []*[]hbksl.Indicator{&report.Indicators, &report.Fingerprints, &report.Rejected} {
		if all := append(lists[l], arrivals[l]...); all != nil {
			*list = all
		} else {
			*list = (*list)[:0:0]
		}
	}
}

// judgeIndicator applies a verdict, and reports whether the value is kept.
func (r *Review) judgeIndicator(in *hbksl.Indicator, v *record, reason string) bool {
	in.Evidence = cmp.Or(r.evidence(v), in.Evidence)
	if v.Decision == Rejected {
		reject(in, ReasonRejected)
		return false
	}
	in.Reason, in.Confidence, in.Rejection, in.Caution = reason, 1, "", ""
	if in.Kind = cmp.Or(v.Kind, in.Kind, hbksl.General); in.Type == ioc.CVE {
		in.Kind = hbksl.Vulnerability
	}
	if in.Type.Network() || in.Type.Hash() {
		in.Handling = hbksl.Block
	}
	return true
}

func reject(in *hbksl.Indicator, reason string) {
	in.Reason, in.Confidence, in.Kind, in.Handling, in.Caution = reason, 0, "", "", ""
}

// evidence returns the latest that the analyst gave, for a finding that has room for one passage.
func (r *Review) evidence(v *record) document.Passage {
	all := relocateAll(r.Report, v.Evidence)
	slices.Reverse(all)
	return first(all)
}

func (r *Review) applyTechniques() {
	report := r.Report
	report.Techniques = slices.Clone(report.Techniques)
	for v := range r.of(Technique) {
		i := slices.IndexFunc(report.Techniques, func(t ctimill.Technique) bool { return t.ID == v.Value })
		switch {
		case v.Decision == Accepted:
			if i < 0 {
				i, report.Techniques = len(report.Techniques), append(report.Techniques, *v.Technique)
			}
			t := &report.Techniques[i]
			t.Score, t.Evidence = 1, relocateAll(report, slices.Concat(v.Evidence, t.Evidence))
		case i >= 0:
			report.Techniques = slices.Delete(report.Techniques, i, i+1)
			report.Actions = slices.Clone(report.Actions)
			for j, a := range report.Actions {
				report.Actions[j].Techniques = slices.DeleteFunc(slices.Clone(a.Techniques), func(id string) bool { return id == v.Value })
			}
		}
	}
}

func (r *Review) applyTargets() {
	report := r.Report
	report.Targets = slices.Clone(report.Targets)
	for v := range r.of(Target) {
		i := slices.IndexFunc(report.Targets, func(t ctimill.Target) bool { return t.Value == v.Value })
		switch {
		case v.Decision == Accepted:
			if i < 0 {
				added := *v.Target
				added.Mentions = occurrences(report.Text, added.Name)
				added.Evidence = first(sentencesOf(report, document.Passage{Span: first(added.Mentions)}))
				i, report.Targets = len(report.Targets), append(report.Targets, added)
			}
			t := &report.Targets[i]
			t.Confidence, t.Evidence = 1, cmp.Or(r.evidence(v), t.Evidence)
		case i >= 0:
			report.Targets = slices.Delete(report.Targets, i, i+1)
		}
	}
}

// applyEntities returns the ids that corrections gave to entities, by the ones that they had.
func (r *Review) applyEntities() (renamed map[string]string) {
	report, renamed := r.Report, map[string]string{}
	all := slices.Clone(report.Entities)
	for v := range r.of(Entity) {
		if !slices.ContainsFunc(all, func(e ctimill.Entity) bool { return e.ID == v.Value }) {
			added := ctimill.Entity{ID: v.Value, Name: v.Entity.Name, Role: ctimill.Involved, Mentions: occurrences(report.Text, v.Entity.Name)}
			added.Evidence = first(sentencesOf(report, document.Passage{Span: first(added.Mentions)}))
			all = append(all, added)
		}
	}
	report.Entities = all[:0:0]
	var merging []ctimill.Entity
	for _, e := range all {
		v := r.recordOf(Entity, e.ID)
		if v == nil {
			report.Entities = append(report.Entities, e)
			continue
		} else if v.Decision == Rejected {
			continue
		}
		isMerged := e.ID != v.Entity.ID && slices.ContainsFunc(all, func(other ctimill.Entity) bool { return other.ID == v.Entity.ID })
		if v.Entity.KnownAs == "" && !isMerged { // beside the graph's name, the report's own stays
			e.Name = v.Entity.Name
		}
		e.Type, e.KnownAs, e.Aliases, e.Evidence = v.Entity.Type, v.Entity.KnownAs, v.Entity.Aliases, cmp.Or(r.evidence(v), e.Evidence)
		e.Role, e.Confidence = cmp.Or(v.Role, e.Role, ctimill.Involved), 1
		if e.ID != v.Entity.ID {
			renamed[e.ID], e.ID = v.Entity.ID, v.Entity.ID
			if isMerged {
				merging = append(merging, e)
				continue
			}
			r.byKey[key{Entity, e.ID}] = v
		}
		report.Entities = merge(report.Entities, e)
	}
	for _, e := range merging {
		report.Entities = merge(report.Entities, e)
	}
	return renamed
}

// merge adds an entity to a list, or to the one in it that has its id.
func merge(entities []ctimill.Entity, e ctimill.Entity) []ctimill.Entity {
	i := slices.IndexFunc(entities, func(other ctimill.Entity) bool { return other.ID == e.ID })
	if i < 0 {
		return append(entities, e)
	}
	into := &entities[i]
	for _, name := range append([]string{e.Name}, e.OtherNames...) {
		if name != into.Name && !slices.Contains(into.OtherNames, name) {
			into.OtherNames = append(slices.Clip(into.OtherNames), name)
		}
	}
	into.Mentions = slices.Concat(into.Mentions, e.Mentions)
	slices.SortFunc(into.Mentions, func(a, b document.Span) int { return a.Start - b.Start })
	return entities
}

// applyClaims also takes out the claims that other verdicts have left without an end.
func (r *Review) applyClaims(renamed map[string]string) {
	report := r.Report
	gone, bystander := map[string]bool{}, map[string]bool{}
	for _, in := range report.Rejected {
		gone[in.Value] = true
	}
	for _, v := range r.records {
		gone[v.Value] = gone[v.Value] || v.Decision == Rejected
		bystander[cmp.Or(renamed[v.Value], v.Value)] = v.Role == ctimill.Mentioned
	}
	rename := func(t Triple) Triple {
		return Triple{cmp.Or(renamed[t.Source], t.Source), t.Relation, cmp.Or(renamed[t.Target], t.Target)}
	}
	all, has := slices.Clone(report.Claims), findings(report)
	for v := range r.of(Claim) {
		t := rename(*v.Claim)
		if r.byKey[key{Claim, t.String()}] = v; has[t.Source] && has[t.Target] {
			all = append(all, ctimill.Claim{Source: t.Source, Relation: t.Relation, Target: t.Target, Inferred: true})
		}
	}
	report.Claims = all[:0]
	seen := map[Triple]bool{}
	for _, c := range all {
		t := rename(tripleOf(c))
		if gone[c.Source] || gone[c.Target] || t.Source == t.Target || seen[t] {
			continue
		}
		seen[t], c.Source, c.Target = true, t.Source, t.Target
		switch v := r.recordOf(Claim, t.String()); {
		case v == nil && c.Inferred && (bystander[c.Source] || bystander[c.Target]), v != nil && v.Decision == Rejected:
			continue
		case v != nil:
			c.Confidence = 1
			if stated := r.evidence(v); stated.Text != "" {
				c.Evidence, c.Inferred = stated, false
			}
		}
		report.Claims = append(report.Claims, c)
	}
}

// findings returns the ids and the values that a claim can end at.
func findings(r *ctimill.Report) map[string]bool {
	has := map[string]bool{}
	for _, m := range mentionsOf(r) {
		has[m.id] = true
	}
	for _, in := range r.Indicators {
		has[in.Value] = true
	}
	return has
}
