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
	r.DateKind, r.TLP, r.Analyzed = d.DateKind, d.TLP, cmp.Or(a.now, r.Analyzed)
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

func TestAGuessDoesNotReplaceAGivenDate(t *testing.T) {
	s, a := newStore(t), &scanner{}
	for i, step := range []struct {
		model, date string
		kind        document.DateKind
		want        string
	}{
		{"one", "2021-01-01", document.DateMentioned, "added 2021 mentioned"},
		{"one", "2019-01-01", document.DateGiven, "reanalyzed 2019 given"},
		{"one", "2021-01-01", document.DateMentioned, "unchanged 2019 given"},
		{"two", "2021-01-01", document.DateMentioned, "reanalyzed 2019 given"},
	} {
		a.model = step.model
		d := &document.Document{Text: "text", SHA256: "id", Date: day(step.date), DateKind: step.kind}
		r, status, err := s.Commit(t.Context(), must(s.Prepare(t.Context(), a, "a", d, false)))
		check(t, err)
		if got := fmt.Sprint(status, " ", r.Date.Year(), " ", r.DateKind); got != step.want {
			t.Errorf("step %d: %q, want %q", i, got, step.want)
		}
	}
}
