package hub

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	pinnedName   = "acme/tiny"
	unpinnedName = "acme/other"
	testRevision = "0123456789abcdef0123456789abcdef01234567"
)

var online = Options{Download: true}

func content(id, name string) string {
	switch name {
	case configFile:
		return `{"model_type": "` + map[bool]string{true: "t5", false: "bert"}[id == "acme/t5"] + `", "_name_or_path": "` + id + `", "vocab_size": 4,
			"max_position_embeddings": 8, "hidden_size": 2, "intermediate_size": 2, "num_hidden_layers": 1, "num_attention_heads": 1}`
	case "vocab.txt":
		return "[UNK]\n[CLS]\n[SEP]\n" + id
	case "1_Pooling/config.json":
		return `{"pooling_mode": "mean"}`
	case weightsFile:
		return strings.Repeat(id, 20_000)
	}
	return ""
}

func sumOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// testHub is a machine with empty folders, and a local server that answers as
// the hub does: small files at once, weights by a redirect.
type testHub struct {
	root     string
	server   *httptest.Server
	requests atomic.Int32
	// weights, if set, answers in place of the file server.
	weights http.HandlerFunc
	// front, if set, sees each request to the hub first, and reports whether it has answered.
	front func(http.ResponseWriter, *http.Request) bool
	main  string
}

func newTestHub(t *testing.T) *testHub {
	h := &testHub{root: t.TempDir(), main: testRevision}
	mux := http.NewServeMux()
	mux.HandleFunc("/acme/{model}/resolve/{revision}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		id, name := "acme/"+r.PathValue("model"), r.PathValue("file")
		text := content(id, name)
		w.Header().Set("X-Repo-Commit", h.main)
		switch {
		case h.front != nil && h.front(w, r):
		case id == "acme/private" && r.Header.Get("Authorization") != "Bearer invented":
			w.WriteHeader(http.StatusUnauthorized)
		case text == "" || id == "acme/absent" || id == "acme/pickled" && name == weightsFile:
			http.NotFound(w, r)
		case name == weightsFile:
			w.Header().Set("X-Linked-Etag", `"`+sumOf(text)+`"`)
			http.Redirect(w, r, "/files/"+r.PathValue("model"), http.StatusFound)
		default:
			http.ServeContent(w, r, name, time.Time{}, strings.NewReader(text))
		}
	})
	mux.HandleFunc("/files/", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", `"`+sumOf("the file server's own tag")+`"`)
		if h.weights != nil && r.Method == http.MethodGet {
			h.weights(w, r)
			return
		}
		serveWeights(w, r)
	})
	h.server = httptest.NewServer(mux)
	t.Cleanup(h.server.Close)

	for _, name := range []string{
		"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_HUB_DOWNLOAD_TIMEOUT", "XDG_CACHE_HOME",
		"HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_OFFLINE", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN", "HF_HUB_ETAG_TIMEOUT",
	} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_ENDPOINT", h.server.URL+"/")
	for name, dir := range map[string]string{"HF_HOME": "hf", "CTIMILL_CACHE": "cache", "TMPDIR": "", "TMP": ""} {
		t.Setenv(name, h.path(dir))
	}
	tiny := repo{id: pinnedName, revision: testRevision}
	for _, name := range encoderFiles {
		if text := content(pinnedName, name); text != "" {
			tiny.files = append(tiny.files, file{name, int64(len(text)), sumOf(text)})
		}
	}
	replace(t, &firstWait, time.Millisecond)
	replace(t, &pinned, []repo{tiny})
	replace(t, &executable, func() (string, error) { return h.path("bin/ctimill"), nil })
	return h
}

func serveWeights(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content("acme/"+path.Base(r.URL.Path), weightsFile)))
}

func (h *testHub) path(name string) string { return filepath.Join(h.root, name) }

// install writes an encoder's files, and returns their folder.
func (h *testHub) install(t *testing.T, id, dir string) string {
	for _, name := range encoderFiles {
		if text := content(id, name); text != "" {
			write(t, h.path(dir+"/"+name), text)
		}
	}
	return h.path(dir)
}

// leftovers returns the weights and the temporary files on the machine.
func (h *testHub) leftovers() (paths []string) {
	_ = filepath.WalkDir(h.root, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Name() == weightsFile || strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(path, ".incomplete") {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func replace[T any](t *testing.T, variable *T, value T) {
	old := *variable
	t.Cleanup(func() { *variable = old })
	*variable = value
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// mustFind finds name, and checks that it is the encoder id.
func mustFind(t *testing.T, name string, opts Options, id string) Model {
	t.Helper()
	m, err := Find(t.Context(), name, opts)
	if err != nil {
		t.Fatal(err)
	}
	weights, _ := os.ReadFile(filepath.Join(m.Dir, weightsFile))
	if want := content(id, weightsFile); m.Name != id || m.SHA256 != sumOf(want) || string(weights) != want {
		t.Fatalf("got %+v, want %s", m, id)
	}
	return m
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}
