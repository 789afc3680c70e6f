package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"golang.org/x/net/html"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/ioc/rules"
)

var now = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

const sampleHash = "7c1e5a90d4b36f28e0a7c95b13d8f642a9e07b3c5d1f48e26b90c7a3d5e81f04"

// sample returns a report so many days old, with word in each of its texts.
func sample(word string, age int, tlp document.TLP) *ctimill.Report {
	text := word + " Moth beacons to c2.moth.example daily."
	whole := document.Passage{Text: text, Span: document.Span{End: len(text)}}
	at := func(s string) []document.Span {
		i := strings.LastIndex(text, s)
		return []document.Span{{Start: i, End: i + len(s)}}
	}
	return &ctimill.Report{
		Source: word, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text))), Title: word, Publisher: word, URL: "https://blog.example/?q=" + word,
		Date: now.AddDate(0, 0, -age), TLP: tlp, Analyzed: now, Threat: true, Summary: []string{text}, Notes: []string{word}, Text: text,
		Indicators: []hbksl.Indicator{
			{Type: ioc.Domain, Value: "c2.moth.example", Kind: hbksl.C2, Confidence: 0.9, Handling: hbksl.Block, Reason: word, Evidence: whole, Places: at("c2.moth.example")},
			{Type: ioc.SHA256, Value: sampleHash, Kind: hbksl.Backdoor, Confidence: 0.8, Handling: hbksl.Block, Evidence: whole, FileName: word},
			{Type: ioc.CVE, Value: "CVE-2023-38831", Kind: hbksl.Vulnerability, Confidence: 1, Evidence: whole},
			{Type: ioc.FilePath, Value: `C:\` + word, Kind: hbksl.General, Confidence: 0.6, Evidence: whole},
		},
		Entities: []ctimill.Entity{
			{ID: "S0251", Type: ctimill.Malware, Name: "Moth", Mentions: at("Moth"), Evidence: whole},
			{ID: "G0007", Type: ctimill.Group, Name: "APT28", Evidence: whole},
		},
		Actions: []ctimill.Action{{Subject: whole, Verb: document.Passage{Text: "beacons", Span: at("beacons")[0]}, Object: whole, Techniques: []string{"T1071.001"}}},
		Techniques: []ctimill.Technique{{
			ID: "T1071.001", Name: "Web Protocols", Domain: "enterprise-attack", Tactics: []string{"command-and-control"}, Score: 0.75,
			Evidence:        []document.Passage{whole},
			Countermeasures: []ctimill.Defense{{ID: "D3-OTF", Name: "Outbound Traffic Filtering", Tactic: "Isolate", Artifacts: []string{"Network Traffic"}}},
			Mitigations:     []ctimill.Defense{{ID: "M1031", Name: "Network Intrusion Prevention"}},
		}},
		Claims: []ctimill.Claim{
			{Source: "S0251", Relation: ctimill.Uses, Target: "T1071.001", Evidence: whole},
			{Source: "c2.moth.example", Relation: ctimill.Indicates, Target: "S0251", Evidence: whole},
		},
		Targets: []ctimill.Target{
			{Type: ctimill.Country, Value: "CZ", Name: "Czechia", Confidence: 0.7, Evidence: whole},
			{Type: ctimill.Sector, Value: "energy", Name: "Energy", Confidence: 0.7, Evidence: whole},
		},
		Advice: []ctimill.Advice{
			{Kind: advice.Recommendation, Name: text, Why: word, Evidence: whole},
			{Kind: advice.Countermeasure, ID: "D3-OTF", Name: "Outbound Traffic Filtering", Why: word, Techniques: []string{"T1071.001"}},
		},
		Watch:        []advice.Watch{{Log: advice.Log{Source: "WinEventLog:Sysmon", Events: []string{"3"}}, Techniques: []string{"T1071.001"}, Share: 1}},
		Fingerprints: []hbksl.Indicator{{Type: ioc.ImportHash, Value: sampleHash[32:], Confidence: 0.9, Evidence: whole}},
		Rules:        []hbksl.Rule{{Language: rules.YARA, Name: word, Passage: document.Passage{Text: "rule a {\n\t// " + word + "\n\tcondition: true\n}"}}},
		Provenance:   ctimill.Provenance{Method: "lexical", Knowledge: map[string]string{"attack-enterprise": "19.1"}},
	}
}

const hostileText = "=cmd|' /C calc'!A0;@SUM(1) \"'] OR [x:y = '\\ </title></style><script>alert(1)</script><img src=x onerror=alert(1)>" +
	"\x1b]0;title\a\u009b2J\u202e\r\n+1 {{.}} https://evil.example/a"

func write(t *testing.T, format Format, opts Options, reports ...*ctimill.Report) (output, notices string) {
	t.Helper()
	var out bytes.Buffer
	opts.Now = now
	w := NewWriter(&out, format, opts)
	for _, r := range reports {
		if err := w.Add(r); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String(), strings.Join(w.Notices(), "\n")
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return v
}

func TestHostileTextStaysText(t *testing.T) {
	r := sample(hostileText, 1, "")
	for _, format := range Formats() {
		t.Run(string(format), func(t *testing.T) {
			out, _ := write(t, format, Options{All: true}, r)
			if i := strings.IndexFunc(out, func(c rune) bool { return c != '\n' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) }); i >= 0 {
				t.Errorf("a control character in %q", out[max(0, i-20):i+3])
			}
			switch format {
			case "json":
				if got := decode[ctimill.Report](t, out); got.Text != r.Text {
					t.Errorf("the text came back as %q", got.Text)
				}
			case "stix", "stix20", "misp", "navigator":
				decode[map[string]any](t, out)
			case "blocklist":
				if want := "c2.moth.example\n" + sampleHash + "\n"; out != want {
					t.Errorf("got %q", out)
				}
			case "csv":
				checkSpreadsheet(t, out)
			case "html":
				checkPage(t, out)
			}
			if forPeople := format == "text" || format == "html"; forPeople && regexp.MustCompile(`(evil|moth)\.example`).MatchString(out) {
				t.Error("an address is not defanged")
			}
		})
	}
}

func checkSpreadsheet(t *testing.T, out string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
	if err != nil || len(rows) != 15 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	for _, cell := range slices.Concat(slices.Concat(rows...), strings.Split(out, ";")) {
		if cell = strings.TrimLeft(cell, ` "`); cell != "" && strings.ContainsAny(cell[:1], "=+-@") {
			t.Errorf("a formula: %s", cell)
		}
	}
}

