package workbench

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/cmd/ctimill/internal/share"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/weights/builtin"
)

// markedReport returns a report that has a word in every place, and shares three
// servers and a group with any other.
func markedReport(word, id string, marking document.TLP) *ctimill.Report {
	text := "APT28 deployed " + word + " to dump credentials."
	evidence := document.Passage{Text: text, Span: document.Span{End: len(text)}}
	technique, _ := ctimill.LookupTechnique(builtin.Graph(), "T1003")
	technique.Score, technique.Evidence = 0.9, []document.Passage{evidence}
	r := &ctimill.Report{
		Source: word, Title: word, SHA256: id, TLP: marking, Text: text, Analyzed: ctimill.Now(), Techniques: []ctimill.Technique{technique},
		Entities: []ctimill.Entity{
			{ID: "G0007", Type: ctimill.Group, Name: "APT28", Role: ctimill.Involved, Evidence: evidence},
			{ID: "malware:" + word, Type: ctimill.Malware, Name: word, Role: ctimill.Involved, Evidence: evidence},
			{ID: "S0367", Type: ctimill.Malware, Name: "Emotet", Role: ctimill.Involved, Evidence: evidence},
		},
	}
	for _, target := range []string{"malware:" + word, "S0367"} {
		r.Claims = append(r.Claims, ctimill.Claim{Source: "G0007", Relation: ctimill.Uses, Target: target, Evidence: evidence})
	}
	for _, server := range []string{"a", "b", "c", word} {
		r.Indicators = append(r.Indicators, hbksl.Indicator{Type: ioc.Domain, Value: server + ".moth.example", Confidence: 1, Handling: hbksl.Block, Evidence: evidence})
	}
	return r
}

// TestEveryRouteHasTheGate walks all that can be read, so that a new route cannot leak unseen.
func TestEveryRouteHasTheGate(t *testing.T) {
	must := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := store.Create(t.Context(), filepath.Join(t.TempDir(), "store"))
	must(s, err)
	defer s.Close()
	red := strings.Repeat("e", 64)
	must(s.Put(t.Context(), markedReport("gnat", strings.Repeat("a", 64), "")))
	must(s.Put(t.Context(), markedReport("zorilla", red, document.TLPRed)))
	must(s.Judge(t.Context(), red, store.Verdict{Subject: store.Technique, Value: "T1003", Decision: store.Accepted}))
	must(nil, s.Decide(t.Context(), store.Triple{Source: "G0007", Relation: ctimill.Uses, Target: "malware:zorilla"}, store.Accepted))
	must(s.Exclude(t.Context(), "zorilla.moth.example", ""))
	must(s.Judge(t.Context(), red, store.Verdict{Subject: store.Indicator, Value: "zorilla.moth.example", Decision: store.Accepted}))
	serve := func(limit document.TLP) *Workbench {
		w, err := New(t.Context(), Config{Store: s, Graph: builtin.Graph(), MaxTLP: limit, Load: func(ctx context.Context, g *kg.Graph) (Analyzer, error) {
			return ctimill.NewAnalyzer(ctx, ctimill.Config{Encoder: ctimill.NoEncoder, Graph: g})
		}})
		must(w, err)
		t.Cleanup(func() { _ = w.Close() })
		return w
	}
	open, limited := serve(""), serve(document.TLPAmber)
	get := func(w *Workbench, path string) (status int, leaks bool) {
		answer := httptest.NewRecorder()
		w.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost"+path, nil))
		return answer.Code, strings.Contains(answer.Body.String(), "zorilla")
	}

	paths := []string{"/api/suggestions?decision=accepted&", "/api/indicator?value=moth.example&", "/indicator?value=moth.example&"}
	paths = append(paths, "/profiles/G0007?part=lists&", "/api/profiles/G0007?", "/api/reports/"+red+"/findings?subject=claim&",
		"/api/reports/aaaaaaaa/related?", "/reports/aaaaaaaa?", "/reports/aaaaaaaa?part=overview&", "/api/exclusions?")
	for _, part := range []string{"overview", "text", "choices", "list&list=indicator"} {
		paths = append(paths, "/reports/"+red+"?part="+part+"&")
	}
	for _, format := range share.FormatNames() {
		paths = append(paths, "/api/export?format="+format+"&")
	}
	for _, path := range paths {
		if status, tells := get(open, path+"max-tlp=red"); status != http.StatusOK || !tells {
			t.Errorf("%s does not tell of the report: %d", path, status)
		}
	}
	for _, route := range open.routes {
		if path, ok := strings.CutPrefix(strings.TrimSuffix(route, "{$}"), "GET "); ok {
			for _, name := range []string{red, "T1003", "G0007"} {
				paths = append(paths, regexp.MustCompile(`\{.*?\}`).ReplaceAllString(path, name)+"?")
			}
		}
	}
	for _, path := range paths {
		for w, parameter := range map[*Workbench]string{open: "max-tlp=amber+strict", limited: "max-tlp=red"} {
			if _, leaks := get(w, path+parameter); leaks {
				t.Errorf("%s leaks, on a server with the limit %q", path+parameter, w.limit.Max)
			}
		}
		for _, parameter := range []string{"max-tlp=", "max-tlp=gren", "max_tlp=green", "max-tlp=green;a"} {
			if status, _ := get(open, path+parameter); status != http.StatusBadRequest && strings.HasPrefix(path, "/api/") {
				t.Errorf("%s gives %d", path+parameter, status)
			}
		}
	}
	for _, route := range limited.routes {
		method, path, _ := strings.Cut(route, " ")
		if method == http.MethodGet {
			continue
		}
		change := func(query string) *httptest.ResponseRecorder {
			answer, address := httptest.NewRecorder(), "http://localhost"+strings.Replace(path, "{id}", red, 1)+query
			limited.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), method, address, strings.NewReader("{}")))
			return answer
		}
		if answer := change("?max_tlp=green"); answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), "max_tlp") {
			t.Errorf("%s takes a misspelt parameter: %d", route, answer.Code)
		}
		if strings.HasPrefix(path, "/api/reports/{id}") && change("").Code != http.StatusForbidden {
			t.Errorf("%s is not forbidden for a report beyond the limit", route)
		}
	}
	const objects = "/taxii2/ctimill/collections/reports/objects/"
	for w, want := range map[*Workbench]bool{open: false, limited: false, serve(document.TLPRed): true} {
		if status, tells := get(w, objects); status != http.StatusOK || tells != want {
			t.Errorf("TAXII, with the limit %q: %d, tells of the report: %v", w.limit.Max, status, tells)
		}
	}
}
