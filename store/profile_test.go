package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

// briefs returns reports with names, roles, targets and claims.
func briefs() []*ctimill.Report {
	sentence := func(r *ctimill.Report, words string) document.Passage {
		return first(sentencesOf(r, document.Passage{Text: words}))
	}
	name := func(r *ctimill.Report, id string, typ ctimill.EntityType, name, knownAs string, role ctimill.Role, others ...string) {
		e := ctimill.Entity{ID: id, Type: typ, Name: name, OtherNames: others, KnownAs: knownAs, Role: role, Mentions: occurrences(r.Text, name), Evidence: sentence(r, name)}
		if id == "G0007" {
			e.Aliases = []string{"Sofacy", "Fancy Bear"}
		}
		r.Entities = append(r.Entities, e)
	}
	claim := func(r *ctimill.Report, source string, relation ctimill.Relation, target, words string) {
		r.Claims = append(r.Claims, ctimill.Claim{Source: source, Relation: relation, Target: target, Inferred: words == "", Evidence: sentence(r, words)})
	}
	poland := ctimill.Target{Type: ctimill.Country, Value: "PL", Name: "Poland"}

	ports := report("ports", "APT28, our Salt Heron, hit the cranes of Polish ports. It used Glasswren, which calls port-relay.com. It exploited CVE-2021-1002 and not CVE-2021-1001.")
	ports.Date, ports.TLP = day("2023-05-01"), document.TLPAmber
	name(ports, "G0007", ctimill.Group, "APT28", "APT28", ctimill.Involved, "Salt Heron", "Turla")
	name(ports, "malware:glasswren", ctimill.Malware, "Glasswren", "", ctimill.Involved)
	poland.Evidence = sentence(ports, "Polish")
	poland.Mentions = occurrences(ports.Text, "Polish")
	ports.Targets = []ctimill.Target{poland, {Type: ctimill.Sector, Value: "transportation", Name: "Transportation", Evidence: poland.Evidence}}
	claim(ports, "G0007", ctimill.Uses, "malware:glasswren", "It used")
	claim(ports, "G0007", ctimill.Targets, "PL", "")
	claim(ports, "G0007", ctimill.Targets, "transportation", "ports")
	claim(ports, "G0007", ctimill.Exploits, "CVE-2021-1002", "exploited")
	claim(ports, "port-relay.com", ctimill.Indicates, "malware:glasswren", "calls")

	survey := report("survey", "Sofacy runs Glasswren from port-relay.com. Lazarus runs Mimikatz from bank-relay.com. Both run scripts.")
	survey.Date = day("2024-02-01")
	name(survey, "G0007", ctimill.Group, "Sofacy", "APT28", ctimill.Involved)
	name(survey, "G0032", ctimill.Group, "Lazarus", "Lazarus Group", ctimill.Involved)
	name(survey, "tool:glasswren", ctimill.Tool, "Glasswren", "", ctimill.Involved)
	name(survey, "S0002", ctimill.Tool, "Mimikatz", "Mimikatz", ctimill.Involved)
	survey.Techniques = []ctimill.Technique{{ID: "T1059.001", Name: "PowerShell", Evidence: []document.Passage{sentence(survey, "scripts")}}}
	claim(survey, "G0032", ctimill.Uses, "S0002", "Lazarus runs")
	claim(survey, "bank-relay.com", ctimill.Indicates, "S0002", "Lazarus runs")

	banks := report("banks", "Lazarus robbed Polish banks through bank-relay.com, unlike Fancy Bear.")
	banks.Date = day("2022-01-01")
	name(banks, "G0032", ctimill.Group, "Lazarus", "Lazarus Group", ctimill.Involved)
	name(banks, "G0007", ctimill.Group, "Fancy Bear", "APT28", ctimill.Mentioned)
	poland.Evidence, poland.Mentions = sentence(banks, "Polish"), nil
	banks.Targets = []ctimill.Target{poland}
	return []*ctimill.Report{ports, survey, banks}
}

func outline(p *Profile) string {
	parts := []string{fmt.Sprint(p.Name, p.Aliases, p.TLP)}
	for _, line := range []Timeline{p.Involved, p.Mentioned} {
		text := fmt.Sprint(line.Total)
		for _, hit := range line.Reports {
			text += " " + hit.Source
		}
		parts = append(parts, text)
	}
	for _, list := range [][]Finding{p.Software, p.Techniques, p.Targets, p.CVEs, p.Related, p.Infrastructure} {
		var names []string
		for _, f := range list {
			names = append(names, fmt.Sprint(f.Name, "×", f.Reports))
		}
		parts = append(parts, strings.Join(names, " "))
	}
	return strings.Join(parts, "|")
}

func TestProfileDatesAValueByItsRow(t *testing.T) {
	s, r := newStore(t), report("list", "It calls old-relay.com and new-relay.com today")
	r.Entities = []ctimill.Entity{{ID: "malware:wren", Type: ctimill.Malware, Name: "Wren", Role: ctimill.Involved}}
	r.Date, r.Indicators[0].LastSeen = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC)
	must(s.Put(t.Context(), r))
	var got []string
	for _, f := range must(s.Profile(t.Context(), "Wren", Query{})).Infrastructure {
		got = append(got, fmt.Sprint(f.ID, " ", f.First.Year(), f.Last.Year()))
	}
	if want := "new-relay.com 2024 2024, old-relay.com 2019 2019"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestProfile(t *testing.T) {
	ctx, s := t.Context(), newStore(t, briefs()...)
	for _, c := range []struct {
		name string
		q    Query
		want string
	}{
		{"forest blizzard", Query{}, "APT28[Sofacy Fancy Bear Salt Heron Turla]amber|2 survey ports|1 banks|Glasswren×2|PowerShell×1|Poland×1 Transportation×1|CVE-2021-1002×1|Lazarus Group×1|port-relay.com×2"},
		{"APT28", Query{MaxTLP: document.TLPGreen}, "APT28[Sofacy Fancy Bear]|1 survey|1 banks|Glasswren×1|PowerShell×1|||Lazarus Group×1|port-relay.com×1"},
		{"APT28", Query{Limit: 1}, "APT28[Sofacy Fancy Bear]|2 survey|1 banks|Glasswren×1|PowerShell×1|||Lazarus Group×1|port-relay.com×1"},
		{"glasswren", Query{}, "Glasswren[]amber|2 survey ports|0|Mimikatz×1|PowerShell×1|Poland×1 Transportation×1|CVE-2021-1002×1|APT28×2 Lazarus Group×1|port-relay.com×2"},
		{"cve-2021-1001", Query{}, "CVE-2021-1001[]amber|0|1 ports||||||"},
	} {
		p := must(s.Profile(ctx, c.name, c.q))
		if got := outline(p); got != c.want || must(s.Count(ctx, p.Query)) != p.Involved.Total {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
	p := must(s.Profile(ctx, "APT28", Query{}))
	if f := p.Software[0]; f.Quote.Report.Source != "ports" || !strings.HasPrefix(f.Quote.Evidence.Text, "It used") || len(f.Claims) != 1 {
		t.Errorf("the stated claim is not the evidence: %+v", f)
	}
	if f := p.Infrastructure[0]; f.First != day("2023-05-01") || f.Last != day("2024-02-01") {
		t.Errorf("seen from %v to %v", f.First, f.Last)
	}
	for _, name := range []string{"APT29", "", "Salt Heron", "CVE-2021-1002"} {
		if _, err := s.Profile(ctx, name, Query{MaxTLP: document.TLPClear}); !errors.Is(err, ErrNotFound) {
			t.Errorf("%q: %v", name, err)
		}
	}
}
