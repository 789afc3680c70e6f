package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"iter"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

// Reports yields the selected reports, newest first, with their verdicts applied
// and their [ctimill.History]. All come from one state of the store, and only one
// is in memory at a time. An error is the last thing yielded.
func (s *Store) Reports(ctx context.Context, q Query) iter.Seq2[*ctimill.Report, error] {
	return stream(ctx, s, func(t tx, pass func(*ctimill.Report) error) error {
		latest := &latestReports{t: t, rows: map[[2]string]int64{}, reports: map[int64]*ctimill.Report{}}
		return t.eachReview(q, func(review *Review) (err error) {
			n, r := review.Summary.n, review.Report
			if r.History, err = t.history(n, r, q.MaxTLP); err != nil {
				return err
			}
			if err := t.advise(review); err != nil {
				return err
			}
			r.History.Latest = func(value string) (*ctimill.Report, error) { return latest.other(n, r.TLP, value) }
			return pass(review.Report)
		})
	})
}

// Withdrawals yields, oldest first, what was withdrawn after a time, of all that
// had a marking within a limit. The zero time and the empty limit mean all.
func (s *Store) Withdrawals(ctx context.Context, limit document.TLP, after time.Time) iter.Seq2[ctimill.Withdrawal, error] {
	return stream(ctx, s, func(t tx, pass func(ctimill.Withdrawal) error) error {
		return t.withdrawals(limit, "time > ?", after.UnixMilli(), pass)
	})
}

func (t tx) withdrawals(limit document.TLP, where string, arg any, pass func(ctimill.Withdrawal) error) error {
	if err := checkMarking(limit); err != nil {
		return err
	}
	const allowed = "tlp IN (SELECT value FROM json_each(?1))"
	var w ctimill.Withdrawal
	return t.each(`
		SELECT report, origin, w.tlp, coalesce(s.created, w.created), time, type, iif(w.hash IS NULL, '', key), w.value,
			coalesce(s.reports > 0, EXISTS (SELECT 1 FROM reports r WHERE r.origin = w.origin AND r.`+allowed+`))
		FROM withdrawals w LEFT JOIN sightings s USING (hash, tlp)
		WHERE w.`+allowed+` AND NOT EXISTS (SELECT 1 FROM reports r WHERE r.id = w.key AND r.`+allowed+`) AND `+where+`
		ORDER BY time, origin, key`, []any{markingsUpTo(limit), arg},
		[]any{&w.Report, &w.Origin, &w.TLP, moment{&w.Created}, moment{&w.Time}, &w.Type, &w.Key, &w.Value, &w.Standing},
		func() error { return pass(w) })
}

func (t tx) history(n int64, r *ctimill.Report, limit document.TLP) (*ctimill.History, error) {
	h := &ctimill.History{Sightings: make(map[string]ctimill.Sighting, len(r.Indicators)), Generations: map[stix.ID]int{}}
	if err := t.row("SELECT origin, created, modified FROM reports WHERE n = ?", n).Scan(&h.Origin, moment{&h.Created}, moment{&h.Modified}); err != nil {
		return nil, err
	}
	noStricter, _ := markingsUpTo(r.TLP.Stricter(document.TLPClear)).Value() // only strings
	for in, rejected := range values(r) {
		if rejected {
			continue
		}
		var (
			s       ctimill.Sighting
			revoked int
		)
		err := t.scanOften(`SELECT min(first), max(last), min(created) FILTER (WHERE tlp = ?1), max(modified), sum(reports), sum(revoked * (tlp = ?1))
			FROM sightings WHERE hash = ?2 AND +`+amongMarkings, []any{string(r.TLP), hashOf(in.Type, in.Value), noStricter},
			instant{&s.First}, instant{&s.Last}, moment{&s.Created}, moment{&s.Modified}, &s.Reports, &revoked)
		if err != nil {
			return nil, err
		}
		if h.Sightings[in.Value] = s; revoked > 0 {
			h.Generations[ctimill.IndicatorID(in.Type, in.Value, r.TLP)] = revoked
		}
	}
	if err := t.addRevocations(h, r, limit); err != nil {
		return nil, err
	}
	return h, t.withdrawals(limit, "w.hash IS NOT NULL AND origin = ?", h.Origin, func(w ctimill.Withdrawal) error {
		h.Withdrawn = append(h.Withdrawn, w)
		return nil
	})
}

// latestReports finds the newest report that has a value. It remembers its
// latest answers, since reports in a row share values and their newest reports.
type latestReports struct {
	t       tx
	rows    map[[2]string]int64 // by marking and value
	reports map[int64]*ctimill.Report
}

// other returns the newest report with a marking and a value, or nil if it is in row own.
func (l *latestReports) other(own int64, marking document.TLP, value string) (*ctimill.Report, error) {
	const mostRows, mostReports = 100_000, 8
	key := [2]string{string(marking), value}
	n, ok := l.rows[key]
	if !ok {
		err := l.t.scanOften(`SELECT n FROM indicators i JOIN reports r ON n = report WHERE value = ?1 COLLATE NOCASE AND value = ?1
			AND NOT rejected AND tlp = ?2 ORDER BY seen DESC, id LIMIT 1`, []any{value, marking}, &n)
		if err != nil {
			return nil, unlessNoRows(err)
		}
		if len(l.rows) == mostRows {
			clear(l.rows)
		}
		l.rows[key] = n
	}
	if n != own && l.reports[n] == nil {
		review, err := l.t.stored(n)
		if err != nil {
			return nil, err
		}
		if len(l.reports) == mostReports {
			clear(l.reports)
		}
		l.reports[n] = review.Report
	}
	if n == own {
		return nil, nil
	}
	return l.reports[n], nil
}

