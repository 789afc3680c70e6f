package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"time"
)

// maxPages is the most listings that one run reads of one source.
const maxPages = 2000

// A visit is one run's work on one source. Its methods record what the source
// does wrong, and return only the errors that end the whole run.
type visit struct {
	source  *source
	archive *archive
	fetcher *fetcher
	result  *Result

	state
	queued    map[string]int  // the place in Entries of each key
	failed    map[string]bool // the keys that failed in this run
	listed    map[string]bool // the keys listed in this run
	visited   map[string]bool // the listings read in this run
	requested int
}

func (v *visit) run(ctx context.Context) error {
	if err := readJSON(v.path(), &v.state); err != nil {
		v.result.Failures = append(v.result.Failures, err.Error())
		return nil
	}
	if v.Read == nil {
		v.Read = make(map[string]readListing)
	}
	v.failed, v.listed, v.visited = make(map[string]bool), make(map[string]bool), make(map[string]bool)
	v.reindex()
	if v.fetcher.opts.Recheck {
		for _, e := range v.archive.entriesOf(v.source.id) {
			v.enqueue(e)
		}
	}
	root := v.source.root.String()
	v.Pages = slices.Insert(slices.DeleteFunc(v.Pages, func(p page) bool { return p.URL == root }), 0, page{URL: root})
	err := v.walk(ctx)
	v.result.Waiting = len(v.Entries)
	for _, p := range v.Pages {
		if p.URL != root {
			v.result.Waiting++
		}
	}
	return cmp.Or(err, v.save())
}

func (v *visit) path() string { return filepath.Join(v.archive.dir, stateFolder, v.source.id+".json") }
func (v *visit) save() error  { return writeJSON(v.path(), &v.state, true) }

func (v *visit) due(r retry) bool { return v.fetcher.opts.Recheck || !r.After.After(time.Now()) }

func (v *visit) full() bool { return v.fetcher.opts.Limit > 0 && v.requested >= v.fetcher.opts.Limit }

// walk reads a listing, fetches its articles, and goes on to the next.
func (v *visit) walk(ctx context.Context) error {
	for !v.full() {
		i := slices.IndexFunc(v.Pages, func(p page) bool { return !v.visited[p.URL] && v.due(p.retry) })
		if i < 0 {
			break
		}
		if len(v.visited) == maxPages {
			v.report(v.Pages[i].URL, fmt.Errorf("%w: over %d pages", errLater, maxPages))
			break
		}
		if err := v.readPage(ctx, i); err != nil {
			return err
		}
		if err := v.drain(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) report(address string, err error) {
	v.result.Failures = append(v.result.Failures, address+": "+err.Error())
}

// readPage reads v.Pages[i], and queues in its place what it holds.
func (v *visit) readPage(ctx context.Context, i int) error {
	p := v.Pages[i]
	v.visited[p.URL] = true
	before, known := v.Read[p.URL]
	l, now, err := v.fetchListing(ctx, p, before)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case p.Older && (errors.Is(err, statusError(http.StatusNotFound)) || errors.Is(err, errNoLinks) || errors.Is(err, errDisallowed)):
		// That is how a history ends.
	case err != nil:
		v.Pages[i].fail(err, time.Now())
		v.report(p.URL, err)
		return nil
	case !p.Older:
		v.Read[p.URL] = now
	}
	v.Pages = slices.Delete(v.Pages, i, i+1)

	var unlisted, unsaved bool
	for _, e := range l.entries {
		key := e.key()
		if v.listed[key] {
			continue
		}
		v.listed[key], unlisted = true, true
		s, err := v.archive.look(key, v.source.id, e.Stamp)
		if err != nil {
			return err
		}
		if _, queued := v.queued[key]; !s.saved && !queued {
			unsaved = true
		}
		if !s.current {
			v.enqueue(e)
		}
	}
	history := p.History || !p.Older && !known
	if l.next != "" && !v.visited[l.next] && (unsaved || history && unlisted) {
		v.addPage(page{URL: l.next, Older: true, History: history})
	}
	for _, part := range now.Parts {
		if !v.visited[part] {
			v.addPage(page{URL: part})
		}
	}
	if now.Hash == before.Hash {
		return nil
	}
	return v.save()
}

func (v *visit) addPage(p page) {
	if !slices.ContainsFunc(v.Pages, func(q page) bool { return q.URL == p.URL }) {
		v.Pages = append(v.Pages, p)
	}
}

// fetchListing returns an empty listing for one that has not changed.
func (v *visit) fetchListing(ctx context.Context, p page, before readListing) (l listing, now readListing, err error) {
	u, err := url.Parse(p.URL)
	if err != nil {
		return l, now, lasting{err}
	}
	if v.fetcher.opts.Recheck {
		before = readListing{}
	}
	answer, err := v.fetcher.get(ctx, request{url: u, validators: before.validators})
	if err != nil {
		return l, now, err
	}
	now = readListing{answer.validators, shortHash(string(answer.body)), before.Parts}
	if answer.notModified || now.Hash == before.Hash {
		now.Hash = before.Hash
		return l, now, nil
	}
	l, err = v.source.parseListing(answer, v.fetcher.opts.MaxSize)
	if len(l.parts) >= maxPages {
		return listing{}, now, lasting{fmt.Errorf("lists %d sitemaps or more; name those that you want as sources", maxPages)}
	}
	now.Parts = l.parts
	return l, now, err
}

func (e entry) key() string {
	u, err := url.Parse(e.URL)
	if err != nil {
		return e.URL
	}
	return keyOf(u)
}

// enqueue adds an entry, or renews one whose source says that it changed.
func (v *visit) enqueue(e entry) {
	key := e.key()
	if i, ok := v.queued[key]; !ok {
		v.queued[key] = len(v.Entries)
		v.Entries = append(v.Entries, e)
	} else if e.Stamp != "" && e.Stamp != v.Entries[i].Stamp {
		e.Recheck = v.Entries[i].Recheck
		v.Entries[i] = e
	}
}

// reindex drops the finished entries, and puts last those that failed most.
func (v *visit) reindex() {
	v.Entries = slices.DeleteFunc(v.Entries, func(e entry) bool { return e.URL == "" })
	slices.SortStableFunc(v.Entries, func(a, b entry) int { return a.Failures - b.Failures })
	v.queued = make(map[string]int, len(v.Entries))
	for i, e := range v.Entries {
		v.queued[e.key()] = i
	}
}

// drain fetches the entries that are due, and the PDFs that they link to.
func (v *visit) drain(ctx context.Context) error {
	defer v.reindex()
	deferred := false
	for i := 0; i < len(v.Entries) && !v.full(); i++ {
		e := v.Entries[i]
		if v.failed[e.key()] || !v.due(e.retry) {
			continue
		}
		failure, err := v.take(ctx, e)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if failure == nil {
			v.Entries[i].URL = ""
			continue
		}
		v.failed[e.key()] = true
		v.Entries[i].fail(failure, time.Now())
		switch later := errors.Is(failure, errLater); {
		case errors.Is(failure, errDisallowed):
			v.result.Disallowed++
		case !later || !deferred: // once is enough for a whole host
			v.report(e.URL, failure)
			deferred = deferred || later
		}
	}
	return nil
}
