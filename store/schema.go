package store

import (
	"context"
	"database/sql/driver"
	_ "embed" // for the schema
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sqlite3 "modernc.org/sqlite/lib"
)

// applicationID marks the header of a store: "CTIM" in ASCII.
const applicationID = 0x4354494d

var (
	//go:embed schema/1.sql
	schema1 string
	//go:embed schema/2.sql
	schema2 string
)

// migrations[n] takes a store from format n to n+1, and format 0 is an empty
// file. A released migration never changes.
var migrations = []string{schema1, schema2}

var (
	errForeign = errors.New("not a ctimill store")
	errNewer   = errors.New("made by a newer ctimill")
)

// format returns the format of the file, or why it cannot be used.
func format(t tx) (version int, err error) {
	var application, tables int
	if err := t.row("PRAGMA application_id").Scan(&application); err != nil {
		return 0, err
	}
	if err := t.row("PRAGMA user_version").Scan(&version); err != nil {
		return 0, err
	}
	if application == applicationID && version > len(migrations) {
		return 0, fmt.Errorf("%w: its format is %d, and this one reads up to %d", errNewer, version, len(migrations))
	}
	if application == applicationID && version > 0 {
		return version, nil
	}
	if err := t.row("SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil {
		return 0, err
	}
	if application != 0 || version != 0 || tables > 0 {
		return 0, errForeign
	}
	return 0, nil
}

// probe refuses a foreign or newer file by looking at it without locks, since
// an ordinary connection would fold another program's log into its file. Damage
// is no verdict here: it can be a write that the log will complete.
func (s *Store) probe(ctx context.Context) error {
	db, err := connect(s.path, "mode=ro&immutable=1")
	if err != nil {
		return err
	}
	defer db.Close()
	t, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer t.Rollback() //nolint:errcheck // nothing was written
	var pages int
	version := 0
	if err = t.QueryRowContext(ctx, "PRAGMA page_count").Scan(&pages); err == nil {
		version, err = format(tx{ctx: ctx, sql: t})
	}
	switch {
	case code(err) == sqlite3.SQLITE_CORRUPT:
		return nil
	case err == nil && version == 0 && pages > 0:
		return errForeign // all that it holds is in its log
	}
	return err
}

// migrate brings the file to the newest format, in one transaction.
func (s *Store) migrate(ctx context.Context) error {
	version, err := view(ctx, s, format)
	if err == nil && version < len(migrations) {
		err = s.write(ctx, func(t tx) error {
			version, err := format(t) // another process may have been first
			if err != nil || version == len(migrations) {
				return err
			}
			for _, migration := range migrations[version:] {
				if err := t.exec(migration); err != nil {
					return err
				}
			}
			if err := t.rebuild(); err != nil {
				return err
			}
			// An older release left the words of removed reports in the file.
			if err := t.exec("UPDATE store SET unwiped = EXISTS (SELECT 1 FROM removed)"); err != nil {
				return err
			}
			return t.exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
		})
	}
	if err != nil {
		return err
	}
	// The log comes after the schema, so that probe finds the mark in the file itself.
	return s.explain(whileBusy(ctx, func() error {
		_, err := s.db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	}))
}

// rebuild fills the derived tables from the bodies, and reads their markings again.
func (t tx) rebuild() error {
	rows, err := column[int64](t, "SELECT n FROM reports")
	if err != nil {
		return err
	}
	for _, n := range rows {
		review, err := t.stored(n)
		if err == nil {
			review, err = t.remark(n, review)
		}
		if err != nil {
			return err
		}
		if err := errors.Join(t.indexText(n, review.Found), t.index(n, review)); err != nil {
			return err
		}
	}
	return nil
}

// instant keeps a time in a column as seconds since 1970, and the zero time as NULL.
type instant struct{ *time.Time }

func (i instant) Value() (driver.Value, error) {
	if i.IsZero() {
		return nil, nil
	}
	return i.Unix(), nil
}

func (i instant) Scan(column any) error {
	*i.Time = time.Time{}
	if seconds, ok := column.(int64); ok {
		*i.Time = time.Unix(seconds, 0).UTC()
	}
	return nil
}

// moment is [instant] in milliseconds, for the times of changes.
type moment struct{ *time.Time }

func (m moment) Scan(column any) error {
	*m.Time = time.Time{}
	if milliseconds, ok := column.(int64); ok {
		*m.Time = time.UnixMilli(milliseconds).UTC()
	}
	return nil
}

// asJSON keeps what a pointer points to in a column as JSON.
type asJSON struct{ pointer any }

func (j asJSON) Value() (driver.Value, error) {
	data, err := json.Marshal(j.pointer)
	return string(data), err
}

func (j asJSON) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.pointer)
}