func hashOf(typ ioc.Type, value string) []byte {
	sum := sha256.Sum256([]byte(string(typ) + " " + value))
	return sum[:16]
}

// tick returns the time of a change, which is later than that of any other.
func (t tx) tick() (now int64, err error) {
	clock := ctimill.Now()
	if exact := time.Now(); exact.Unix() == clock.Unix() { // the clock is not fixed
		clock = exact
	}
	err = t.row("UPDATE store SET clock = max(clock + 1, ?) RETURNING clock", clock.UnixMilli()).Scan(&now)
	return now, err
}

// originOf returns the origin of a new row, and its time of creation if the
// document was in the store before. No two reports have one origin, though an
// earlier version can come back beside its successor.
func (t tx) originOf(id string) (origin string, created sql.NullInt64, err error) {
	origin = id
	err = t.row("SELECT origin, created FROM withdrawals WHERE report = ? AND hash IS NULL ORDER BY time DESC", id).Scan(&origin, &created)
	for err = unlessNoRows(err); err == nil; origin = fmt.Sprintf("%x", sha256.Sum256([]byte(origin+id))) {
		var taken bool
		if err = t.row("SELECT EXISTS (SELECT 1 FROM reports WHERE origin = ?)", origin).Scan(&taken); !taken {
			break
		}
	}
	return origin, created, err
}

// withdrawReport notes that the report in row n is no longer to be had under its
// marking. Of several such notes the loosest marking stays, as it reaches most readers.
func (t tx) withdrawReport(n, now int64) error {
	var marking, earlier document.TLP
	err := t.row("SELECT r.tlp, coalesce(w.tlp, r.tlp) FROM reports r LEFT JOIN withdrawals w ON (w.origin, key) = (r.origin, id) WHERE n = ?", n).Scan(&marking, &earlier)
	if err != nil {
		return err
	}
	if earlier.Compare(marking) < 0 {
		marking = earlier
	}
	return t.exec("INSERT OR REPLACE INTO withdrawals (origin, key, report, tlp, time, created) SELECT origin, id, id, ?, ?, created FROM reports WHERE n = ?", marking, now, n)
}

// A listing is what a report's row says of all its indicators.
type listing struct {
	n          int64
	id, origin string
	tlp        document.TLP
	digest     string // empty before the first indexing
}

func (t tx) listing(n int64) (l listing, err error) {
	err = t.row("SELECT n, id, origin, tlp, digest FROM reports WHERE n = ?", n).Scan(&l.n, &l.id, &l.origin, &l.tlp, &l.digest)
	return l, err
}

// gain counts a report among those that have an indicator.
func (t tx) gain(l listing, value string, row valueRow, now int64) error {
	return t.execOften(`INSERT INTO sightings VALUES (?1, ?2, ?3, 1, ?4, ?4, ?5, ?5, 0) ON CONFLICT DO UPDATE
		SET (value, reports, first, last, modified) = (?3, reports + 1, min(coalesce(first, ?4), ?4), max(coalesce(last, ?4), ?4), ?5)`,
		hashOf(row.typ, value), string(l.tlp), value, row.seen, now)
}

// lose undoes gain, and withdraws the indicator unless the report is about to
// gain it again. The other reports are looked at only if this one was the first or the last.
func (t tx) lose(l listing, value string, row valueRow, withdrawn bool, now int64) error {
	const others = ` FROM indicators i JOIN reports r ON n = report
		WHERE i.value = ?3 COLLATE NOCASE AND i.value = ?3 AND type = ?7 AND NOT rejected AND r.tlp = ?2 AND n != ?6)`
	hash, left := hashOf(row.typ, value), 0
	err := t.scanOften(`UPDATE sightings SET reports = reports - 1, value = iif(reports > 1, value, NULL), modified = ?5,
		revoked = revoked + (reports = 1 AND ?8),
		first = CASE WHEN reports = 1 THEN NULL WHEN first = ?4 THEN (SELECT min(seen)`+others+` ELSE first END,
		last = CASE WHEN reports = 1 THEN NULL WHEN last = ?4 THEN (SELECT max(seen)`+others+` ELSE last END
		WHERE hash = ?1 AND tlp = ?2 RETURNING reports`, []any{hash, string(l.tlp), value, row.seen, now, l.n, string(row.typ), withdrawn}, &left)
	if err == nil && withdrawn {
		err = t.execOften("INSERT OR REPLACE INTO withdrawals VALUES (?, ?, ?, ?, ?, NULL, ?, ?, ?)",
			l.origin, ctimill.IndicatorKey(row.typ, value, l.tlp), l.id, string(l.tlp), now, hash, string(row.typ), value)
	}
	if err == nil && withdrawn && left == 0 {
		err = t.revoke(l, ctimill.IndicatorID(row.typ, value, l.tlp), row.typ, value, now)
	}
	return err
}

// blankValues takes the values out of what a report and its versions have withdrawn.
func (t tx) blankValues(origin string) error {
	return t.exec("UPDATE withdrawals SET value = '' WHERE origin = ?1; UPDATE revocations SET value = '' WHERE origin = ?1", origin)
}
