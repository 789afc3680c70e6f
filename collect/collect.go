// Package collect keeps a folder up to date with the articles of security
// blogs. It is the crawler and update monitor of section 4.2 of the GCO paper.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ctimill/ctimill/article"
	"github.com/ctimill/ctimill/weights/builtin"
)

// The defaults of [Options].
const (
	DefaultDelay   = time.Second
	DefaultTimeout = 2 * time.Minute
	DefaultMaxSize = 64 << 20
)

const sourcesAtOnce = 8

// Options configure [Run]. The zero value works.
type Options struct {
	Classifier *article.Classifier // default: the built-in one
	Delay      time.Duration       // between requests to one host
	Timeout    time.Duration       // of one request, with its body
	MaxSize    int64               // bytes of one download
	// Limit, if not zero, is the most articles to ask of one source in a run.
	// The rest wait for the next.
	Limit int
	// Recheck asks again for every saved article, and for all that failed.
	Recheck bool
	// Saved, if not nil, is called for each new or changed article, from any
	// goroutine.
	Saved func()

	network *network
}

// A Result says what a run did for one source.
type Result struct {
	Source  string `json:"source"` // its name, or its address
	New     int    `json:"new"`
	Changed int    `json:"changed"`
	Threats int    `json:"threats"` // among the new and changed
	// Disallowed counts the articles that robots.txt refused.
	Disallowed int `json:"disallowed"`
	// Waiting counts the articles and pages that are left for a later run.
	Waiting int `json:"waiting"`
	// Failures name each address that failed in this run, and why.
	Failures []string `json:"failures,omitempty"`
}

// Run brings the folder dir up to date, and returns a result for each distinct
// source and all the folder's articles. What goes wrong with a source is in its
// result. An error means that the folder cannot be used or that ctx ended; the
// results then say how far the run came, and the next run goes on from there.
func Run(ctx context.Context, dir string, sources []Source, opts Options) (results []Result, articles []Article, err error) {
	if opts.Delay < 0 || opts.Timeout < 0 || opts.MaxSize < 0 || opts.Limit < 0 {
		return nil, nil, errors.New("the delay, timeout, size and limit must not be negative")
	}
	opts.Delay, opts.Timeout, opts.MaxSize = cmp.Or(opts.Delay, DefaultDelay), cmp.Or(opts.Timeout, DefaultTimeout), cmp.Or(opts.MaxSize, DefaultMaxSize)
	opts.Classifier, opts.network = cmp.Or(opts.Classifier, builtin.Classifier()), cmp.Or(opts.network, new(systemNetwork()))

	a, err := openArchive(dir)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	w := &waits{path: filepath.Join(dir, stateFolder, "waits.json")}
	if err := readJSON(w.path, w); err != nil {
		return nil, nil, err
	}

	var valid []*source
	var places []int // of each valid source among the results
	seen := make(map[string]bool)
	for i, given := range sources {
		s, err := given.compile()
		if err != nil {
			results = append(results, Result{Source: cmp.Or(given.Name, fmt.Sprint("source ", i+1)), Failures: []string{err.Error()}})
		} else if !seen[s.id] {
			seen[s.id] = true
			valid, places = append(valid, s), append(places, len(results))
			results = append(results, Result{Source: cmp.Or(s.Name, s.root.Host+s.root.Path)})
		}
	}
	f := newFetcher(valid, opts, w)
	defer f.close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sourcesAtOnce)
	for i, s := range valid {
		v := &visit{source: s, archive: a, fetcher: f, result: &results[places[i]]}
		group.Go(func() error { return v.run(ctx) })
	}
	err = group.Wait()
	return results, a.articles(), err
}
