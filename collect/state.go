package collect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/ctimill/ctimill/internal/atomicfile"
)

const formatVersion = 1

// versioned starts every file that the collector keeps.
type versioned struct {
	Version int `json:"version"`
}

func (v *versioned) version() *int { return &v.Version }

type stored interface{ version() *int }

// readJSON leaves v as it is if the file does not exist.
func readJSON(path string, v stored) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	err = json.Unmarshal(data, v)
	if *v.version() > formatVersion {
		return fmt.Errorf("%s has version %d, which needs a newer ctimill", path, *v.version())
	} else if err != nil {
		return fmt.Errorf("%s is damaged; delete it to fetch again what it described: %w", path, err)
	}
	return nil
}

func writeJSON(path string, v stored, private bool) error {
	*v.version() = formatVersion
	data, err := json.MarshalIndent(v, "", " ")
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'), private)
}

// writeFile writes a file whole or not at all. Only its owner can read a private
// one, as all in the state folder are; any other keeps its permissions.
func writeFile(path string, data []byte, private bool) error {
	write := func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
	return atomicfile.WriteGuarded(path, write, func() bool { return private })
}

// A state is what remains to be done for a source. A listing is marked as read
// in the same write that queues what it holds, so a run may end at any moment.
type state struct {
	versioned
	Read    map[string]readListing `json:"read"` // by address; later pages are not kept
	Pages   []page                 `json:"pages,omitempty"`
	Entries []entry                `json:"entries,omitempty"`
}

type readListing struct {
	validators
	Hash  string   `json:"hash"`
	Parts []string `json:"parts,omitempty"`
}

// A page is a listing to read.
type page struct {
	URL   string `json:"url"`
	Older bool   `json:"older,omitempty"` // it continues another
	// History makes the walk go on past pages that bring nothing new.
	History bool `json:"history,omitempty"`
	retry
}

// A retry says when to try again what failed. Nothing is ever given up.
type retry struct {
	Failures int       `json:"failures,omitempty"`
	After    time.Time `json:"after,omitzero"`
	Error    string    `json:"error,omitempty"`
}

// fail puts off the next try by a day, then two, four and so on. A passing
// error is first tried in each of the next three runs.
func (r *retry) fail(err error, now time.Time) {
	r.Error = err.Error()
	if errors.Is(err, errLater) {
		return
	}
	r.Failures++
	doublings := r.Failures - 4
	if _, ok := errors.AsType[lasting](err); ok {
		doublings = r.Failures - 1
	}
	if doublings >= 0 {
		r.After = now.Add(24 * time.Hour << min(doublings, 8))
	}
}

// waits are the times until which hosts asked to be left alone. They outlast
// the process.
type waits struct {
	versioned
	Until map[string]time.Time `json:"until"`

	mu   sync.Mutex
	path string
}

func (w *waits) until(host string) time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.Until[host]
}

func (w *waits) set(host string, until time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if !until.After(now) {
		return nil
	}
	if w.Until == nil {
		w.Until = make(map[string]time.Time)
	}
	maps.DeleteFunc(w.Until, func(_ string, t time.Time) bool { return t.Before(now) })
	w.Until[host] = until
	return writeJSON(w.path, w, true)
}
