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
	"strconv"
	"strings"
	"time"
)

// A network that drops packets must not hold a run up. These are variables for
// the tests.
var (
	connectTimeout = 3 * time.Second
	headTimeout    = 6 * time.Second
	stallTimeout   = 30 * time.Second // unless HF_HUB_DOWNLOAD_TIMEOUT is set
)

var errNotFound = errors.New("404 Not Found")

// client asks the hub for the files of one model.
type client struct {
	http         *http.Client
	endpoint, id string
}

func newClient(id string) *client {
	transport := &http.Transport{
		Proxy:              http.ProxyFromEnvironment,
		DialContext:        (&net.Dialer{Timeout: connectTimeout}).DialContext,
		ForceAttemptHTTP2:  true,
		DisableCompression: true, // offsets and sizes are those of the file
	}
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	return &client{&http.Client{Transport: transport}, endpoint, id}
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
	err = c.do(ctx, http.MethodHead, revision, name, 0, func(response *http.Response, _ io.Reader) error {
		for response.Header.Get("X-Repo-Commit") == "" && response.Request.Response != nil {
			response = response.Request.Response
		}
		header = response.Header
		return nil
	})
	return header, err
}

// do requests a file from an offset on, and gives a good answer to read. It
// gives up when the server has been silent for too long.
func (c *client) do(ctx context.Context, method, revision, name string, offset int64, read func(*http.Response, io.Reader) error) error {
	patience := stallTimeout
	if method == http.MethodHead {
		patience = headTimeout
	} else if seconds, err := strconv.ParseInt(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		patience = time.Duration(seconds) * time.Second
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
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("%s cannot be reached: %w", c.host(), cmp.Or(context.Cause(ctx), errors.Unwrap(err)))
	}
	defer response.Body.Close()
	switch code := response.StatusCode; code {
	case http.StatusOK, http.StatusPartialContent:
	case http.StatusNotFound:
		return fmt.Errorf("%s answers %w", c.host(), errNotFound)
	case http.StatusUnauthorized:
		return fmt.Errorf("%s has no such model, or wants HF_TOKEN for it", c.host())
	default:
		return fmt.Errorf("%s answers %d %s", c.host(), code, http.StatusText(code))
	}
	if err := read(response, watchedReader{response.Body, watchdog, patience}); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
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
