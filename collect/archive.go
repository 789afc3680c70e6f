package collect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ctimill/ctimill/document"
)

const (
	sidecarSuffix = ".meta.json"
	stateFolder   = ".collect" // hidden, so that no command takes it for input
)

var extensions = map[document.Format]string{
	document.HTML: ".html", document.PDF: ".pdf", document.DOCX: ".docx", document.Markdown: ".md", document.CSV: ".csv", document.Text: ".txt",
}

// A record is the sidecar of a saved article.
type record struct {
	versioned
	URL         string            `json:"url"`
	Title       string            `json:"title"`
	Date        time.Time         `json:"date,omitzero"`
	DateKind    document.DateKind `json:"date_kind,omitempty"` // absent if the feed gave the date
	Publisher   string            `json:"publisher,omitempty"`
	SourceType  string            `json:"source_type,omitempty"`
	ContentType string            `json:"content_type,omitempty"`
	Threat      bool              `json:"threat"`
	Score       float64           `json:"score"`
	Unreadable  string            `json:"unreadable,omitempty"` // why a PDF has no verdict
	Wall        bool              `json:"wall,omitempty"`       // another address gave the same few words
	LinkedFrom  string            `json:"linked_from,omitempty"`
	PDFs        []string          `json:"pdfs,omitempty"`
	Fetched     time.Time         `json:"fetched"`
	SHA256      string            `json:"sha256"`
	TextHash    string            `json:"text_hash"`
	validators
	// Key names the entry that brought the article. Stamps holds, for each entry
	// that leads to it, the stamp of each source that lists that entry.
	Key    string                       `json:"key"`
	Stamps map[string]map[string]string `json:"stamps"`

	path   string
	brief  bool   // its text is short enough to be a notice
	marked bool   // a download is TLP:GREEN or stricter, so that its files are private
	text   string // of a download, until it is put
}

func (r *record) write() error { return writeJSON(r.path+sidecarSuffix, r, r.marked) }

// owns reports whether key names the article itself, and not another address
// that once had the same text.
func (r *record) owns(key string) bool { return key == r.Key || key == entry{URL: r.URL}.key() }

// An archive is the folder of saved articles. The sidecars are its only index,
// so that it cannot disagree with them. It is safe for concurrent use.
type archive struct {
	dir  string
	lock *flock.Flock

	mu     sync.Mutex
	byKey  map[string]*record
	byText map[string]*record
}

// openArchive takes the folder for this process, and reads its sidecars.
func openArchive(dir string) (*archive, error) {
	if err := os.MkdirAll(filepath.Join(dir, stateFolder), 0o777); err != nil {
		return nil, err
	}
	a := &archive{dir: dir, lock: flock.New(filepath.Join(dir, stateFolder, "lock")), byKey: make(map[string]*record), byText: make(map[string]*record)}
	if locked, err := a.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s: another process is collecting into this folder", dir)
	}
	if err := a.scan(); err != nil {
		return nil, errors.Join(err, a.close())
	}
	return a, nil
}

func (a *archive) close() error { return a.lock.Unlock() }

func (a *archive) scan() error {
	folder := os.DirFS(a.dir)
	names, err := fs.Glob(folder, "*/*")
	if err != nil {
		return err
	}
	for _, name := range names {
		path := filepath.Join(a.dir, name)
		if unfinished, _ := filepath.Match(".ctimill-*.tmp", filepath.Base(name)); unfinished {
			_ = os.Remove(path) // it does no harm if it stays
		}
		path, ok := strings.CutSuffix(path, sidecarSuffix)
		if !ok {
			continue
		}
		r := &record{path: path}
		if err := readJSON(path+sidecarSuffix, r); err != nil {
			return err
		}
		if _, err := os.Stat(path); err == nil && r.Key != "" && r.Stamps != nil {
			a.index(r)
		}
	}
	return nil
}

func (a *archive) index(r *record) {
	for key := range r.Stamps {
		if other := a.byKey[key]; other == nil || !r.Fetched.Before(other.Fetched) {
			a.byKey[key] = r
		}
	}
	a.byText[r.TextHash] = r
}

// A standing is what the archive has of an entry.
type standing struct {
	saved   bool
	current bool // the source has not said that it changed
	validators
	url  string
	pdfs []string
}

// look returns the standing of an entry. An article that another source brought
// is current, and from now on has this source's stamp too.
func (a *archive) look(key, source, stamp string) (standing, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.byKey[key]
	if r == nil {
		return standing{}, nil
	}
	known, listed := r.Stamps[key][source]
	s := standing{saved: true, current: !listed || known == stamp || stamp == "", url: r.URL, pdfs: r.PDFs}
	if r.owns(key) {
		s.validators = r.validators
	}
	if !listed {
		return s, a.stamp(r, key, source, stamp)
	}
	return s, nil
}

