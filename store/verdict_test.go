package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/bench/corpus"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

func valuesOf(list []hbksl.Indicator) string {
	var all []string
	for _, in := range list {
		all = append(all, in.Value)
	}
	return strings.Join(all, " ")
}

func accept(subject Subject, value string) Verdict {
	return Verdict{Subject: subject, Value: value, Decision: Accepted}
}

func deny(subject Subject, value string) Verdict {
	return Verdict{Subject: subject, Value: value, Decision: Rejected}
}

// judge gives verdicts, and returns the review that they leave.
func judge(t *testing.T, s *Store, report string, verdicts ...Verdict) *Review {
	t.Helper()
	change, err := s.Judge(t.Context(), report, verdicts...)
	check(t, err)
	return must(s.Review(t.Context(), change.Report))
}

func TestVerdictsOutliveAnalyses(t *testing.T) {
	ctx := t.Context()
	s := newStore(t, library()...)
	added := accept(Technique, "T1203")
	added.Evidence = []document.Passage{{Text: "exploiting  cve-2017-0199"}}
	judge(t, s, "a", deny(Indicator, "45.77.1[.]9"), accept(Indicator, "evil-one[.]com"), deny(Technique, "powershell"), added)
	edited := library()[0]
	edited.URL = "https://blog.example/a"
	later := report("a2", "Update: "+edited.Text)
	later.Title, later.URL, later.Techniques = edited.Title, edited.URL, edited.Techniques

	for _, analysis := range []*ctimill.Report{edited, later} {
		must(s.Put(ctx, analysis))
		r := must(s.Review(ctx, analysis.SHA256)).Report
		if got := valuesOf(r.Indicators) + " / " + valuesOf(r.Rejected); got != "cdn.evil-one.com CVE-2017-0199 evil-one.com / 45.77.1.9" {
			t.Fatalf("%s has %s", r.Source, got)
		}
		if in := r.Indicators[2]; in.Reason != ReasonAdded || !in.SafeToBlock() {
			t.Errorf("the added indicator is %+v", r.Indicators[2])
		}
		if at := r.Techniques[0].Evidence[0]; len(r.Techniques) != 1 || r.Text[at.Start:at.End] != edited.Text {
			t.Errorf("the techniques are %+v", r.Techniques)
		}
		if len(r.Claims) > 0 || slices.ContainsFunc(r.Actions, func(a ctimill.Action) bool { return len(a.Techniques) > 0 }) {
			t.Errorf("rejected findings remain in %+v and %+v", r.Claims, r.Actions)
		}
		if got := sources(t, s, Query{Technique: "T1203", Indicator: "evil-one.com", Reviewed: true}) + sources(t, s, Query{Technique: "T1059.001"}); got != r.Source {
			t.Errorf("the index gives %q", got)
		}
	}

	const rows = `[{"doc":"ID","text":"Fancy Bear is running scripts","techniques":[]},{"doc":"ID","text":"Fancy Bear is running scripts from cdn.evil-one[.]com and 45.77.1.9, exploiting CVE-2017-0199.","techniques":["T1203"]}]`
	if got := string(must(json.Marshal(must(s.Review(ctx, "a2")).TrainingRows()))); strings.ReplaceAll(got, later.SHA256, "ID") != rows {
		t.Errorf("the training rows are %s", got)
	}
	judge(t, s, "a2", Verdict{Subject: Indicator, Value: "45.77.1.9", Decision: Pending})
	if got := sources(t, s, Query{Indicator: "45.77.1.9"}); got != "a2 b" {
		t.Errorf("after clearing the verdict: %q", got)
	}
}

