// Package store keeps reports in one SQLite file, with analysts' verdicts on
// them, and searches and correlates them.
//
// A report's ID is the SHA-256 of its document. The store holds each report as
// it was analysed and applies the verdicts on the way out, so they outlive a
// new analysis. Every change is one transaction. A [Store] is safe for
// concurrent use, and several processes can write to one file.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("not in the store")
	// ErrInvalid marks a query or a verdict that makes no sense.
	ErrInvalid = errors.New("invalid")
)

// patience is how long a writer waits for another one's transaction.
const patience = 5 * time.Minute

// A Store is an open store file.
type Store struct {
	path string
	id   string
	db   *sql.DB
	// writing queues this process's writers, which would otherwise poll.
	writing chan struct{}
}

// Open opens the store at path, which must exist. It upgrades a store of an
// older format, and refuses a newer or foreign file without changing it.
func Open(ctx context.Context, path string) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such store (\"ctimill analyze --store\" makes one)", path)
	}
	return Create(ctx, path)
}

// Create is [Open], but makes an empty store if there is no file at path. Only
// its owner can read a new store, since reports can be confidential.
func Create(ctx context.Context, path string) (*Store, error) {
	s := &Store{path: path, writing: make(chan struct{}, 1)}
	if err := s.open(ctx); err != nil {
		if s.db != nil {
			s.db.Close()
		}
		return nil, err
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	file, err := os.OpenFile(s.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := os.Stat(s.path); err != nil {
		return err
	} else if !info.Mode().IsRegular() || info.Size() == 1 { // SQLite takes a file of one byte for an empty one
		return fmt.Errorf("%s: %w", s.path, errForeign)
	}
	if err := s.probe(ctx); err != nil {
		return s.explain(err)
	}
	s.db, err = connect(s.path, "mode=rw&_txlock=immediate&_pragma=busy_timeout(500)"+
		"&_pragma=foreign_keys(1)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-32768)&_pragma=wal_autocheckpoint(4000)")
	if err != nil {
		return err
	}
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.read(ctx, func(tx tx) error { return tx.row("SELECT id FROM store").Scan(&s.id) })
}

func connect(path, settings string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings}
	return sql.Open("sqlite", address.String())
}

// Close closes the store.
func (s *Store) Close() error { return s.explain(s.db.Close()) }

// ID returns the random name that the store got when it was made.
func (s *Store) ID() string { return s.id }

// A tx is a transaction with its context.
type tx struct {
	ctx context.Context
	sql *sql.Tx
}

// read runs f on one consistent state of the store.
func (s *Store) read(ctx context.Context, f func(tx) error) error {
	return s.transact(ctx, &sql.TxOptions{ReadOnly: true}, f)
}

// write runs f as one transaction, once no other writer is at work.
func (s *Store) write(ctx context.Context, f func(tx) error) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.transact(ctx, nil, f)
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
		if err := f(tx{ctx, t}); err != nil {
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
		return fmt.Errorf("%s: a store needs permission to read and write both the file and its folder: %w", s.path, err)
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%s: another program has kept the store locked for %v: %w", s.path, patience, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

func (t tx) exec(query string, args ...any) error {
	_, err := t.sql.ExecContext(t.ctx, query, args...)
	return err
}

// execEach runs one statement with each list of arguments.
func (t tx) execEach(query string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	statement, err := t.sql.PrepareContext(t.ctx, query)
	if err != nil {
		return err
	}
	defer statement.Close()
	for _, args := range rows {
		// Watching the context would cost a goroutine a row; the transaction watches it.
		if _, err := statement.Exec(args...); err != nil {
			return err
		}
	}
	return nil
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
