package workbench

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/weights/builtin"
)

// has fails unless a page has each of some pieces.
func (b *bench) has(path string, pieces ...string) {
	b.t.Helper()
	page := html.UnescapeString(b.get(path))
	for _, piece := range pieces {
		if !strings.Contains(page, piece) {
			b.t.Errorf("%s lacks %q", path, piece)
		}
	}
}

func TestSearchAndProfiles(t *testing.T) {
	b := newBench(t, Config{})
	first := b.tell(story{title: "First", year: 2021, servers: []string{"a", "b"}})
	b.tell(story{title: "Second", year: 2023, servers: []string{"a", "c"}, edit: func(r *ctimill.Report) { r.Techniques = r.Techniques[:1] }})
	b.tell(story{title: "Third", year: 2024, edit: func(r *ctimill.Report) { r.Entities[0].Role, r.Claims, r.Targets = ctimill.Mentioned, nil, nil }})

	for query, want := range map[string]int{
		"q=Fancy+Bear": 3, "q=Forest+Blizzard": 3, "q=APT+28&role=involved": 2, "q=credent*": 3, "q=Second.md": 1, "q=lamp.example": 3,
		"entity=G0007&role=mentioned": 1, "entity=CVE-2017-0199": 3, "target=Ukraine": 2, "since=2022&until=2023": 1,
	} {
		if hits := decode[Hits](b, b.get("/api/reports?"+query)); hits.Total != want {
			t.Errorf("%s finds %d reports, not %d", query, hits.Total, want)
		}
	}
	b.has("/?q=lamp.example", "rejected: a victim")
	b.has("/?q=b.moth.example", "Network indicators", "Stage b is at b[.]moth[.]example")
	b.has("/?q=Fancy+Bear", `href="/profiles/G0007"`, `href="/techniques?q=Fancy+Bear"`)
	b.has("/?target=UA&target=UA", "2 reports with the target Ukraine</h1>")
	b.has("/?offset=50", "Third")

	p := decode[store.Profile](b, b.get("/api/profiles/Fancy%20Bear"))
	if a := p.Infrastructure[0]; p.Involved.Total != 2 || p.Mentioned.Total != 1 || a.ID != "a.moth.example" || a.First.Year() != 2021 || a.Last.Year() != 2023 {
		t.Errorf("the profile: %+v", p)
	}
	b.has("/profiles/G0007", "Involved in 2 reports", "Only mentioned in 1 report", `href="/profiles/S0367"`, `href="/?target=UA"`, "2021-03-05", "LSASS Memory")
	b.has("/profiles/CVE-2017-0199", `href="/profiles/G0007"`)
	for _, path := range []string{"/profiles", "/reports/" + first, "/suggestions"} {
		b.has(path, `href="/profiles/G0007"`, `href="/profiles/S0367"`)
	}
	for _, name := range []string{"G0007", "CVE-2017-0199"} {
		involved := decode[store.Profile](b, b.get("/api/profiles/"+name)).Involved.Total
		if got := strings.Count(b.get("/api/export?format=json&role=involved&entity="+name), "\n"); got != involved || got < 2 {
			t.Errorf("the export of %s has %d reports, and its profile %d", name, got, involved)
		}
	}
	if related := decode[struct{ Related []store.Neighbor }](b, b.get("/api/reports/"+first+"/related")).Related; len(related) == 0 ||
		related[0].Title != "Second" || related[0].Indicators[0].Value != "a.moth.example" {
		t.Errorf("related: %+v", related)
	}
	b.has("/reports/"+first+"?part=overview", ">Second</a>", "a[.]moth[.]example", "1 of 3 indicators is held for review")

	cell := regexp.MustCompile(`class="heat\d" href="([^"]+)">.*?<b>(\d+)</b>`)
	for _, path := range []string{"/techniques", "/techniques?q=c.moth.example", "/techniques?since=2022", "/profiles/G0007"} {
		cells := cell.FindAllStringSubmatch(b.get(path), -1)
		for _, c := range cells {
			if behind := decode[Hits](b, b.get("/api"+html.UnescapeString(c[1]))); strconv.Itoa(behind.Total) != c[2] {
				t.Errorf("%s counts %s for %s, which has %d", path, c[2], c[1], behind.Total)
			}
		}
		if len(cells) == 0 || strings.Contains(path, "q=") && len(cells) != 2 {
			t.Errorf("%s has %d cells", path, len(cells))
		}
	}
}