func TestInvalidVerdictsChangeNothing(t *testing.T) {
	s := newStore(t, briefs()...)
	for _, v := range []Verdict{
		accept(Technique, "T1"), accept(Indicator, "0.0.0.0/0"), accept(Indicator, "a.com, b.com"), accept(Entity, "Nobody Known"),
		accept(Target, "Atlantis"), accept(Claim, "APT28 likes Poland"), accept(Claim, "APT28 uses Poland"), accept(Claim, "APT28 exploits port-relay.com"),
		accept(Date, "01/02/2020"), accept(Date, "2999"), accept(Marking, ""), deny(Marking, "red"), accept("mood", "good"),
		{Subject: Indicator, Value: "port-relay.com"},
		{Subject: Entity, Value: "APT28", Decision: Accepted, Role: "guilty"},
		{Subject: Technique, Value: "T1105", Decision: Accepted, Evidence: []document.Passage{{Text: "never said"}}},
		{Subject: Technique, Value: "T1105", Decision: Accepted, Evidence: []document.Passage{{Span: document.Span{Start: 5, End: 1e6}}}},
	} {
		if _, err := s.Judge(t.Context(), "ports", deny(Entity, "APT28"), v); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v: %v", v, err)
		}
	}
	if got := sources(t, s, Query{Reviewed: true}); got != "" {
		t.Errorf("%s has verdicts", got)
	}
}

func TestNoWorkIsLost(t *testing.T) {
	const text = "They ran a script. The host slept. They ran a script. It wiped the disk. Then it stopped."
	r := report("a", text)
	r.Techniques = []ctimill.Technique{{ID: "T1059", Name: "Interpreter", Evidence: []document.Passage{passage(r, 19, 34)}}}
	s := newStore(t, r)
	selecting := func(start, end int) Verdict {
		return Verdict{Subject: Technique, Value: "T1059", Decision: Accepted, Evidence: []document.Passage{{Span: document.Span{Start: start, End: end}}}}
	}
	first := selecting(40, 43) // the second "ran"
	first.Note = "see the log"
	judge(t, s, "a", first)
	judge(t, s, "a", deny(Technique, "T1059"))
	review := judge(t, s, "a", selecting(67, 78)) // across two sentences
	var starts []int
	for _, p := range review.Report.Techniques[0].Evidence {
		starts = append(starts, p.Start)
	}
	if fmt.Sprint(starts) != "[35 54 73 19]" || review.Verdicts[0].Note != "see the log" || len(review.TrainingRows()) != 3 {
		t.Errorf("the evidence starts at %v, with %+v", starts, review.Verdicts)
	}

	judge(t, s, "a", accept(Indicator, "late-find.com"))
	if got := judge(t, s, "a", deny(Indicator, "late-find.com")).Report; valuesOf(got.Rejected) != "late-find.com" || len(got.Indicators) != 0 {
		t.Errorf("added and then rejected: %+v", got)
	}
}

// brief returns a report's names, targets and claims on one line.
func brief(r *ctimill.Report) string {
	var parts []string
	for _, e := range r.Entities {
		parts = append(parts, fmt.Sprint(e.ID, "=", e.Name, e.OtherNames, e.Role))
	}
	for _, t := range r.Targets {
		parts = append(parts, t.Value)
	}
	for _, c := range r.Claims {
		parts = append(parts, tripleOf(c).String())
	}
	return strings.Join(parts, "; ")
}

