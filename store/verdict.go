package store

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

// Subject is what a verdict is about.
type Subject string

// The subjects, each with what the Value of its [Verdict] can be.
const (
	Indicator Subject = "indicator" // its value, defanged or not
	Technique Subject = "technique" // its id or name
	Entity    Subject = "entity"    // the id or any name of a group, a campaign, malware or a tool
	Target    Subject = "target"    // a sector or a country, by its value or its name
	Claim     Subject = "claim"     // "SOURCE RELATION TARGET", each end given as above
	Date      Subject = "date"      // the day of publication, or "none"
	Marking   Subject = "marking"   // a TLP level, or "none"
)

// Decision is an analyst's answer to a finding or a suggestion.
type Decision string

// The decisions.
const (
	Pending  Decision = "pending"
	Accepted Decision = "accepted"
	Rejected Decision = "rejected"
)

func (d Decision) check() error {
	if d != Pending && d != Accepted && d != Rejected {
		return fmt.Errorf("%w decision %q: use %s, %s or %s", ErrInvalid, d, Accepted, Rejected, Pending)
	}
	return nil
}

// The reasons that an indicator gets from an analyst's decision.
const (
	ReasonAccepted = "accepted by the analyst"
	ReasonAdded    = "added by the analyst"
	ReasonRejected = "rejected by the analyst"
	ReasonExcluded = "a standing exclusion"
)

// A Verdict is an analyst's decision on one finding of one report. To accept
// what the report lacks adds it. What a verdict leaves empty stays as an earlier
// one on the same finding has it.
type Verdict struct {
	Subject Subject `json:"subject"`
	// Value says which finding. In a verdict that the store returns, it is the
	// id or value that the finding has in the report.
	Value    string   `json:"value"`
	Decision Decision `json:"decision"` // [Pending] withdraws the verdict
	Note     string   `json:"note,omitempty"`
	// Evidence adds the sentences that each passage touches. Give its span in the
	// report's text, or else only its words, which are taken where they first occur.
	Evidence []document.Passage `json:"evidence,omitempty"`

	Kind hbksl.Kind `json:"kind,omitempty"` // corrects an indicator
	// These correct an entity. Name is what it really is, given like Value; if
	// the report has that too, the two become one. A name that is new to the
	// graph needs a Type.
	Role ctimill.Role       `json:"role,omitempty"`
	Type ctimill.EntityType `json:"type,omitempty"`
	Name string             `json:"name,omitempty"`

	// The store sets these. Label names the finding for people.
	Label string    `json:"label,omitempty"`
	Time  time.Time `json:"time,omitzero"`
}

// A record is a verdict as it is stored: with the whole finding, so that it can
// be added to an analysis that lacks it.
type record struct {
	Verdict
	Indicator *hbksl.Indicator   `json:"indicator,omitempty"`
	Technique *ctimill.Technique `json:"technique,omitempty"`
	Entity    *ctimill.Entity    `json:"entity,omitempty"` // as corrected, so its id can differ from Value
	Target    *ctimill.Target    `json:"target,omitempty"`
	Claim     *Triple            `json:"claim,omitempty"`
	// Over is the marking that the analyst corrected. A stricter one that comes
	// later is not overruled.
	Over document.TLP `json:"over,omitempty"`
}

// A key tells the verdicts of a report apart.
type key struct {
	Subject Subject `json:"subject"`
	Value   string  `json:"value"`
}

func (v Verdict) key() key {
	if v.Subject == Date || v.Subject == Marking {
		return key{Subject: v.Subject}
	}
	return key{v.Subject, v.Value}
}

// A Change is one call of [Store.Judge].
type Change struct {
	ID       int64     `json:"id"`     // for [Store.Undo]
	Report   string    `json:"report"` // its id
	Verdicts []Verdict `json:"verdicts"`
}

// An edit is what a change did to one verdict. Nil stands for none.
type edit struct {
	Key    key     `json:"key"`
	Before *record `json:"before"`
	After  *record `json:"after"`
}

// Judge records verdicts on a report: all of them, or none if one is invalid.
// See [Query.Reports] for the ways to name a report.
func (s *Store) Judge(ctx context.Context, report string, verdicts ...Verdict) (change Change, err error) {
	if len(verdicts) == 0 {
		return change, fmt.Errorf("%w change: it has no verdict", ErrInvalid)
	}
	err = s.write(ctx, func(t tx) error {
		review, err := t.reviewNamed(report)
		if err != nil {
			return err
		}
		change, _, err = t.judge(review, verdicts...)
		return err
	})
	return change, err
}

