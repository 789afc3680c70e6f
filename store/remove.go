package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ctimill/ctimill"
)

// Remove removes reports with their verdicts and earlier versions: all of them,
// or none if one is not in the store. See [Query.Reports] for the ways to name
// one; the id of an earlier version removes that alone.
//
// It then writes the file anew, so that none of their words stay in it. That
// takes time and free space in proportion to the store: remove many in one call.
func (s *Store) Remove(ctx context.Context, names ...string) (removed []Summary, err error) {
	err = s.write(ctx, func(t tx) error {
		var reports []string
		removed = nil
		for _, name := range names {
			v, err := t.version(name)
			if errors.Is(err, ErrNotFound) {
				reports = append(reports, name)
				continue
			} else if err != nil {
				return err
			}
			removed = append(removed, Summary{ID: v.ID, Source: v.Source, Title: v.Title, TLP: v.TLP})
			var origin string
			err = t.row("DELETE FROM versions WHERE id = ? RETURNING (SELECT origin FROM reports WHERE n = report)", v.ID).Scan(&origin)
			if err := errors.Join(err, t.blankValues(origin)); err != nil {
				return err
			}
		}
		if len(reports) > 0 {
			selected, err := t.search(Query{Reports: reports})
			if err != nil {
				return err
			}
			for _, r := range selected {
				if err := t.remove(r); err != nil {
					return err
				}
			}
			removed = append(removed, selected...)
		}
		if len(removed) == 0 {
			return nil
		}
		return t.exec(forget)
	})
	if err != nil {
		removed = nil
	}
	if err == nil || errors.Is(err, ErrNotFound) { // the same removal may have been interrupted
		err = errors.Join(err, s.wipe(ctx))
	}
	return removed, err
}

// remove deletes a report, and notes that it and its indicators are withdrawn.
func (t tx) remove(r Summary) error {
	now, err := t.tick()
	if err != nil {
		return err
	}
	was, err := t.listing(r.n)
	if err != nil {
		return err
	}
	err = errors.Join(t.indexValues(was, was, new(ctimill.Report), now), t.indexKeys(was, nil, now), t.withdrawReport(r.n, now),
		t.blankValues(was.origin), t.dropClaims(r.n, r.TLP))
	if err != nil {
		return err
	}
	return t.exec(`
		DELETE FROM places WHERE id = ?2 OR id IN (SELECT id FROM removed WHERE successor = ?2);
		UPDATE removed SET successor = NULL WHERE successor = ?2;
		INSERT INTO removed VALUES (?2, NULL);
		DELETE FROM words WHERE rowid = ?1;
		DELETE FROM spellings WHERE rowid = ?1;
		DELETE FROM keywords WHERE rowid = ?1;
		DELETE FROM reports WHERE n = ?1`, r.n, r.ID)
}

// forget deletes the names that only removed reports had.
const forget = `
	DELETE FROM names WHERE id NOT IN (SELECT id FROM mentions);
	DELETE FROM decisions WHERE EXISTS (
		SELECT 1 FROM json_each(json_array(head, tail)) AS e, json_each('["group","campaign","malware","tool"]') AS type
		WHERE e.value GLOB type.value || ':*' AND NOT EXISTS (SELECT 1 FROM mentions WHERE id = e.value));
	UPDATE store SET unwiped = unwiped + 1`

// wipe clears what removals have left in the indexes of words, in free space
// and in the log. The store remembers that it is due until it has succeeded.
func (s *Store) wipe(ctx context.Context) error {
	var due int
	err := s.write(ctx, func(t tx) error {
		if err := t.row("SELECT unwiped FROM store").Scan(&due); err != nil || due == 0 {
			return err
		}
		return t.exec(`INSERT INTO words (words) VALUES ('optimize');
			INSERT INTO spellings (spellings) VALUES ('optimize');
			INSERT INTO keywords (keywords) VALUES ('optimize')`)
	})
	if err == nil && due > 0 {
		err = s.inTurn(ctx, func() error { return s.explain(s.rewrite(ctx)) })
	}
	if err == nil && due > 0 {
		err = s.write(ctx, func(t tx) error { return t.exec("UPDATE store SET unwiped = 0 WHERE unwiped = ?", due) })
	}
	if err != nil {
		return fmt.Errorf("the words of removed reports are not yet wiped from the file; remove them again to finish: %w", err)
	}
	return nil
}

// rewrite writes the file anew and empties the log, once no reader needs either.
func (s *Store) rewrite(ctx context.Context) error {
	err := whileBusy(ctx, func() error {
		_, err := s.db.ExecContext(ctx, "VACUUM")
		return err
	})
	for start, busy := time.Now(), true; err == nil && busy; time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			return fmt.Errorf("another program has been reading %s for %v", s.path, patience)
		}
		err = s.db.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int))
	}
	return err
}

// Removed returns the ids of the reports that were removed or superseded.
func (s *Store) Removed(ctx context.Context) ([]string, error) {
	return view(ctx, s, func(t tx) ([]string, error) { return column[string](t, "SELECT id FROM removed ORDER BY id") })
}
