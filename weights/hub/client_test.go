package hub

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestPassingFailuresAreRetried(t *testing.T) {
	for _, code := range []int{408, 429, 500, 502, 503, 504} {
		h := newTestHub(t)
		h.front = func(w http.ResponseWriter, _ *http.Request) bool {
			refuse := h.requests.Load()%(retries+1) != 0
			if refuse {
				w.WriteHeader(code)
			}
			return refuse
		}
		mustFind(t, pinnedName, online, pinnedName)
	}
}

// The connection breaks after each tenth, and the next one is dropped unanswered.
func TestEveryGainEarnsMoreTries(t *testing.T) {
	h, whole := newTestHub(t), content(pinnedName, weightsFile)
	var tries atomic.Int32
	h.weights = func(w http.ResponseWriter, r *http.Request) {
		if tries.Add(1)%3 != 1 {
			panic(http.ErrAbortHandler)
		}
		start, _ := strconv.Atoi(strings.Trim(r.Header.Get("Range"), "bytes=-"))
		w.Header().Set("Content-Length", strconv.Itoa(len(whole)-start))
		w.WriteHeader(http.StatusPartialContent)
		_, _ = io.WriteString(w, whole[start:start+len(whole)/10])
	}
	mustFind(t, pinnedName, online, pinnedName)
}

func TestTheServerSaysHowLongToWait(t *testing.T) {
	for name, value := range map[string]string{"Retry-After": "300", "Ratelimit": `"resolvers";r=0;t=300`} {
		h := newTestHub(t)
		h.front = func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set(name, value)
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		}
		_, err := Find(t.Context(), pinnedName, online)
		if wantError(t, err, "429", "wait 5m"); h.requests.Load() != 1 {
			t.Errorf("%d requests", h.requests.Load())
		}
	}
}

func TestTokenOpensPrivateModel(t *testing.T) {
	for variable, file := range map[string]string{"HF_TOKEN": "", "HUGGING_FACE_HUB_TOKEN": "", "HF_TOKEN_PATH": "elsewhere", "": "hf/token"} {
		h, value := newTestHub(t), "invented"
		if file != "" {
			value = h.path(file)
			write(t, value, "invented\r\n")
		}
		if variable != "" {
			t.Setenv(variable, value)
		}
		t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
		_, err := Find(t.Context(), "acme/private", online)
		wantError(t, err, "HF_TOKEN")
		t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "")
		mustFind(t, "acme/private", online, "acme/private")
	}
}

func TestTokenStaysWithTheHub(t *testing.T) {
	h := newTestHub(t)
	t.Setenv("HF_TOKEN", "invented")
	otherPort := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token came along")
		}
		serveWeights(w, r)
	}))
	defer otherPort.Close()
	h.weights = func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			t.Error("the token was dropped at the hub itself")
		}
		http.Redirect(w, r, otherPort.URL+r.URL.Path, http.StatusFound)
	}
	mustFind(t, "acme/private", online, "acme/private")
}

func TestASlowHubIsAwaitedIfTheUserSaysSo(t *testing.T) {
	h := newTestHub(t)
	replace(t, &headTimeout, time.Millisecond)
	h.front = func(http.ResponseWriter, *http.Request) bool {
		time.Sleep(20 * time.Millisecond)
		return false
	}
	_, err := Find(t.Context(), pinnedName, online)
	wantError(t, err, "no answer")
	t.Setenv("HF_HUB_ETAG_TIMEOUT", "1500000000")
	mustFind(t, pinnedName, online, pinnedName)
}

func TestMainIsRecordedAndFollowed(t *testing.T) {
	h, later := newTestHub(t), strings.Repeat("a", 40)
	update := Options{Download: true, Update: true}
	check := func(id string, opts Options, snapshot, main string) {
		t.Helper()
		dir := mustFind(t, id, opts, id).Dir
		if ref, _ := os.ReadFile(filepath.Join(dir, "../../refs/main")); filepath.Base(dir) != snapshot || string(ref) != main {
			t.Errorf("%s is in %s, and main is %s", id, dir, ref)
		}
	}
	check(pinnedName, online, testRevision, testRevision)
	check(unpinnedName, online, testRevision, testRevision)
	h.main = later
	check(unpinnedName, online, testRevision, testRevision)
	check(unpinnedName, update, later, later)

	// A pinned encoder gets the files that it lacks, and leaves another program's main alone.
	pooling := h.path("hf/hub/models--acme--tiny/snapshots/" + testRevision + "/1_Pooling")
	write(t, h.path("hf/hub/models--acme--tiny/refs/main"), later)
	if err := os.RemoveAll(pooling); err != nil {
		t.Fatal(err)
	}
	if check(pinnedName, update, testRevision, later); !exists(pooling) {
		t.Error("the missing file did not come")
	}
	h.server.Close()
	check(unpinnedName, update, later, later)
}

func TestAnUnsupportedModelsWeightsAreNotDownloaded(t *testing.T) {
	h := newTestHub(t)
	h.weights = func(http.ResponseWriter, *http.Request) { t.Error("the weights were requested") }
	_, err := Find(t.Context(), "acme/t5", online)
	if wantError(t, err, "acme/t5", `the architecture "t5"`); errors.Is(err, ErrUnavailable) {
		t.Errorf("%v passes for absence", err)
	}
}
