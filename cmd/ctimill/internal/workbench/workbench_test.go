package workbench

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/store"
	"github.com/ctimill/ctimill/weights/builtin"
)

// A bench is a workbench on an empty store, on a local server.
type bench struct {
	t      *testing.T
	url    string
	store  *store.Store
	graphs chan *kg.Graph // those that analyzers were made with
}

func newBench(t *testing.T, c Config) *bench {
	t.Helper()
	b := &bench{t: t, graphs: make(chan *kg.Graph, 10)}
	var err error
	if c.Store, err = store.Create(t.Context(), filepath.Join(t.TempDir(), "store")); err != nil {
		t.Fatal(err)
	}
	c.Graph = builtin.Graph()
	c.Load = func(ctx context.Context, g *kg.Graph) (Analyzer, error) {
		b.graphs <- g
		return ctimill.NewAnalyzer(ctx, ctimill.Config{Encoder: ctimill.NoEncoder, Graph: g})
	}
	w, err := New(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(w)
	t.Cleanup(func() {
		server.Close()
		if err := errors.Join(w.Close(), c.Store.Close()); err != nil {
			t.Error(err)
		}
	})
	b.url, b.store = server.URL, c.Store
	return b
}

// do makes a request, given as "METHOD /path", that must end in a status.
func (b *bench) do(status int, request, body string, headers ...string) (string, http.Header) {
	b.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(b.t.Context(), method, b.url+path, strings.NewReader(body))
	if err != nil {
		b.t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if r.Header.Set(name, value); name == "Host" {
			r.Host = value
		}
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		b.t.Fatalf("%s %q: %s, %v: %s", request, headers, response.Status, err, data)
	}
	return string(data), response.Header
}

func (b *bench) get(path string) string {
	b.t.Helper()
	body, _ := b.do(http.StatusOK, "GET "+path, "")
	return body
}

func decode[T any](b *bench, text string) (v T) {
	b.t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		b.t.Fatal(err)
	}
	return v
}

// upload returns once the file is stored or has failed.
func (b *bench) upload(name, content string) upload {
	b.t.Helper()
	return b.await(b.do(http.StatusAccepted, "POST /api/uploads?name="+url.QueryEscape(name), content))
}

func (b *bench) await(body string, _ http.Header) upload {
	b.t.Helper()
	job := decode[upload](b, body)
	for job.State != "done" && job.State != "failed" {
		time.Sleep(5 * time.Millisecond)
		job = decode[upload](b, b.get("/api/uploads/"+job.ID))
	}
	return job
}

func (b *bench) judge(report, subject, value, decision string) {
	b.t.Helper()
	b.do(http.StatusNoContent, "PUT /api/reports/"+report+"/verdicts", fmt.Sprintf(`{"subject":%q,"value":%q,"decision":%q}`, subject, value, decision))
}

func (b *bench) report(id string) *ctimill.Report {
	b.t.Helper()
	return decode[review](b, b.get("/api/reports/"+id)).Report
}

// note returns a report that lists some C2 servers.
func note(title string, servers ...string) string {
	text := "# " + title + "\n\nAPT28 deployed Emotet. The operators dump credentials from LSASS memory (T1003.001).\n\n" +
		"The implant hums quietly at night.\n\n## Indicators of compromise\n\n"
	for _, s := range servers {
		text += "- C2 server " + s + "[.]moth[.]example\n"
	}
	return text
}