// confirm notes that a saved entry has not changed after all.
func (a *archive) confirm(key, source, stamp string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.stamp(a.byKey[key], key, source, stamp)
}

func (a *archive) stamp(r *record, key, source, stamp string) error {
	a.link(r, key, source, stamp)
	return r.write()
}

func (a *archive) link(r *record, key, source, stamp string) {
	if r.Stamps[key] == nil {
		r.Stamps[key] = make(map[string]string)
	}
	if _, listed := r.Stamps[key][source]; source != "" && (stamp != "" || !listed) {
		r.Stamps[key][source] = stamp
	}
	a.byKey[key] = r
}

// An outcome is what became of a download.
type outcome int

const (
	unchanged outcome = iota
	added
	updated
	walled  // the notice that another address gave too, in place of the article
	reduced // a page that lacks much of the saved article's text
)

// put keeps a download, unless the archive has its text already. r.path is the
// name that it gets if it is new, and final the key of its address after redirects.
func (a *archive) put(ctx context.Context, r *record, final string, body []byte, source, stamp string) (outcome, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key, old, text := r.Key, a.byKey[r.Key], r.text
	r.text = ""
	if old == nil || !old.owns(key) {
		if old = a.byKey[final]; old != nil && !old.owns(final) {
			old = nil
		}
	}
	if same := a.byText[r.TextHash]; same != nil && same != old && r.brief {
		same.Wall = true
		return walled, same.write()
	} else if same != nil && old == nil {
		return unchanged, a.stamp(same, key, source, stamp)
	}
	if old == nil {
		r.path, r.Stamps = filepath.Join(a.dir, r.path), make(map[string]map[string]string)
		return added, a.add(r, final, body, source, stamp)
	}
	if old.TextHash == r.TextHash { // pages change around their text at every visit
		old.validators = r.validators
		return unchanged, a.stamp(old, key, source, stamp)
	}
	earlier, err := os.ReadFile(old.path)
	if err != nil {
		return unchanged, err
	}
	if !supersedes(ctx, r.Threat, text, old, earlier) {
		return reduced, writeFile(filepath.Join(a.dir, stateFolder, "declined-"+filepath.Base(old.path)), body, true)
	}
	return updated, a.replace(old, r, earlier, body, source, stamp)
}

// add writes the sidecar first: one without its article counts for nothing.
func (a *archive) add(r *record, final string, body []byte, source, stamp string) error {
	if err := os.MkdirAll(filepath.Dir(r.path), 0o777); err != nil {
		return err
	}
	a.link(r, final, "", "")
	a.byText[r.TextHash] = r
	if err := a.stamp(r, r.Key, source, stamp); err != nil {
		return err
	}
	return writeFile(r.path, body, r.marked)
}

// replace keeps the earlier bytes aside. It writes the sidecar last: until then
// the article is still due.
func (a *archive) replace(old, r *record, earlier, body []byte, source, stamp string) error {
	if err := writeFile(filepath.Join(a.dir, stateFolder, "earlier-"+shortHash(string(earlier))+"-"+filepath.Base(old.path)), earlier, true); err != nil {
		return err
	}
	if err := writeFile(old.path, body, r.marked); err != nil {
		return err
	}
	if a.byText[old.TextHash] == old {
		delete(a.byText, old.TextHash)
	}
	key := r.Key
	r.path, r.Key, r.Stamps = old.path, old.Key, old.Stamps
	if !old.Date.IsZero() {
		r.Date, r.DateKind = old.Date, old.DateKind
	}
	*old = *r
	a.link(old, entry{URL: old.URL}.key(), "", "")
	a.byText[old.TextHash] = old
	return a.stamp(old, key, source, stamp)
}

// An Article is a saved document.
type Article struct {
	Path   string
	SHA256 string
	Threat bool
}

func (a *archive) records() []*record {
	records := slices.SortedFunc(maps.Values(a.byKey), func(x, y *record) int { return strings.Compare(x.path, y.path) })
	return slices.Compact(records)
}

func (a *archive) articles() (articles []Article) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range a.records() {
		articles = append(articles, Article{r.path, r.SHA256, r.Threat})
	}
	return articles
}

// entriesOf returns what asks again for each article that a source has listed.
func (a *archive) entriesOf(source string) (entries []entry) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, r := range a.records() {
		if _, listed := r.Stamps[r.Key][source]; listed {
			entries = append(entries, entry{URL: r.URL, Title: r.Title, LinkedFrom: r.LinkedFrom, Recheck: true})
		}
	}
	return entries
}