func TestTalliesBearTheStrictestMarking(t *testing.T) {
	b := newBench(t, Config{})
	for _, marking := range []document.TLP{"", document.TLPGreen, document.TLPRed} {
		b.tell(story{title: "Marked " + string(marking), marking: marking, edit: func(r *ctimill.Report) { r.Text += r.SHA256 }})
	}
	for query, want := range map[string]document.TLP{"": document.TLPRed, "max-tlp=amber": document.TLPGreen, "max-tlp=clear": ""} {
		if got := decode[overview](b, b.get("/api/profiles?"+query)).TLP; got != want {
			t.Errorf("%q is marked %q", query, got)
		}
	}
	b.has("/profiles", "TLP:RED")
	b.has("/techniques", "TLP:RED")
}

func TestChanges(t *testing.T) {
	b := newBench(t, Config{})
	id := b.tell(story{title: "One", marking: document.TLPRed, servers: numbered(5)})
	path := "/api/reports/" + id
	post := func(verdicts string) {
		t.Helper()
		b.do(http.StatusOK, "POST "+path+"/changes", `{"verdicts": [`+verdicts+`]}`)
	}
	rows := func(query string) (words []string) {
		t.Helper()
		for _, f := range decode[list](b, b.get(path+"/findings?"+query)).Findings {
			words = append(words, strings.TrimSuffix(f.Value, ".moth.example")+" "+string(f.State))
		}
		return words
	}
	want := func(query string, words ...string) {
		t.Helper()
		if got := rows(query); !slices.Equal(got, words) {
			t.Errorf("%s gives %q", query, got)
		}
	}

	want("subject=indicator&show=held", "s00000 held")
	post(`{"subject": "indicator", "value": "s00001.moth.example", "decision": "rejected"}, {"subject": "indicator", "value": "s00000.moth.example", "decision": "accepted"}`)
	want("subject=indicator&type=domain&limit=3", "s00000 kept", "s00001 rejected", "s00002 kept")
	want("subject=indicator&show=rejected&sort=name", "lamp.example rejected", "s00001 rejected")
	body, _ := b.do(http.StatusOK, "POST "+path+"/findings?subject=indicator&show=undecided&find=[.]moth", `{"decision": "rejected"}`)
	want("subject=indicator&show=undecided", "CVE-2017-0199 kept")
	undo := fmt.Sprintf("DELETE %s/changes/%d", path, decode[store.Change](b, body).ID)
	b.do(http.StatusNotFound, strings.Replace(undo, id, b.tell(story{title: "Other"}), 1), "")
	b.do(http.StatusOK, undo, "")
	b.do(http.StatusNotFound, undo, "")
	want("subject=indicator&show=undecided&offset=2", "s00004 kept", "CVE-2017-0199 kept")

	b.judge(id, "indicator", "new.moth.example", "accepted")
	b.judge(id, "indicator", "new.moth.example", "rejected")
	want("subject=indicator&limit=1", "new rejected")
	post(`{"subject": "entity", "value": "Emotet", "decision": "accepted", "name": "TrickBot"}, {"subject": "entity", "value": "Turla", "decision": "rejected"},
		{"subject": "target", "value": "energy", "decision": "accepted"}, {"subject": "claim", "value": "APT28 targets Ukraine", "decision": "rejected"},
		{"subject": "date", "value": "4 May 2019", "decision": "accepted"}, {"subject": "marking", "value": "green", "decision": "accepted"}`)
	want("subject=entity", "G0007 kept", "S0367 kept", "G0010 rejected")
	want("subject=target", "energy kept", "UA kept")
	want("subject=claim&sort=name", "G0007 exploits CVE-2017-0199 kept", "G0007 targets UA rejected", "G0007 uses S0266 kept")
	b.has("/reports/"+id, "TrickBot", "2019-05-04", "TLP:GREEN", "marking corrected")
	b.has("/reports/"+id+"?part=history", "6 findings", "new[.]moth[.]example")
	for _, query := range []string{"subject=date", "subject=claim&show=some", "subject=claim&sort=size"} {
		b.do(http.StatusBadRequest, "GET "+path+"/findings?"+query, "")
	}
}