func TestGuard(t *testing.T) {
	b := newBench(t, Config{Hosts: []string{"cti.example"}, MaxUpload: 1 << 10})
	for _, c := range []struct {
		status  int
		request string
		headers []string
	}{
		{200, "GET /", []string{"Host: localhost:1"}},
		{200, "GET /", []string{"Host: [::1]"}},
		{200, "GET /", []string{"Host: CTI.example"}},
		{403, "GET /", []string{"Host: rebound.moth.example"}},
		{403, "GET /api/reports", []string{"Host: localhost.rebound.moth.example"}},
		{200, "GET /", []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document"}},
		{403, "GET /", []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: iframe"}},
		{403, "GET /api/export", []string{"Sec-Fetch-Site: same-site", "Sec-Fetch-Dest: document"}},
		{403, "POST /api/uploads", []string{"Origin: http://other.example"}},
		{403, "POST /api/uploads", []string{"Origin: null"}},
		{403, "POST /api/uploads", []string{"Origin: http://127.0.0.1:1"}},
		{202, "POST /api/uploads", []string{"Origin: " + b.url}},
		{400, "POST /api/uploads", []string{"Content-Type: multipart/form-data; boundary=x"}},
		{404, "GET /nothing", nil},
		{404, "GET /?part=nothing", nil},
		{400, "GET /api/export?report=", nil},
		{400, "GET /api/reports?since=yesterday", nil},
		{404, "GET /reports/0123456789", nil},
		{404, "GET /api/techniques/G0007", nil},
		{400, "GET /api/reports?limit=0", nil},
		{400, "GET /api/export?format=pdf", nil},
		{400, "PUT /api/exclusions", nil},
	} {
		if _, header := b.do(c.status, c.request, "", c.headers...); header.Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%s has no content security policy", c.request)
		}
	}
	b.do(http.StatusRequestEntityTooLarge, "POST /api/uploads", strings.Repeat("a", 1<<10+1))
}

func TestToken(t *testing.T) {
	const token = "sixteen-letters-"
	b := newBench(t, Config{Token: token})
	b.do(http.StatusUnauthorized, "GET /api/reports", "")
	b.do(http.StatusUnauthorized, "GET /", "")
	b.do(http.StatusUnauthorized, "GET /api/reports", "", "Authorization: Bearer wrong")
	b.do(http.StatusTemporaryRedirect, "GET /static/../api/reports", "")
	b.do(http.StatusNotFound, "GET /static/..%2fapi%2freports", "")
	b.do(http.StatusOK, "GET /api/reports", "", "Authorization: Bearer "+token)

	const objects = "GET /taxii2/ctimill/collections/reports/objects/"
	basic := func(password string) string {
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("any:"+password))
	}
	b.do(http.StatusUnauthorized, objects, "")
	b.do(http.StatusUnauthorized, objects, "", basic("wrong"))
	b.do(http.StatusOK, objects, "", basic(token))
	b.do(http.StatusOK, objects, "", "Authorization: Bearer "+token)
	b.do(http.StatusForbidden, objects, "", basic(token), "Host: rebound.moth.example")
	b.do(http.StatusBadRequest, objects+"?max_tlp=green", "", basic(token))
	b.do(http.StatusUnauthorized, "GET /api/reports", "", basic(token)) // a browser would send it unasked

	const form = "Content-Type: application/x-www-form-urlencoded"
	b.do(http.StatusUnauthorized, "POST /login", "token=wrong", form)
	_, header := b.do(http.StatusSeeOther, "POST /login", "token="+token, form)
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	if b.do(http.StatusOK, "GET /", "", "Cookie: "+cookie); strings.Contains(cookie, token) {
		t.Error("the cookie holds the token")
	}
	b.do(http.StatusUnauthorized, "GET /", "", "Cookie: "+cookie, "Host: 127.0.0.1:1") // another workbench of the machine
	b.do(http.StatusSeeOther, "POST /logout", "", "Cookie: "+cookie)
	b.do(http.StatusUnauthorized, "GET /", "", "Cookie: "+cookie)
	for next, want := range map[string]string{
		"/?q=a+b#at1-2": "/?q=a+b#at1-2", "//other.example": "/", "https://other.example": "/", `/\other.example`: "/%5Cother.example", "/\t/other.example": "/",
	} {
		if _, header := b.do(http.StatusSeeOther, "POST /login", url.Values{"token": {token}, "next": {next}}.Encode(), form); header.Get("Location") != want {
			t.Errorf("signing in on %q leads to %q", next, header.Get("Location"))
		}
	}
	if _, err := Listen(":0", ""); !errors.Is(err, ErrNoToken) {
		t.Errorf("listening on every address without a token: %v", err)
	}
}

// blocked returns the values of a blocklist, on one line.
func blocked(list string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(list, "\n"), func(line string) bool { return line == "" || line[0] == '#' }), " ")
}

