// Package store keeps reports in one SQLite file, with analysts' verdicts on
// them, and answers questions about them.
//
// [Open] a store, and then:
//
//   - [Store.Search] finds where a value, a name or some words were seen;
//   - [Store.Profile] says what is known of a group, a piece of software or a CVE;
//   - [Store.Related] finds the reports nearest to one;
//   - [Store.Reports] streams a selection, as package export takes it;
//   - [Store.Put] adds a report, and [Store.Judge] corrects it.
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
	"sync"
	"sync/atomic"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// Errors that callers tell apart.
var (
	ErrNotFound = errors.New("not in the store")
	// ErrInvalid marks a query or a verdict that makes no sense.
	ErrInvalid  = errors.New("invalid")
	ErrReadOnly = errors.New("the store is read-only: to change it, you need permission to write both the file and its folder")
)

// A Store is an open store file.
type Store struct {
	path     string
	id       string
	db       *sql.DB
	readOnly bool
	scratch  string // the folder of a private copy, if db is one
	known    atomic.Pointer[knowledge]
	// writing queues this process's writers, which would otherwise poll.
	writing chan struct{}
}

// Open opens the store at path, which must exist. It upgrades a store of an
// older format, and refuses a newer or foreign file without changing it. A store
// that cannot be written is opened for reading, and nothing is made beside it.
func Open(ctx context.Context, path string) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: no such store (\"ctimill analyze --store\" makes one)", path)
	}
	s := &Store{path: path, writing: make(chan struct{}, 1)}
	s.UseGraph(nil)
	if err := s.open(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Create is [Open] for writing, and makes an empty store if there is no file at
// path. Only its owner can read a new store, since reports can be confidential.
func Create(ctx context.Context, path string) (*Store, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, private)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	s, err := Open(ctx, path)
	if err == nil && s.readOnly {
		s.Close()
		return nil, fmt.Errorf("%s: %w", path, ErrReadOnly)
	}
	return s, err
}

// private is the mode of a store. SQLite gives it to the files beside it too.
const private = 0o600

const forWriting = "mode=rw&_txlock=immediate&_pragma=busy_timeout(500)" +
	"&_pragma=foreign_keys(1)&_pragma=synchronous(NORMAL)&_pragma=cache_size(-32768)&_pragma=wal_autocheckpoint(4000)"

func (s *Store) open(ctx context.Context) error {
	info, err := os.Stat(s.path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() || info.Size() == 1 { // SQLite takes a file of one byte for an empty one
		return fmt.Errorf("%s: %w", s.path, errForeign)
	}
	if err := s.probe(ctx); err != nil {
		return s.explain(err)
	}
	file, err := filepath.EvalSymlinks(s.path) // SQLite keeps its log beside the file itself
	if err != nil {
		return err
	}
	if writable(file) && writable(filepath.Dir(file)) {
		if info.Size() == 0 {
			_ = os.Chmod(file, private) // some file systems have no modes
		}
		err = s.openForWriting(ctx, file)
	} else {
		err = s.openForReading(ctx, file)
		s.readOnly = true
	}
	if err != nil {
		return err
	}
	return s.read(ctx, func(tx tx) error { return tx.row("SELECT id FROM store").Scan(&s.id) })
}

func (s *Store) openForWriting(ctx context.Context, file string) (err error) {
	if s.db, err = connect(file, forWriting); err != nil {
		return err
	}
	return s.migrate(ctx)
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
func (s *Store) Close() (err error) {
	if s.db != nil {
		err = s.explain(s.db.Close())
	}
	return errors.Join(err, os.RemoveAll(s.scratch))
}

// ID returns the random name that the store got when it was made.
func (s *Store) ID() string { return s.id }

// ReadOnly reports whether the store refuses every change, with [ErrReadOnly].
func (s *Store) ReadOnly() bool { return s.readOnly }

// knowledge is a graph with its advisor, each made when it is first needed.
type knowledge struct {
	graph   func() *kg.Graph
	advisor func() (*ctimill.Advisor, error)
}

// UseGraph sets the knowledge graph in which names are looked up, and from which
// corrected reports get their advice. The default, and nil, is the built-in one.
func (s *Store) UseGraph(g *kg.Graph) {
	graph := builtin.Graph
	if g != nil {
		graph = func() *kg.Graph { return g }
	}
	s.known.Store(&knowledge{graph, sync.OnceValues(func() (*ctimill.Advisor, error) { return ctimill.NewAdvisor(graph()) })})
}
