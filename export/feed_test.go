package export

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

func TestFeedFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "feed")
	update := func(opts Options, reports ...*ctimill.Report) (timestamps map[string]int64) {
		t.Helper()
		opts.Now = now
		w := NewFeedWriter(dir, opts)
		var err error
		for _, r := range reports {
			err = errors.Join(err, w.Add(r))
		}
		err = errors.Join(err, w.Close())
		manifest, readErr := os.ReadFile(filepath.Join(dir, feedManifest))
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		timestamps = map[string]int64{}
		for _, head := range decode[map[string]mispHead](t, string(manifest)) {
			timestamps[head.Info] = head.Timestamp
		}
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, path := range files {
			content, _ := os.ReadFile(path)
			if info, _ := os.Stat(path); strings.Contains(string(content), "Secret") && info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("%s has the mode %v", path, info.Mode())
			}
		}
		if len(files) != len(timestamps)+2 {
			t.Errorf("%d events, and the files %v", len(timestamps), files)
		}
		return timestamps
	}
	open, secret := sample("Open", 1, ""), sample("Secret", 1, document.TLPAmberStrict)
	first := update(Options{MaxTLP: document.TLPRed}, open, secret)
	if second := update(Options{}, open, secret); len(first) != 2 || len(second) != 1 || second["Open"] != first["Open"] {
		t.Errorf("%v, and by default %v", first, second)
	}
	open.Indicators = open.Indicators[1:]
	if third := update(Options{}, open); third["Open"] <= first["Open"] {
		t.Error("a change within the same second has no newer timestamp")
	}

	foreign := filepath.Dir(dir)
	if err := NewFeedWriter(foreign, Options{}).Close(); err == nil || !strings.Contains(err.Error(), "neither empty nor a feed") {
		t.Errorf("in a folder with other content: %v", err)
	}
}

func TestMisspeltLimitLetsNothingOut(t *testing.T) {
	var out strings.Builder
	if err := Write(&out, JSON, Options{MaxTLP: "GREEN"}, sample("Secret", 1, document.TLPRed)); err == nil || out.Len() > 0 {
		t.Errorf("%v: %s", err, &out)
	}
}
