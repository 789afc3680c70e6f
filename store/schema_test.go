package store

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

func unpack(t *testing.T, name string) string {
	path := filepath.Join(t.TempDir(), name)
	packed := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile("testdata/" + name + ".gz")))))
	check(t, os.WriteFile(path, must(io.ReadAll(packed)), 0o600))
	return path
}

func TestFormat1(t *testing.T) {
	ctx := t.Context()
	s := must(Open(ctx, unpack(t, "format1.db")))
	defer s.Close()
	a := must(s.Review(ctx, "a")).Report
	got := fmt.Sprintln(sources(t, s, Query{Indicator: "evil-one.com"}), sources(t, s, Query{Text: "script", Entity: "APT28"}),
		valuesOf(a.Rejected), a.Techniques[0].Name, must(s.Exclusions(ctx, ""))[0].Note, len(must(s.Suggestions(ctx, Accepted, document.TLPClear))),
		len(must(s.Correlate(ctx, Query{}, correlate.Options{})).Events), must(s.Put(ctx, report("d", "new"))))
	if want := "a b a 45.77.1.9 PowerShell ours 1 3 added\n"; got != want {
		t.Errorf("%swant %s", got, want)
	}
}

// The released program made misread.db, and took its three notes for unmarked.
func TestUpgradeReadsMarkingsAgain(t *testing.T) {
	s := must(Open(t.Context(), unpack(t, "misread.db")))
	defer s.Close()
	got := map[string]document.TLP{}
	for _, summary := range must(s.List(t.Context(), Query{})) {
		got[summary.Source] = summary.TLP
	}
	if diff := cmp.Diff(map[string]document.TLP{"text.txt": document.TLPRed, "notes_TLP-AMBER.txt": document.TLPAmber, "open.txt": ""}, got); diff != "" {
		t.Error(diff)
	}
}

// The released program made released.db: it analysed four notes, replaced one and
// removed one, and took verdicts, exclusions and a decision in its workbench.
// released.jsonl is what it then exported.
func TestStoreOfTheRelease(t *testing.T) {
	ctx, path := t.Context(), unpack(t, "released.db")
	s := must(Open(ctx, path))
	defer s.Close()
	exported := json.NewDecoder(bytes.NewReader(must(os.ReadFile(unpack(t, "released.jsonl")))))
	for got, err := range s.Reports(ctx, Query{}) {
		check(t, err)
		want := &ctimill.Report{Targets: []ctimill.Target{}}
		check(t, exported.Decode(want))
		newer := cmpopts.IgnoreFields(hbksl.Indicator{}, "Handling", "Kind", "Evidence") // what verdicts now also set
		advice := cmpopts.IgnoreFields(ctimill.Report{}, "History", "Advice", "Exploited", "Watch")
		if diff := cmp.Diff(want, got, newer, advice, cmpopts.IgnoreFields(ctimill.Technique{}, "Logs")); diff != "" {
			t.Error(diff)
		}
	}
	if exported.More() {
		t.Error("a report is missing")
	}
	var verdicts []string
	for _, v := range must(s.Review(ctx, "harbour.md")).Verdicts {
		verdicts = append(verdicts, strings.TrimSpace(fmt.Sprintln(v.Decision, v.Label, v.Note)))
	}
	if got := strings.Join(verdicts, "; "); got != "rejected 45.77.10.5 a shared host; accepted portal.harbour-office.com; rejected PowerShell; accepted Data Destruction" {
		t.Errorf("the verdicts are %s", got)
	}
	got := fmt.Sprint(sources(t, s, Query{Terms: []string{"exfiltrat*"}}), must(s.Suggestions(ctx, Accepted, document.TLPGreen)), len(must(s.Removed(ctx))), len(withdrawn(s, "")))
	if got != "harbour.md[G0007 uses S0357] 2 2" {
		t.Error(got)
	}
	check(t, s.Unexclude(ctx, "a.com, b.com"))
	must(s.Remove(ctx))
	holdsNone(t, path, "quarrend") // the release removed that one
}

