package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// A network that drops packets must not hold a run up. These are variables for
// the tests.
var (
	connectTimeout = 3 * time.Second
	headTimeout    = 6 * time.Second  // unless HF_HUB_ETAG_TIMEOUT is set
	stallTimeout   = 30 * time.Second // unless HF_HUB_DOWNLOAD_TIMEOUT is set
)

var errNotFound = errors.New("404 Not Found")

// client asks the hub for the files of one model.
type client struct {
	http                *http.Client
	endpoint, id, token string
	served              bool // the hub has given a good answer, so a failure is likely to pass
}

func newClient(id string) *client {
	transport := &http.Transport{
		Proxy:              http.ProxyFromEnvironment,
		DialContext:        (&net.Dialer{Timeout: connectTimeout}).DialContext,
		ForceAttemptHTTP2:  true,
		DisableCompression: true, // offsets and sizes are those of the file
	}
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	return &client{http: &http.Client{Transport: transport, CheckRedirect: keepTokenHome}, endpoint: endpoint, id: id, token: token()}
}

// keepTokenHome follows a redirect, but takes the token only to the same scheme, host and
// port. By itself net/http would take it to other ports and to subdomains.
func keepTokenHome(next *http.Request, via []*http.Request) error {
	const most = 10
	if hub := via[0].URL; next.URL.Scheme != hub.Scheme || !strings.EqualFold(next.URL.Host, hub.Host) {
		next.Header.Del("Authorization")
	}
	if len(via) >= most {
		return errors.New("too many redirects")
	}
	return nil
}

// host names the hub without the password that a mirror's address may hold.
func (c *client) host() string {
	if u, err := url.Parse(c.endpoint); err == nil && u.Host != "" {
		return u.Host
	}
	return "HF_ENDPOINT"
}

// head returns what the hub says about a file. That is in the last answer
// before a redirect to a file server.
func (c *client) head(ctx context.Context, revision, name string) (header http.Header, err error) {
	err = c.retry(ctx, func() (bool, error) {
		return false, c.do(ctx, http.MethodHead, revision, name, 0, func(response *http.Response, _ io.Reader) error {
			for response.Header.Get("X-Repo-Commit") == "" && response.Request.Response != nil {
				response = response.Request.Response
			}
			header = response.Header
			return nil
		})
	})
	return header, err
}

// do requests a file from an offset on, and gives a good answer to read. It
// gives up when the server has been silent for too long.
func (c *client) do(ctx context.Context, method, revision, name string, offset int64, read func(*http.Response, io.Reader) error) error {
	patience := cmp.Or(seconds(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT")), stallTimeout)
	if method == http.MethodHead {
		patience = cmp.Or(seconds(os.Getenv("HF_HUB_ETAG_TIMEOUT")), headTimeout)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no answer for %v", patience)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, method, c.endpoint+"/"+c.id+"/resolve/"+revision+"/"+name, nil)
	if err != nil || request.URL.Host == "" {
		return errors.New("HF_ENDPOINT is not an address such as https://host")
	}
	request.Header.Set("User-Agent", "ctimill")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := c.http.Do(request)
	if err != nil {
		err = fmt.Errorf("%s cannot be reached: %w", c.host(), cmp.Or(context.Cause(ctx), errors.Unwrap(err)))
		if c.served {
			return passingError{error: err}
		}
		return err
	}
	defer response.Body.Close()
	if offset > 0 && response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return nil // an earlier try got all, and the checksum will tell
	}
	switch code := response.StatusCode; code {
	case http.StatusOK, http.StatusPartialContent:
		c.served = true
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return passingError{c.refusal(code), askedWait(response.Header)}
	case http.StatusNotFound:
		return fmt.Errorf("%s answers %w", c.host(), errNotFound)
	case http.StatusUnauthorized:
		return fmt.Errorf("%s has no such model, or wants HF_TOKEN for it", c.host())
	default:
		return c.refusal(code)
	}
	if err := read(response, watchedReader{response.Body, watchdog, patience}); err != nil {
		return passingError{error: cmp.Or(context.Cause(ctx), err)}
	}
	return nil
}

func (c *client) refusal(code int) error {
	return fmt.Errorf("%s answers %d %s", c.host(), code, http.StatusText(code))
}

// watchedReader puts the watchdog off whenever data arrives.
type watchedReader struct {
	r        io.Reader
	watchdog *time.Timer
	patience time.Duration
}

func (w watchedReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	w.watchdog.Reset(w.patience)
	return n, err
}
