package kg_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/kg"
)

// sampleFiles are invented, each in its publisher's form.
var sampleFiles = []string{
	"testdata/enterprise-attack.json", "testdata/stix-capec.json", "testdata/weaknesses.json",
	"testdata/d3fend.ttl", "testdata/threat-actor.json", "testdata/triples.csv",
}

func init() { _ = flag.Set("rapid.seed", "1") }

func open(tb testing.TB, paths ...string) *kg.Graph {
	tb.Helper()
	g, err := kg.Open(paths...)
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

func contents(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func ids(entities []*kg.Entity) string {
	var list []string
	for _, e := range entities {
		list = append(list, e.ID)
	}
	return strings.Join(list, " ")
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// checkSample holds a graph to what the sample files say.
func checkSample(t *testing.T, g *kg.Graph) {
	t.Helper()
	equal(t, "techniques", ids(g.Techniques(kg.Enterprise)), "T9001 T9001.001 T9001.002 T9100")
	equal(t, "a chain of revocations", g.Entity("t9003").ID, "T9001.001")
	equal(t, "predecessors", ids(g.Predecessors("T9001.001")), "T9002 T9003")
	equal(t, "deprecated", g.Entity("T9004").Retired, true)
	equal(t, "a technique, not the retired mitigation with its id", g.Entity("T9001").Type, kg.Technique)
	equal(t, "tactics", ids(g.Tails("T9001", kg.Achieves)), "TA9001")
	equal(t, "mitigations", ids(g.Heads("T9001.001", kg.Mitigates)), "M9001")
	equal(t, "description", g.Entity("T9001").Description, "Intruders may empty a vault of its secrets, vault after vault.")
	equal(t, "top term", g.Entity("T9001").Terms[0].Term, "vault")
	equal(t, "procedures", g.Procedures(), []kg.Procedure{{
		Actor: "S9001", Technique: "T9001.001", Text: "Skerrit reads vaultd & its memory.",
		Citations: []kg.Citation{{Reference: "Example Labs. (2030). Notes on Skerrit.", URL: "https://example.org/notes"}},
	}})

	equal(t, "a pattern that cites a revoked id", ids(g.Heads("T9001.001", kg.MapsTo)), "CAPEC-9001")
	equal(t, "a pattern's parent", ids(g.Tails("CAPEC-9001", kg.IsA)), "CAPEC-9002")
	equal(t, "patterns from both catalogues", ids(g.Heads("CWE-9001", kg.Exploits)), "CAPEC-9001 CAPEC-9002")
	equal(t, "a weakness's short name", ids(g.Named("stale secret")), "CWE-9001")
	equal(t, "an id that no source has", g.Entity("T9999"), nil)

	equal(t, "a galaxy's entry for a known group", g.Entity("G9001").Aliases, []string{"Velvet Heron", "APT909", "BrassOtter", "Larkspur"})
	equal(t, "a shared alias joins no groups", ids(g.Named("velvet-heron")), "G9001 misp:b")

	equal(t, "a user's entity", ids(g.Named("brulot")), "Brûlot")
	equal(t, "its type", g.Entity("Brûlot").Type, kg.Malware)
	equal(t, "its triples", g.Triples("Brûlot"), []kg.Triple{
		{"Brûlot", "targets", "ports, inland"}, {"Brûlot", kg.Uses, "T9001.001"}, {"G9001", kg.Uses, "Brûlot"},
	})
	releases := g.Releases()
	delete(releases, "triples-triples")
	equal(t, "releases", releases, map[string]string{
		"attack-enterprise": "2030-01-02", "capec": "9.1", "cwe": "2030-02-03", "d3fend": "9.0.0", "misp-threat-actor": "7",
	})
}

func TestOpen(t *testing.T) {
	g := open(t, sampleFiles...)
	checkSample(t, g)

	reversed := slices.Clone(sampleFiles)
	slices.Reverse(reversed)
	equal(t, "the order of the files", bytes.Equal(open(t, reversed...).Encode(), g.Encode()), true)
	for _, path := range sampleFiles {
		equal(t, path+" alone has entities", len(open(t, path).Entities()) > 0, true)
	}
}

func TestNewerReleaseReplacesOlder(t *testing.T) {
	newer := strings.NewReplacer("T9100", "T9200", "Memory Scraping", "Memory Combing").Replace(string(contents(t, sampleFiles[0])))
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write([]byte(newer))
	z.Close()
	path := filepath.Join(t.TempDir(), "enterprise-attack-31.2.json.gz")
	if err := os.WriteFile(path, packed.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	g := open(t, "testdata/version1.kg", path)
	equal(t, "release", g.Releases()["attack-enterprise"], "31.2")
	equal(t, "techniques", ids(g.Techniques(kg.Enterprise)), "T9001 T9001.001 T9001.002 T9200")
	equal(t, "the user's triple", g.Tails("Brûlot", kg.Uses)[0].Name, "Memory Combing")
}

func TestAddAndFactsLeaveTheGraphAlone(t *testing.T) {
	g := open(t, sampleFiles...)
	before := g.Encode()
	one := g.Add("accepted", kg.Triple{"Skerrit", kg.Alias, "Skerrow"})
	two := one.Add("accepted", kg.Triple{"Skerrow", kg.Uses, "Note Theft"})
	equal(t, "added", ids(two.Tails("S9001", kg.Uses)), "T9001.001 T9100")
	equal(t, "the digest changes", one.Releases()["accepted"] != two.Releases()["accepted"], true)

	facts := g.Facts()
	for _, prose := range []string{"Intruders may", "Secrets are borrowed", "Example Labs"} {
		equal(t, prose, [2]bool{bytes.Contains(before, []byte(prose)), bytes.Contains(facts.Encode(), []byte(prose))}, [2]bool{true, false})
	}
	equal(t, "terms stay", facts.Entity("T9001").Terms, g.Entity("T9001").Terms)
	equal(t, "the first graph", bytes.Equal(g.Encode(), before), true)
	checkSample(t, g)
}

func TestCountermeasures(t *testing.T) {
	g := open(t, sampleFiles...)
	for technique, want := range map[string][]string{
		"T9001":     {"D3-M", "D3-A"}, // a sub-technique's artifact, then a more general one; never a narrower one
		"T9001.001": {"D3-M", "D3-A"}, // its parent's artifact
		"T9001.002": {"D3-A"},         // not its sibling's, and D3-M inherits no edge from D3-A
		"T9100":     {"D3-N"},         // its revoked predecessor's
		"T9003":     {"D3-M", "D3-A"},
		"T9004":     nil,
		"G9001":     nil,
	} {
		var got []string
		for _, d := range g.Countermeasures(technique) {
			got = append(got, d.ID)
		}
		equal(t, technique, got, want)
	}
	equal(t, "reasons", g.Countermeasures("T9001"), []kg.Defense{
		{ID: "D3-M", Name: "Memory Watching", Tactic: "Detect", Artifacts: []string{"Memory"}, Links: []kg.Link{{"reads", "Memory", "monitors", "Memory"}}},
		{ID: "D3-A", Name: "Store Watching", Tactic: "Detect", Artifacts: []string{"Vault"}, Links: []kg.Link{{"accesses", "Vault", "monitors", "Store"}}},
	})
}

func TestTriplesAsPeopleSaveThem(t *testing.T) {
	want := []kg.Triple{{"Brûlot", kg.AttributedTo, "Velvet Heron"}, {"Brûlot", kg.IsA, "malware"}}
	for name, file := range map[string]string{
		"plain":      "Brûlot,attributed-to,Velvet Heron\nBrûlot,is-a,malware",
		"typed":      "# ours\r\n Brûlot | Attributed To |  Velvet  Heron \r\n\r\nBrûlot | is a | malware\r\n",
		"tabs":       "\ufeffBrûlot\tattributed_to\tVelvet Heron\t\rBrûlot\ttype\tmalware\t\r",
		"Windows":    "Our facts, 2030;;;\n;;;\nNote;Object;Subject;Predicate\na, b, c;Velvet Heron;Br\xfblot;attributed-to\n;malware;Br\xfblot;is-a\n",
		"Markdown":   "| head | relation | tail |\n|---|:--|---|\n| Brûlot | attributed-to | Velvet Heron |\n| Brûlot | is-a | malware |\n",
		"empty cols": ",Brûlot,attributed-to,Velvet Heron,\n,Brûlot,is-a,malware,\n",
	} {
		sources, err := kg.Read("ours.csv", strings.NewReader(file))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		equal(t, name, sources[0].Triples, want)
	}
}

func TestUsersNamesStayApart(t *testing.T) {
	g := kg.New().Add("ours", kg.Triple{"a", "in", "C"}, kg.Triple{"A", "in", "C++"}, kg.Triple{"a", "in", "c#"}, kg.Triple{"a", "in", "?"}, kg.Triple{"a", "in", "!"})
	equal(t, "tails", ids(g.Tails("a", "in")), "! ? C C++ c#")
}

func TestBadFiles(t *testing.T) {
	for file, want := range map[string]string{
		" \n":                             "empty",
		"a,b,c\nd,e\n":                    "line 2: the tail is missing",
		"a,b,c\nd,e,f,g\n":                "line 2: 4 cells",
		"a,b,c\nd,e,\"f\ng,h,i\n":         "line 2",
		"head,relation,tail\n":            "no triples",
		"just some words":                 "not a known kind",
		"<?xml version='1.0'?><Catalog/>": "XML",
		"PK\x03\x04\x00":                  "ZIP",
		"\x1f\x8b\x08":                    "EOF",
		`{"objects": [`:                   "bad JSON",
		`{"type":"bundle","objects":[]}`:  "holds no ATT&CK",
		"@prefix a: <b> .\na:x a:y":       "line 2",
		"@prefix a: <b> .\na:x a:y 1 .":   "not D3FEND",
	} {
		_, err := kg.Read("file", strings.NewReader(file))
		if err == nil || !strings.HasPrefix(err.Error(), "file: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestTwoTriplesFilesOfOneName(t *testing.T) {
	other := filepath.Join(t.TempDir(), "triples.tsv")
	if err := os.WriteFile(other, []byte("a\tb\tc\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := kg.Open("testdata/triples.csv", other); err == nil || !strings.Contains(err.Error(), "rename one") {
		t.Errorf("got %v, want a refusal to drop the first file", err)
	}
}

// exercise asks a graph all that it can be asked.
func exercise(g *kg.Graph) {
	for _, e := range g.Entities() {
		g.Countermeasures(e.ID)
		g.Predecessors(e.ID)
		g.Triples(e.ID)
		g.Named(e.Name)
		kg.Mask[kg.Range](kg.NewTree(g, e.Name, words(e.Name), words, kg.TreeOptions{}))
	}
}

func FuzzRead(f *testing.F) {
	for _, path := range sampleFiles {
		f.Add(contents(f, path))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		sources, err := kg.Read("file", bytes.NewReader(data))
		if err != nil {
			return
		}
		g := kg.New(sources...)
		exercise(g)
		if _, err := kg.Decode(g.Encode()); err != nil {
			t.Fatal(err)
		}
	})
}
