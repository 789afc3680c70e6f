package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store/internal/linking"
)

// indexText makes the words of the report in row n searchable.
func (t tx) indexText(n int64, r *ctimill.Report) error {
	title, text, file := spaced(r.Title), spaced(r.Text), spaced(path.Base(filepath.ToSlash(r.Source)))
	keywords, _ := keywordsOf(r)
	return t.exec(`INSERT OR REPLACE INTO words (rowid, title, text, file) VALUES (?1, ?2, ?3, ?4);
		INSERT OR REPLACE INTO spellings (rowid, text) VALUES (?1, concat_ws(' ', ?2, ?3, ?4));
		INSERT OR REPLACE INTO keywords (rowid, stems) VALUES (?1, ?5);
		INSERT OR REPLACE INTO wordings VALUES (?1, ?6)`, n, title, text, file, strings.Join(keywords.keys(), " "), asJSON{keywords})
}

// reindex derives again what follows from a report's verdicts.
func (t tx) reindex(n int64) error {
	review, err := t.stored(n)
	if err != nil {
		return err
	}
	return t.index(n, review)
}

// index brings the derived tables up to date for the report in row n.
func (t tx) index(n int64, review *Review) error {
	r := review.Report
	was, err := t.listing(n)
	if err != nil {
		return err
	}
	digest := sha256.New()
	if err := writeParts(digest, r); err != nil {
		return err
	}
	is := was
	is.tlp, is.digest = r.TLP, hex.EncodeToString(digest.Sum(nil)[:16])
	if is.digest == was.digest {
		return nil
	}
	now, err := t.tick()
	if err != nil {
		return err
	}
	if err := errors.Join(t.indexValues(was, is, r, now), t.indexKeys(was, keysOf(r, is.origin), now), t.indexNames(n, r), t.indexClaims(n, r)); err != nil {
		return err
	}
	if was.digest != "" && is.tlp.Compare(was.tlp) > 0 {
		if err := errors.Join(t.withdrawReport(n, now), t.blankValues(is.origin)); err != nil {
			return err
		}
	}
	revised := r.Analyzed
	for _, v := range review.Verdicts {
		if v.Time.After(revised) {
			revised = v.Time
		}
	}
	return t.exec(`UPDATE reports SET (date, tlp, published, indicators, techniques, digest, revised, modified, created) =
		(?, ?, ?, ?, ?, ?, ?, ?8, coalesce(created, ?8)) WHERE n = ?`,
		instant{&r.Date}, r.TLP, r.Published().Unix(), len(r.Indicators), len(r.Techniques), is.digest, instant{&revised}, now, n)
}

// values yields each value of a report, and whether it is rejected.
func values(r *ctimill.Report) iter.Seq2[*hbksl.Indicator, bool] {
	return func(yield func(*hbksl.Indicator, bool) bool) {
		for l, list := range [][]hbksl.Indicator{r.Indicators, r.Fingerprints, r.Rejected} {
			for i := range list {
				if !yield(&list[i], l == 2) {
					return
				}
			}
		}
	}
}

// A valueRow is what tells whether the row of a value is up to date.
type valueRow struct {
	typ      ioc.Type
	rejected bool
	involved bool
	seen     int64
	digest   int64
}

// rowOf describes a value. The digest is of all that an export says of it, with
// shared standing for what comes from its report.
func rowOf(r *ctimill.Report, in *hbksl.Indicator, rejected bool, shared []byte) valueRow {
	if rejected {
		return valueRow{typ: in.Type, rejected: true}
	}
	const quoted = 1000 // bytes of evidence
	sum := fnv.New64a()
	fmt.Fprintln(sum, string(shared), r.TLP, in.Kind, in.Confidence, in.Handling, in.Ports, in.FileName, in.Evidence.Text[:min(len(in.Evidence.Text), quoted)])
	return valueRow{typ: in.Type, seen: r.Seen(*in).Unix(), digest: int64(sum.Sum64())}
}

