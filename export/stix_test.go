package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/stix"
	"github.com/ctimill/ctimill/weights/builtin"
)

type stixObject struct {
	ID, Type, Name, Modified string
	ValidFrom                string    `json:"valid_from"`
	ValidUntil               string    `json:"valid_until"`
	Kind                     string    `json:"relationship_type"`
	Source                   stix.ID   `json:"source_ref"`
	Target                   stix.ID   `json:"target_ref"`
	Markings                 []stix.ID `json:"object_marking_refs"`
}

// Whatever the markings and the order of reports that share every finding, an
// object that has a report's words has that report's marking.
func TestSTIXKeepsTextUnderItsMarking(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		format := rapid.SampledFrom([]Format{STIX, STIX20}).Draw(rt, "format")
		var reports []*ctimill.Report
		for i, tlp := range rapid.SliceOfN(rapid.SampledFrom([]document.TLP{"", document.TLPClear, document.TLPGreen, document.TLPAmber, document.TLPAmberStrict, document.TLPRed}), 1, 4).Draw(rt, "markings") {
			reports = append(reports, sample(fmt.Sprint("Words", i), rapid.IntRange(0, 3).Draw(rt, "age"), tlp))
		}
		out, _ := write(t, format, Options{}, reports...)
		for _, raw := range decode[struct{ Objects []json.RawMessage }](t, out).Objects {
			markings := decode[stixObject](t, string(raw)).Markings
			for _, r := range reports {
				want := stixMarkings[r.TLP]
				if format == "stix20" && r.TLP == document.TLPAmberStrict {
					want = stix.TLPRed
				}
				if Restricted(r.TLP) && strings.Contains(string(raw), r.Title) && !slices.Contains(markings, want) {
					rt.Fatalf("text of a report marked %s is in %s", r.TLP, raw)
				}
			}
		}
	})
}

func TestSTIXSharesIndicatorsAndClaimsLittle(t *testing.T) {
	old, recent := sample("Old", 365, ""), sample("Recent", 0, "")
	out, _ := write(t, "stix", Options{Lifetime: 10}, old, recent, old)
	var got []string
	for _, o := range decode[struct{ Objects []stixObject }](t, out).Objects {
		switch {
		case o.Type == "indicator" && (o.Name == sampleHash || o.Name == "c2.moth.example"):
			got = append(got, fmt.Sprintf("%.4s %.10s to %.10s", o.Name, o.ValidFrom, o.ValidUntil))
		case o.Type == "relationship":
			got = append(got, fmt.Sprint(o.Source.Type(), " ", o.Kind, " ", o.Target.Type()))
		case o.Type == "report":
			got = append(got, o.Name)
		}
	}
	want := []string{
		"malware uses attack-pattern", "indicator indicates malware", "course-of-action mitigates attack-pattern", "Old",
		"malware uses attack-pattern", "indicator indicates malware", "Recent",
		"c2.m 2025-06-01 to 2026-06-11", "7c1e 2025-06-01 to 2126-06-01",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

// Two analyses that differ in the clock give one bundle, and a changed object
// never has the "modified" of the one that it changes.
func TestSTIXVersionsFollowContent(t *testing.T) {
	bundle := func(change func(*ctimill.Report)) map[string]string {
		r := sample("Plain", 30, "")
		change(r)
		out, _ := write(t, STIX, Options{}, r)
		versions := map[string]string{}
		for _, raw := range decode[struct{ Objects []json.RawMessage }](t, out).Objects {
			o := decode[stixObject](t, string(raw))
			versions[o.ID+o.Modified] = string(raw)
		}
		return versions
	}
	first := bundle(func(*ctimill.Report) {})
	if later := bundle(func(r *ctimill.Report) { r.Analyzed = now.AddDate(0, 1, 0) }); !maps.Equal(first, later) {
		t.Error("the day of the analysis changes the bundle")
	}
	changed := bundle(func(r *ctimill.Report) {
		r.Indicators[0].Confidence, r.Claims[0].Confidence, r.Techniques[0].Name = 0.6, 0.8, "Renamed"
	})
	for version, content := range changed {
		if old, ok := first[version]; ok && old != content {
			t.Errorf("one version is both\n%s\n%s", old, content)
		}
	}
}

func TestSTIXDefenses(t *testing.T) {
	for all, want := range map[bool]int{false: 1, true: 2} {
		if out, _ := write(t, STIX, Options{All: all}, sample("Plain", 1, "")); strings.Count(out, `"mitigates"`) != want {
			t.Errorf("with All %v: %s", all, out)
		}
	}
}

func TestOnlySoundNamesAreExported(t *testing.T) {
	g, owners := builtin.Graph(), map[string]string{}
	for _, kind := range []kg.Type{kg.Group, kg.Campaign, kg.Malware, kg.Tool} {
		for _, e := range g.Entities(kind) {
			n := ctimill.Entity{ID: e.ID, Type: ctimill.EntityType(kind), Name: e.Name, Aliases: e.Aliases}
			for _, name := range append(soundAliases(n), soundName(n)) {
				key := string(kind) + " " + strings.ToLower(name)
				if owner, taken := owners[key]; taken && owner != e.ID && !e.Retired || strings.Contains(name, "Malware-gen") {
					t.Errorf("%s joins %s and %s", key, owner, e.ID)
				}
				if !e.Retired {
					owners[key] = e.ID
				}
			}
		}
	}
	if owners["group fancy bear"] != "G0007" {
		t.Error("APT28 has lost an alias")
	}
}

func TestOwnAddress(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:secret@blog.example/a b?x=<é>#part": "https://blog.example/a%20b?x=%3C%C3%A9%3E",
		"javascript:alert(1)":                             "",
		"file:///home/analyst/report.html":                "",
	} {
		if got := ownAddress(&ctimill.Report{URL: address}); got != want {
			t.Errorf("%s: got %q", address, got)
		}
	}
}
