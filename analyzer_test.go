package ctimill

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/weights/builtin"
	"github.com/ctimill/ctimill/weights/hub"
)

func testAnalyzer(t *testing.T, c Config) *Analyzer {
	t.Helper()
	a, err := NewAnalyzer(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { a.Close() })
	return a
}

func exampleDocument(t *testing.T) *document.Document {
	t.Helper()
	file, err := os.Open("examples/report.md")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	d, err := document.Read(t.Context(), file, document.Options{Name: file.Name()})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// checkExample analyses the example several times at once.
func checkExample(t *testing.T, a *Analyzer) *Report {
	t.Helper()
	t.Setenv("SOURCE_DATE_EPOCH", "1750000000")
	d := exampleDocument(t)
	reports := make([]*Report, 8)
	var running sync.WaitGroup
	for i := range reports {
		running.Go(func() {
			var err error
			if reports[i], err = a.Analyze(t.Context(), "example", d); err != nil {
				t.Error(err)
			}
		})
	}
	if running.Wait(); t.Failed() {
		t.FailNow()
	}
	r := reports[0]
	for _, other := range reports[1:] {
		if diff := cmp.Diff(r, other); diff != "" {
			t.Errorf("two analyses differ:\n%s", diff)
		}
	}
	if r.Analyzed.Unix() != 1750000000 || r.TLP != document.TLPClear || len(r.Summary) == 0 || !r.Threat {
		t.Errorf("analysed %v, TLP %q, threat %v, summary %q", r.Analyzed, r.TLP, r.Threat, r.Summary)
	}
	if !slices.ContainsFunc(r.Indicators, func(in hbksl.Indicator) bool { return in.Value == "203.0.113.47" }) {
		t.Error("the C2 server is missing")
	}
	i := slices.IndexFunc(r.Techniques, func(t Technique) bool { return t.ID == "T1003.001" })
	if i < 0 || !strings.Contains(r.Techniques[i].Evidence[0].Text, "LSASS") || len(r.Techniques[i].Countermeasures) == 0 ||
		!slices.Equal(r.Techniques[i].Tactics, []string{"credential-access"}) {
		t.Errorf("T1003.001 is missing or incomplete in %v", r.Techniques)
	}
	var passages []document.Passage
	for _, t := range r.Techniques {
		passages = append(passages, t.Evidence...)
	}
	for _, a := range r.Actions {
		passages = append(passages, a.Subject, a.Verb, a.Object)
	}
	for _, c := range r.Claims {
		passages = append(passages, c.Evidence)
	}
	for _, p := range passages {
		if r.Text[p.Start:p.End] != p.Text {
			t.Errorf("%q is not at its place", p.Text)
		}
	}
	return r
}

func TestAnalyzeWithoutEncoder(t *testing.T) {
	a := testAnalyzer(t, Config{Encoder: NoEncoder})
	if p := checkExample(t, a).Provenance; p.Method != "lexical" || p.Encoder != NoEncoder || p.Knowledge["attack-enterprise"] == "" || a.Fallback() != nil {
		t.Errorf("made by %+v, with the fallback %v", p, a.Fallback())
	}
}

func TestAnalyzeWithEncoder(t *testing.T) {
	a := testAnalyzer(t, Config{Encoder: testenv.Encoder(t, hub.Default)})
	r := checkExample(t, a)
	if p := r.Provenance; p.Encoder != hub.Default || p.Method != "trained" || len(r.Actions) == 0 {
		t.Errorf("%d actions, made by %+v", len(r.Actions), p)
	}
}

func TestOnlyTheUnnamedEncoderMayBeMissing(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	if a := testAnalyzer(t, Config{}); !errors.Is(a.Fallback(), hub.ErrUnavailable) || a.Provenance().Method != "lexical" {
		t.Errorf("fallback %v, method %s", a.Fallback(), a.Provenance().Method)
	}
	if _, err := NewAnalyzer(t.Context(), Config{Encoder: hub.Default}); !errors.Is(err, hub.ErrUnavailable) {
		t.Errorf("with the encoder named: %v", err)
	}
	if _, err := NewTagger(t.Context(), Config{}); !errors.Is(err, hub.ErrUnavailable) {
		t.Errorf("a tagger: %v", err)
	}
}

func TestAnalyzeStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := testAnalyzer(t, Config{Encoder: NoEncoder}).Analyze(ctx, "", exampleDocument(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTooManySentencesAreRefused(t *testing.T) {
	d := document.FromText(strings.Repeat("It runs.\n\n", MaxSentences+1))
	if _, err := testAnalyzer(t, Config{Encoder: NoEncoder}).Analyze(t.Context(), "", d); !errors.Is(err, document.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestPanicBecomesAnError(t *testing.T) {
	if err := sideBySide(func() error { return nil }, func() error { panic("odd input") }); err == nil || !strings.Contains(err.Error(), "odd input") {
		t.Errorf("got %v", err)
	}
}

func TestLookupTechnique(t *testing.T) {
	if got, ok := LookupTechnique(builtin.Graph(), "t1086"); !ok || got.ID != "T1059.001" || got.Domain != "enterprise-attack" || len(got.Mitigations) == 0 {
		t.Errorf("a revoked id gave %+v", got)
	}
	if _, ok := LookupTechnique(builtin.Graph(), "G0007"); ok {
		t.Error("a group is a technique")
	}
}