func TestVerdicts(t *testing.T) {
	b := newBench(t, Config{})
	id := b.upload("one.md", note("One", "a", "b", "c")).Report
	b.upload("two.md", note("Two", "a", "b", "c"))
	events := func() int { return len(decode[correlate.Result](b, b.get("/api/graph")).Events) }
	blocklist := func() string {
		return blocked(b.get("/api/export?format=blocklist&report=" + id))
	}
	if events() != 1 {
		t.Fatal("three shared servers make no event")
	}

	b.judge(id, "indicator", "a[.]moth[.]example", "rejected")
	b.judge(id, "indicator", " hxxp://New[.]example/x ", "accepted")
	if got := blocklist(); got != "b.moth.example c.moth.example http://new.example/x" || events() != 2 {
		t.Errorf("after the verdicts: %d events, and the blocklist %s", events(), got)
	}
	b.judge(id, "indicator", "a.moth.example", "pending")
	b.do(http.StatusNoContent, "PUT /api/exclusions", `{"value":"b[.]moth[.]example"}`)
	if got := blocklist(); got != "a.moth.example c.moth.example http://new.example/x" {
		t.Errorf("after the exclusion: %s", got)
	}
	b.do(http.StatusNoContent, "DELETE /api/exclusions?value=b.moth.example", "")
	if events() != 1 {
		t.Error("the event has not come back")
	}

	path := "PUT /api/reports/" + id + "/verdicts"
	b.judge(id, "technique", "T1003.001", "rejected")
	b.do(http.StatusNoContent, path, `{"subject":"technique","value":"Scheduled Transfer","decision":"accepted","evidence":"hums  Quietly"}`)
	techniques := b.report(id).Techniques
	if added := techniques[len(techniques)-1]; added.ID != "T1029" || added.Evidence[0].Text != "The implant hums quietly at night." ||
		slices.ContainsFunc(techniques, func(t ctimill.Technique) bool { return t.ID == "T1003.001" }) {
		t.Errorf("techniques: %+v", techniques)
	}
	if rows := b.get("/api/export?format=training"); !strings.Contains(rows, `"text":"The implant hums quietly at night.","techniques":["T1029"]`) {
		t.Errorf("training rows: %s", rows)
	}
	for _, body := range []string{
		`{"subject":"indicator","value":"two words","decision":"accepted"}`,
		`{"subject":"technique","value":"T9999","decision":"accepted"}`,
		`{"subject":"technique","value":"T1029","decision":"accepted","evidence":"never written"}`,
		`{"subject":"technique","value":"T1029"}`,
	} {
		b.do(http.StatusBadRequest, path, body)
	}
}

func TestKnowledgeEntersOnlyWhenAccepted(t *testing.T) {
	b := newBench(t, Config{})
	knows := func(g *kg.Graph) bool { return slices.Contains(g.Tails("G0007", kg.Uses), g.Entity("S0367")) }
	text := note("One", "a") + "\nAPT28 also used Mimikatz.\n" // which ATT&CK knows
	id := b.upload("one.md", text).Report
	b.judge(id, "indicator", "a.moth.example", "rejected")
	pending := slices.DeleteFunc(decode[struct{ Suggestions []suggestion }](b, b.get("/api/suggestions")).Suggestions,
		func(s suggestion) bool { return s.Target[0] == 'T' })
	if len(pending) != 1 || pending[0].TargetName != "Emotet" || pending[0].Evidence[0].Evidence.Text != "APT28 deployed Emotet." {
		t.Fatalf("pending: %+v", pending)
	}
	if knows(<-b.graphs) || len(b.graphs) > 0 {
		t.Error("the graph changed before any decision")
	}
	b.do(http.StatusNoContent, "PUT /api/suggestions", `{"source":"G0007","relation":"uses","target":"S0367","decision":"accepted"}`)
	if job := b.upload("one.md", text); job.Status != store.Reanalyzed || !knows(<-b.graphs) {
		t.Errorf("with the triple accepted: %+v", job)
	}
	if slices.ContainsFunc(b.report(id).Indicators, func(in hbksl.Indicator) bool { return in.Value == "a.moth.example" }) {
		t.Error("the verdict did not survive the new analysis")
	}
	sources, err := kg.Read("accepted.csv", strings.NewReader(b.get("/api/export?format=triples")))
	if err != nil || !knows(kg.New(append(builtin.Graph().Sources(), sources...)...)) {
		t.Errorf("the exported triples do not build a graph: %v", err)
	}
}

func TestStrongestLinksKeepTheClusterWhole(t *testing.T) {
	var links []correlate.Link
	for a := range 8 {
		for b := range a {
			links = append(links, correlate.Link{A: fmt.Sprint(a), B: fmt.Sprint(b)})
		}
	}
	kept := strongest(links)
	touched := map[string]bool{}
	for _, l := range kept {
		touched[l.A], touched[l.B] = true, true
	}
	if len(kept) != 7+spareLinks || len(touched) != 8 {
		t.Errorf("kept %v", kept)
	}
}
