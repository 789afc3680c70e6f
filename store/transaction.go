package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// patience is how long a writer waits for another one's transaction.
const patience = 5 * time.Minute

// A tx is a transaction with its context.
type tx struct {
	ctx context.Context
	sql *sql.Tx
	*knowledge
	statements map[string]*sql.Stmt // they end with the transaction
}

// read runs f on one consistent state of the store.
func (s *Store) read(ctx context.Context, f func(tx) error) error {
	return s.transact(ctx, &sql.TxOptions{ReadOnly: true}, f)
}

// write runs f as one transaction, once no other writer is at work.
func (s *Store) write(ctx context.Context, f func(tx) error) error {
	return s.inTurn(ctx, func() error { return s.transact(ctx, nil, f) })
}

// inTurn runs f once no other writer of this process is at work.
func (s *Store) inTurn(ctx context.Context, f func() error) error {
	if s.readOnly {
		return fmt.Errorf("%s: %w", s.path, ErrReadOnly)
	}
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return f()
}

// transact runs f again if it found the file locked, which happens only before
// its first statement has had a result.
func (s *Store) transact(ctx context.Context, opts *sql.TxOptions, f func(tx) error) error {
	return s.explain(whileBusy(ctx, func() error {
		t, err := s.db.BeginTx(ctx, opts)
		if err != nil {
			return err
		}
		defer t.Rollback() //nolint:errcheck // fails only where the transaction is over
		if err := f(tx{ctx, t, s.known.Load(), map[string]*sql.Stmt{}}); err != nil {
			return err
		}
		return t.Commit()
	}))
}

// whileBusy repeats f for as long as another process holds the lock. SQLite's
// own waiting cannot be interrupted, and is skipped where it fears a deadlock.
func whileBusy(ctx context.Context, f func() error) error {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		err := f()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if code(err) != sqlite3.SQLITE_BUSY || time.Since(start) > patience {
			return err
		}
	}
}

// code returns the primary result code of an error of SQLite, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// explain names the store in an error about the file, and says what to do.
func (s *Store) explain(err error) error {
	switch code(err) {
	case 0:
		if errors.Is(err, errForeign) || errors.Is(err, errNewer) {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		return err
	case sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%s: %w", s.path, errForeign)
	case sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR:
		return fmt.Errorf("%s: the disk is full or failing; what was stored is safe, so make room and run the command again: %w", s.path, err)
	case sqlite3.SQLITE_CORRUPT:
		return fmt.Errorf("%s: the store is damaged: %w", s.path, err)
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return fmt.Errorf("%s: no permission for the file or its folder: %w", s.path, err)
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%s: another program has kept the store locked for %v: %w", s.path, patience, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

func (t tx) exec(query string, args ...any) error {
	_, err := t.sql.ExecContext(t.ctx, query, args...)
	return err
}

// prepared returns a statement that is parsed once for the transaction.
func (t tx) prepared(query string) (statement *sql.Stmt, err error) {
	if statement = t.statements[query]; statement == nil {
		if statement, err = t.sql.PrepareContext(t.ctx, query); err == nil {
			t.statements[query] = statement
		}
	}
	return statement, err
}

// execOften is exec for a statement that runs for each of many rows. Watching
// the context would cost a goroutine a row; the transaction watches it.
func (t tx) execOften(query string, args ...any) error {
	statement, err := t.prepared(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

// scanOften is the same for a query of one row.
func (t tx) scanOften(query string, args []any, fields ...any) error {
	statement, err := t.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(fields...)
}

func (t tx) row(query string, args ...any) *sql.Row {
	return t.sql.QueryRowContext(t.ctx, query, args...)
}

// each scans every row of a query into the fields, and then calls f.
func (t tx) each(query string, args, fields []any, f func() error) error {
	rows, err := t.sql.QueryContext(t.ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := f(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect returns the rows of a query; fields says where in a T each column goes.
func collect[T any](t tx, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var row T
	all := []T{}
	err := t.each(query, args, fields(&row), func() error {
		all = append(all, row)
		row = *new(T)
		return nil
	})
	return all, err
}

// column returns the rows of a query that has one column.
func column[T any](t tx, query string, args ...any) ([]T, error) {
	return collect(t, func(v *T) []any { return []any{v} }, query, args...)
}

// view returns what f computes from one consistent state of the store.
func view[T any](ctx context.Context, s *Store, f func(tx) (T, error)) (value T, err error) {
	err = s.read(ctx, func(t tx) error {
		value, err = f(t)
		return err
	})
	return value, err
}

// stream yields what f passes on from one consistent state of the store, and
// then f's error, if it has one.
func stream[T any](ctx context.Context, s *Store, f func(t tx, pass func(T) error) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		stopped := false
		err := s.read(ctx, func(t tx) error {
			return f(t, func(v T) error {
				if stopped = !yield(v, nil); stopped {
					return context.Canceled
				}
				return nil
			})
		})
		if err != nil && !stopped {
			yield(*new(T), err)
		}
	}
}