func checkPage(t *testing.T, out string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(out))
	if err != nil {
		t.Fatal(err)
	}
	ids, links := map[string]bool{}, []string{}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && slices.Contains([]string{"script", "img", "link", "iframe"}, n.Data) {
			t.Errorf("the page has a <%s>", n.Data)
		}
		for _, a := range n.Attr {
			switch {
			case a.Key == "id" && ids[a.Val], a.Key == "src", strings.HasPrefix(a.Key, "on"):
				t.Errorf("the page has %s=%q", a.Key, a.Val)
			case a.Key == "id":
				ids[a.Val] = true
			case a.Key == "href":
				links = append(links, a.Val)
			}
		}
	}
	for _, link := range links {
		if id, ok := strings.CutPrefix(link, "#"); !ok || !ids[id] {
			t.Errorf("the link %q leads to nothing in the page", link)
		}
	}
}

func TestPageOfSeveralReports(t *testing.T) {
	out, _ := write(t, "html", Options{}, sample("First", 1, document.TLPGreen), sample("Second", 1, document.TLPAmber))
	checkPage(t, out)
	if !strings.Contains(out, "<title>TLP:AMBER 2 reports</title>") {
		t.Error("the title lacks the strictest marking")
	}
	out, _ = write(t, "html", Options{}, sample("First", 1, ""), sample("Second", 1, document.TLPClear), sample("Third", 1, document.TLPClear))
	if !strings.Contains(out, "<title>3 reports</title>") {
		t.Error("an unmarked report became TLP:CLEAR")
	}
}

func TestMaxTLPLeavesReportsOut(t *testing.T) {
	for _, format := range Formats() {
		out, notices := write(t, format, Options{MaxTLP: document.TLPGreen},
			sample("Secret", 1, document.TLPAmber), sample("Shared", 1, document.TLPGreen), sample("Open", 1, ""))
		if strings.Contains(out, "Secret") || format != "blocklist" && (!strings.Contains(out, "Shared") || !strings.Contains(out, "Open")) {
			t.Errorf("%s: %s", format, out)
		}
		if notices != "left out 1 report marked stricter than TLP:GREEN" {
			t.Errorf("%s: notices %q", format, notices)
		}
	}
}

func TestBlocklistAges(t *testing.T) {
	const domain = "c2.moth.example\n"
	fresh, stale := sample("Fresh", DefaultLifetime-1, ""), sample("Stale", DefaultLifetime, "")
	undated := sample("Undated", 0, "")
	undated.Date = time.Time{}
	for name, c := range map[string]struct {
		opts    Options
		reports []*ctimill.Report
		listed  bool
		notice  string
	}{
		"on its last day":    {Options{}, []*ctimill.Report{fresh}, true, ""},
		"expired":            {Options{}, []*ctimill.Report{stale}, false, "left out 1 expired address"},
		"reported again":     {Options{}, []*ctimill.Report{fresh, stale}, true, ""},
		"included":           {Options{IncludeExpired: true}, []*ctimill.Report{stale}, true, ""},
		"a longer lifetime":  {Options{Lifetime: 365}, []*ctimill.Report{stale}, true, ""},
		"of another type":    {Options{Types: []ioc.Type{ioc.SHA256}}, []*ctimill.Report{fresh}, false, ""},
		"of an unknown date": {Options{}, []*ctimill.Report{undated}, true, "1 undated report"},
	} {
		out, notices := write(t, "blocklist", c.opts, c.reports...)
		if strings.Contains(out, domain) != c.listed || !strings.Contains(out, sampleHash) || !strings.Contains(notices, c.notice) || (c.notice == "") != (notices == "") {
			t.Errorf("%s: %q, with the notices %q", name, out, notices)
		}
	}
}

