package export

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/internal/spool"
	"github.com/ctimill/ctimill/internal/terminal"
)

// DefaultFeedTLP is the strictest marking in a feed that others pull, unless
// they are known to be cleared for more.
const DefaultFeedTLP = document.TLPAmber

// NewFeedWriter returns a Writer that makes a folder, or brings it up to date, as
// a MISP feed: a file an event, manifest.json and hashes.csv. The folder then
// holds no events but those of this Writer. An empty [Options.MaxTLP] means
// [DefaultFeedTLP]. A folder with other content is refused.
func NewFeedWriter(dir string, opts Options) *Writer {
	opts.MaxTLP = cmp.Or(opts.MaxTLP, DefaultFeedTLP)
	w := newWriter(opts)
	feed := &feedEncoder{mispEvents: newMISPEvents(w), dir: dir, manifest: map[string]mispHead{}, removals: map[string]*removal{}}
	w.encoder, w.err = feed, cmp.Or(w.err, feed.open())
	return w
}

const (
	feedManifest = "manifest.json"
	feedHashes   = "hashes.csv"
)

var feedEventFile = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.json$`)

type feedEncoder struct {
	mispEvents
	dir                string
	previous, manifest map[string]mispHead // by UUID
	hashes             spool.Buffer
	removals           map[string]*removal // by origin
}

// A removal is all that is left of a report: what its event must delete.
type removal struct {
	report    *ctimill.Withdrawal
	withdrawn []ctimill.Withdrawal
	revoked   []ctimill.Revocation
}

// open reads the manifest that the folder has.
func (e *feedEncoder) open() error {
	data, err := os.ReadFile(filepath.Join(e.dir, feedManifest))
	if errors.Is(err, fs.ErrNotExist) {
		// A first run that was stopped leaves events without a manifest.
		entries, _ := os.ReadDir(e.dir)
		if i := slices.IndexFunc(entries, func(f fs.DirEntry) bool { return !e.owns(f.Name()) && f.Name()[0] != '.' }); i >= 0 {
			return fmt.Errorf("%s is neither empty nor a feed: it holds %s", e.dir, entries[i].Name())
		}
		return nil
	} else if err != nil {
		return err
	}
	err = json.Unmarshal(data, &e.previous)
	if err != nil || slices.ContainsFunc(slices.Collect(maps.Values(e.previous)), func(h mispHead) bool { return h.Creator != mispCreator }) {
		return fmt.Errorf("%s holds a feed that ctimill did not write", e.dir)
	}
	return nil
}

// owns reports whether a file of the folder is an event that a feedEncoder wrote.
func (e *feedEncoder) owns(name string) bool {
	if !feedEventFile.MatchString(name) {
		return false
	}
	f, err := os.Open(filepath.Join(e.dir, name))
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 4096))
	return bytes.Contains(head, []byte(mispCreator.UUID))
}

func (e *feedEncoder) add(r *ctimill.Report) error {
	if event := e.event(r); event != nil {
		return e.save(event, r.TLP)
	}
	return nil
}

func (e *feedEncoder) removal(origin string) *removal {
	if e.removals[origin] == nil {
		e.removals[origin] = new(removal)
	}
	return e.removals[origin]
}

func (e *feedEncoder) withdraw(w ctimill.Withdrawal) {
	if r := e.removal(w.Origin); w.Key != "" {
		r.withdrawn = append(r.withdrawn, w)
	} else if !w.Standing && e.gate.Allows(w.TLP) {
		r.report = &w
	}
}

func (e *feedEncoder) revoke(revocation ctimill.Revocation) error {
	r := e.removal(revocation.Origin)
	r.revoked = append(r.revoked, revocation)
	return nil
}

// saveRemoval empties the event of a report that is gone. A feed cannot delete an event.
func (e *feedEncoder) saveRemoval(origin string, r *removal) error {
	event := newEvent(origin, r.report.Time, r.report.Time)
	event.Info, event.Tags = "Withdrawn report", mispTags(&ctimill.Report{TLP: r.report.TLP})
	gone := append(e.gone(r.withdrawn, r.revoked), ctimill.Withdrawal{Key: mispSummary}, ctimill.Withdrawal{Key: mispLink})
	event.attributes = func(yield func(mispAttribute) bool) {
		for _, w := range gone {
			if !yield(event.deleted(w.Key, "", "")) {
				return
			}
		}
	}
	return e.save(event, "")
}

// save writes an event unless the folder has it as it is. A changed event gets a
// newer timestamp than it had, also within one second, or MISP would pass it over.
func (e *feedEncoder) save(event *mispEvent, marking document.TLP) error {
	path, own := filepath.Join(e.dir, event.UUID+".json"), event.Timestamp
	previous, known := e.previous[event.UUID]
	if known {
		event.Timestamp = previous.Timestamp
	}
	if !known || !holds(path, event) {
		if event.Timestamp = own; known {
			event.Timestamp = max(own, previous.Timestamp+1)
		}
		if err := e.write(path, event.write, marking); err != nil {
			return err
		}
	}
	e.manifest[event.UUID] = event.mispHead
	for a := range event.attributes {
		if _, err := fmt.Fprintf(&e.hashes, "%x,%s\n", md5.Sum([]byte(a.Value)), event.UUID); err != nil {
			return err
		}
	}
	return nil
}

func holds(path string, event *mispEvent) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	stored, wanted := sha256.New(), sha256.New()
	_, err = io.Copy(stored, f)
	return err == nil && event.write(wanted) == nil && bytes.Equal(stored.Sum(nil), wanted.Sum(nil))
}

func (e *feedEncoder) write(path string, write func(io.Writer) error, marking document.TLP) error {
	if err := os.MkdirAll(e.dir, 0o777); err != nil {
		return err
	}
	return atomicfile.WriteGuarded(path, write, func() bool { return Restricted(marking) })
}

func (e *feedEncoder) close() error {
	defer e.hashes.Close()
	e.tell()
	for _, origin := range slices.Sorted(maps.Keys(e.removals)) {
		if r := e.removals[origin]; r.report != nil && !e.seen[origin] {
			if err := e.saveRemoval(origin, r); err != nil {
				return err
			}
		}
	}
	err := e.write(filepath.Join(e.dir, feedManifest), func(w io.Writer) error { return terminal.WriteJSON(w, e.manifest) }, e.gate.Marking())
	if err != nil {
		return err
	}
	err = e.write(filepath.Join(e.dir, feedHashes), func(w io.Writer) error {
		_, err := e.hashes.WriteTo(w)
		return err
	}, e.gate.Marking())
	entries, readErr := os.ReadDir(e.dir)
	for _, entry := range entries {
		name := entry.Name()
		if _, current := e.manifest[name[:len(name)-len(filepath.Ext(name))]]; !current && e.owns(name) {
			err = cmp.Or(err, os.Remove(filepath.Join(e.dir, name)))
		}
	}
	return cmp.Or(err, readErr)
}
