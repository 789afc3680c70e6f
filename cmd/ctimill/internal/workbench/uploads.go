package workbench

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

const (
	uploadsAtOnce     = 4   // held in memory, waiting or at work
	uploadsRemembered = 200 // whose outcome can be asked for
)

// An upload is a file on its way into the store.
type upload struct {
	ID     string       `json:"id"`
	Name   string       `json:"name"`
	State  string       `json:"state"` // waiting, reading, analyzing, done or failed
	Error  string       `json:"error,omitempty"`
	Report string       `json:"report,omitempty"`
	Title  string       `json:"title,omitempty"`
	Status store.Status `json:"status,omitempty"`

	content []byte
}

// uploads analyses files one after another.
type uploads struct {
	config   Config
	analyzer Analyzer // belongs to the worker
	slots    chan struct{}
	queue    chan upload
	stop     context.CancelFunc
	worker   sync.WaitGroup

	mu     sync.Mutex
	recent []upload
}

func startUploads(ctx context.Context, c Config) (*uploads, error) {
	c.MaxUpload = cmp.Or(c.MaxUpload, DefaultMaxUpload)
	u := &uploads{config: c, slots: make(chan struct{}, uploadsAtOnce), queue: make(chan upload, uploadsAtOnce)}
	if err := u.refreshAnalyzer(ctx); err != nil {
		return nil, err
	}
	ctx, u.stop = context.WithCancel(ctx)
	u.worker.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case job := <-u.queue:
				if err := u.process(ctx, &job); err != nil {
					job.State, job.Error = "failed", err.Error()
				}
				<-u.slots
				u.record(job)
			}
		}
	})
	return u, nil
}

func (u *uploads) close() error {
	u.stop()
	u.worker.Wait()
	return u.analyzer.Close()
}

// refreshAnalyzer sees to it that the analyzer knows the accepted triples.
func (u *uploads) refreshAnalyzer(ctx context.Context) error {
	g, err := u.config.Store.Complete(ctx, u.config.Graph)
	if err != nil || u.analyzer != nil && maps.Equal(u.analyzer.Provenance().Knowledge, g.Releases()) {
		return err
	}
	fresh, err := u.config.Load(ctx, g)
	if err != nil {
		return err
	}
	stale := u.analyzer
	if u.analyzer = fresh; stale != nil {
		return stale.Close()
	}
	return nil
}

func (u *uploads) process(ctx context.Context, job *upload) error {
	job.State = "reading"
	u.record(*job)
	d, err := document.Read(ctx, bytes.NewReader(job.content), document.Options{Name: job.Name})
	if err != nil {
		return err
	}
	job.State, job.Title = "analyzing", view.Line(d.Title)
	u.record(*job)
	if err := u.refreshAnalyzer(ctx); err != nil {
		return err
	}
	// The store takes a new document from a known source for a new version.
	// Two uploads that share a name are not that, so the source has the hash.
	draft, err := u.config.Store.Prepare(ctx, u.analyzer, "upload-"+d.SHA256[:12]+"/"+job.Name, d, false)
	if err != nil {
		return err
	}
	r, status, err := u.config.Store.Commit(ctx, draft)
	if err != nil {
		return err
	}
	job.State, job.Report, job.Title, job.Status = "done", r.SHA256, view.Title(r), status
	return nil
}

func (u *uploads) record(job upload) {
	job.content = nil
	u.mu.Lock()
	defer u.mu.Unlock()
	u.recent = append(slices.DeleteFunc(u.recent, func(old upload) bool { return old.ID == job.ID }), job)
	u.recent = u.recent[max(0, len(u.recent)-uploadsRemembered):]
}

func (u *uploads) status(r *http.Request) (any, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	i := slices.IndexFunc(u.recent, func(job upload) bool { return job.ID == r.PathValue("id") })
	if i < 0 {
		return nil, refusal(http.StatusNotFound, "there is no such upload")
	}
	return u.recent[i], nil
}

func (u *uploads) accept(r *http.Request) (any, error) {
	tooLarge := refusal(http.StatusRequestEntityTooLarge, "the file is larger than %d MiB: see serve --max-upload", u.config.MaxUpload>>20)
	if r.ContentLength > u.config.MaxUpload {
		return nil, tooLarge
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return nil, refusal(http.StatusUnsupportedMediaType, "send the file itself as the body, not a form")
	}
	select {
	case u.slots <- struct{}{}:
	default:
		return nil, refusal(http.StatusTooManyRequests, "%d uploads are under way: try again when one is done", uploadsAtOnce)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, u.config.MaxUpload))
	if err != nil {
		<-u.slots
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return nil, tooLarge
		}
		return nil, invalid("reading the upload: %w", err)
	}
	name := path.Base(path.Clean("/" + strings.ReplaceAll(r.URL.Query().Get("name"), `\`, "/")))
	job := upload{ID: rand.Text(), Name: cmp.Or(strings.Trim(name, "/"), "unnamed"), State: "waiting", content: content}
	u.record(job)
	u.queue <- job
	return job, nil
}
