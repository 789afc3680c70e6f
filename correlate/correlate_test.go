package correlate

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func run(t rapid.TB, reports []Report, opts Options) *Result {
	t.Helper()
	result, err := Run(context.Background(), reports, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func report(id, values string) Report { return Report{ID: id, Values: strings.Fields(values)} }

// prose returns n random words.
func prose(seed uint64, n int) string {
	rng := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	for range n {
		fmt.Fprintf(&b, "w%d ", rng.IntN(5000))
	}
	return b.String()
}

// A node of the reference implementation is a set of reports and their values.
type node struct{ ids, values []string }

func (a node) shared(b node) []string {
	return slices.DeleteFunc(slices.Clone(a.values), func(v string) bool { return !slices.Contains(b.values, v) })
}

func set(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// naive merges the nodes that share k values by comparing every pair.
func naive(nodes []node, k int) (merged []node) {
	seen := make([]bool, len(nodes))
	var visit func(i int, into *node)
	visit = func(i int, into *node) {
		seen[i] = true
		*into = node{set(into.ids, nodes[i].ids), set(into.values, nodes[i].values)}
		for j := range nodes {
			if !seen[j] && len(nodes[i].shared(nodes[j])) >= k {
				visit(j, into)
			}
		}
	}
	for i := range nodes {
		if !seen[i] {
			var n node
			visit(i, &n)
			merged = append(merged, n)
		}
	}
	return merged
}

// checkLinks verifies that the links are true, and connect all the parts.
func checkLinks(t *rapid.T, links []Link, parts []string, nodes map[string]node, k int) {
	p := newPartition(len(parts))
	for _, link := range links {
		if want := nodes[link.A].shared(nodes[link.B]); len(want) < k || !slices.Equal(link.Values, want) {
			t.Fatalf("link %v, but they share %v", link, want)
		}
		p.union(slices.Index(parts, link.A), slices.Index(parts, link.B))
	}
	for i := range parts {
		if p.find(i) != 0 {
			t.Fatalf("%s is not connected by %v", parts[i], links)
		}
	}
}

func TestAgainstAllPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		opts := Options{EventValues: 1 + rng.IntN(4), GroupValues: 1 + rng.IntN(3), GroupReports: 1 + rng.IntN(5), CountAll: true}
		reports, universe := make([]Report, rng.IntN(90)), 5+rng.IntN(300)
		var nodes []node
		byID := map[string]node{}
		for i := range reports {
			reports[i].ID = fmt.Sprint("r", i)
			for range rng.IntN(10) {
				reports[i].Values = append(reports[i].Values, fmt.Sprint("v", rng.IntN(1+rng.IntN(universe))))
			}
			nodes = append(nodes, node{[]string{reports[i].ID}, set(reports[i].Values)})
			byID[reports[i].ID] = nodes[i]
		}
		result := run(t, reports, opts)

		events := naive(nodes, opts.EventValues)
		groups := slices.DeleteFunc(naive(events, opts.GroupValues), func(n node) bool { return len(n.ids) < opts.GroupReports })
		if len(result.Events) != len(events) || len(result.Groups) != len(groups) {
			t.Fatalf("%d events and %d groups, want %d and %d", len(result.Events), len(result.Groups), len(events), len(groups))
		}
		find := func(nodes []node, c Cluster) node {
			i := slices.IndexFunc(nodes, func(n node) bool { return slices.Equal(n.ids, c.ReportIDs) })
			if i < 0 {
				t.Fatalf("unexpected cluster %v", c.ReportIDs)
			}
			return nodes[i]
		}
		for _, e := range result.Events {
			byID[e.ID] = find(events, e.Cluster)
			checkLinks(t, e.Links, e.ReportIDs, byID, opts.EventValues)
		}
		for _, g := range result.Groups {
			find(groups, g.Cluster)
			checkLinks(t, g.Links, g.Events, byID, opts.GroupValues)
		}
	})
}

