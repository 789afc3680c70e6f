package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// scanner takes every value for an indicator, and counts its calls.
type scanner struct {
	model string
	now   time.Time
	calls atomic.Int64
}

func (a *scanner) Provenance() ctimill.Provenance { return ctimill.Provenance{Model: a.model} }

func (a *scanner) Analyze(_ context.Context, source string, d *document.Document) (*ctimill.Report, error) {
	a.calls.Add(1)
	r := report(source, d.Text)
	r.SHA256, r.Title, r.URL, r.Date, r.Provenance = d.SHA256, d.Title, d.URL, d.Date, a.Provenance()
	r.TLP, r.Analyzed = d.TLP, cmp.Or(a.now, r.Analyzed)
	return r, nil
}

func report(source, text string) *ctimill.Report {
	r := &ctimill.Report{
		Source: source, Title: source, Text: text, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text))),
		Analyzed: time.Unix(1700000000, 0).UTC(),
	}
	for _, c := range ioc.Scan(text) {
		span := document.Span{Start: c.Start, End: c.End}
		r.Indicators = append(r.Indicators, hbksl.Indicator{
			Type: c.Type, Value: c.Value, Confidence: 0.9, Places: []document.Span{span}, Evidence: passage(r, 0, len(text)),
		})
	}
	return r
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t testing.TB, reports ...*ctimill.Report) *Store {
	t.Helper()
	s := must(Create(t.Context(), filepath.Join(t.TempDir(), "a store #1?.db")))
	t.Cleanup(func() { check(t, s.Close()) })
	for _, r := range reports {
		must(s.Put(t.Context(), r))
	}
	return s
}

// sources returns the sources of the selected reports, sorted and joined.
func sources(t testing.TB, s *Store, q Query) string {
	t.Helper()
	var names []string
	for _, r := range must(s.List(t.Context(), q)) {
		names = append(names, filepath.Base(r.Source))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// A page is a document to load. Its file is written unless the source has a colon.
type page struct{ source, title, url, date, text string }

func load(t *testing.T, s *Store, a Analyzer, p page, force bool) Status {
	t.Helper()
	if !strings.Contains(p.source, ":") {
		check(t, os.WriteFile(p.source, []byte(p.text), 0o600))
	}
	d := &document.Document{Text: p.text, Title: p.title, URL: p.url, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(p.text)))}
	d.Date, _ = time.Parse(time.DateOnly, p.date)
	r, status, err := s.Commit(t.Context(), must(s.Prepare(t.Context(), a, p.source, d, force)))
	check(t, err)
	if r.Source != p.source {
		t.Errorf("the report of %s has the source %s", p.source, r.Source)
	}
	return status
}

func TestContentIsAnalysedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	s, a := newStore(t), &scanner{}
	for i, step := range []struct {
		source, model string
		force         bool
		want          Status
		calls         int64
	}{
		{"a.txt", "one", false, Added, 1},
		{"a.txt", "one", false, Unchanged, 1},
		{"copy.txt", "one", false, Unchanged, 1},
		{"a.txt", "one", true, Reanalyzed, 2},
		{"a.txt", "two", false, Reanalyzed, 3},
		{"a.txt", "two", false, Unchanged, 3},
	} {
		a.model = step.model
		got := load(t, s, a, page{source: step.source, text: "C2 at evil-one.com"}, step.force)
		if all := sources(t, s, Query{Text: "C2"}); got != step.want || a.calls.Load() != step.calls || all != "a.txt" {
			t.Errorf("step %d: %s after %d analyses, holding %q; want %s after %d", i, got, a.calls.Load(), all, step.want, step.calls)
		}
	}
}

