package collect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/ctimill/ctimill"
)

const (
	agent        = "ctimill"
	maxRedirects = 10
	attempts     = 3 // at one address in one run
	// maxWait is the longest that a run waits for a host. A host that asks for
	// more is left to a later run.
	maxWait = 2 * time.Minute
	// maxFailures is the number of addresses in a row that may fail before their
	// host is left to a later run.
	maxFailures = 5
)

// A lasting error is one that trying again soon will not cure.
type lasting struct{ error }

func (e lasting) Unwrap() error { return e.error }

// A statusError is an answer other than the document.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

var (
	errLater    = errors.New("left for a later run")
	errTooLarge = errors.New("larger than the limit")
)

// validators let a server say that a document has not changed.
type validators struct {
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
}

type request struct {
	url *url.URL
	validators
	stay     bool // refuse a redirect to another site
	isRobots bool
}

type response struct {
	url *url.URL // after redirects
	validators
	notModified bool
	contentType string
	body        []byte
	location    string // of a redirect
}

// A fetcher downloads politely, for one run. It is safe for concurrent use.
type fetcher struct {
	*guard
	opts  Options
	users map[string]*url.Userinfo // by origin
	waits *waits

	mu     sync.Mutex
	hosts  map[string]*host
	robots map[string]func() (robotsRules, error) // by origin
}

// A host is asked one thing at a time.
type host struct {
	sync.Mutex
	last     time.Time // when its last answer ended
	pause    time.Duration
	failures int
}

func newFetcher(sources []*source, opts Options, w *waits) *fetcher {
	f := &fetcher{
		opts: opts, waits: w, users: make(map[string]*url.Userinfo),
		hosts: make(map[string]*host), robots: make(map[string]func() (robotsRules, error)),
	}
	var listed []*url.URL
	for _, s := range sources {
		listed = append(listed, s.root)
		if s.user != nil {
			f.users[originOf(s.root)] = s.user
		}
	}
	f.guard = newGuard(*opts.network, listed)
	return f
}

// get follows redirects itself, so that each step is paced and asks robots.txt.
func (f *fetcher) get(ctx context.Context, r request) (*response, error) {
	for range maxRedirects + 1 {
		delay := f.opts.Delay
		if !r.isRobots {
			rules, err := f.robotsOf(ctx, r.url)
			if err != nil {
				return nil, err
			}
			if !rules.allows(r.url) {
				return nil, lasting{errDisallowed}
			}
			delay = max(delay, rules.delay)
		}
		answer, err := f.persist(ctx, r, delay)
		if err != nil || answer.location == "" {
			return answer, err
		}
		next := resolve(r.url, answer.location)
		switch {
		case next == nil:
			return nil, lasting{errors.New("redirects to what is not a web address")}
		case r.stay && !sameSite(r.url, next):
			return nil, lasting{errors.New("redirects to another site")}
		}
		r.url = next
	}
	return nil, lasting{fmt.Errorf("more than %d redirects", maxRedirects)}
}

// persist makes a request in its host's turn, and again while there is hope.
func (f *fetcher) persist(ctx context.Context, r request, delay time.Duration) (answer *response, err error) {
	name := hostOf(r.url)
	f.mu.Lock()
	if f.hosts[name] == nil {
		f.hosts[name] = new(host)
	}
	h := f.hosts[name]
	f.mu.Unlock()
	h.Lock()
	defer h.Unlock()

	if h.failures >= maxFailures {
		return nil, fmt.Errorf("%w: %s keeps failing", errLater, name)
	}
	for attempt := range attempts {
		if until := f.waits.until(name); time.Until(until) > maxWait {
			return nil, fmt.Errorf("%w: %s asked to be left until %s", errLater, name, until.UTC().Format(time.RFC3339))
		} else if err := sleep(ctx, max(time.Until(until), time.Until(h.last.Add(max(delay, h.pause))))); err != nil {
			return nil, err
		}
		answer, err = f.once(ctx, r)
		h.last, h.pause = time.Now(), 0
		if _, final := errors.AsType[lasting](err); err == nil || final {
			h.failures = 0
			return answer, err
		}
		h.pause = f.opts.Delay * 2 << attempt
	}
	h.failures++
	return nil, err
}

func (f *fetcher) once(ctx context.Context, r request) (*response, error) {
	ctx, cancel := context.WithTimeout(ctx, f.opts.Timeout)
	defer cancel()
	answer, err := f.exchange(ctx, r)
	switch {
	case errors.Is(err, errPrivate):
		return nil, lasting{err}
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("no whole answer within %v", f.opts.Timeout)
	}
	return answer, err
}

func (f *fetcher) exchange(ctx context.Context, r request) (*response, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url.String(), nil)
	if err != nil {
		return nil, lasting{err}
	}
	out.Header.Set("User-Agent", agent+"/"+ctimill.Version)
	out.Header.Set("Accept", "*/*")
	if r.ETag != "" {
		out.Header.Set("If-None-Match", r.ETag)
	}
	if r.LastModified != "" {
		out.Header.Set("If-Modified-Since", r.LastModified)
	}
	if user := f.users[originOf(r.url)]; user != nil {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	in, err := f.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	defer in.Body.Close()

	answer := &response{url: r.url, validators: validators{in.Header.Get("ETag"), in.Header.Get("Last-Modified")}, contentType: in.Header.Get("Content-Type")}
	switch code := in.StatusCode; {
	case code == http.StatusNotModified && r.validators != (validators{}):
		answer.notModified, answer.validators = true, r.validators
	case code/100 == 3 && in.Header.Get("Location") != "":
		answer.location = in.Header.Get("Location")
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500:
		return nil, errors.Join(statusError(code), f.waits.set(hostOf(r.url), retryAfter(in.Header, time.Now())))
	case code != http.StatusOK && code != http.StatusNonAuthoritativeInfo:
		return nil, lasting{statusError(code)}
	case r.isRobots:
		answer.body, err = io.ReadAll(io.LimitReader(in.Body, maxRobots))
	default:
		answer.body, err = readUpTo(in.Body, f.opts.MaxSize)
	}
	return answer, err
}

func readUpTo(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, lasting{fmt.Errorf("%w of %d MiB", errTooLarge, limit>>20)}
	}
	return data, err
}

// retryAfter returns the time that a Retry-After header names, a week ahead at
// most. A date is read against the server's own clock.
func retryAfter(header http.Header, now time.Time) time.Time {
	const week = 7 * 24 * time.Hour
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return now.Add(min(time.Duration(seconds)*time.Second, week))
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return time.Time{}
	}
	sent, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		sent = now
	}
	return now.Add(min(date.Sub(sent), week))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