func TestOrderMakesNoDifference(t *testing.T) {
	var sketches []Sketch
	for i := range 20 {
		sketches = append(sketches, NewSketch(prose(uint64(i), 300)))
	}
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		reports, universe := make([]Report, rng.IntN(150)), 5+rng.IntN(100)
		for i := range reports {
			reports[i] = Report{ID: fmt.Sprint(i), Sketch: sketches[rng.IntN(20)], Actors: map[string]int{}}
			for range rng.IntN(8) {
				reports[i].Values = append(reports[i].Values, fmt.Sprint(rng.IntN(universe)))
				reports[i].Actors[fmt.Sprint("actor", rng.IntN(3))]++
			}
		}
		want := run(t, reports, Options{})
		rng.Shuffle(len(reports), func(i, j int) { reports[i], reports[j] = reports[j], reports[i] })
		for _, r := range reports {
			slices.Reverse(r.Values)
		}
		if diff := cmp.Diff(want, run(t, reports, Options{})); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestWeakAndCommonValues(t *testing.T) {
	var weak, common []Report
	for i := range 21 {
		weak = append(weak, Report{ID: fmt.Sprint(i), Weak: []string{"a", "b", "c"}})
		common = append(common, report(fmt.Sprint(i), "a b c"))
	}
	for name, c := range map[string]struct {
		reports []Report
		opts    Options
		events  int
	}{
		"weak":            {weak[:5], Options{}, 5},
		"weak, counted":   {weak[:5], Options{CountAll: true}, 1},
		"at the limit":    {common[:20], Options{}, 1},
		"common":          {common, Options{}, 21},
		"common, counted": {common, Options{CountAll: true}, 1},
		"higher limit":    {common, Options{Common: 21}, 1},
	} {
		if got := len(run(t, c.reports, c.opts).Events); got != c.events {
			t.Errorf("%s: %d events, want %d", name, got, c.events)
		}
	}
	if got := run(t, common, Options{}).Common; !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("common values are %v", got)
	}
}

func TestCopiesCountOnce(t *testing.T) {
	reports := []Report{report("a", "x y z"), report("a2", "x y z"), report("b", "x y z"), report("c", "x y z"), report("template", "p q r")}
	text := prose(1, 1000)
	for i, text := range []string{text, prose(2, 60) + strings.ToUpper(text) + prose(3, 60), prose(4, 1000), prose(5, 1000), text} {
		reports[i].Sketch = NewSketch(text)
	}
	result := run(t, reports, Options{})
	if e := result.Events[0]; e.Size != 3 || len(e.Reports) != 4 || !cmp.Equal(e.Copies, [][]string{{"a", "a2"}}) {
		t.Errorf("got %+v", e)
	}
	if len(result.Events) != 2 || len(result.Groups) != 0 {
		t.Errorf("%d events and %d groups, want 2 and 0", len(result.Events), len(result.Groups))
	}
	if got := run(t, reports, Options{CountAll: true}).Groups; len(got) != 1 {
		t.Errorf("counting copies gives %d groups, want 1", len(got))
	}
}

func TestSketch(t *testing.T) {
	short := prose(1, 50)
	if NewSketch(short) != NewSketch(strings.ReplaceAll(short, " ", ",\r\n")) {
		t.Error("layout changes a sketch")
	}
	if a, b := NewSketch(short+"one"), NewSketch(short+"two"); a[0] == b[0] || a[1] == b[1] {
		t.Error("short texts that differ resemble each other")
	}
	if NewSketch(" … ") != (Sketch{}) {
		t.Error("a text without words has a sketch")
	}

	// Stores and graphs keep sketches, so this sum must never change.
	s := NewSketch(prose(1, 300) + "Ärger 海莲花")
	data, _ := s.MarshalBinary()
	if got := fmt.Sprintf("%.8x", sha256.Sum256(data)); got != "33f0c97fd5ca61d1" {
		t.Errorf("the sketch's sum is %s", got)
	}
	var back Sketch
	if err := back.UnmarshalBinary(data); err != nil || back != s {
		t.Errorf("round trip: %v", err)
	}
	if back.UnmarshalBinary(data[1:]) == nil {
		t.Error("a short sketch was read")
	}
}

func TestOneLongReportDoesNotNameTheActor(t *testing.T) {
	reports := []Report{report("a", "x y z"), report("b", "x y z"), report("c", "x y z")}
	reports[0].Actors = map[string]int{"Heron": 4, "Stork": 1}
	reports[1].Actors = map[string]int{"Heron": 2}
	reports[2].Actors = map[string]int{"Stork": 90}
	if got, want := run(t, reports, Options{}).Events[0].Actor, (Actor{"Heron", 2, 6}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestErrors(t *testing.T) {
	if _, err := Run(t.Context(), []Report{{ID: "a"}, {ID: "a"}}, Options{}); err == nil {
		t.Error("an ID was accepted twice")
	}
	if _, err := Run(t.Context(), nil, Options{EventValues: -1}); err == nil {
		t.Error("a negative threshold was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, []Report{report("a", "x y z"), report("b", "x y z")}, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled run: %v", err)
	}
}
