package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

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

// Prepare analyses a document, unless the store has it from the same models
// and force is false. It writes nothing. Call it on many documents at once, and
// [Store.Commit] in the order of the inputs: then the store does not depend on
// which analysis ends first.
func (s *Store) Prepare(ctx context.Context, a Analyzer, source string, d *document.Document, force bool) (*Draft, error) {
	draft := &Draft{source: source, place: placeOf(source), id: d.SHA256, force: force}
	err := s.read(ctx, func(t tx) error {
		id, err := t.standing(draft)
		if err != nil {
			return err
		}
		n, fresh, err := t.fresh(id, a.Provenance())
		if err != nil || n == 0 || id == draft.id && (force || !fresh) {
			return err
		}
		if draft.body, err = t.body(n); err == nil {
			draft.report, err = decode(draft.body)
		}
		return err
	})
	if err != nil || draft.report != nil {
		return draft, err
	}
	r, err := a.Analyze(ctx, source, d)
	if err != nil {
		return nil, err
	}
	return draft, draft.fill(r)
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
	kept := *r
	kept.Source = withoutCredentials(r.Source)
	r, d.report = &kept, &kept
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

// Remove removes reports with their verdicts: all of them, or none if one is
// not in the store. See [Query.Reports] for the ways to name one.
func (s *Store) Remove(ctx context.Context, names ...string) (removed []Summary, err error) {
	err = s.write(ctx, func(t tx) error {
		if removed, err = t.search(Query{Reports: names}); err != nil || len(names) == 0 {
			removed = nil
			return err
		}
		for _, r := range removed {
			if err := t.remove(r.n, r.ID, nil); err != nil {
				return err
			}
			if err := t.exec("DELETE FROM places WHERE id = ?", r.ID); err != nil {
				return err
			}
		}
		return nil
	})
	return removed, err
}

// remove deletes a report and notes which, if any, follows it.
func (t tx) remove(n int64, id string, successor *string) error {
	if err := t.exec("DELETE FROM words WHERE rowid = ?", n); err != nil {
		return err
	}
	if err := t.exec("DELETE FROM reports WHERE n = ?", n); err != nil {
		return err
	}
	if err := t.exec("UPDATE removed SET successor = ? WHERE successor = ?", successor, id); err != nil {
		return err
	}
	return t.exec("INSERT INTO removed VALUES (?, ?)", id, successor)
}

// Removed returns the ids of the reports that were removed or replaced.
func (s *Store) Removed(ctx context.Context) ([]string, error) {
	return view(ctx, s, func(t tx) ([]string, error) { return column[string](t, "SELECT id FROM removed ORDER BY id") })
}

// compressors spares each report the allocation of a compressor's tables.
var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only on an unknown level
	return w
}}

func encode(r *ctimill.Report) ([]byte, error) {
	var body bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&body)
	err := errors.Join(json.NewEncoder(w).Encode(r), w.Close())
	return body.Bytes(), err
}

func decode(body []byte) (*ctimill.Report, error) {
	r := new(ctimill.Report)
	text, err := gzip.NewReader(bytes.NewReader(body))
	if err == nil {
		err = json.NewDecoder(text).Decode(r)
	}
	if err != nil {
		return nil, fmt.Errorf("a stored report is damaged: %w", err)
	}
	return r, nil
}

func (t tx) body(n int64) (body []byte, err error) {
	err = t.row("SELECT body FROM bodies WHERE report = ?", n).Scan(&body)
	return body, err
}

// found returns a report as it was analysed.
func (t tx) found(n int64) (*ctimill.Report, error) {
	body, err := t.body(n)
	if err != nil {
		return nil, err
	}
	return decode(body)
}
