package kg_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

// TestD3FENDAnswers compares the inference with the answers of MITRE's own API.
func TestD3FENDAnswers(t *testing.T) {
	g := open(t, testenv.Data(t, "knowledge/d3fend/d3fend-1.0.0.ttl.gz"))
	z, err := gzip.NewReader(bytes.NewReader(contents(t, testenv.Data(t, "knowledge/d3fend/answer-key-1.0.0.csv.gz"))))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(z).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	answers := make(map[string]map[string]bool)
	for _, row := range rows[1:] {
		technique, attack, defense, tactic, id := row[0], row[1], row[4], row[6], row[7]
		if answers[technique] == nil {
			answers[technique] = make(map[string]bool)
		}
		if id != "" {
			answers[technique][strings.Join([]string{id, tactic, attack, defense}, " ")] = true
		}
	}
	equal(t, "techniques", len(answers), 798)
	for technique, want := range answers {
		got := make(map[string]bool)
		for _, d := range g.Countermeasures(technique) {
			for _, link := range d.Links {
				got[strings.Join([]string{d.ID, d.Tactic, link.Attack, link.Defense}, " ")] = true
			}
		}
		equal(t, technique, slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

// TestNamesOnAnnoCTR compares the groups and software that Find sees in AnnoCTR's
// test reports with its labelled spans. They agree if they overlap.
func TestNamesOnAnnoCTR(t *testing.T) {
	type span struct {
		Start, End int
		Label      string
		ID         string `json:"attack_id"`
	}
	type report struct {
		text  string
		spans []span
	}
	z, err := gzip.NewReader(bytes.NewReader(contents(t, testenv.Data(t, "labelled/annoctr/test.jsonl.gz"))))
	if err != nil {
		t.Fatal(err)
	}
	reports := make(map[string]report)
	for d := json.NewDecoder(z); d.More(); {
		var row struct {
			Doc, Text string
			Spans     []span
		}
		if err := d.Decode(&row); err != nil {
			t.Fatal(err)
		}
		r := reports[row.Doc]
		for _, s := range row.Spans {
			if s.Label == "GROUP" || s.Label == "MALWARE" || s.Label == "TOOL" {
				r.spans = append(r.spans, span{s.Start + len(r.text), s.End + len(r.text), s.Label, s.ID})
			}
		}
		r.text += row.Text + "\n"
		reports[row.Doc] = r
	}
	var mentions, right, spans, seen, linked, linkedSeen float64
	for _, r := range reports {
		found := slices.DeleteFunc(builtin.Graph().Find(r.text), func(m kg.Mention) bool { return !m.Entity.Type.IsNamed() })
		for _, m := range found {
			if mentions++; slices.ContainsFunc(r.spans, func(s span) bool { return s.Start < m.End && m.Start < s.End }) {
				right++
			}
		}
		for _, s := range r.spans {
			hit := 0.0
			if slices.ContainsFunc(found, func(m kg.Mention) bool { return s.Start < m.End && m.Start < s.End }) {
				hit = 1
			}
			if spans, seen = spans+1, seen+hit; s.ID != "" {
				linked, linkedSeen = linked+1, linkedSeen+hit
			}
		}
	}
	t.Logf("precision %.3f of %v mentions; recall %.3f of %v spans, and %.3f of the %v with an ATT&CK id",
		right/mentions, mentions, seen/spans, spans, linkedSeen/linked, linked)
	if right < 0.7*mentions || linkedSeen < 0.8*linked {
		t.Error("name matching has become worse")
	}
}

func TestSTIX21(t *testing.T) {
	g := open(t, testenv.Data(t, "knowledge/attack/stix21/ics-attack-18.1.json.gz"), testenv.Data(t, "knowledge/attack/stix21/mobile-attack-17.1.json.gz"))
	equal(t, "releases", g.Releases(), map[string]string{"attack-ics": "18.1", "attack-mobile": "17.1"})
	equal(t, "ICS techniques", len(g.Techniques(kg.ICS)), 83)
	for _, e := range g.Techniques(kg.ICS, kg.Mobile) {
		if tactics := g.Tails(e.ID, kg.Achieves); len(tactics) == 0 || tactics[0].Domain != e.Domain {
			t.Errorf("%s has the tactics %q", e.ID, ids(tactics))
		}
	}
}

// TestBuiltinIsCurrent rebuilds the embedded graph as docs/knowledge.md says.
func TestBuiltinIsCurrent(t *testing.T) {
	var paths []string
	for _, name := range strings.Fields(`
		attack/enterprise-attack-19.1.json attack/mobile-attack-19.1.json attack/ics-attack-19.1.json
		capec/stix-capec.json cwe/cwe-weaknesses-4.19.1.json d3fend/d3fend-1.3.0.ttl
		misp-galaxy/clusters/threat-actor.json misp-galaxy/clusters/microsoft-activity-group.json
		misp-galaxy/clusters/ransomware.json misp-galaxy/clusters/rat.json misp-galaxy/clusters/tool.json`) {
		paths = append(paths, testenv.Data(t, "knowledge", name+".gz"))
	}
	g := open(t, paths...)
	equal(t, "procedures", len(g.Sources()[0].Procedures), 16903)
	if !bytes.Equal(g.Facts().Encode(), contents(t, "../weights/builtin/graph.kg")) {
		t.Error("weights/builtin/graph.kg is not what its sources give")
	}
}

func TestBuiltin(t *testing.T) {
	g := builtin.Graph()
	if file := g.Encode(); len(file) > 3<<20 || !bytes.Equal(file, g.Facts().Encode()) {
		t.Errorf("the built-in graph has %d bytes, and must hold 3 MB or less, with no prose", len(file))
	}
	equal(t, "sources", slices.Sorted(maps.Keys(g.Releases())), slices.Sorted(maps.Keys(kg.Publishers())))
	equal(t, "techniques", [3]int{len(g.Techniques(kg.Enterprise)), len(g.Techniques(kg.Mobile)), len(g.Techniques(kg.ICS))}, [3]int{697, 124, 97})
	equal(t, "revoked twice", g.Entity("T1073").ID, "T1574.001")
	for _, domain := range []kg.Domain{kg.Enterprise, kg.Mobile, kg.ICS} {
		countered, mitigated, either := 0, 0, 0
		for _, e := range g.Techniques(domain) {
			c, m := min(1, len(g.Countermeasures(e.ID))), min(1, len(g.Heads(e.ID, kg.Mitigates)))
			countered, mitigated, either = countered+c, mitigated+m, either+max(c, m)
		}
		t.Logf("%s: %d techniques have a countermeasure, %d a mitigation, %d either", domain, countered, mitigated, either)
	}
}
