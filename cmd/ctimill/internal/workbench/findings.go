package workbench

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
)

// A state says what becomes of a finding.
type state string

const (
	kept     state = "kept"
	held     state = "held" // kept, but not blocked until someone has accepted it
	rejected state = "rejected"
)

// A finding is a row of a report's review: anything on which there can be a verdict.
// What it says of the analysis never changes, so that verdicts leave it its
// place and its size.
type finding struct {
	Subject    store.Subject  `json:"subject"`
	Value      string         `json:"value"` // by which a verdict names it
	Label      string         `json:"label"`
	Type       string         `json:"type"` // of an indicator, an entity or a target; a technique's tactic; a claim's relation
	Confidence float64        `json:"confidence"`
	At         document.Span  `json:"at,omitzero"`
	Added      bool           `json:"added,omitempty"` // by an analyst
	State      state          `json:"state"`
	Decision   store.Decision `json:"decision"`
	Note       string         `json:"note,omitempty"`

	// Was is the finding as analysed, or else as added, and Is as verdicts leave
	// it. Each is a pointer to the report's own type, or nil.
	Was, Is any `json:"-"`
	first   state
}

// ID returns the id of the finding's row.
func (f *finding) ID() string {
	return fmt.Sprintf("f%.6x", sha256.Sum256([]byte(string(f.Subject)+f.Value)))
}

// subjects are those that a report has a list of.
var subjects = []store.Subject{store.Indicator, store.Technique, store.Entity, store.Target, store.Claim}

// findingsOf returns those of a subject: first what analysts added, then all that
// the analysis found, kept or not.
func findingsOf(review *store.Review, subject store.Subject) []*finding {
	all, byValue := rowsOf(review.Found, subject), map[string]*finding{}
	for _, f := range all {
		byValue[f.Value], f.first, f.State, f.Is = f, f.State, rejected, nil
	}
	var added []*finding
	for _, now := range rowsOf(review.Report, subject) {
		value := review.Verdict(subject, now.Value).Value // a corrected name keeps its row
		if f := byValue[value]; f != nil {
			f.State, f.Is = now.State, now.Is
			continue
		}
		now.Value, now.first = value, kept
		now.Added = review.Verdict(subject, value).Decision != store.Pending
		added, byValue[value] = append(added, now), now
	}
	for _, v := range review.Verdicts {
		if v.Subject == subject && byValue[v.Value] == nil {
			added = append(added, &finding{Subject: subject, Value: v.Value, Label: v.Label, Added: true, State: rejected, first: kept})
		}
	}
	slices.SortFunc(added, func(a, b *finding) int { return cmp.Compare(a.Value, b.Value) })
	all = append(added, all...)
	for _, f := range all {
		v := review.Verdict(subject, f.Value)
		f.Decision, f.Note = v.Decision, v.Note
	}
	// A claim goes with either of its ends, and no verdict on it can bring it back.
	return slices.DeleteFunc(all, func(f *finding) bool { return f.Is == nil && f.Decision == store.Pending })
}

// rowsOf returns a report's findings of a subject, in the order to review them in.
func rowsOf(r *ctimill.Report, subject store.Subject) (rows []*finding) {
	add := func(item any, f finding) {
		f.Subject, f.Was, f.Is, f.State = subject, item, item, cmp.Or(f.State, kept)
		rows = append(rows, &f)
	}
	switch subject {
	case store.Indicator:
		for l, list := range [][]hbksl.Indicator{r.Rejected, r.Indicators, r.Fingerprints} {
			for i, in := range list {
				f := finding{Value: in.Value, Label: in.Value, Type: string(in.Type), Confidence: in.Confidence, State: kept}
				if l == 0 {
					f.State = rejected
				} else if view.Held(in) {
					f.State = held
				}
				if len(in.Places) > 0 {
					f.At = in.Places[0]
				}
				add(&list[i], f)
			}
		}
		rank := map[state]int{held: 0, kept: 1, rejected: 2}
		slices.SortStableFunc(rows, func(a, b *finding) int {
			return cmp.Or(rank[a.State]-rank[b.State], view.CompareTypes(ioc.Type(a.Type), ioc.Type(b.Type)))
		})
	case store.Technique:
		for i, t := range r.Techniques {
			f := finding{Value: t.ID, Label: t.Name, Confidence: t.Score, At: view.Evidence(t).Span}
			if len(t.Tactics) > 0 {
				f.Type = slices.MinFunc(t.Tactics, kg.CompareTactics)
			}
			add(&r.Techniques[i], f)
		}
		slices.SortStableFunc(rows, func(a, b *finding) int { return kg.CompareTactics(a.Type, b.Type) })
	case store.Entity:
		for i, e := range r.Entities {
			add(&r.Entities[i], finding{Value: e.ID, Label: e.Name, Type: string(e.Type), Confidence: e.Confidence, At: e.Evidence.Span})
		}
	case store.Target:
		for i, t := range r.Targets {
			add(&r.Targets[i], finding{Value: t.Value, Label: cmp.Or(t.Name, t.Value), Type: string(t.Type), Confidence: t.Confidence, At: t.Evidence.Span})
		}
	case store.Claim:
		names := view.Names(r)
		for i, c := range r.Claims {
			add(&r.Claims[i], finding{
				Value: store.Triple{Source: c.Source, Relation: c.Relation, Target: c.Target}.String(),
				Label: strings.Join([]string{cmp.Or(names[c.Source], c.Source), string(c.Relation), cmp.Or(names[c.Target], c.Target)}, " "),
				Type:  string(c.Relation), Confidence: c.Confidence, At: c.Evidence.Span,
			})
		}
	default:
	}
	return rows
}

// A listed is a finding with what its row needs besides.
type listed struct {
	*finding
	Left   bool // a verdict has taken it out of the filter, and it stays only on the screen
	Review *review
}

// Verdict returns the one on the row.
func (l listed) Verdict() store.Verdict { return l.Review.stored.Verdict(l.Subject, l.Value) }

// Badge says in a word or two what becomes of the row, if that is not plain.
func (l listed) Badge() string {
	in, _ := l.Is.(*hbksl.Indicator)
	switch {
	case l.State == held:
		return "held for review"
	case in != nil && in.Reason == store.ReasonExcluded:
		return "excluded"
	case l.State == rejected && l.Decision == store.Pending:
		return "not an indicator"
	case l.State == rejected && l.Decision == store.Accepted && l.Subject == store.Entity:
		return "merged"
	case l.State == rejected && l.Decision == store.Accepted:
		return "lacks an end"
	case l.Added:
		return "added"
	}
	return ""
}

// Evidence returns the analysis's passages that the analyst has not given too.
func (l listed) Evidence() []document.Passage {
	var all []document.Passage
	switch was := l.Was.(type) {
	case *hbksl.Indicator:
		all = append(all, was.Evidence)
	case *ctimill.Technique:
		all = append(all, was.Evidence...)
	case *ctimill.Entity:
		all = append(all, was.Evidence)
	case *ctimill.Target:
		all = append(all, was.Evidence)
	case *ctimill.Claim:
		all = append(all, was.Evidence)
	}
	given := l.Verdict().Evidence
	return slices.DeleteFunc(all, func(p document.Passage) bool { return p.Text == "" || slices.Contains(given, p) })
}