// indexValues writes the rows of the values that differ from the stored ones,
// and keeps their history.
func (t tx) indexValues(was, is listing, r *ctimill.Report, now int64) error {
	var (
		stored = map[string]valueRow{}
		value  string
		row    valueRow
	)
	err := t.each("SELECT value, type, rejected, involved, seen, digest FROM indicators WHERE report = ?", []any{is.n}, []any{&value, &row.typ, &row.rejected, &row.involved, &row.seen, &row.digest}, func() error {
		stored[value] = row
		return nil
	})
	if err != nil {
		return err
	}
	leave := func(value string, old valueRow, withdrawn bool) error {
		if old.rejected {
			return nil
		}
		return t.lose(was, value, old, withdrawn, now)
	}
	shared := sha256.Sum256(fmt.Appendln(nil, r.Title, r.Summary, r.URL, r.Publisher))
	seen, passing := map[string]bool{}, passingCVEs(r)
	for in, rejected := range values(r) {
		if seen[in.Value] {
			continue
		}
		seen[in.Value] = true
		old, had := stored[in.Value]
		row := rowOf(r, in, rejected, shared[:])
		row.involved = !passing[in.Value]
		if delete(stored, in.Value); had && old == row {
			continue
		}
		if had {
			err = leave(in.Value, old, rejected || old.typ != in.Type || was.tlp != is.tlp)
		}
		if err == nil && !rejected {
			err = t.gain(is, in.Value, row, now)
		}
		if err == nil {
			err = t.execOften("INSERT OR REPLACE INTO indicators VALUES (?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?)",
				is.n, in.Value, string(in.Type), hostKey(in.Type, in.Value), rejected, linking.Weak(*in), row.involved, row.seen, row.digest)
		}
		if err != nil {
			return err
		}
	}
	for value, old := range stored {
		if err := errors.Join(leave(value, old, true), t.execOften("DELETE FROM indicators WHERE (report, value) = (?, ?)", is.n, value)); err != nil {
			return err
		}
	}
	return t.reinstate(is, r)
}

// reinstate takes back the withdrawals of the indicators that a report has again.
func (t tx) reinstate(l listing, r *ctimill.Report) error {
	hashes, err := column[string](t, "SELECT hash FROM withdrawals WHERE origin = ? AND tlp = ? AND hash IS NOT NULL ORDER BY hash", l.origin, l.tlp)
	if err != nil || len(hashes) == 0 {
		return err
	}
	for in, rejected := range values(r) {
		if _, withdrawn := slices.BinarySearch(hashes, string(hashOf(in.Type, in.Value))); withdrawn && !rejected {
			if err := t.execOften("DELETE FROM withdrawals WHERE (origin, key) = (?, ?)", l.origin, ctimill.IndicatorKey(in.Type, in.Value, l.tlp)); err != nil {
				return err
			}
		}
	}
	return nil
}

// techniqueType stands beside the types of entity and target in the table of mentions.
const techniqueType = "technique"

// A mention is a technique, an entity or a target of a report.
type mention struct {
	id, typ, name string
	count         int
	involved      bool
	aliases       []string // the graph's
	otherNames    []string // the report's own
}

func mentionsOf(r *ctimill.Report) (all []mention) {
	for _, e := range r.Entities {
		all = append(all, mention{e.ID, string(e.Type), nameOf(e), len(e.Mentions), isInvolved(e), e.Aliases, append([]string{e.Name}, e.OtherNames...)})
	}
	for _, t := range r.Techniques {
		all = append(all, mention{id: t.ID, typ: techniqueType, name: t.Name, count: len(t.Evidence), involved: true})
	}
	for _, t := range r.Targets {
		all = append(all, mention{id: t.Value, typ: string(t.Type), name: t.Name, count: 1, involved: true})
	}
	return all
}

// nameOf returns the name that an entity has in every report.
func nameOf(e ctimill.Entity) string { return cmp.Or(e.KnownAs, e.Name) }

// isInvolved counts an entity without a role as involved: an analysis that gave
// no roles did not rule that out.
func isInvolved(e ctimill.Entity) bool { return e.Role != ctimill.Mentioned }

// indexNames writes a report's techniques, entities and targets, with their names.
func (t tx) indexNames(n int64, r *ctimill.Report) error {
	if err := t.exec("DELETE FROM mentions WHERE report = ?1; DELETE FROM other_names WHERE report = ?1", n); err != nil {
		return err
	}
	for _, m := range mentionsOf(r) {
		err := t.execOften("INSERT OR IGNORE INTO mentions VALUES (?, ?, ?, ?, ?, ?)", n, m.id, m.typ, m.name, m.count, m.involved)
		var known []string
		for _, name := range append([]string{m.id, m.name}, m.aliases...) {
			known = append(known, segment.Fold(name))
			err = cmp.Or(err, t.execOften("INSERT OR IGNORE INTO names VALUES (?, ?)", segment.Fold(name), m.id))
		}
		for _, name := range m.otherNames {
			if !slices.Contains(known, segment.Fold(name)) {
				err = cmp.Or(err, t.execOften("INSERT OR IGNORE INTO other_names VALUES (?, ?, ?)", n, segment.Fold(name), m.id))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
