package store

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/correlate"
)

var keep = flag.Bool("keep", false, "write the kept file of the newest format, if it is missing")

func keptFile(version int) string { return fmt.Sprintf("testdata/format%d.db.gz", version) }

func writeKeptFile(t *testing.T) {
	s := newStore(t, library()...)
	check(t, s.SetVerdict(t.Context(), "a", Verdict{Subject: Indicator, Value: "45.77.1.9"}))
	check(t, s.Exclude(t.Context(), Exclusion{Value: "notevil-one.com", Note: "ours"}))
	check(t, s.Decide(t.Context(), Triple{"G0007", "uses", "T1059.001"}, Accepted))
	must(s.db.Exec("UPDATE places SET place = '/reports/' || id; VACUUM"))
	check(t, s.Close())
	file := must(os.OpenFile(keptFile(len(migrations)), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644))
	defer file.Close()
	w := gzip.NewWriter(file)
	must(w.Write(must(os.ReadFile(s.path))))
	check(t, w.Close())
}

func unpack(t *testing.T, version int) string {
	path := filepath.Join(t.TempDir(), "kept.db")
	packed := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(keptFile(version))))))
	check(t, os.WriteFile(path, must(io.ReadAll(packed)), 0o600))
	return path
}

func TestKeptFiles(t *testing.T) {
	if *keep {
		writeKeptFile(t)
	}
	ctx := t.Context()
	for version := 1; version <= len(migrations); version++ {
		s := must(Open(ctx, unpack(t, version)))
		defer s.Close()
		a := must(s.Review(ctx, "a")).Report
		got := fmt.Sprintln(sources(t, s, Query{Terms: []string{"evil-one.com"}}), sources(t, s, Query{Text: "script", Entity: "APT28"}),
			values(a.Rejected), a.Techniques[0].Name, must(s.Exclusions(ctx)), len(must(s.Suggestions(ctx, Accepted))),
			len(must(s.Correlate(ctx, Query{}, correlate.Options{})).Events), must(s.Put(ctx, report("d", "new"))))
		if want := "a b a 45.77.1.9 PowerShell [{notevil-one.com ours}] 1 3 added\n"; got != want {
			t.Errorf("format %d: %swant %s", version, got, want)
		}
	}
}

func TestMigrationIsWholeOrAbsent(t *testing.T) {
	path, released := unpack(t, 1), slices.Clip(migrations)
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
		contents := func() (all string) {
			for _, entry := range must(os.ReadDir(dir)) {
				all += entry.Name() + string(must(os.ReadFile(filepath.Join(dir, entry.Name()))))
			}
			return all
		}
		path := filepath.Join(dir, "x.db")
		c.write(path)
		before := contents()
		if _, err := Create(t.Context(), path); err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", name, err)
		}
		if contents() != before {
			t.Errorf("%s: the files changed", name)
		}
	}
}