type loadedEvent struct {
	mispEvent
	Attributes []mispAttribute `json:"Attribute"`
}

func TestMISPEvent(t *testing.T) {
	for age, alerting := range map[int][]string{1: {"domain", "sha256"}, 400: {"sha256"}} {
		out, _ := write(t, "misp", Options{}, sample("Plain", age, document.TLPAmberStrict))
		event := decode[struct{ Event loadedEvent }](t, out).Event
		var ids []string
		for _, a := range event.Attributes {
			if a.Alerts {
				ids = append(ids, a.Type)
			}
		}
		if event.Published || event.Distribution != "0" || !slices.Equal(ids, alerting) {
			t.Errorf("at %d days: %s", age, out)
		}
		// APT28 is only mentioned.
		want := []mispTag{{"tlp:amber+strict"}, {`misp-galaxy:mitre-malware="Moth - S0251"`},
			{`misp-galaxy:target-information="Czech Republic"`}, {`misp-galaxy:sector="Energy"`}, {`misp-galaxy:mitre-attack-pattern="Web Protocols - T1071.001"`}}
		if !slices.Equal(event.Tags, want) {
			t.Errorf("tags %v", event.Tags)
		}
	}
}

func TestLayer(t *testing.T) {
	mobile := sample("Mobile", 1, "")
	mobile.Techniques[0].ID, mobile.Techniques[0].Domain = "T1437", "mobile-attack"
	one, two := sample("One", 1, ""), sample("Two", 1, document.TLPRed)
	out, _ := write(t, "navigator", Options{}, one)
	if l := decode[layer](t, out); l.Techniques[0].Score != 75 || l.Versions["attack"] != "19" {
		t.Errorf("of one report: %s", out)
	}
	out, notices := write(t, "navigator", Options{}, one, two, two, mobile)
	if l := decode[layer](t, out); len(l.Techniques) != 1 || l.Techniques[0].Score != 2 || l.Name != "TLP:RED 3 reports" || !strings.Contains(notices, "--layer-domain mobile") {
		t.Errorf("of three: %s\n%s", out, notices)
	}
}

func TestTextShortensLists(t *testing.T) {
	r := sample("Plain", 1, "")
	for i := range 40 {
		r.Indicators = append(r.Indicators, hbksl.Indicator{Type: ioc.IPv4, Value: fmt.Sprint("192.0.2.", i), Confidence: 1})
	}
	short, _ := write(t, "text", Options{}, r)
	full, _ := write(t, "text", Options{All: true}, r)
	if !strings.Contains(short, "and 14 more (--all)") || !strings.Contains(short, sampleHash) || strings.Count(full, "192[.]0[.]2[.]") != 40 {
		t.Errorf("short:\n%s\nfull:\n%s", short, full)
	}
}

func TestTextPrefersActionsThatBringATechnique(t *testing.T) {
	r := sample("Plain", 1, "")
	r.Actions = append(slices.Repeat(r.Actions, 20), ctimill.Action{
		Verb: document.Passage{Text: "wipes", Page: 3}, Object: document.Passage{Text: "disks"}, Techniques: []string{"T1561"},
	})
	if out, _ := write(t, "text", Options{}, r); !strings.Contains(out, "  wipes → disks (T1561, p. 3)\n") || !strings.Contains(out, "and 11 more") {
		t.Error(out)
	}
}

type fullDisk struct{}

var errFull = errors.New("disk full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorsAreReturned(t *testing.T) {
	for _, format := range Formats() {
		w := NewWriter(fullDisk{}, format, Options{})
		if err := errors.Join(w.Add(sample("Plain", 1, "")), w.Close()); !errors.Is(err, errFull) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestUndatedReportsAreToldApart(t *testing.T) {
	r := sample("Moth", 0, "")
	r.Date, r.FirstAnalyzed = time.Time{}, now.AddDate(0, 0, -10)
	for format, want := range map[Format]string{
		"blocklist": "# the addresses of 1 undated report",
		"csv":       ",2026-11-18,",
		"misp":      "no date, and may be much older than its first analysis on 2026-05-22",
		"stix":      `From: Moth\n\nThe report has no date`,
	} {
		if out, notices := write(t, format, Options{}, r); !strings.Contains(out, want) || !strings.Contains(notices, "1 undated report") {
			t.Errorf("%s: %s with the notices %q", format, out, notices)
		}
	}
}
