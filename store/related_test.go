package store

import (
	"fmt"
	"testing"

	"github.com/ctimill/ctimill/bench/corpus"
	"github.com/ctimill/ctimill/document"
)

func TestRelated(t *testing.T) {
	ctx, s := t.Context(), newStore(t, append(library(), briefs()...)...)
	ports := must(s.Review(ctx, "ports")).Report
	near := must(s.Related(ctx, ports, Query{Limit: 2}))
	if n := near[0]; len(near) != 2 || n.Source != "survey" || n.Indicators[0].Value != "port-relay.com" || n.Names[0].Name != "Glasswren" || fmt.Sprint(n.Words) != "[glasswren]" {
		t.Errorf("%+v", near)
	}
	judge(t, s, "survey", deny(Indicator, "port-relay.com"), deny(Entity, "Glasswren"))
	if n := must(s.Related(ctx, ports, Query{Text: "Mimikatz"})); len(n) != 1 || len(n[0].Indicators) != 0 || len(n[0].Names) != 1 || n[0].Score >= near[0].Score {
		t.Errorf("after the verdicts: %+v", n)
	}

	file := report("new", "Somebody tampered with cranes, by way of CVE-2021-1002.")
	if n := must(s.Related(ctx, file, Query{})); len(n) != 1 || n[0].Source != "ports" || n[0].CVEs[0].Value != "CVE-2021-1002" || n[0].Words[0] != "cranes" {
		t.Errorf("for a report that is not stored: %+v", n)
	}
	if n := must(s.Related(ctx, file, Query{MaxTLP: document.TLPGreen})); len(n) != 0 {
		t.Errorf("within TLP:GREEN: %+v", n)
	}
	if n := must(newStore(t).Related(ctx, file, Query{})); len(n) != 0 {
		t.Errorf("in an empty store: %+v", n)
	}
}

func TestKeywordsAreWords(t *testing.T) {
	if keywords, _ := keywordsOf(report("a", "The APT28 facade has 8b ff 0x5a4d 2024 at evil-one.com")); fmt.Sprint(keywords.keys()) != "[apt28 facad]" {
		t.Error(keywords)
	}
}

// The oldest reports are beyond what a common trait leads to, and still are found by a rare one.
func TestRelatedLooksFarBack(t *testing.T) {
	s := newStore(t)
	for i := range maxPostings + 20 {
		must(s.Put(t.Context(), corpus.Report(i, true)))
	}
	near := must(s.Related(t.Context(), corpus.Report(1, true), Query{Limit: 2}))
	if got := near[0].Source + near[1].Source; got != "report-0.txtreport-2.txt" && got != "report-2.txtreport-0.txt" {
		t.Errorf("%+v", near)
	}
}