// judge records verdicts, and returns the review that they leave.
func (t tx) judge(review *Review, verdicts ...Verdict) (change Change, _ *Review, err error) {
	n, reader := review.Summary.n, newVerdictReader(t, review)
	edits := make([]edit, len(verdicts))
	for i, v := range verdicts {
		if edits[i], err = reader.read(v); err == nil {
			err = t.setVerdict(n, edits[i].Key, edits[i].After)
		}
		// A later verdict may refer to what this one added, which the reader itself knows only of indicators.
		last := i+1 == len(verdicts)
		if err == nil && (last || v.Subject != Indicator && v.Subject != Claim) {
			reader.Review, err = t.review(n, review.Found)
		}
		if err != nil {
			return change, nil, err
		}
	}
	change = changeOf(review.Found.SHA256, edits)
	if err := t.row("INSERT INTO changes (report, edits) VALUES (?, ?) RETURNING n", n, asJSON{edits}).Scan(&change.ID); err != nil {
		return change, nil, err
	}
	return change, reader.Review, t.index(n, reader.Review)
}

func changeOf(report string, edits []edit) Change {
	change := Change{Report: report}
	for _, e := range edits {
		v := Verdict{Subject: e.Key.Subject, Value: e.Key.Value, Label: e.Key.Value, Decision: Pending}
		if e.After != nil {
			v = e.After.Verdict
		} else if e.Before != nil {
			v.Value, v.Label = e.Before.Value, cmp.Or(e.Before.Label, e.Before.Value)
		}
		change.Verdicts = append(change.Verdicts, v)
	}
	return change
}

func (t tx) setVerdict(n int64, k key, r *record) error {
	if r == nil {
		return t.execOften("DELETE FROM verdicts WHERE (report, subject, value) = (?, ?, ?)", n, k.Subject, k.Value)
	}
	return t.execOften("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", n, k.Subject, k.Value, asJSON{r})
}

// Changes returns the changes to a report that can be undone, the latest first.
func (s *Store) Changes(ctx context.Context, report string) ([]Change, error) {
	return view(ctx, s, func(t tx) ([]Change, error) {
		n, err := t.resolve(report)
		if err != nil {
			return nil, err
		}
		changes := []Change{}
		err = t.eachChange("c.report = ?", n, func(_ int64, c Change, _ []edit) error {
			changes = append(changes, c)
			return nil
		})
		return changes, err
	})
}

func (t tx) eachChange(where string, arg int64, f func(n int64, c Change, edits []edit) error) error {
	var (
		id, n  int64
		report string
		edits  []edit
	)
	return t.each("SELECT c.n, r.n, r.id, edits FROM changes c JOIN reports r ON r.n = c.report WHERE "+where+" ORDER BY c.n DESC",
		[]any{arg}, []any{&id, &n, &report, asJSON{&edits}}, func() error {
			defer func() { edits = nil }()
			change := changeOf(report, edits)
			change.ID = id
			return f(n, change, edits)
		})
}

// Undo takes a change back, and returns it. It refuses if a later change has
// touched one of the same findings.
func (s *Store) Undo(ctx context.Context, id int64) (undone Change, err error) {
	err = s.write(ctx, func(t tx) error {
		var (
			row   int64
			edits []edit
		)
		err := t.eachChange("c.n = ?", id, func(n int64, c Change, e []edit) error {
			row, undone, edits = n, c, e
			return nil
		})
		if err != nil || row == 0 {
			return cmp.Or(err, fmt.Errorf("the change %d is %w", id, ErrNotFound))
		}
		for _, e := range slices.Backward(edits) {
			var current *record
			err := t.scanOften("SELECT verdict FROM verdicts WHERE (report, subject, value) = (?, ?, ?)", []any{row, e.Key.Subject, e.Key.Value}, asJSON{&current})
			if err := unlessNoRows(err); err != nil {
				return err
			}
			if !reflect.DeepEqual(current, e.After) {
				return fmt.Errorf("%w undo: the %s %s has been changed since", ErrInvalid, e.Key.Subject, e.Key.Value)
			}
			if err := t.setVerdict(row, e.Key, e.Before); err != nil {
				return err
			}
		}
		return cmp.Or(t.exec("DELETE FROM changes WHERE n = ?", id), t.reindex(row))
	})
	return undone, err
}
