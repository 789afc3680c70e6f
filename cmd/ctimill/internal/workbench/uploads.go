package workbench

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/store"
)

const (
	uploadsPath       = "/api/uploads"
	uploadsAtOnce     = 4   // waiting or at work
	uploadsRemembered = 200 // whose outcome can be asked for
	errorsRemembered  = 10  // of one upload
)

// An upload is a file on its way into the store.
type upload struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	State string `json:"state"` // waiting, reading, analyzing, done or failed
	Error string `json:"error,omitempty"`

	// These are of its first document.
	Report   string       `json:"report,omitempty"`
	Title    string       `json:"title,omitempty"`
	Status   store.Status `json:"status,omitempty"`
	Replaces string       `json:"replaces,omitempty"` // the title of the version that it supersedes

	// These are of all, for a file with a document in each row.
	TLP      document.TLP         `json:"tlp,omitempty"` // the strictest
	Statuses map[store.Status]int `json:"statuses,omitempty"`
	Failed   int                  `json:"failed,omitempty"`
	Errors   []string             `json:"errors,omitempty"` // the first few

	folder, file string // a private one that holds the file and its side file
	options      input.Options
	gate         export.Gate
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
				err := errors.Join(u.process(ctx, &job), os.RemoveAll(job.folder))
				if job.State = "done"; err != nil {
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
	err := u.analyzer.Close()
	for len(u.queue) > 0 {
		err = errors.Join(err, os.RemoveAll((<-u.queue).folder))
	}
	return err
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

// process stores the documents of an upload. It fails only if it stores none.
func (u *uploads) process(ctx context.Context, job *upload) error {
	job.State = "reading"
	u.record(*job)
	if err := u.refreshAnalyzer(ctx); err != nil {
		return err
	}
	path, analyzing := filepath.Join(job.folder, job.file), *job
	analyzing.State = "analyzing"
	var started sync.Once
	prepare := func(ctx context.Context, source string, d *document.Document) (*store.Draft, error) {
		started.Do(func() { u.record(analyzing) })
		return u.config.Store.Prepare(ctx, u.analyzer, "upload/"+job.Name+strings.TrimPrefix(source, path), d, false)
	}
	job.State, job.Statuses = analyzing.State, map[store.Status]int{}
	for draft, err := range input.Map(ctx, input.All([]string{path}, job.options), 0, prepare) {
		if err == nil {
			err = u.commit(ctx, job, draft)
		}
		if err != nil {
			if job.Failed++; job.Failed <= errorsRemembered {
				message := strings.TrimPrefix(err.Error(), path+": ")
				job.Errors = append(job.Errors, view.Source(strings.ReplaceAll(message, job.folder+string(filepath.Separator), "")))
			}
		}
		u.record(*job)
	}
	if len(job.Statuses) == 0 {
		return errors.New(strings.Join(job.Errors, "; "))
	}
	return nil
}

// commit stores one document of an upload.
func (u *uploads) commit(ctx context.Context, job *upload, draft *store.Draft) error {
	r, status, err := u.config.Store.Commit(ctx, draft)
	if err != nil {
		return err
	}
	job.Statuses[status]++
	job.TLP = job.TLP.Stricter(r.TLP)
	if job.Status != "" {
		return nil
	}
	job.Report, job.Status = r.SHA256, status
	if job.gate.Allows(r.TLP) { // the store may have answered with a later, stricter version
		job.Title = view.Title(r)
	}
	if status == store.Replaced {
		versions, err := u.config.Store.Versions(ctx, store.Query{Reports: []string{r.SHA256}, MaxTLP: job.gate.Max})
		if len(versions) > 0 {
			job.Replaces = view.Title(&ctimill.Report{Title: versions[0].Title})
		}
		return err
	}
	return nil
}

func (u *uploads) record(job upload) {
	job.Statuses, job.options = maps.Clone(job.Statuses), input.Options{}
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
	job := u.recent[i]
	if !gateOf(r).Allows(job.TLP) {
		job.Title, job.Replaces = "", ""
	}
	return job, nil
}
