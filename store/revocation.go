package store

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

// Revocations is [Store.Withdrawals] for STIX, in which nothing that was revoked returns.
func (s *Store) Revocations(ctx context.Context, limit document.TLP, after time.Time) iter.Seq2[ctimill.Revocation, error] {
	return stream(ctx, s, func(t tx, pass func(ctimill.Revocation) error) error {
		return t.revocations(limit, "time > ?", after.UnixMilli(), pass)
	})
}

func (t tx) revocations(limit document.TLP, where string, arg any, pass func(ctimill.Revocation) error) error {
	if err := checkMarking(limit); err != nil {
		return err
	}
	var r ctimill.Revocation
	return t.each("SELECT key, generation, origin, tlp, time, type, value FROM revocations WHERE "+where+" AND "+amongMarkings+" ORDER BY time, key",
		[]any{arg, markingsUpTo(limit)}, []any{&r.Key, &r.Generation, &r.Origin, &r.TLP, moment{&r.Time}, &r.Type, &r.Value},
		func() error { return pass(r) })
}

// addRevocations adds those of a report's origin to its history.
func (t tx) addRevocations(h *ctimill.History, r *ctimill.Report, limit document.TLP) error {
	var keys []string
	return t.revocations(limit, "origin = ?", h.Origin, func(revoked ctimill.Revocation) error {
		if h.Revoked = append(h.Revoked, revoked); keys == nil {
			keys = keysOf(r, h.Origin)
		}
		if _, back := slices.BinarySearch(keys, string(revoked.Key)); back {
			h.Generations[revoked.Key]++
		}
		return nil
	})
}

// keysOf returns a report's [ctimill.RecordKeys] in order.
func keysOf(r *ctimill.Report, origin string) []string {
	record := r.Keys(origin)
	keys := []string{string(record.Report)}
	for _, id := range append(record.Claims, record.Rules...) {
		keys = append(keys, string(id))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// indexKeys notes the keys that a report has now, and revokes the others that it had.
func (t tx) indexKeys(was listing, keys []string, now int64) error {
	var stored string
	if err := unlessNoRows(t.row("SELECT keys FROM records WHERE report = ?", was.n).Scan(&stored)); err != nil {
		return err
	}
	for key := range strings.FieldsSeq(stored) {
		if _, kept := slices.BinarySearch(keys, key); !kept {
			if err := t.revoke(was, stix.ID(key), "", "", now); err != nil {
				return err
			}
		}
	}
	if current := strings.Join(keys, "\n"); current != stored {
		return t.exec("INSERT OR REPLACE INTO records VALUES (?, ?)", was.n, current)
	}
	return nil
}

func (t tx) revoke(l listing, key stix.ID, typ ioc.Type, value string, now int64) error {
	return t.execOften("INSERT INTO revocations VALUES (?1, (SELECT count(*) FROM revocations WHERE key = ?1), ?2, ?3, ?4, ?5, ?6)",
		string(key), l.origin, string(l.tlp), now, string(typ), value)
}
