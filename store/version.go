package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

// A Version is an earlier version of a stored report. It takes no part in
// searches and exports until it is restored.
type Version struct {
	ID         string       `json:"id"`
	Source     string       `json:"source"`
	Title      string       `json:"title"`
	TLP        document.TLP `json:"tlp,omitempty"` // never looser than the report's
	Superseded time.Time    `json:"superseded"`
	Report     string       `json:"report"` // the id of the current version
}

// Versions returns the earlier versions of the selected reports, the most
// recently superseded first.
func (s *Store) Versions(ctx context.Context, q Query) ([]Version, error) {
	return view(ctx, s, func(t tx) ([]Version, error) {
		p, err := t.plan(q)
		if err != nil {
			return nil, err
		}
		return t.versions("v.report IN (SELECT n FROM reports WHERE "+p.where+") AND v."+amongMarkings, append(p.args, markingsUpTo(q.MaxTLP))...)
	})
}

func (t tx) versions(where string, args ...any) ([]Version, error) {
	var (
		all     = []Version{}
		v       Version
		current document.TLP
	)
	err := t.each("SELECT v.id, v.source, v.title, v.tlp, v.time, r.id, r.tlp FROM versions v JOIN reports r ON n = v.report WHERE "+where+" ORDER BY v.time DESC",
		args, []any{&v.ID, &v.Source, &v.Title, &v.TLP, moment{&v.Superseded}, &v.Report, &current}, func() error {
			v.TLP = v.TLP.Stricter(current)
			all = append(all, v)
			return nil
		})
	return all, err
}

// version returns the earlier version whose id starts with a prefix.
func (t tx) version(prefix string) (Version, error) {
	found, err := t.versions("v.id = ?1 OR length(?1) >= 8 AND v.id BETWEEN ?1 AND ?1 || 'g'", strings.ToLower(prefix))
	if err == nil && len(found) != 1 {
		err = fmt.Errorf("an earlier version with the id %q is %w", prefix, ErrNotFound)
	}
	return first(found), err
}

// Restore makes an earlier version a report again, with the verdicts that it
// had, beside the later version. Eight characters of its id are enough.
func (s *Store) Restore(ctx context.Context, id string) (restored Summary, err error) {
	err = s.write(ctx, func(t tx) error {
		v, err := t.version(id)
		if err != nil {
			return err
		}
		var body []byte
		if err := t.row("SELECT body FROM versions WHERE id = ?", v.ID).Scan(&body); err != nil {
			return err
		}
		r, err := decode(body)
		if err != nil {
			return err
		}
		n, err := t.newRow(v.ID)
		if err != nil {
			return err
		}
		if err := t.reclaim(n, v.ID); err != nil {
			return err
		}
		if err := t.fillRow(n, &Draft{id: v.ID, report: r}); err != nil {
			return err
		}
		if err := t.reindex(n); err != nil {
			return err
		}
		restored, err = t.summary(n)
		return err
	})
	return restored, err
}

// supersede keeps the report in row n as a version, so that the row can take its
// successor. A correction of the marking was of that text, and does not pass on.
func (t tx) supersede(n int64, successor *ctimill.Report) error {
	old, err := t.stored(n)
	if err != nil {
		return err
	}
	now, err := t.tick()
	if err != nil {
		return err
	}
	for _, statement := range []string{
		`INSERT INTO versions SELECT id, n, source, title, tlp, ?2,
			(SELECT json_group_array(json_array(subject, value, json(verdict))) FROM verdicts WHERE report = n AND subject != 'marking'),
			(SELECT body FROM bodies WHERE report = n) FROM reports WHERE n = ?1`,
		"DELETE FROM changes WHERE report = ?1",
		"UPDATE reports SET marked = tlp WHERE n = ?1",
		"UPDATE removed SET successor = ?4 WHERE successor = ?3",
		"INSERT INTO removed VALUES (?3, ?4)",
	} {
		if err := t.exec(statement, n, now, old.Summary.ID, successor.SHA256); err != nil {
			return err
		}
	}
	return errors.Join(t.passVerdicts(old, successor), t.withdrawReport(n, now))
}

// passVerdicts fits a report's verdicts to its later version, so that they bring
// back no value, name or sentence that the author has taken out.
func (t tx) passVerdicts(old *Review, next *ctimill.Report) error {
	takenOut := map[string]bool{}
	for in := range values(old.Found) {
		takenOut[in.Value] = true
	}
	for in := range values(next) {
		delete(takenOut, in.Value)
	}
	for _, e := range old.Found.Entities {
		takenOut[e.ID] = len(occurrences(next.Text, e.Name)) == 0
	}
	for _, r := range old.records {
		key := r.key()
		if r.Evidence = relocateAll(next, r.Evidence); r.Technique != nil {
			r.Technique.Evidence = relocateAll(next, r.Technique.Evidence)
		}
		if r.Subject == Marking || takenOut[r.Value] || r.Claim != nil && (takenOut[r.Claim.Source] || takenOut[r.Claim.Target]) {
			r = nil
		}
		if err := t.setVerdict(old.Summary.n, key, r); err != nil {
			return err
		}
	}
	return nil
}

// reclaim gives row n what the store kept of a document that was superseded or removed.
func (t tx) reclaim(n int64, id string) error {
	kept, err := t.versions("v.id = ?", id)
	if err != nil {
		return err
	}
	if len(kept) > 0 {
		if _, err := t.tighten(n, kept[0].TLP); err != nil {
			return err
		}
		err := t.exec(`INSERT OR IGNORE INTO verdicts SELECT ?1, value ->> 0, value ->> 1, value -> 2
			FROM versions, json_each(verdicts) WHERE versions.id = ?2; DELETE FROM versions WHERE id = ?2`, n, id)
		if err != nil {
			return err
		}
	}
	return t.exec("DELETE FROM removed WHERE id = ?", id)
}
