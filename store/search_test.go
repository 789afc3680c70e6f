package store

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

func day(s string) time.Time { return must(time.Parse(time.DateOnly, s)) }

// library returns reports that between them use every table.
func library() []*ctimill.Report {
	a := report("a", "Fancy Bear is running scripts from cdn.evil-one[.]com and 45.77.1.9, exploiting CVE-2017-0199.")
	a.Date = day("2020-03-01")
	a.Entities = []ctimill.Entity{{ID: "G0007", Type: ctimill.Group, Name: "APT28", Aliases: []string{"Fancy Bear"}, Mentions: []document.Span{{End: 10}}}}
	a.Techniques = []ctimill.Technique{{ID: "T1059.001", Name: "PowerShell", Score: 0.6, Evidence: []document.Passage{passage(a, 0, 29)}}}
	a.Actions = []ctimill.Action{{Techniques: []string{"T1059.001"}}}
	a.Claims = []ctimill.Claim{
		{Source: "G0007", Relation: ctimill.Uses, Target: "T1059.001", Evidence: passage(a, 0, 29)},
		{Source: "45.77.1.9", Relation: ctimill.Indicates, Target: "G0007"},
	}
	b := report("b", "Block 45.77.0.0/16, hxxp://evil-one[.]com/gate.php and 0CC175B9C0F1B6A831C399E269772661. 海莲花组织")
	b.Date = day("2021-07-15")
	b.Techniques = []ctimill.Technique{{ID: "T1059", Name: "Command and Scripting Interpreter"}}
	c := report("c", "Mail from boss@notevil-one.com leads to 2a01:4f8::7 and http://45.78.3.3:8080/x. A café runs scripts.")
	c.Rejected = []hbksl.Indicator{{Type: ioc.Domain, Value: "vendor-site.com", Reason: "a reference"}}
	return []*ctimill.Report{a, b, c}
}

func TestSearch(t *testing.T) {
	s := newStore(t, library()...)
	term := func(terms ...string) Query { return Query{Terms: terms} }
	for _, c := range []struct {
		q    Query
		want string
	}{
		{Query{}, "a b c"},
		{term("evil-one.com"), "a b"},
		{term("*.EVIL-ONE[.]com."), "a b"},
		{term("cdn.evil-one.com:443"), "a"},
		{term("one.com"), ""},
		{term("notevil-one.com"), "c"},
		{term("boss[at]notevil-one[.]com"), "c"},
		{term("hxxps://evil-one[.]com/gate.php"), "b"},
		{term("45.77.1[.]9"), "a b"},
		{term("45.77.1.9:8080"), "a b"},
		{term("45.77.200.0/24"), "b"},
		{term("45.76.0.0/14"), "a b c"},
		{term("45.78.3.3"), "c"},
		{term("45.79.0.0/16"), ""},
		{term("2A01:04F8:0::7"), "c"},
		{term("::/0"), "c"},
		{term("0cc175b9c0f1b6a831c399e269772661"), "b"},
		{term("cve-2017-0199"), "a"},
		{term("vendor-site.com"), "c"},
		{Query{Indicator: "vendor-site.com"}, ""},
		{Query{Indicator: "vendor-site.com", Rejected: true}, "c"},
		{term("t1059"), "a b"},
		{term("T1059.001"), "a"},
		{Query{Technique: "powershell"}, "a"},
		{Query{Technique: "APT28"}, ""},
		{Query{Entity: "apt-28"}, "a"},
		{Query{Entity: "FancyBear"}, "a"},
		{term("G0007"), "a"},
		{term("T1059", "APT 28"), "a"},
		{Query{Text: "run script"}, "a c"},
		{Query{Text: `"scripts from"`}, "a"},
		{Query{Text: `"from scripts"`}, ""},
		{Query{Text: "cafe"}, "c"},
		{Query{Text: "explo*"}, "a"},
		{Query{Text: "exploiti*"}, "a"},
		{term("runni*"), "a"},
		{Query{Text: `"is runni*"`}, "a"},
		{Query{Text: `"bear runni*"`}, ""},
		{term("Forest", "Blizzard"), "a"},
		{term("T1059", "apt", "28", "scripts"), "a"},
		{Query{Text: "莲花"}, "b"},
		{Query{Text: `scripts OR NEAR( "title: -`}, ""},
		{Query{Text: `'"`}, ""},
		{Query{Since: day("2020-03-01")}, "a b"},
		{Query{Before: day("2021-07-15")}, "a"},
		{Query{Reports: []string{"c", library()[0].SHA256[:8]}}, "a c"},
		{Query{Limit: 1}, "b"},
		{Query{Limit: 1, Offset: 2}, "c"},
	} {
		if got := sources(t, s, c.q); got != c.want {
			t.Errorf("%+v found %q, want %q", c.q, got, c.want)
		}
	}
}

