package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/corpus"
	"github.com/ctimill/ctimill/ioc"
)

func values(list []hbksl.Indicator) string {
	var all []string
	for _, in := range list {
		all = append(all, in.Value)
	}
	return strings.Join(all, " ")
}

func accept(typ ioc.Type, value string) Verdict {
	return Verdict{Subject: Indicator, Value: value, Accept: true, Indicator: &hbksl.Indicator{Type: typ, Value: value}}
}

func TestVerdictsOutliveAnalyses(t *testing.T) {
	ctx := t.Context()
	s := newStore(t, library()...)
	added := &ctimill.Technique{ID: "T1203", Name: "Exploitation", Evidence: []document.Passage{{Text: "exploiting CVE-2017-0199"}}}
	for _, v := range []Verdict{
		{Subject: Indicator, Value: "45.77.1.9"},
		accept(ioc.FileName, "scripts"),
		{Subject: Technique, Value: "T1059.001"},
		{Subject: Technique, Value: "T1203", Accept: true, Technique: added},
	} {
		check(t, s.SetVerdict(ctx, "a", v))
	}
	edited := library()[0]
	edited.URL = "https://blog.example/a"
	later := report("a2", "Update: "+edited.Text)
	later.Title, later.URL, later.Techniques = edited.Title, edited.URL, edited.Techniques

	for _, analysis := range []*ctimill.Report{edited, later} {
		must(s.Put(ctx, analysis))
		r := must(s.Review(ctx, analysis.SHA256)).Report
		if got := values(r.Indicators) + " / " + values(r.Rejected); got != "cdn.evil-one.com CVE-2017-0199 scripts / 45.77.1.9" {
			t.Fatalf("%s has %s", r.Source, got)
		}
		if at := r.Indicators[2].Places[0]; r.Text[at.Start:at.End] != "scripts" || r.Indicators[2].Reason != ReasonAdded {
			t.Errorf("the added indicator is %+v", r.Indicators[2])
		}
		if at := r.Techniques[0].Evidence[0]; len(r.Techniques) != 1 || r.Text[at.Start:at.End] != added.Evidence[0].Text {
			t.Errorf("the techniques are %+v", r.Techniques)
		}
		if len(r.Claims) > 0 || slices.ContainsFunc(r.Actions, func(a ctimill.Action) bool { return len(a.Techniques) > 0 }) {
			t.Errorf("rejected findings remain in %+v and %+v", r.Claims, r.Actions)
		}
		if got := sources(t, s, Query{Technique: "T1203", Indicator: "scripts", Reviewed: true}) + sources(t, s, Query{Technique: "T1059.001"}); got != r.Source {
			t.Errorf("the index gives %q", got)
		}
	}

	const rows = `[{"doc":"ID","text":"Fancy Bear is running scripts","techniques":[]},{"doc":"ID","text":"exploiting CVE-2017-0199","techniques":["T1203"]}]`
	if got := string(must(json.Marshal(must(s.Review(ctx, "a2")).TrainingRows()))); strings.ReplaceAll(got, later.SHA256, "ID") != rows {
		t.Errorf("the training rows are %s", got)
	}
	check(t, s.ClearVerdict(ctx, "a2", Indicator, "45.77.1.9"))
	if got := sources(t, s, Query{Indicator: "45.77.1.9"}); got != "a2 b" {
		t.Errorf("after clearing the verdict: %q", got)
	}
	if err := s.SetVerdict(ctx, "b", Verdict{Subject: Technique, Value: "T1", Accept: true}); !errors.Is(err, ErrInvalid) {
		t.Errorf("accepting nothing: %v", err)
	}
}

