package hub

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/internal/testenv"
)

func TestPlacesInOrder(t *testing.T) {
	h := newTestHub(t)
	for _, dir := range []string{
		"hf/hub/models--acme--tiny/snapshots/another-revision",
		"hf/hub/models--acme--tiny/snapshots/" + testRevision,
		"bin/models", "bin/models/tiny", "bin/models/acme/tiny",
	} {
		want := h.install(t, pinnedName, dir)
		for _, name := range []string{pinnedName, "TINY", want} {
			if m := mustFind(t, name, online, pinnedName); m.Dir != want {
				t.Errorf("%s is in %s, want %s", name, m.Dir, want)
			}
		}
	}
	if n := h.requests.Load(); n != 0 {
		t.Errorf("%d requests", n)
	}
	// The same last part does not make it the same encoder.
	if m, err := Find(t.Context(), "rival/tiny", Options{}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestHubCacheFollowsTheVariables(t *testing.T) {
	h := newTestHub(t)
	t.Setenv("HF_HOME", "")
	t.Setenv("USERPROFILE", h.path("a"))
	for _, c := range [][3]string{
		{"HOME", h.path("a"), "a/.cache/huggingface/hub"},
		{"XDG_CACHE_HOME", h.path("b"), "b/huggingface/hub"},
		{"HF_HOME", "~/c", "a/c/hub"},
		{"HF_HUB_CACHE", h.path("d"), "d"},
	} {
		if t.Setenv(c[0], c[1]); hubCache() != h.path(c[2]) {
			t.Errorf("with %s: got %s, want %s", c[0], hubCache(), h.path(c[2]))
		}
	}
}

func TestAnyFolderIsNamedAfterItself(t *testing.T) {
	t.Chdir(newTestHub(t).install(t, "tuned", "tuned"))
	mustFind(t, ".", Options{}, "tuned")
}

func TestBadFoldersAreNamedAndReachNoHub(t *testing.T) {
	h := newTestHub(t)
	t.Chdir(h.root)
	write(t, "pickled/pytorch_model.bin", "")
	write(t, "bare/"+weightsFile, "")
	write(t, h.install(t, pinnedName, "listed")+"/"+sumsFile, "no checksum")
	for name, want := range map[string]string{
		"./absent": "absent", "absent": "absent", "bare/absent": "absent", "../a/b": "a/b", "a/b/c": "a/b/c", "a--b/c": "a--b",
		"pickled": "convert pytorch_model.bin", "bare": "no config.json", "bare/" + weightsFile: "name the folder",
		"listed": sumsFile + ":1",
	} {
		_, err := Find(t.Context(), name, online)
		if wantError(t, err, name, want); errors.Is(err, ErrUnavailable) || h.requests.Load() != 0 {
			t.Errorf("%s went to the hub: %v", name, err)
		}
	}
}

func TestDamageIsNamedOrMended(t *testing.T) {
	for _, name := range []string{weightsFile, "vocab.txt"} {
		h := newTestHub(t)
		path := filepath.Join(mustFind(t, pinnedName, online, pinnedName).Dir, name)
		write(t, path, strings.ToUpper(content(pinnedName, name)))
		_, err := Find(t.Context(), pinnedName, Options{})
		if wantError(t, err, path, "damaged"); errors.Is(err, ErrUnavailable) {
			t.Error("damage passes for absence")
		}
		mustFind(t, pinnedName, online, pinnedName)

		path = filepath.Join(h.install(t, pinnedName, "bin/models/tiny"), name)
		write(t, path, "")
		_, err = Find(t.Context(), pinnedName, online)
		wantError(t, err, path, "damaged")
	}
}

func TestChecksumIsRememberedUntilTheFileChanges(t *testing.T) {
	h := newTestHub(t)
	dir := h.install(t, "first", "tuned")
	path := filepath.Join(dir, weightsFile)
	if _, err := Find(t.Context(), dir, Options{}); err != nil {
		t.Fatal(err)
	}
	entries, _ := filepath.Glob(h.path("cache/checksums/*"))
	if len(entries) != 1 {
		t.Fatalf("the cache holds %q", entries)
	}
	write(t, entries[0], sumOf("marker"))
	if m, _ := Find(t.Context(), dir, Options{}); m.SHA256 != sumOf("marker") {
		t.Error("the checksum was computed again")
	}
	// An archive gives other weights the same size and time.
	before, _ := os.Stat(path)
	h.install(t, "tuned", "tuned")
	if err := os.Chtimes(path, before.ModTime(), before.ModTime()); err != nil {
		t.Fatal(err)
	}
	mustFind(t, dir, Options{}, "tuned")
}

func TestPull(t *testing.T) {
	h := newTestHub(t)
	dir := h.path("usb/other")
	pull := func(id, dir string) error {
		_, err := Pull(t.Context(), id, dir, online)
		return err
	}
	for range 2 {
		if err := pull(unpinnedName, dir); err != nil {
			t.Fatal(err)
		}
		if m, err := Find(t.Context(), dir, Options{}); err != nil || m.SHA256 != sumOf(content(unpinnedName, weightsFile)) {
			t.Fatalf("got %+v, %v", m, err)
		}
		write(t, filepath.Join(dir, weightsFile), "cut short")
		_, err := Find(t.Context(), dir, Options{})
		wantError(t, err, weightsFile, "damaged")
	}
	wantError(t, pull(pinnedName, dir), "choose another folder")

	for _, name := range []string{configFile, "merges.txt", sumsFile} {
		path := h.path("own-" + name + "/" + name)
		text := sumOf("") + "  notes.txt\n"
		write(t, path, text)
		wantError(t, pull(pinnedName, filepath.Dir(path)), path, "choose another folder")
		if kept, _ := os.ReadFile(path); string(kept) != text {
			t.Errorf("%s was overwritten", name)
		}
	}
}

func TestPinsMatchThePublishedFiles(t *testing.T) {
	for _, r := range pinned {
		t.Run(r.base(), func(t *testing.T) {
			dir := testenv.Encoder(t, r.id)
			for _, f := range r.files {
				path := filepath.Join(dir, f.name)
				sum, err := checksum(path)
				if err != nil {
					t.Fatal(err)
				}
				if info, _ := os.Stat(path); sum != f.sha256 || info.Size() != f.size {
					t.Errorf("%s: got %s and %d bytes", f.name, sum, info.Size())
				}
			}
		})
	}
}