func TestCorrectionsBecomeTrainingRows(t *testing.T) {
	b := newBench(t, Config{})
	id := b.tell(story{title: "One"})
	b.do(http.StatusOK, "POST /api/reports/"+id+"/changes", `{"verdicts": [
		{"subject": "entity", "value": "Turla", "decision": "accepted", "role": "involved"},
		{"subject": "entity", "value": "Lacewing", "decision": "accepted", "type": "malware"},
		{"subject": "target", "value": "Ukraine", "decision": "rejected"},
		{"subject": "claim", "value": "APT28 exploits CVE-2017-0199", "decision": "rejected"},
		{"subject": "marking", "value": "amber", "decision": "accepted"}]}`)
	var got []string
	for line := range strings.Lines(b.get("/api/export?format=training")) {
		row := decode[action.Row](b, line)
		words := row.TLP
		for _, s := range row.Spans {
			words += fmt.Sprintf(", %s %s %s", row.Text[s.Start:s.End], s.Label, s.Role)
		}
		for _, r := range row.Relations {
			words += fmt.Sprintf(", %d %s %d", r.From, r.Type, r.To)
		}
		got = append(got, words)
	}
	want := []string{
		"amber, APT28 group involved, Emotet malware involved, CVE-2017-0199 cve , 0 uses 1",
		"amber, Turla group involved", "amber, Lacewing malware involved",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the rows are %q", got)
	}
	if rows := b.get("/api/export?format=training&max-tlp=green"); rows != "" {
		t.Errorf("rows beyond the corrected marking: %s", rows)
	}
}

func TestBlocklistFollowsTheReview(t *testing.T) {
	b := newBench(t, Config{})
	id := b.tell(story{title: "One", servers: []string{"held", "sure"}})
	want := func(query, values string) {
		t.Helper()
		if got := blocked(b.get("/api/export?format=blocklist&" + query)); strings.ReplaceAll(got, ".moth.example", "") != values {
			t.Errorf("the blocklist with %q is %q", query, got)
		}
	}
	want("", "")
	b.judge(id, "date", ctimill.Now().Format(time.DateOnly), "accepted")
	want("", "sure")
	want("include-held=true", "held sure")
	b.judge(id, "indicator", "held.moth.example", "accepted")
	want("max-tlp=green", "held sure")
	b.judge(id, "marking", "amber", "accepted")
	want("max-tlp=green", "")
}

func TestBriefLeadsAndAdviceFollowsVerdicts(t *testing.T) {
	site, err := ctimill.NewAdvisor(builtin.Graph(), "backups")
	if err != nil {
		t.Fatal(err)
	}
	b := newBench(t, Config{Advisor: site})
	id := b.tell(story{title: "One", servers: []string{"a"}})
	order := regexp.MustCompile(`(?s)<dt>Who</dt>.*APT28.*<dt>With</dt>.*<dt>Against</dt>.*Patch CVE-2017-0199.*leave \d of 2 techniques uncovered.*What to watch.*ATT&amp;CK matrix`)
	for _, path := range []string{"/reports/" + id, "/api/export?format=html"} {
		if !order.MatchString(b.get(path)) {
			t.Errorf("%s does not go from the brief to the site's advice", path)
		}
	}
	b.has("/techniques/T1003.001", "What to watch", "Sysmon")
	b.has("/reports/"+id+"?part=overview", "LSASS Memory (T1003.001)")
	b.judge(id, "technique", "T1003.001", "rejected")
	if page := b.get("/reports/" + id + "?part=overview"); strings.Contains(page, "T1003.001") {
		t.Errorf("the advice is still on a rejected technique: %s", page)
	}
}

func TestExclusions(t *testing.T) {
	b := newBench(t, Config{})
	id := b.tell(story{title: "One", servers: []string{"a", "b"}})
	for _, value := range []string{"a.com, b.com", "1.2.3.*", "0.0.0.0/0"} {
		b.do(http.StatusBadRequest, "PUT /api/exclusions", fmt.Sprintf(`{"value": %q}`, value))
		b.do(http.StatusBadRequest, "PUT /api/reports/"+id+"/verdicts", fmt.Sprintf(`{"subject": "indicator", "value": %q, "decision": "accepted"}`, value))
	}
	b.do(http.StatusNoContent, "PUT /api/exclusions", `{"value": "moth.example", "note": "our own"}`)
	b.do(http.StatusNoContent, "PUT /api/exclusions", `{"value": "moth[.]example"}`)
	for _, path := range []string{"/exclusions", "/indicator?value=a.moth.example"} {
		b.has(path, "<code>moth[.]example</code></a> our own", "its subdomains", "2 values in 1 report")
	}
}