func TestExclusions(t *testing.T) {
	ctx := t.Context()
	reports := library()
	s := newStore(t, reports[0], reports[2])
	check(t, s.Exclude(ctx, Exclusion{Value: "EVIL-ONE[.]com"}))
	check(t, s.Exclude(ctx, Exclusion{Value: "45.77.1.0/24"}))
	must(s.Put(ctx, reports[1]))
	for name, want := range map[string]string{"a": "cdn.evil-one.com 45.77.1.9", "b": "http://evil-one.com/gate.php", "c": "vendor-site.com"} {
		if got := values(must(s.Review(ctx, name)).Report.Rejected); got != want {
			t.Errorf("%s has rejected %q, want %q", name, got, want)
		}
	}
	check(t, s.SetVerdict(ctx, "a", accept(ioc.Domain, "cdn.evil-one.com")))
	if got := sources(t, s, Query{Indicator: "evil-one.com"}); got != "a" {
		t.Errorf("accepted in a, and found in %q", got)
	}
	check(t, s.Unexclude(ctx, "evil-one.com"))
	if got := sources(t, s, Query{Indicator: "evil-one.com"}); got != "a b" || len(must(s.Exclusions(ctx))) != 1 {
		t.Errorf("no longer excluded, and found in %q", got)
	}
	if err := s.Unexclude(ctx, "evil-one.com"); !errors.Is(err, ErrNotFound) {
		t.Error(err)
	}
}

func TestCorrelationFollowsVerdicts(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	for i := range 6 {
		must(s.Put(ctx, corpus.Report(i, false)))
	}
	shape := func(want string) {
		t.Helper()
		result := must(s.Correlate(ctx, Query{}, correlate.Options{}))
		got := fmt.Sprint(len(result.Events), " events")
		for _, g := range result.Groups {
			got += fmt.Sprintf(", %d reports of %s", g.Size, g.Actor.Name)
		}
		if got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
	shape("2 events, 6 reports of Actor 0")
	check(t, s.SetVerdict(ctx, "report-1.txt", Verdict{Subject: Indicator, Value: "c0.event0.example.com"}))
	shape("3 events, 6 reports of Actor 0")
	check(t, s.Exclude(ctx, Exclusion{Value: "group0.example.com"}))
	shape("3 events")
}

func TestWeakValuesLinkNothing(t *testing.T) {
	const shared = " CVE-2020-1001 CVE-2020-1002 45.77.1.9 l[.]com"
	s := newStore(t, report("a", "It was sinkholed to"+shared), report("b", "They used"+shared), report("c", "We saw"+shared))
	for opts, want := range map[correlate.Options]int{{EventValues: 1}: 3, {CountAll: true}: 1} {
		if got := len(must(s.Correlate(t.Context(), Query{}, opts)).Events); got != want {
			t.Errorf("%+v gives %d events, want %d", opts, got, want)
		}
	}
}

func TestSuggestions(t *testing.T) {
	ctx := t.Context()
	s := newStore(t, library()...)
	pending := must(s.Suggestions(ctx, Pending))
	if got := fmt.Sprint(pending); got != "[{{G0007 uses T1059.001} APT28 PowerShell 1}]" {
		t.Fatal(got)
	}
	triple := pending[0].Triple
	if quotes := must(s.Evidence(ctx, triple, 5)); len(quotes) != 1 || quotes[0].Report.Source != "a" || quotes[0].Evidence.Text != "Fancy Bear is running scripts" {
		t.Errorf("%+v", quotes)
	}
	check(t, s.Decide(ctx, triple, Accepted))
	if len(must(s.Suggestions(ctx, Pending)))+len(must(s.Suggestions(ctx, Declined))) > 0 {
		t.Error("an accepted triple is listed elsewhere")
	}
	must(s.Remove(ctx, "a"))
	if accepted := must(s.Suggestions(ctx, Accepted)); len(accepted) != 1 || accepted[0].Triple != triple {
		t.Errorf("accepted: %v", accepted)
	}
	if err := s.Decide(ctx, Triple{"G0007", ctimill.Uses, "T1"}, Accepted); !errors.Is(err, ErrNotFound) {
		t.Errorf("accepting what no report says: %v", err)
	}
}