func TestReadOnlyMedia(t *testing.T) {
	for _, c := range []struct {
		name             string
		upgraded, logged bool
		folder           os.FileMode
	}{
		{"old format", false, false, 0o500}, {"file", true, false, 0o700}, {"folder", true, false, 0o500}, {"with a log", true, true, 0o500},
	} {
		ctx, path, want := t.Context(), unpack(t, "format1.db"), "a b"
		if c.upgraded {
			check(t, must(Open(ctx, path)).Close())
		}
		if c.logged { // a copy that was taken while the store was in use
			live := must(Open(ctx, path))
			must(live.Put(ctx, report("d", "It calls www.evil-one.com too")))
			path, want = filepath.Join(t.TempDir(), "copy.db"), "a b d"
			check(t, errors.Join(copyFile(path, live.path), copyFile(path+"-wal", live.path+"-wal"), live.Close()))
		}
		dir := filepath.Dir(path)
		check(t, errors.Join(os.Chmod(path, 0o400), os.Chmod(dir, c.folder)))
		before := contents(dir)
		s := must(Open(ctx, path))
		if got := sources(t, s, Query{Indicator: "evil-one.com"}); got != want {
			t.Errorf("%s: found %q", c.name, got)
		}
		_, writing := s.Put(ctx, report("e", "new"))
		_, creating := Create(ctx, path)
		if !errors.Is(writing, ErrReadOnly) || !errors.Is(creating, ErrReadOnly) || contents(dir) != before {
			t.Errorf("%s: %v, %v, or the files changed", c.name, writing, creating)
		}
		check(t, errors.Join(s.Close(), os.Chmod(dir, 0o700)))
		if _, err := os.Stat(s.scratch); err == nil {
			t.Errorf("%s: the private copy is left", c.name)
		}
	}
}

// contents returns the names and the bytes of a folder's files.
func contents(dir string) (all string) {
	for _, entry := range must(os.ReadDir(dir)) {
		all += entry.Name() + string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
	}
	return all
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes")
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "touched.db"), nil, 0o644))
	for _, name := range []string{"new.db", "touched.db"} {
		s := must(Create(t.Context(), filepath.Join(dir, name)))
		defer s.Close()
		must(s.Put(t.Context(), report("a", "text")))
	}
	for _, entry := range must(os.ReadDir(dir)) {
		if mode := must(entry.Info()).Mode(); mode != private {
			t.Errorf("%s has the mode %v", entry.Name(), mode)
		}
	}
}

func TestMigrationIsWholeOrAbsent(t *testing.T) {
	path, released := unpack(t, "format1.db"), slices.Clip(migrations)
	defer func() { migrations = released }()
	migrations = append(released, "CREATE TABLE later (x); DELETE FROM reports; SELECT mistake")
	if _, err := Open(t.Context(), path); err == nil {
		t.Fatal("a broken migration passed")
	}
	migrations = append(released, "CREATE TABLE later (x)")
	for range 2 {
		s := must(Open(t.Context(), path))
		if must(view(t.Context(), s, format)) != len(migrations) || sources(t, s, Query{}) != "a b c" {
			t.Error("not migrated with its reports")
		}
		check(t, s.Close())
	}
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	// database leaves the files as they are while their program runs.
	database := func(statements string) func(string) {
		return func(path string) {
			live := filepath.Join(t.TempDir(), "x")
			db := must(connect(live, ""))
			defer db.Close()
			must(db.Exec(statements))
			for _, suffix := range []string{"", "-wal"} {
				if data, err := os.ReadFile(live + suffix); err == nil {
					check(t, os.WriteFile(path+suffix, data, 0o600))
				}
			}
		}
	}
	file := func(content string) func(string) {
		return func(path string) { check(t, os.WriteFile(path, []byte(content), 0o600)) }
	}
	for name, c := range map[string]struct {
		write func(path string)
		want  string
	}{
		"text":       {file(strings.Repeat("notes\n", 200)), "not a ctimill store"},
		"one byte":   {file("\n"), "not a ctimill store"},
		"database":   {database("CREATE TABLE reports (x)"), "not a ctimill store"},
		"with a log": {database("PRAGMA journal_mode = WAL; CREATE TABLE t (x)"), "not a ctimill store"},
		"newer":      {database(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = 99", applicationID)), "newer ctimill: its format is 99"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "x.db")
		c.write(path)
		before := contents(dir)
		if _, err := Create(t.Context(), path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", name, err)
		}
		if contents(dir) != before {
			t.Errorf("%s: the files changed", name)
		}
	}
}
