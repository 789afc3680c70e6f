package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
)

// An Analyzer makes reports, as [ctimill.Analyzer] does.
type Analyzer interface {
	Analyze(ctx context.Context, source string, d *document.Document) (*ctimill.Report, error)
	// Provenance is what its reports will record. When it changes, stored
	// reports are out of date.
	Provenance() ctimill.Provenance
}

// Status says what storing a document did.
type Status string

// The statuses.
const (
	Added      Status = "added"
	Unchanged  Status = "unchanged"  // the store had it, or a later version of it
	Reanalyzed Status = "reanalyzed" // the same document, analysed again
	Replaced   Status = "replaced"   // it supersedes an older version, which [Store.Versions] lists
)

// A Draft is a document that is ready for [Store.Commit].
type Draft struct {
	source string
	place  place
	id     string
	tlp    document.TLP // of this copy
	// corrected says that a user gave tlp in place of the marking that was read.
	corrected bool
	force     bool
	report    *ctimill.Report // without verdicts; it has another id if a later version is stored
	body      []byte
	sketch    []byte
}

// Prepare analyses a document, unless the store has it from the same models,
// with its date and marking, and force is false. It writes nothing. Call it on
// many documents at once, and [Store.Commit] in the order of the inputs: then the
// store does not depend on which analysis ends first.
func (s *Store) Prepare(ctx context.Context, a Analyzer, source string, d *document.Document, force bool) (*Draft, error) {
	draft := &Draft{source: source, place: placeOf(source), id: d.SHA256, tlp: d.TLP, corrected: d.TLPCorrected, force: force}
	var (
		stored *ctimill.Report
		fresh  bool
	)
	err := s.read(ctx, func(t tx) error {
		id, err := t.standing(draft)
		if err != nil {
			return err
		}
		var n int64
		if n, fresh, err = t.fresh(id, a.Provenance()); err == nil && n != 0 {
			stored, err = t.found(n)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var earlier ctimill.Report // what outlives the stored analysis
	if stored != nil {
		draft.force = force || outdates(source, d, stored)
		if stored.SHA256 != draft.id || fresh && !draft.force {
			draft.report = stored
			return draft, nil
		}
		earlier = ctimill.Report{
			Date: stored.Date, DateKind: stored.DateKind, TLP: stored.TLP, TLPEvidence: stored.TLPEvidence,
			FirstAnalyzed: cmp.Or(stored.FirstAnalyzed, stored.Analyzed),
		}
	}
	r, err := a.Analyze(ctx, source, d)
	if err != nil {
		return nil, err
	}
	// A copy that lacks the sidecar takes away neither date nor marking.
	if earlier.TLP.Compare(r.TLP) > 0 {
		r.TLP, r.TLPEvidence, r.TLPCorrected = earlier.TLP, earlier.TLPEvidence, false
	}
	if !force && certainty(r.Date, r.DateKind) < certainty(earlier.Date, earlier.DateKind) {
		r.Date, r.DateKind = earlier.Date, earlier.DateKind
	}
	if r.Date.IsZero() { // a new analysis does not make old addresses young again
		r.FirstAnalyzed = earlier.FirstAnalyzed
	}
	return draft, draft.fill(r)
}

// outdates reports whether a document has a date or a marking that its stored
// report lacks. A sidecar or a row gives those without changing the document's id.
func outdates(source string, d *document.Document, stored *ctimill.Report) bool {
	surer := certainty(d.Date, d.DateKind) - certainty(stored.Date, stored.DateKind)
	redated := !d.Date.Equal(stored.Date) && (surer > 0 || surer == 0 && stored.Source == source)
	return redated || d.TLP.Compare(stored.TLP) > 0
}

// certainty ranks a date by where it comes from. Format 1 did not say, and had only stated dates.
func certainty(date time.Time, kind document.DateKind) int {
	switch {
	case date.IsZero():
		return 0
	case kind == document.DateGiven:
		return 3
	case kind == document.DatePublished || kind == "":
		return 2
	}
	return 1
}

// Put stores a finished report, in place of any earlier analysis of its document.
// The strictest marking that the document has ever had stays.
func (s *Store) Put(ctx context.Context, r *ctimill.Report) (Status, error) {
	draft := &Draft{source: r.Source, place: placeOf(r.Source), id: r.SHA256, force: true}
	if err := draft.fill(r); err != nil {
		return "", err
	}
	_, status, err := s.Commit(ctx, draft)
	return status, err
}

func (d *Draft) fill(r *ctimill.Report) (err error) {
	if r.SHA256 == "" || r.SHA256 != d.id {
		return fmt.Errorf("%w report: it lacks the SHA-256 of its document", ErrInvalid)
	}
	if err := checkMarking(r.TLP); err != nil {
		return err
	}
	if d.report = r; !d.corrected {
		d.tlp = d.tlp.Stricter(r.TLP)
	}
	if d.sketch, err = correlate.NewSketch(r.Text).MarshalBinary(); err != nil {
		return err
	}
	d.body, err = encode(r)
	return err
}

// Commit stores a draft in one transaction. It returns the report with its
// verdicts applied, under the source that was given to [Store.Prepare].
func (s *Store) Commit(ctx context.Context, d *Draft) (r *ctimill.Report, status Status, err error) {
	err = s.write(ctx, func(t tx) error {
		var n int64
		if n, status, err = t.commit(d); err != nil {
			return err
		}
		tightened, err := t.tighten(n, d.tlp)
		if err != nil {
			return err
		}
		var review *Review
		if status == Unchanged && (d.body != nil || tightened) { // the stored analysis is not the draft's
			review, err = t.stored(n)
		} else {
			review, err = t.review(n, d.report)
		}
		if err != nil {
			return err
		}
		corrects := d.corrected && review.Report.TLP != d.tlp
		if corrects {
			_, review, err = t.judge(review, Verdict{Subject: Marking, Value: cmp.Or(string(d.tlp), none), Decision: Accepted})
		} else if status != Unchanged || tightened {
			err = t.index(n, review)
		}
		if err != nil {
			return err
		}
		if r = review.Report; status != Unchanged && len(review.records) == 0 && r.Coverage != nil {
			return nil // the advice is for the caller's own site
		}
		return t.advise(review)
	})
	if err != nil {
		return nil, "", err
	}
	r.Source = d.source
	return r, status, nil
}

// commit writes all of a draft but its index, and returns its row.
func (t tx) commit(d *Draft) (n int64, status Status, err error) {
	id, err := t.standing(d)
	if err != nil {
		return 0, "", err
	}
	n, fresh, err := t.fresh(id, d.report.Provenance)
	switch {
	case err != nil || id != d.id:
		return n, Unchanged, err
	case d.report.SHA256 != d.id:
		return 0, "", fmt.Errorf("%s: its later version changed in the store meanwhile; analyse it again", d.source)
	case n == 0:
		n, status, err = t.add(d)
	case fresh && !d.force:
		status = Unchanged
	default:
		status, err = Reanalyzed, t.fillRow(n, d)
	}
	if err != nil {
		return 0, "", err
	}
	return n, status, t.exec("INSERT INTO places VALUES (?1, ?2) ON CONFLICT DO UPDATE SET id = ?2 WHERE id != ?2", d.place.name, d.id)
}

// fresh returns the row of a report, or 0, and whether it has the provenance.
func (t tx) fresh(id string, p ctimill.Provenance) (n int64, fresh bool, err error) {
	err = t.row("SELECT n, provenance = ? FROM reports WHERE id = ?", asJSON{p}, id).Scan(&n, &fresh)
	return n, fresh, unlessNoRows(err)
}

func unlessNoRows(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// add stores a document that the store lacks, as a new report or in the row of
// its earlier version, whose verdicts and history so pass to it.
func (t tx) add(d *Draft) (n int64, status Status, err error) {
	n, inherited, err := t.predecessor(d)
	if err != nil {
		return 0, "", err
	}
	if status = Replaced; n != 0 {
		err = t.supersede(n, d.report)
	} else {
		status = Added
		n, err = t.newRow(d.id)
	}
	if err != nil {
		return 0, "", err
	}
	if _, err := t.tighten(n, inherited); err != nil {
		return 0, "", err
	}
	if err := t.reclaim(n, d.id); err != nil {
		return 0, "", err
	}
	return n, status, t.fillRow(n, d)
}

// newRow makes the row of a report.
func (t tx) newRow(id string) (n int64, err error) {
	origin, created, err := t.originOf(id)
	if err != nil {
		return 0, err
	}
	err = t.row(`INSERT INTO reports (id, origin, created, source, url, title, publisher, tlp, threat, provenance, sketch)
		VALUES (?, ?, ?, '', '', '', '', '', 0, '', x'') RETURNING n`, id, origin, created).Scan(&n)
	return n, err
}

// fillRow writes the part of a report that verdicts do not change.
func (t tx) fillRow(n int64, d *Draft) error {
	r := d.report
	if d.sketch == nil { // it was in the store when the draft was made
		if err := d.fill(r); err != nil {
			return err
		}
	}
	err := t.exec("UPDATE reports SET (id, source, url, title, publisher, threat, analyzed, provenance, sketch) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE n = ?",
		d.id, r.Source, r.URL, r.Title, r.Publisher, r.Threat, instant{&r.Analyzed}, asJSON{r.Provenance}, d.sketch, n)
	if err != nil {
		return err
	}
	if err := t.exec("INSERT OR REPLACE INTO bodies VALUES (?, ?)", n, d.body); err != nil {
		return err
	}
	return t.indexText(n, r)
}