func TestSearchSaysWhatMatched(t *testing.T) {
	s := newStore(t, library()...)
	hits, total, err := s.Search(t.Context(), Query{Terms: ParseTerms("45.77.1.9"), Limit: 1})
	check(t, err)
	if total != 2 || len(hits) != 1 || fmt.Sprint(hits[0].Matches) != "[{cidr 45.77.0.0/16   false }]" || hits[0].Evidence.Text == "" {
		t.Errorf("%d in all: %+v", total, hits)
	}
	hits, _, err = s.Search(t.Context(), Query{Terms: ParseTerms("exploited")})
	check(t, err)
	if len(hits) != 1 || !strings.Contains(hits[0].Evidence.Text, "exploiting") {
		t.Errorf("no snippet: %+v", hits)
	}
	if at := hits[0].At; library()[0].Text[at.Start:at.End] != "exploiting" {
		t.Errorf("the hit is at %v", at)
	}
	hits, _, err = s.Search(t.Context(), Query{Terms: []string{"vendor-site[.]com"}})
	check(t, err)
	if m := hits[0].Matches[0]; !m.Rejected || m.Reason != "a reference" {
		t.Errorf("the match is %+v", m)
	}
}

func TestHitShowsTheValuesOwnLine(t *testing.T) {
	r := report("in/Q3 apt-notes.pdf", "File indicators\nloader 0cc175b9c0f1b6a831c399e269772661 seen in May\nThe end")
	r.Title, r.Indicators[0].Evidence = "Notes", passage(r, 0, 15)
	s := newStore(t, r, report("update.zip", "other words"))
	hits, _, err := s.Search(t.Context(), Query{Terms: []string{"0cc175b9c0f1b6a831c399e269772661"}})
	check(t, err)
	if h := hits[0]; h.Evidence.Text != "File indicators" || h.Line.Text != "loader 0cc175b9c0f1b6a831c399e269772661 seen in May" || h.At != r.Indicators[0].Places[0] {
		t.Errorf("%+v", h)
	}
	for name, want := range map[string]string{"apt-notes.pdf": "Q3 apt-notes.pdf", "q3": "Q3 apt-notes.pdf", "update.zip": "update.zip"} {
		if got := sources(t, s, Query{Terms: []string{name}}); got != want {
			t.Errorf("the file name %s finds %q", name, got)
		}
	}
}

func TestNamesRolesAndTargets(t *testing.T) {
	s := newStore(t, briefs()...)
	for _, c := range []struct {
		q    Query
		want string
	}{
		{Query{Entity: "Sofacy"}, "banks ports survey"},
		{Query{Entity: "Sofacy", Role: ctimill.Involved}, "ports survey"},
		{Query{Terms: []string{"Fancy", "Bear"}, Role: ctimill.Mentioned}, "banks"},
		{Query{Entity: "Lazarus"}, "banks survey"},
		{Query{Entity: "glass wren"}, "ports survey"},
		{Query{Entity: "tool:glasswren"}, "ports survey"},
		{Query{Entity: "Salt Heron"}, "banks ports survey"},
		{Query{Entity: "Salt Heron", MaxTLP: document.TLPGreen}, ""}, // only a stricter report says so
		{Query{Entity: "APT28", MaxTLP: document.TLPGreen}, "banks survey"},
		{Query{Entity: "Turla"}, ""}, // one report's mistake
		{Query{Targets: []string{"poland", "transportation"}}, "ports"},
		{Query{Targets: []string{"PL"}}, "banks ports"},
		{Query{Terms: []string{"Poland"}}, "banks ports"},
		{Query{Terms: []string{"pl"}}, ""},
		{Query{Terms: []string{"CVE-2021-1001"}, Role: ctimill.Mentioned}, "ports"},
	} {
		if got := sources(t, s, c.q); got != c.want {
			t.Errorf("%+v found %q, want %q", c.q, got, c.want)
		}
	}
	for _, q := range []Query{{MaxTLP: "purple"}, {Role: ctimill.Involved}, {Entity: "APT28", Role: "guilty"}} {
		if _, err := s.List(t.Context(), q); !errors.Is(err, ErrInvalid) {
			t.Errorf("%+v: %v", q, err)
		}
	}
}

