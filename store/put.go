package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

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
	Replaced   Status = "replaced"   // it took the place of an older version
)

// A Draft is a document that is ready for [Store.Commit].
type Draft struct {
	source string
	place  place
	id     string
	force  bool
	report *ctimill.Report // without verdicts; it has another id if a later version is stored
	body   []byte
	sketch []byte
}

// Prepare analyses a document, unless the store has it from the same models,
// with its date and marking, and force is false. It writes nothing. Call it on
// many documents at once, and [Store.Commit] in the order of the inputs: then the
// store does not depend on which analysis ends first.
func (s *Store) Prepare(ctx context.Context, a Analyzer, source string, d *document.Document, force bool) (*Draft, error) {
	draft := &Draft{source: source, place: placeOf(source), id: d.SHA256, force: force}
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
	if stored != nil {
		draft.force = force || outdates(source, d, stored)
		if stored.SHA256 != draft.id || fresh && !draft.force {
			draft.report = stored
			return draft, nil
		}
	}
	r, err := a.Analyze(ctx, source, d)
	if err != nil {
		return nil, err
	}
	if stored != nil && !force {
		// A copy that lacks the sidecar takes away neither date nor marking.
		r.Date, r.TLP = cmp.Or(r.Date, stored.Date), r.TLP.Stricter(stored.TLP)
	}
	if stored != nil && r.Date.IsZero() {
		// A new analysis does not make old addresses young again.
		r.FirstAnalyzed = cmp.Or(stored.FirstAnalyzed, stored.Analyzed)
	}
	return draft, draft.fill(r)
}

// outdates reports whether a document has a date or a marking that its stored
// report lacks. A sidecar or a row gives those without changing the document's id.
func outdates(source string, d *document.Document, stored *ctimill.Report) bool {
	redated := !d.Date.IsZero() && !d.Date.Equal(stored.Date) && (stored.Date.IsZero() || stored.Source == source)
	return redated || stored.TLP.Stricter(d.TLP) != stored.TLP
}

// Put stores a finished report, in place of any earlier analysis of its document.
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
	d.report = r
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
		if status, err = t.commit(d); err != nil {
			return err
		}
		n, _, err := t.fresh(d.report.SHA256, d.report.Provenance)
		if err != nil {
			return err
		}
		review, err := t.review(n, d.report)
		if err != nil {
			return err
		}
		r = review.Report
		if status == Unchanged {
			return nil
		}
		return t.index(n, review)
	})
	if err != nil {
		return nil, "", err
	}
	r.Source = d.source
	return r, status, nil
}

func (t tx) commit(d *Draft) (Status, error) {
	r := d.report
	if id, err := t.standing(d); err != nil || id != d.id || r.SHA256 != d.id {
		return Unchanged, err
	}
	n, fresh, err := t.fresh(d.id, r.Provenance)
	if err != nil {
		return "", err
	}
	status := Reanalyzed
	if n == 0 {
		status = Added
	} else if fresh && !d.force {
		status = Unchanged
	}
	if status != Unchanged {
		if n, err = t.insert(d); err != nil {
			return "", err
		}
	}
	replaced, err := t.replaceOlder(n, d, status == Added)
	if replaced {
		status = Replaced
	}
	return status, err
}

// fresh returns the row of a report, or 0, and whether it has the provenance.
func (t tx) fresh(id string, p ctimill.Provenance) (n int64, fresh bool, err error) {
	err = t.row("SELECT n, provenance = ? FROM reports WHERE id = ?", asJSON{p}, id).Scan(&n, &fresh)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return n, fresh, err
}

// insert writes the part of a report that verdicts do not change.
func (t tx) insert(d *Draft) (n int64, err error) {
	r := d.report
	if d.sketch == nil { // it was in the store when the draft was made
		if err := d.fill(r); err != nil {
			return 0, err
		}
	}
	err = t.row(`
		INSERT INTO reports (id, source, url, title, publisher, date, tlp, threat, analyzed, provenance, sketch)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET (source, url, title, publisher, date, tlp, threat, analyzed, provenance, sketch) =
			(?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
		RETURNING n`,
		d.id, r.Source, r.URL, r.Title, r.Publisher, instant{&r.Date}, r.TLP, r.Threat, instant{&r.Analyzed},
		asJSON{r.Provenance}, d.sketch).Scan(&n)
	if err != nil {
		return 0, err
	}
	if err := t.exec("INSERT OR REPLACE INTO bodies VALUES (?, ?)", n, d.body); err != nil {
		return 0, err
	}
	if err := t.exec("DELETE FROM removed WHERE id = ?", d.id); err != nil {
		return 0, err
	}
	return n, t.exec("INSERT OR REPLACE INTO words (rowid, title, text) VALUES (?, ?, ?)", n, spaced(r.Title), spaced(r.Text))
}