func TestCorrectingTheBrief(t *testing.T) {
	entity := func(value, name string, typ ctimill.EntityType, role ctimill.Role) Verdict {
		return Verdict{Subject: Entity, Value: value, Decision: Accepted, Name: name, Type: typ, Role: role}
	}
	for _, c := range []struct {
		verdicts   []Verdict
		has, lacks string
	}{
		{[]Verdict{deny(Entity, "glasswren")}, "G0007 targets PL", "glasswren"},
		{[]Verdict{entity("Sofacy", "", "", ctimill.Mentioned)}, "Turla]mentioned", "G0007 targets PL"},
		{[]Verdict{entity("APT28", "Cozy Bear", "", "")}, "G0016 uses malware:glasswren", "G0007"},
		{[]Verdict{entity("Glasswren", "", ctimill.Campaign, "")}, "port-relay.com indicates campaign:glasswren", "malware:"},
		{[]Verdict{entity("Glasswren", "Glass Owl", "", ""), entity("Glass Owl", "", "", ctimill.Mentioned)}, "malware:glassowl=Glass Owl[]mentioned", "glasswren"},
		{[]Verdict{entity("Glasswren", "APT28", "", "")}, "Turla Glasswren]involved", "uses G0007"},
		{[]Verdict{entity("cranes", "", ctimill.Tool, ""), accept(Claim, "Fancy Bear uses Cranes")}, "G0007 uses tool:cranes", "mentioned"},
		{[]Verdict{accept(Entity, "Mimikatz"), accept(Claim, "APT28 uses mimikatz"), deny(Entity, "S0002")}, "G0007", "S0002"},
		{[]Verdict{deny(Target, "Poland")}, "transportation", "PL"},
		{[]Verdict{deny(Claim, "APT28 uses Glasswren")}, "malware:glasswren=", "G0007 uses malware"},
		{[]Verdict{deny(Claim, "APT28 uses Glasswren"), entity("APT28", "APT29", "", ""), accept(Claim, "APT29 uses Glasswren")}, "G0016 uses malware:glasswren", "G0007"},
	} {
		s := newStore(t, briefs()[0])
		before := brief(must(s.Review(t.Context(), "ports")).Report)
		change, err := s.Judge(t.Context(), "ports", c.verdicts...)
		check(t, err)
		again := briefs()[0]
		again.Provenance.Model = "newer"
		must(s.Put(t.Context(), again))
		if got := brief(must(s.Review(t.Context(), "ports")).Report); !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%+v leaves\n%s", c.verdicts, got)
		}
		must(s.Undo(t.Context(), change.ID))
		if got := brief(must(s.Review(t.Context(), "ports")).Report); got != before {
			t.Errorf("%+v, undone, leaves\n%s", c.verdicts, got)
		}
	}
}

func TestCorrectionsBecomeTrainingRows(t *testing.T) {
	stated := accept(Claim, "APT28 targets Poland")
	stated.Evidence = []document.Passage{{Text: "Polish ports"}}
	review := judge(t, newStore(t, briefs()...), "ports", stated, deny(Entity, "Glasswren"), accept(Target, "Iceland"),
		Verdict{Subject: Entity, Value: "Cranes", Decision: Accepted, Type: ctimill.Tool, Role: ctimill.Mentioned})
	var got []string
	for _, row := range review.TrainingRows() {
		for _, s := range row.Spans {
			got = append(got, fmt.Sprint(row.Text[s.Start:s.End], "=", s.Label, "/", s.Role))
		}
		got = append(got, fmt.Sprint(row.Relations, row.Spans != nil, row.Techniques == nil))
	}
	if want := "[APT28=group/involved cranes=tool/mentioned Polish=country/involved [{targets 0 2}] true true [] true true]"; fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
	if added := review.Report.Targets[2]; added.Value != "IS" || added.Confidence != 1 {
		t.Errorf("added %+v", added)
	}
}

func TestDateAndUndo(t *testing.T) {
	ctx, s := t.Context(), newStore(t, library()...)
	judge(t, s, "c", accept(Date, "3 May 2022"))
	judge(t, s, "c", accept(Date, "2019-05-03"), deny(Indicator, "2a01:4f8::7"))
	changes := must(s.Changes(ctx, "c"))
	if _, err := s.Undo(ctx, changes[1].ID); !errors.Is(err, ErrInvalid) || sources(t, s, Query{Before: day("2020-01-01")}) != "c" {
		t.Errorf("undoing what was changed since: %v", err)
	}
	if undone := must(s.Undo(ctx, changes[0].ID)); undone.Verdicts[1].Value != "2a01:4f8::7" || sources(t, s, Query{Since: day("2022-01-01"), Indicator: "2a01:4f8::7"}) != "c" {
		t.Errorf("undid %+v", undone)
	}
	must(s.Undo(ctx, changes[1].ID))
	if _, err := s.Undo(ctx, changes[1].ID); !errors.Is(err, ErrNotFound) || sources(t, s, Query{Reviewed: true}) != "" {
		t.Errorf("undoing twice: %v", err)
	}
}