func TestVersions(t *testing.T) {
	const (
		first    = "The loader sends what it has stolen to its server at evil-one.com"
		edited   = "The loader sends what it has stolen to its server at evil-two.com"
		extended = first + " and at evil-two.com"
		unlike   = "A wiper destroyed disks and then called evil-two.com"
		address  = "https://blog.example/post"
	)
	for name, c := range map[string]struct {
		old, next page
		want      Status
	}{
		"edited file":            {page{"a.txt", "A", "", "", first}, page{"a.txt", "A, updated", "", "", edited}, Replaced},
		"rewritten file":         {page{"a.txt", "A", "", "", first}, page{"a.txt", "A", "", "", unlike}, Replaced},
		"reused file name":       {page{"a.txt", "A", "", "", first}, page{"a.txt", "B", "", "", unlike}, Added},
		"next day's bulletin":    {page{"a.txt", "Daily", "", "2024-01-01", first}, page{"a.txt", "Daily", "", "2024-01-02", unlike}, Added},
		"similar other file":     {page{"a.txt", "A", "", "", first}, page{"b.txt", "A", "", "", edited}, Added},
		"same URL":               {page{"a.txt", "A", address, "", first}, page{"b.txt", "A", address, "", extended}, Replaced},
		"same URL, a value lost": {page{"a.txt", "A", address, "", first}, page{"b.txt", "A", address, "", edited}, Added},
		"teaser with that URL":   {page{"a.txt", "A", address, "", first}, page{"b.txt", "A", address, "", "at evil-one.com evil-two.com"}, Added},
		"page that claims it":    {page{"a.txt", "A", address, "", first}, page{"b.txt", "B", address, "", unlike}, Added},
		"and its title too":      {page{"a.txt", "A", address, "", first}, page{"b.txt", "A", address, "", unlike}, Added},
		"another untitled table": {page{"a.csv", "a.csv", "", "", first}, page{"a.csv", "a.csv", "", "", unlike}, Added},
		"other URL in the file":  {page{"a.txt", "A", address, "", first}, page{"a.txt", "A", address + "2", "", edited}, Added},
		"fetched again":          {page{address, "A", address, "", first}, page{address, "A", address, "", unlike}, Replaced},
		"other row on the line":  {page{"a.jsonl:1", "A", "", "", first}, page{"a.jsonl:1", "B", "", "", edited}, Added},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			s, a := newStore(t), &scanner{}
			load(t, s, a, c.old, false)
			got := load(t, s, a, c.next, false)
			gone := len(must(s.Removed(t.Context()))) == 1
			found := sources(t, s, Query{Indicator: "evil-one.com"}) != ""
			if got != c.want || gone != (c.want == Replaced) || found != (!gone || c.next.text == extended) || sources(t, s, Query{Indicator: "evil-two.com"}) == "" {
				t.Errorf("%s, and the old one is gone: %v; want %s", got, gone, c.want)
			}
		})
	}

	t.Run("both in a folder", func(t *testing.T) {
		t.Chdir(t.TempDir())
		s, a := newStore(t), &scanner{}
		for range 2 {
			load(t, s, a, page{"old.txt", "A", address, "", first}, false)
			load(t, s, a, page{"new.txt", "A", address, "", extended}, false)
		}
		if got := sources(t, s, Query{}); got != "new.txt" || a.calls.Load() != 2 {
			t.Errorf("holds %q after %d analyses", got, a.calls.Load())
		}
	})
	t.Run("edit undone", func(t *testing.T) {
		t.Chdir(t.TempDir())
		s, a := newStore(t), &scanner{}
		for _, text := range []string{first, edited, first} {
			load(t, s, a, page{"a.txt", "A", "", "", text}, false)
		}
		if sources(t, s, Query{Indicator: "evil-one.com"}) != "a.txt" || sources(t, s, Query{}) != "a.txt" || len(must(s.Removed(t.Context()))) != 1 {
			t.Error("the first version is not back alone")
		}
	})
}

// A sidecar changes a document's date and marking, and not its id.
func TestNewAnalysisKeepsAgeAndMarking(t *testing.T) {
	s, a, start := newStore(t), &scanner{}, time.Unix(1700000000, 0).UTC()
	day := time.Date(2019, 5, 1, 0, 0, 0, 0, time.UTC)
	for i, step := range []struct {
		source, model string
		date          time.Time
		tlp           document.TLP
		want          string
	}{
		{"a", "one", time.Time{}, "", "added 0001 0001 "},
		{"a", "two", time.Time{}, "", "reanalyzed 0001 2023 "},
		{"a", "three", time.Time{}, "", "reanalyzed 0001 2023 "},
		{"a", "three", day, "", "reanalyzed 2019 0001 "},
		{"a", "three", day, document.TLPRed, "reanalyzed 2019 0001 red"},
		{"copy", "three", day.AddDate(1, 0, 0), "", "unchanged 2019 0001 red"},
		{"copy", "four", time.Time{}, "", "reanalyzed 2019 0001 red"},
	} {
		a.model, a.now = step.model, start.AddDate(i, 0, 0)
		d := &document.Document{Text: "text", SHA256: "id", Date: step.date, TLP: step.tlp}
		r, status, err := s.Commit(t.Context(), must(s.Prepare(t.Context(), a, step.source, d, false)))
		check(t, err)
		if got := fmt.Sprintf("%s %04d %04d %s", status, r.Date.Year(), r.FirstAnalyzed.Year(), r.TLP); got != step.want {
			t.Errorf("step %d: %q, want %q", i, got, step.want)
		}
	}
}
