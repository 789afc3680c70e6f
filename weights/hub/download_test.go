package hub

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestDownloadHappensOnce(t *testing.T) {
	for _, id := range []string{pinnedName, unpinnedName} {
		h := newTestHub(t)
		var done, total int64
		m := mustFind(t, id, Options{Download: true, Progress: func(_ string, d, n int64) { done, total = d, n }}, id)
		if size := int64(len(content(id, weightsFile))); done != size || total != size {
			t.Errorf("progress ended at %d of %d, want %d", done, total, size)
		}
		if want := h.path("hf/hub/models--" + strings.ReplaceAll(id, "/", "--") + "/snapshots/" + testRevision); m.Dir != want {
			t.Errorf("downloaded to %s, want %s", m.Dir, want)
		}
		h.requests.Store(0)
		if again := mustFind(t, id, online, id); again != m || h.requests.Load() != 0 {
			t.Errorf("the second time gave %+v after %d requests", again, h.requests.Load())
		}
	}
}

func TestOfflineOpensNoConnection(t *testing.T) {
	h := newTestHub(t)
	_, unasked := Find(t.Context(), pinnedName, Options{})
	t.Setenv("HF_HUB_OFFLINE", "true")
	_, forbidden := Find(t.Context(), pinnedName, online)
	if !errors.Is(unasked, ErrUnavailable) || !errors.Is(forbidden, ErrUnavailable) || h.requests.Load() != 0 {
		t.Errorf("got %v and %v after %d requests", unasked, forbidden, h.requests.Load())
	}
}

func TestFailedDownloadLeavesNothing(t *testing.T) {
	replace(t, &stallTimeout, 200*time.Millisecond)
	text := func(s string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, s) }
	}
	for _, c := range []struct {
		id, want string
		weights  http.HandlerFunc
	}{
		{pinnedName, "SHA-256", text("<title>Sign in to the proxy</title>")},
		{unpinnedName, "SHA-256", text("<title>Sign in to the proxy</title>")},
		{pinnedName, "larger than", text(content(pinnedName, weightsFile) + "!")},
		{pinnedName, "503", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		{pinnedName, "no answer", func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}},
		{"acme/absent", "404", nil},
		{"acme/pickled", "no model.safetensors", nil},
		{"acme/private", "HF_TOKEN", nil},
	} {
		h := newTestHub(t)
		h.weights = c.weights
		_, err := Find(t.Context(), c.id, online)
		wantError(t, err, c.id, c.want)
		if left := h.leftovers(); !errors.Is(err, ErrUnavailable) || left != nil {
			t.Errorf("%v: left %q", err, left)
		}
	}
}

func TestUnreachableHub(t *testing.T) {
	h := newTestHub(t)
	replace(t, &headTimeout, 50*time.Millisecond)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	h.server.Close()
	for _, server := range []*httptest.Server{silent, h.server} {
		t.Setenv("HF_ENDPOINT", strings.Replace(server.URL, "//", "//user:secret@", 1))
		_, err := Find(t.Context(), pinnedName, online)
		wantError(t, err, "cannot be reached")
		if !errors.Is(err, ErrUnavailable) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
}

func TestBrokenDownloadGoesOn(t *testing.T) {
	for _, ranges := range []bool{true, false} {
		h := newTestHub(t)
		h.weights = func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") == "" {
				whole := content(pinnedName, weightsFile)
				w.Header().Set("Content-Length", strconv.Itoa(len(whole)))
				_, _ = io.WriteString(w, whole[:len(whole)/3+1])
				return
			}
			if !ranges {
				r.Header.Del("Range")
			}
			serveWeights(w, r)
		}
		mustFind(t, pinnedName, online, pinnedName)
	}
}

func TestInterruptedDownloadGoesOnInTheNextRun(t *testing.T) {
	h := newTestHub(t)
	h.weights = func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, content(pinnedName, weightsFile)[:50_000])
		<-r.Context().Done()
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Find(ctx, pinnedName, Options{Download: true, Progress: func(file string, done, _ int64) {
		if file == weightsFile && done > 0 {
			cancel()
		}
	}})
	left := h.leftovers()
	if !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnavailable) || len(left) != 1 || !strings.HasSuffix(left[0], ".incomplete") {
		t.Fatalf("got %v, left %q", err, left)
	}
	h.weights = nil
	var ranged atomic.Bool
	h.front = func(_ http.ResponseWriter, r *http.Request) bool {
		ranged.Store(r.Header.Get("Range") != "")
		return false
	}
	dir := mustFind(t, pinnedName, online, pinnedName).Dir
	if !ranged.Load() || len(h.leftovers()) != 1 {
		t.Errorf("the download began anew, or left %q", h.leftovers())
	}

	for _, part := range []string{"damaged", content(pinnedName, weightsFile)} {
		write(t, left[0], part)
		write(t, filepath.Join(dir, weightsFile), "")
		mustFind(t, pinnedName, online, pinnedName)
	}
}

func TestSimultaneousDownloads(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot replace a file that is being read")
	}
	newTestHub(t)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if _, err := Find(t.Context(), pinnedName, online); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func TestWithoutWritableCaches(t *testing.T) {
	h := newTestHub(t)
	write(t, h.path("hf"), "a file, so that nobody can make a folder here")
	write(t, h.path("cache"), "likewise")
	mustFind(t, pinnedName, online, pinnedName)
	mustFind(t, pinnedName, Options{}, pinnedName)

	if runtime.GOOS != "windows" {
		if err := os.Chmod(spareCache(), 0o777); err != nil {
			t.Fatal(err)
		}
		_, err := Find(t.Context(), pinnedName, online)
		wantError(t, err, "set HF_HOME")
	}
}
