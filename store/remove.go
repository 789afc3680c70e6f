package store

import (
	"context"
)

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
