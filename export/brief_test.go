package export

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// briefed returns a report on Sofacy that compares it with Turla.
func briefed() *ctimill.Report {
	r := sample("Plain", 1, "")
	r.Title = "Not Turla this time"
	r.Entities = []ctimill.Entity{
		{ID: "G0010", Type: ctimill.Group, Name: "Turla", KnownAs: "Turla", Role: ctimill.Mentioned},
		{ID: "G0007", Type: ctimill.Group, Name: "Sofacy", KnownAs: "APT28", OtherNames: []string{"Gray Moth"}, Role: ctimill.Involved, Confidence: 0.9},
		{ID: "malware:moth", Type: ctimill.Malware, Name: "Moth", Role: ctimill.Involved, Confidence: 0.8},
	}
	r.Claims = []ctimill.Claim{
		{Source: "G0007", Relation: ctimill.Uses, Target: "malware:moth", Confidence: 0.83},
		{Source: "G0007", Relation: ctimill.Targets, Target: "CZ", Confidence: 0.7, Inferred: true},
		{Source: "G0007", Relation: ctimill.Exploits, Target: "CVE-2023-38831", Confidence: 0.7},
		{Source: "c2.moth.example", Relation: ctimill.Indicates, Target: "malware:moth", Confidence: 0.7},
		{Source: "G0010", Relation: ctimill.Uses, Target: "T1071.001", Confidence: 0.6},
		{Source: sampleHash, Relation: ctimill.Indicates, Target: "G0010", Confidence: 0.6},
	}
	return r
}

func TestOutputsLeadWithTheBrief(t *testing.T) {
	for format, c := range map[Format]struct{ inOrder, never []string }{
		Text: {
			[]string{"Who             Sofacy (known as APT28, G0007; also Gray Moth)\n", "With            Moth\n", "Against         Energy, Czechia\n",
				"Exploits        CVE-2023-38831\n", "Only mentioned  Turla (G0010)\n", "Sofacy targets Czechia (inferred, 0.70)", "What to do", "Indicators"},
			[]string{"Turla uses"},
		},
		HTML: {[]string{"<dt>Who</dt>", "Sofacy", "<dt>Only mentioned</dt>", "Turla", "Sofacy uses Moth", "Outbound Traffic Filtering", "Sysmon"}, []string{"· Turla"}},
		CSV: {
			[]string{"group,G0010,Turla,mentioned,", "group,G0007,Sofacy,involved,", "country,CZ,", "claim,G0007 uses malware:moth,Sofacy uses Moth,uses,0.83,", "\ndomain,", ",block,,Moth\n"},
			[]string{"Turla uses", ",Turla\n"},
		},
		MISP: {
			[]string{`mitre-intrusion-set=\"APT28 - G0007\"`, `ctimill:malware=\"Moth\"`, `"value":"Who: Sofacy`, `"comment":"c2, Moth: `},
			[]string{"Turla - G0010", "backdoor, Turla"},
		},
		STIX: {
			[]string{`"name":"APT28"`, `"country":"CZ"`, `"identity_class":"class"`, `"pattern_type":"yara"`, `"confidence":83`, `"labels":["inferred"]`, `"identity_class":"organization"`, `Only mentioned: Turla`},
			[]string{`"name":"Turla"`, `"Gray Moth"`},
		},
	} {
		out, _ := write(t, format, Options{}, briefed())
		rest := out
		for _, want := range c.inOrder {
			var found bool
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Fatalf("%s lacks %q, or has it too early:\n%s", format, want, out)
			}
		}
		for _, wrong := range c.never {
			if strings.Contains(out, wrong) {
				t.Errorf("%s has %q", format, wrong)
			}
		}
	}
}

func TestStatedRowsPushNothingOut(t *testing.T) {
	r := sample("Plain", 1, "")
	var table []ctimill.Technique
	for i := range 40 {
		id := fmt.Sprint("T", 1100+i)
		table = append(table, ctimill.Technique{ID: id, Name: "Listed", Stated: true, Score: 1, Evidence: []document.Passage{{Text: id + "\tListed"}}})
	}
	r.Techniques = append(table, ctimill.Technique{ID: "T1486", Name: "Data Encrypted for Impact", Score: 0.6, Evidence: []document.Passage{{Text: "It encrypts the disks."}}})
	if out, _ := write(t, Text, Options{}, r); !strings.Contains(out, "It encrypts the disks.") || strings.Count(out, " Listed (stated)") != 19 || !strings.Contains(out, "T1139 Listed") {
		t.Error(out)
	}
}

func TestMinScore(t *testing.T) {
	r := sample("Plain", 1, "")
	r.Techniques = append(r.Techniques, ctimill.Technique{ID: "T1486", Stated: true})
	for _, format := range Formats() {
		if out, _ := write(t, format, Options{MinScore: 0.8}, r); strings.Contains(out, "T1071.001") {
			t.Errorf("%s: %s", format, out)
		}
	}
	if out, _ := write(t, CSV, Options{MinScore: 0.75}, r); !strings.Contains(out, "technique,T1071.001") || !strings.Contains(out, "T1486") || len(r.Claims) != 2 {
		t.Error(out)
	}
}

func TestOnlySafeValuesBlockUnasked(t *testing.T) {
	r := sample("Plain", 1, "")
	r.Indicators[0].Handling, r.Indicators[0].Caution = hbksl.Review, "a popular site"
	for _, include := range []bool{false, true} {
		list, listNotices := write(t, Blocklist, Options{IncludeHeld: include}, r)
		out, notices := write(t, MISP, Options{IncludeHeld: include}, r)
		alerts := slices.ContainsFunc(decode[struct{ Event loadedEvent }](t, out).Event.Attributes, func(a mispAttribute) bool { return a.Type == "domain" && a.Alerts })
		if strings.Contains(list, "c2.moth.example") != include || alerts != include ||
			strings.Contains(listNotices, "held back 1 value") == include || strings.Contains(notices, "1 value held back") == include {
			t.Errorf("with IncludeHeld %v:\n%s\n%s\n%s", include, list, out, notices)
		}
	}
}

func TestMISPTakesWhatItCanHold(t *testing.T) {
	r := sample("Bug 🐛", 1, "")
	r.Indicators = append(r.Indicators, hbksl.Indicator{Type: ioc.URL, Value: "http://a.example/🐛"})
	for _, id := range []string{"T0836", "T0830", "T0886"} {
		r.Techniques = append(r.Techniques, ctimill.Technique{ID: id, Name: "Its Name", Domain: "ics-attack"})
	}
	out, _ := write(t, MISP, Options{}, r)
	for _, want := range []string{"a.example/%F0%9F%90%9B", `mitre-ics-techniques=\"Its Name\"`, `mitre-ics-techniques=\"Man in the Middle\"`, `ctimill:ics-technique=\"Its Name - T0886\"`} {
		if !strings.Contains(out, want) || strings.ContainsFunc(out, isWide) {
			t.Errorf("for %s: %s", want, out)
		}
	}
}

func TestLayerHasItsOwnDomainsRelease(t *testing.T) {
	r := sample("Plain", 1, "")
	r.Provenance.Knowledge = map[string]string{"attack-enterprise": "2026-04-28", "attack-mobile": "17.1", "attack-ics": "20", "d3fend": "1.3.0"}
	for domain, want := range map[string]string{"enterprise-attack": "", "mobile-attack": "17", "ics-attack": "20"} {
		if out, _ := write(t, Navigator, Options{LayerDomain: domain}, r); decode[layer](t, out).Versions["attack"] != want {
			t.Errorf("%s: %s", domain, out)
		}
	}
}
