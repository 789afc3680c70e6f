package neo4j

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/bench/corpus"
	"github.com/ctimill/ctimill/correlate"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/neo4jtest"
	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/store"
)

// Small batches make a few reports as hard as many.
func init() { batchSize = 200 }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, server *neo4jtest.Server) *Database {
	t.Helper()
	d, err := Connect(t.Context(), Config{URI: server.URI, Password: server.Password})
	check(t, err)
	t.Cleanup(func() { d.Close(context.Background()) })
	return d
}

func newStore(t *testing.T, reports ...*ctimill.Report) *store.Store {
	t.Helper()
	s := must(store.Create(t.Context(), filepath.Join(t.TempDir(), "store.db")))
	t.Cleanup(func() { s.Close() })
	for _, r := range reports {
		must(s.Put(t.Context(), r))
	}
	return s
}

// generated returns the generated reports from first up to, but not including, end.
func generated(first, end int) (reports []*ctimill.Report) {
	for i := first; i < end; i++ {
		reports = append(reports, corpus.Report(i, true))
	}
	return reports
}

// dump returns a line for each node and relationship, without what says which
// store wrote them.
func dump(server *neo4jtest.Server) (lines []string) {
	for _, row := range server.Query(`MATCH (n) WHERE NOT n:CtimillState RETURN labels(n), properties(n)
		UNION ALL MATCH (a)-[r]->(b) RETURN [a.key + ' ' + type(r) + ' ' + coalesce(b.key, '')] AS ` + "`labels(n)`, properties(r) AS `properties(n)`") {
		labels := texts(row[0])
		slices.Sort(labels)
		delete(row[1].(object), "holders")
		lines = append(lines, fmt.Sprint(labels, string(must(json.Marshal(row[1])))))
	}
	slices.Sort(lines)
	return lines
}

// sameAsFresh checks that the graph is what one sync of each store makes from nothing.
func sameAsFresh(t *testing.T, server *neo4jtest.Server, stores ...*store.Store) {
	t.Helper()
	got := dump(server)
	server.Wipe()
	for _, s := range stores {
		must(connect(t, server).Sync(t.Context(), s, Options{}))
	}
	if diff := cmp.Diff(dump(server), got); diff != "" {
		t.Errorf("the graph differs from a fresh one:\n%.3000s", diff)
	}
}