func TestExclusionsAreValidated(t *testing.T) {
	ctx, s := t.Context(), newStore(t, library()...)
	for _, value := range []string{"", "a.com, b.com", "a.com b.com", "1.2.3.*", "0.0.0.0/0", "::/0", "64.0.0.0/2", "com", "*.co.uk", "1.2.3.4-1.2.3.9", "our own hosts"} {
		if _, err := s.Exclude(ctx, value, ""); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q: %v", value, err)
		}
	}
	must(s.Exclude(ctx, "*.Evil-One[.]com", "ours"))
	if e := must(s.Exclude(ctx, "evil-one.com", "")); e.Note != "ours" || e.Values != 2 || e.Reports != 2 || !strings.Contains(e.Covers, "subdomains") {
		t.Errorf("excluded again: %+v", e)
	}
	must(s.Exclude(ctx, "10.0.0.0/8", ""))
	for value, want := range map[string]string{"hxxp://a.evil-one[.]com/x": "evil-one.com", "10.2.3.4": "10.0.0.0/8", "notevil-one.com": ""} {
		if got := first(must(s.Exclusions(ctx, value))).Value; got != want {
			t.Errorf("%s is covered by %q", value, got)
		}
	}
}

func TestExclusions(t *testing.T) {
	ctx := t.Context()
	reports := library()
	s := newStore(t, reports[0], reports[2])
	must(s.Exclude(ctx, "EVIL-ONE[.]com", ""))
	must(s.Exclude(ctx, "45.77.1.0/24", ""))
	must(s.Put(ctx, reports[1]))
	for name, want := range map[string]string{"a": "cdn.evil-one.com 45.77.1.9", "b": "http://evil-one.com/gate.php", "c": "vendor-site.com"} {
		if got := valuesOf(must(s.Review(ctx, name)).Report.Rejected); got != want {
			t.Errorf("%s has rejected %q, want %q", name, got, want)
		}
	}
	judge(t, s, "a", accept(Indicator, "cdn.evil-one.com"))
	if got := sources(t, s, Query{Indicator: "evil-one.com"}); got != "a" {
		t.Errorf("accepted in a, and found in %q", got)
	}
	check(t, s.Unexclude(ctx, "evil-one.com"))
	if got := sources(t, s, Query{Indicator: "evil-one.com"}); got != "a b" || len(must(s.Exclusions(ctx, ""))) != 1 {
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
	judge(t, s, "report-1.txt", deny(Indicator, "c0.event0.example.com"))
	shape("3 events, 6 reports of Actor 0")
	must(s.Exclude(ctx, "group0.example.com", ""))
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
	ctx, s := t.Context(), newStore(t, library()[0], briefs()[0])
	pending := must(s.Suggestions(ctx, Pending, ""))
	// The graph knows that APT28 uses PowerShell, and what is only inferred is no suggestion.
	if got := fmt.Sprint(pending); got != "[G0007 exploits CVE-2021-1002 G0007 targets transportation G0007 uses malware:glasswren malware:glasswren is-a malware]" {
		t.Fatal(got)
	}
	if quotes := must(s.Evidence(ctx, pending[2].Triple, Query{MaxTLP: document.TLPAmber})); len(quotes) != 1 || quotes[0].Report.Source != "ports" || quotes[0].Evidence.Text == "" {
		t.Errorf("%+v", quotes)
	}
	for _, p := range pending[1:] {
		check(t, s.Decide(ctx, p.Triple, Accepted))
	}
	g := must(s.Complete(ctx, nil))
	if e := first(g.Named("GlassWren")); e == nil || e.ID != "malware:glasswren" || e.Type != "malware" || !knows(g, pending[2].Triple) {
		t.Errorf("the graph has %+v", e)
	}
	if fact := pending[2].Fact(); fact.Head != "G0007" || fact.Tail != "Glasswren" || pending[2].TLP != document.TLPAmber {
		t.Errorf("%+v from %s", fact, pending[2].TLP)
	}
	must(s.Remove(ctx, "ports"))
	if got := fmt.Sprint(must(s.Suggestions(ctx, Accepted, "")), must(s.Suggestions(ctx, Accepted, document.TLPGreen))); got != "[G0007 targets transportation] []" {
		t.Errorf("accepted, and within TLP:GREEN: %s", got)
	}
	if err := s.Decide(ctx, Triple{"G0007", ctimill.Uses, "T1"}, Accepted); !errors.Is(err, ErrNotFound) {
		t.Errorf("accepting what no report says: %v", err)
	}
}