func TestTalliesEqualTheirSearches(t *testing.T) {
	s := newStore(t, append(library(), briefs()...)...)
	for _, base := range []Query{{}, {Text: "scripts"}, {MaxTLP: document.TLPGreen}} {
		tallies := must(s.Tallies(t.Context(), base))
		for _, tally := range tallies {
			q := base
			switch tally.Type {
			case techniqueType:
				q.Technique = tally.ID
			case "sector", "country":
				q.Targets = []string{tally.ID}
			default:
				q.Entity, q.Role = tally.ID, ctimill.Involved
				if got := must(s.Count(t.Context(), q)); got != tally.Involved {
					t.Errorf("%+v, and a search finds %d that involve it", tally, got)
				}
				q.Role = ""
			}
			if got := must(s.Count(t.Context(), q)); got != tally.Reports {
				t.Errorf("%+v, and a search finds %d", tally, got)
			}
		}
		if !strings.Contains(fmt.Sprint(tallies), "T1059 Command and Scripting Interpreter") {
			t.Errorf("no parent among %v", tallies)
		}
	}
}

func TestAnyTextIsAQuery(t *testing.T) {
	s := newStore(t, library()...)
	pieces := rapid.SampledFrom([]string{`"`, "*", "(", " ", "AND", "^", ":", "\x00", "\xff", "%", "'", "海", "script", ".", "com", "/", "45", "é"})
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(rt, "pieces"), "")
		for _, q := range []Query{{Text: text}, {Terms: ParseTerms(text)}, {Indicator: text, Technique: text, Entity: text}} {
			if _, _, err := s.Search(t.Context(), q); err != nil {
				rt.Fatal(err)
			}
		}
	})
}

func TestNetworkKeysSortAsRanges(t *testing.T) {
	network := rapid.Custom(func(t *rapid.T) netip.Prefix {
		b := rapid.SampledFrom([]byte{0, 1, 128, 255})
		address := netip.AddrFrom4([4]byte(rapid.SliceOfN(b, 4, 4).Draw(t, "address")))
		return netip.PrefixFrom(address, rapid.IntRange(0, 32).Draw(t, "bits")).Masked()
	})
	rapid.Check(t, func(t *rapid.T) {
		outer, inner := network.Draw(t, "outer"), network.Draw(t, "inner")
		want := outer.Overlaps(inner) && outer.Bits() <= inner.Bits()
		if got := parsePattern(outer.String()).covers("", hostKey(ioc.CIDR, inner.String())); got != want {
			t.Fatalf("%v covers %v: %v", outer, inner, got)
		}
	})
}

func TestParsePeriod(t *testing.T) {
	for text, want := range map[string]string{
		"2020":         "2020-01-01 2021-01-01",
		"2020-02":      "2020-02-01 2020-03-01",
		"march 2020":   "2020-03-01 2020-04-01",
		"2020-02-29":   "2020-02-29 2020-03-01",
		"13 May 2020 ": "2020-05-13 2020-05-14",
		"01/02/2020":   "error",
		"soon":         "error",
	} {
		start, end, err := ParsePeriod(text)
		got := start.Format(time.DateOnly) + " " + end.Format(time.DateOnly)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}