func expect(t *testing.T, server *neo4jtest.Server, query, want string) {
	t.Helper()
	if got := fmt.Sprint(server.Query(query)); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func TestThePapersGraph(t *testing.T) {
	server := neo4jtest.New(t)
	d, s := connect(t, server), newStore(t, generated(0, 24)...)
	if got := must(d.Sync(t.Context(), s, Options{})); got != (Counts{Written: 24}) {
		t.Errorf("first sync: %+v", got)
	}
	expect(t, server, "MATCH (g:`Potential-threat-group`)-[:RESPONSIBLE_FOR]->(e:Event)<-[:RELATED_TO]-(r:Report) "+
		"RETURN g.suggested_actor, count(DISTINCT e), count(r) ORDER BY g.suggested_actor", "[[Actor 0 2 6] [Actor 2 2 6]]")
	expect(t, server, "MATCH (:Report)-[:RELATED_TO]->(e:Event) RETURN count(*), count(DISTINCT e)", "[[24 8]]")
	expect(t, server, "MATCH (:Report:`threat-report`)-[:REFERS_TO]->(i:Indicator:`malicious-activity`:c2 {value: 'c0.event1.example.com'}) "+
		"RETURN i.pattern, toString(i.valid_from), i.id STARTS WITH 'indicator--', i.description ENDS WITH 'This is report 5.', count(*)",
		"[[[domain-name:value = 'c0.event1.example.com'] 2010-01-04T00:00:00Z true true 3]]")
	expect(t, server, "MATCH (r:Report)-[:REFERS_TO]->(:Vulnerability {name: 'CVE-2020-1007'}) RETURN r.name", "[[Report 7]]")
	expect(t, server, "MATCH (:Group {name: 'Actor 1'})<-[:MENTIONS]-()-[:DESCRIBES]->(t:Technique {id: 'T9007'}), "+
		"(c:Countermeasure)-[:COUNTERS]->(t)<-[:MITIGATES]-(m:Mitigation) RETURN c.id, m.id", "[[D3-X7 M9007]]")

	const stateQuery = "MATCH (s:CtimillState) RETURN properties(s)"
	before, state := dump(server), fmt.Sprint(server.Query(stateQuery))
	if got := must(d.Sync(t.Context(), s, Options{})); got != (Counts{Unchanged: 24}) || !slices.Equal(dump(server), before) {
		t.Errorf("the second sync changed the graph: %+v", got)
	}
	expect(t, server, stateQuery, state)

	must(d.Sync(t.Context(), s, Options{Correlate: correlate.Options{GroupReports: 3}}))
	expect(t, server, "MATCH (g:`Potential-threat-group`) RETURN count(g)", "[[6]]")
}

func TestChangesReachTheGraph(t *testing.T) {
	server := neo4jtest.New(t)
	d, s := connect(t, server), newStore(t, generated(0, 18)...)
	must(d.Sync(t.Context(), s, Options{}))

	must(s.Remove(t.Context(), "report-0.txt", "report-6.txt", "report-7.txt", "report-8.txt"))
	must(s.Judge(t.Context(), "report-9.txt", store.Verdict{Subject: store.Indicator, Value: "c0.event3.example.com", Decision: store.Rejected}))
	must(s.Judge(t.Context(), "report-9.txt", store.Verdict{Subject: store.Technique, Value: "T9009", Decision: store.Rejected}))
	must(s.Exclude(t.Context(), corpus.Domain(12), ""))
	again := corpus.Report(13, false)
	again.SHA256, again.Indicators[0].Kind = corpus.Report(13, true).SHA256, "proxy"
	must(s.Put(t.Context(), again))
	if got := must(d.Sync(t.Context(), s, Options{})); got != (Counts{Written: 3, Unchanged: 11, Removed: 4}) {
		t.Errorf("%+v", got)
	}
	expect(t, server, "MATCH (g:`Potential-threat-group`) RETURN g.suggested_actor", "[[Actor 2]]")
	sameAsFresh(t, server, s)

	if n := must(d.Forget(t.Context(), s.ID())); n != 14 {
		t.Errorf("forgot %d reports", n)
	}
	check(t, d.Link(t.Context(), correlate.Options{}))
	if left := dump(server); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestForeignNodesAreNotTouched(t *testing.T) {
	server := neo4jtest.New(t)
	r := corpus.Report(0, true)
	server.Query("CREATE (:Report {key: 'report:" + r.SHA256 + "', sha256: '" + r.SHA256 + "'})-[:RELATED_TO]->(:Event {key: 'x'}), " +
		"(:Indicator {key: 'y', value: '" + corpus.Domain(0) + "'}), (:Indicator {key: 'y'}), (:`Potential-threat-group`), (:Event), (:Countermeasure)")
	before := dump(server)
	d, s := connect(t, server), newStore(t, r)
	must(d.Sync(t.Context(), s, Options{}))
	server.Query("MATCH (i:Ctimill {value: '" + corpus.Domain(0) + "'}) CREATE (:Ticket)-[:REFERS_TO]->(i)")
	must(s.Remove(t.Context(), r.SHA256))
	must(d.Sync(t.Context(), s, Options{}))

	expect(t, server, "MATCH (:Ticket)-->(i) RETURN i.value, i.description", "[["+corpus.Domain(0)+" <nil>]]")
	server.Query("MATCH (t:Ticket)-->(i) DETACH DELETE t, i")
	if diff := cmp.Diff(before, dump(server)); diff != "" {
		t.Error(diff)
	}
}

func TestMachinesAtOnce(t *testing.T) {
	server := neo4jtest.New(t)
	server.Query("DROP CONSTRAINT ctimill_key IF EXISTS") // they also race to make the schema
	server.Query("DROP INDEX ctimill_value IF EXISTS")
	const machines, size = 3, 90
	all := generated(0, size)
	reprint := corpus.Report(1, true)
	reprint.SHA256, reprint.Source = strings.Repeat("f", 64), "reprint.txt"
	whole := newStore(t, append(all, reprint)...)
	var syncs sync.WaitGroup
	start := make(chan struct{})
	for m := range machines {
		share := []*ctimill.Report{all[0], reprint}
		for i := m; i < size; i += machines {
			share = append(share, all[i])
		}
		d, s := connect(t, server), newStore(t, share...)
		syncs.Go(func() {
			<-start
			if _, err := d.Sync(t.Context(), s, Options{}); err != nil {
				t.Error(err)
			}
		})
	}
	close(start)
	syncs.Wait()
	d := connect(t, server)
	for _, opts := range []correlate.Options{{}, {CountAll: true}} {
		want := must(whole.Correlate(t.Context(), store.Query{}, opts))
		if diff := cmp.Diff(want, must(d.Correlate(t.Context(), "", opts))); diff != "" || len(want.Groups) == 0 {
			t.Errorf("%+v: %d groups, and the database differs from one store:\n%.2000s", opts, len(want.Groups), diff)
		}
	}
	sameAsFresh(t, server, whole)
}

func TestOneReportInTwoStores(t *testing.T) {
	server := neo4jtest.New(t)
	d, plain, reviewed := connect(t, server), newStore(t, generated(0, 1)...), newStore(t, generated(0, 1)...)
	must(reviewed.Judge(t.Context(), "report-0.txt", store.Verdict{Subject: store.Indicator, Value: corpus.Everywhere, Decision: store.Rejected}))
	const query = "MATCH (r:Report) RETURN EXISTS { (r)-->({value: '" + corpus.Everywhere + "'}) }"
	for _, s := range []*store.Store{reviewed, plain} {
		must(d.Sync(t.Context(), s, Options{}))
		expect(t, server, query, "[[false]]")
	}
	must(reviewed.Remove(t.Context(), "report-0.txt"))
	must(d.Sync(t.Context(), reviewed, Options{}))
	must(d.Sync(t.Context(), plain, Options{}))
	expect(t, server, query, "[[true]]")
}

func TestMarkings(t *testing.T) {
	server := neo4jtest.New(t)
	reports := generated(0, 2)
	reports[0].TLP, reports[1].TLP, reports[1].Summary = document.TLPGreen, document.TLPRed, []string{"A secret."}
	d, s := connect(t, server), newStore(t, reports...)
	must(d.Sync(t.Context(), s, Options{MaxTLP: document.TLPRed}))
	expect(t, server, "MATCH (e:Event) RETURN e.tlp", "[[red]]")
	if got := must(d.Correlate(t.Context(), document.TLPGreen, correlate.Options{})); fmt.Sprint(got.Events[0].Reports, got.Markings[reports[0].SHA256]) != "[report-0.txt]green" {
		t.Errorf("within TLP:GREEN: %+v", got)
	}
	expect(t, server, "MATCH (i:Indicator) WHERE i.description CONTAINS 'secret' RETURN DISTINCT i.tlp", "[[red]]")
	expect(t, server, "MATCH (i {value: '"+corpus.Everywhere+"'}) RETURN i.tlp", "[[green]]")

	if got := must(d.Sync(t.Context(), s, Options{})); got != (Counts{Unchanged: 1, Removed: 1, Withheld: 1}) {
		t.Errorf("%+v", got)
	}
	sameAsFresh(t, server, newStore(t, reports[0]))
}

func TestTheStricterCopyMarksAReport(t *testing.T) {
	server := neo4jtest.New(t)
	marked, d := generated(0, 1), connect(t, server)
	marked[0].TLP = document.TLPAmber
	reviewed := newStore(t, generated(0, 1)...)
	must(reviewed.Judge(t.Context(), "report-0.txt", store.Verdict{Subject: store.Indicator, Value: corpus.Everywhere, Decision: store.Rejected}))
	for _, s := range []*store.Store{newStore(t, marked...), reviewed} {
		must(d.Sync(t.Context(), s, Options{}))
		expect(t, server, "MATCH (r:Report) RETURN r.tlp", "[[amber]]")
	}
}

func TestAValueHasItsOwnRowsDate(t *testing.T) {
	server, r := neo4jtest.New(t), generated(0, 1)[0]
	r.Indicators[0].LastSeen = time.Date(2005, 1, 1, 0, 0, 0, 0, time.UTC)
	must(connect(t, server).Sync(t.Context(), newStore(t, r), Options{}))
	expect(t, server, "MATCH (i:Indicator {value: '"+r.Indicators[0].Value+"'}) RETURN toString(date(i.valid_from)), toString(date(i.valid_until))", "[[2005-01-01 2005-06-30]]")
}

func TestTheBrief(t *testing.T) {
	server := neo4jtest.New(t)
	d, s := connect(t, server), newStore(t, generated(0, 2)...)
	accept := func(subject store.Subject, value string) store.Verdict {
		return store.Verdict{Subject: subject, Value: value, Decision: store.Accepted, Type: ctimill.Malware}
	}
	must(d.Sync(t.Context(), s, Options{}))
	change := must(s.Judge(t.Context(), "report-0.txt", accept(store.Entity, "Glasswren"), accept(store.Target, "Poland"),
		accept(store.Claim, "Actor 0 uses Glasswren"), accept(store.Claim, "Glasswren targets Poland"), accept(store.Claim, corpus.Domain(0)+" indicates Glasswren")))
	must(d.Sync(t.Context(), s, Options{}))
	expect(t, server, "MATCH (g:Group)-[u:USES]->(m:Malware)-[:TARGETS]->(c:Country)<-[:REPORTS_TARGET]-(r:Report)-[named:MENTIONS]->(m)<-[:INDICATES]-(i) "+
		"RETURN g.name, m.id, c.id, named.role, i.value, u.report = r.sha256", "[[Actor 0 malware:glasswren PL involved "+corpus.Domain(0)+" true]]")
	must(s.Undo(t.Context(), change.ID))
	must(s.Remove(t.Context(), "report-1.txt"))
	must(d.Sync(t.Context(), s, Options{}))
	sameAsFresh(t, server, s)
}

func TestCypherFileTakesOutWhatIsMarkedSince(t *testing.T) {
	reports := generated(0, 1)
	s := newStore(t, reports...)
	must(s.Judge(t.Context(), "report-0.txt", store.Verdict{Subject: store.Marking, Value: "red", Decision: store.Accepted}))
	var file bytes.Buffer
	counts := must(WriteCypher(t.Context(), &file, s, store.Query{}, Options{}))
	if text := file.String(); counts != (Counts{Removed: 1, Withheld: 1}) || !strings.Contains(text, reports[0].SHA256) || strings.Contains(text, corpus.Domain(0)) {
		t.Errorf("%+v, or the file has the wrong statements", counts)
	}
}

func TestCypherFileWithholds(t *testing.T) {
	reports := generated(0, 3)
	reports[1].TLP = document.TLPRed
	var file bytes.Buffer
	counts := must(WriteCypher(t.Context(), &file, newStore(t, reports...), store.Query{}, Options{}))
	if text := file.String(); counts != (Counts{Written: 2, Withheld: 1}) || !strings.Contains(text, corpus.Domain(0)) ||
		strings.Contains(text, corpus.Domain(1)) || strings.Contains(text, reports[1].SHA256) {
		t.Errorf("%+v, or the file names the wrong reports", counts)
	}
}

func TestInterruptedSyncResumes(t *testing.T) {
	server := neo4jtest.New(t)
	s := newStore(t, generated(0, 24)...)
	ctx, cancel := context.WithCancel(t.Context())
	first, err := connect(t, server).Sync(ctx, s, Options{Progress: func(int, int) { cancel() }})
	if err == nil || first.Written == 0 || first.Written == 24 {
		t.Fatalf("%+v, %v", first, err)
	}
	if second := must(connect(t, server).Sync(t.Context(), s, Options{})); second.Unchanged != first.Written {
		t.Errorf("%+v after %+v", second, first)
	}
	sameAsFresh(t, server, s)
}

// The released program wrote released.cypher from two of its stores. In one it had missed a TLP:RED.
func TestGraphOfTheRelease(t *testing.T) {
	server := neo4jtest.New(t)
	unpack := func(packed string) string {
		path := filepath.Join(t.TempDir(), "unpacked")
		check(t, os.WriteFile(path, must(plaintext.ReadAll(bytes.NewReader(must(os.ReadFile(packed))), 1<<24)), 0o600))
		return path
	}
	if out, err := server.Shell(unpack("testdata/released.cypher.gz")); err != nil {
		t.Fatalf("%v: %.2000s", err, out)
	}
	const red = "MATCH (r:Report {name: 'Ferry notes'}) RETURN count(r)"
	expect(t, server, red, "[[1]]")
	var stores []*store.Store
	for _, name := range []string{"released", "misread"} {
		s := must(store.Open(t.Context(), unpack("../testdata/"+name+".db.gz")))
		defer s.Close()
		stores = append(stores, s)
		must(connect(t, server).Sync(t.Context(), s, Options{}))
	}
	expect(t, server, red, "[[0]]")
	sameAsFresh(t, server, stores...)
}

// awkward has all that could end a string or a statement early.
const awkward = `it's \' \\u0027 \u0027}) RETURN 1; // "x" $rows ` + "`a`\n:exit\r\n\x1b[2J é😀\u2028\\"

func TestCypherFile(t *testing.T) {
	server := neo4jtest.New(t)
	reports := generated(0, 12)
	reports[1].Source, reports[1].Title, reports[1].URL, reports[1].Summary = awkward, awkward, awkward, []string{awkward}
	reports[1].Indicators = append(reports[1].Indicators,
		hbksl.Indicator{Type: ioc.FilePath, Value: `C:\users\u0027'; x`, Confidence: 1e-7},
		hbksl.Indicator{Type: ioc.URL, Value: "http://long.example.com/" + strings.Repeat("é", 9000), Confidence: 1})
	s := newStore(t, reports...)
	must(connect(t, server).Sync(t.Context(), s, Options{}))
	must(s.Remove(t.Context(), "report-0.txt"))
	for _, r := range generated(12, 18) {
		must(s.Put(t.Context(), r))
	}
	var file bytes.Buffer
	must(WriteCypher(t.Context(), &file, s, store.Query{}, Options{}))
	path := filepath.Join(t.TempDir(), "graph.cypher")
	for times := 1; times <= 2; times++ { // once over the older graph, then twice into an empty database
		check(t, os.WriteFile(path, bytes.Repeat(file.Bytes(), times), 0o600))
		if out, err := server.Shell(path); err != nil {
			t.Fatalf("%v: %.2000s", err, out)
		}
		sameAsFresh(t, server, s)
		server.Wipe()
	}

	server.Query("CREATE (:Ctimill {key: 'state', format: 99})")
	if out, err := server.Shell(path); err == nil || !strings.Contains(out, "newer ctimill") {
		t.Errorf("the shell loaded it into a newer graph: %v, %s", err, out)
	}
	if _, err := Connect(t.Context(), Config{URI: server.URI, Password: server.Password}); err == nil || !strings.Contains(err.Error(), "newer ctimill") {
		t.Errorf("connected to a newer graph: %v", err)
	}
	expect(t, server, "MATCH (n) RETURN count(n)", "[[1]]")
}

func TestLiteralsStayText(t *testing.T) {
	server := neo4jtest.New(t)
	piece := rapid.OneOf(rapid.SampledFrom([]string{`\`, `'`, `u`, `u0027`, `u005C`, `\u`, "\n", "😀", "$x", ";", "//", "/*", `"`, "`", "}", "=>"}), rapid.StringN(0, 2, -1))
	var script strings.Builder
	var want [][]any
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(t, "pieces"), "")
		want = append(want, []any{strings.ReplaceAll(text, "\x00", "\uFFFD")})
		script.WriteString(statement{"CREATE (:Text {n: $n, text: $text})", object{"n": len(want), "text": text}}.script())
	})
	path := filepath.Join(t.TempDir(), "texts.cypher")
	check(t, os.WriteFile(path, []byte(script.String()), 0o600))
	if out, err := server.Shell(path); err != nil {
		t.Fatalf("%v: %.2000s", err, out)
	}
	if diff := cmp.Diff(want, server.Query("MATCH (t:Text) RETURN t.text ORDER BY t.n")); diff != "" {
		t.Error(diff)
	}
}

func TestDocumentedQueries(t *testing.T) {
	server := neo4jtest.New(t)
	must(connect(t, server).Sync(t.Context(), newStore(t, generated(0, 12)...), Options{}))
	examples := strings.NewReplacer("evil.example", corpus.Domain(3), "APT28", "Actor 0")
	queries := regexp.MustCompile("(?s)```cypher\n(.*?)```").FindAllSubmatch(must(os.ReadFile("../../docs/neo4j.md")), -1)
	for _, query := range queries {
		if rows := server.Query(examples.Replace(string(query[1]))); len(rows) == 0 || slices.Contains(rows[0], nil) {
			t.Errorf("%s gives %v", query[1], rows)
		}
	}
	if len(queries) < 4 {
		t.Errorf("found %d queries", len(queries))
	}
}

func TestWrongPassword(t *testing.T) {
	server := neo4jtest.New(t)
	for _, password := range []string{"not-the-password", ""} {
		_, err := Connect(t.Context(), Config{URI: server.URI, Password: password})
		if err == nil || !strings.Contains(err.Error(), "NEO4J_PASSWORD") || strings.Contains(err.Error(), "not-the-password") {
			t.Errorf("%q: %v", password, err)
		}
	}
}

func TestBadAddresses(t *testing.T) {
	// A server of the test's own, which hangs up on everyone.
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for {
			c, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				c.Close()
			}
		}
	}()
	address := listener.Addr().String()
	for uri, want := range map[string]string{
		"bolt://" + address:               "cannot reach Neo4j at bolt://" + address,
		"neo4j://" + address:              "cannot reach Neo4j",
		"bolt://neo4j:hunter2@" + address: "holds credentials",
		"http://" + address:               "must look like",
		address:                           "must look like",
	} {
		_, err := Connect(t.Context(), Config{URI: uri, Password: "hunter2"})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", uri, err)
		}
	}
}