func TestExportsSayWhatTheyHold(t *testing.T) {
	b := newBench(t, Config{})
	id := b.tell(story{title: "Moth “season”", marking: document.TLPGreen, servers: []string{"a", "b"}})
	for query, want := range map[string]struct {
		name  string
		empty bool
	}{
		"format=stix&report=" + id:              {"ctimill-moth-season-" + id[:8] + "-tlp-green-2", false},
		"format=csv&entity=G0007":               {"ctimill-apt28-tlp-green-2", false},
		"format=blocklist&include-expired=true": {"ctimill-tlp-green-2", false},
		"format=blocklist":                      {"ctimill-", true},
		"format=misp&q=nothing":                 {"ctimill-nothing-2", true},
		"format=stix&max-tlp=clear":             {"ctimill-2", true},
		"format=training":                       {"ctimill-2", true},
	} {
		_, header := b.do(http.StatusOK, "GET /api/export?"+query, "")
		notices := strings.Join(header.Values("Ctimill-Notice"), " ")
		if !strings.Contains(header.Get("Content-Disposition"), `"`+want.name) || want.empty != (header.Get("Ctimill-Empty") != "") ||
			strings.Contains(notices, "--") || strings.Contains(notices, "ctimill serve") {
			t.Errorf("%s: %v", query, header)
		}
	}
	if body, _ := b.do(http.StatusBadRequest, "GET /api/export?format=cypher&type=md5", ""); strings.Contains(body, "--") {
		t.Errorf("the error names a flag: %s", body)
	}
}

func TestGraphNamesReports(t *testing.T) {
	b := newBench(t, Config{})
	for title, servers := range map[string]string{"Ant": "a b c", "Bee": "a b c x y", "Cat": "d e f x y", "Dog": "d e f", "Eel": "z"} {
		b.tell(story{title: title, servers: strings.Fields(servers), edit: func(r *ctimill.Report) { r.Text += strings.Join(numbered(300), title+" ") }})
	}
	between := regexp.MustCompile(`<b>Event \d:</b> <a [^>]+>(\w+)`).FindAllStringSubmatch(b.get("/graph"), -1)
	if len(between) != 2 || !slices.Contains([]string{"BeeCat", "CatBee"}, between[0][1]+between[1][1]) {
		t.Errorf("the link between the events names %q", between)
	}
	b.has("/graph", `names <a href="/profiles/G0007">APT28`)
	b.has("/graph?q=Eel", "No links to show for", "the 1 report with “Eel”")
	b.has("/graph?q=Fox", "There are no reports with “Fox”")
}

func TestPagesStaySmall(t *testing.T) {
	b := newBench(t, Config{})
	path := "/reports/" + b.tell(story{title: "Long", servers: numbered(20_000)})
	for page, most := range map[string]int{path: 600 << 10, path + "?part=changed&rows=": 4 << 10, "/profiles/G0007": 100 << 10, "/?q=moth.example": 20 << 10} {
		if size := len(b.get(page)); size > most {
			t.Errorf("%s has %d bytes", page, size)
		}
	}
	b.has(path+"?part=text&words=S19999.moth.example", "s19999[.]moth[.]example", `data-match="1 of 1"`)
}

func TestPartsCoverTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range rapid.IntRange(0, 3).Draw(t, "runs") {
			text += strings.Repeat(rapid.SampledFrom([]string{"a\n", "word ", "语"}).Draw(t, "piece"), rapid.IntRange(0, 50_000).Draw(t, "times"))
		}
		at := 0
		for _, part := range partsOf(text) {
			piece := text[part.Start:part.End]
			if part.Start != at || len(piece) > partBytes+utf8.UTFMax || strings.Count(piece, "\n") > partLines || !utf8.ValidString(piece) {
				t.Fatalf("the part %v after %d", part, at)
			}
			at = part.End
		}
		if at != len(text) {
			t.Fatalf("the parts end at %d of %d", at, len(text))
		}
	})
}
