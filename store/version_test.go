package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

const (
	original = "The loader sends what it has stolen to its server at evil-one.com"
	extended = original + " and at evil-two.com"
	unlike   = "A wiper destroyed disks and then called evil-two.com"
	address  = "https://blog.example/post"
)

func TestWhatIsALaterVersion(t *testing.T) {
	const (
		otherValue = "The loader sends what it has stolen to its server at evil-two.com"
		three      = "Its other servers are known to be a-one.com, a-two.com and a-three.com. "
	)
	for name, c := range map[string]struct {
		old, next page
		want      Status
	}{
		"extended file":          {page{"a.txt", "A", "", "", original}, page{"a.txt", "A, updated", "", "", extended}, Replaced},
		"one value of four":      {page{"a.txt", "A", "", "", three + original}, page{"a.txt", "A", "", "", three + otherValue}, Replaced},
		"update with a new date": {page{"a.txt", "A", "", "2024-01-01", original}, page{"a.txt", "A", "", "2024-01-02", extended}, Replaced},
		"same URL":               {page{"a.txt", "A", address, "", original}, page{"b.txt", "A", address, "", extended}, Replaced},
		"fetched again":          {page{address, "A", address, "", original}, page{address, "A", address, "", extended}, Replaced},
		"one template":           {page{"a.txt", "A", "", "", original}, page{"a.txt", "A", "", "", otherValue}, Added},
		"same name and title":    {page{"a.txt", "A", "", "", original}, page{"a.txt", "A", "", "", unlike}, Added},
		"next day's list":        {page{"a.txt", "A", "", "2024-01-01", three + original}, page{"a.txt", "A", "", "2024-01-02", three + otherValue}, Added},
		"older than the stored":  {page{"a.txt", "A", "", "2024-01-02", original}, page{"a.txt", "A", "", "2024-01-01", extended}, Added},
		"shortened":              {page{"a.txt", "A", "", "", three + original}, page{"a.txt", "A", "", "", otherValue}, Added},
		"other file":             {page{"a.txt", "A", "", "", original}, page{"b.txt", "A", "", "", extended}, Added},
		"same URL, a value lost": {page{"a.txt", "A", address, "", three + original}, page{"b.txt", "A", address, "", three + otherValue}, Added},
		"teaser with that URL":   {page{address, "A", address, "", original}, page{address, "A", address, "", "at evil-one.com evil-two.com"}, Added},
		"other URL in the file":  {page{"a.txt", "A", address, "", original}, page{"a.txt", "A", address + "2", "", extended}, Added},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			s, a := newStore(t), &scanner{}
			load(t, s, a, c.old, false)
			got := load(t, s, a, c.next, false)
			reports, versions := must(s.Count(t.Context(), Query{})), len(must(s.Versions(t.Context(), Query{})))
			if got != c.want || reports+versions != 2 || (versions == 1) != (c.want == Replaced) || sources(t, s, Query{Indicator: "evil-two.com"}) == "" {
				t.Errorf("%s, with %d reports and %d versions; want %s", got, reports, versions, c.want)
			}
		})
	}
}

func TestBothVersionsInAFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	s, a := newStore(t), &scanner{}
	for range 2 {
		load(t, s, a, page{"old.txt", "A", address, "", original}, false)
		load(t, s, a, page{"new.txt", "A", address, "", extended}, false)
	}
	if got := sources(t, s, Query{}); got != "new.txt" || a.calls.Load() != 2 {
		t.Errorf("holds %q after %d analyses", got, a.calls.Load())
	}
}

func TestRestore(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, s, a := t.Context(), newStore(t), &scanner{}
	load(t, s, a, page{"a.txt", "A", "", "", original}, false)
	old := judge(t, s, "a.txt", deny(Indicator, "evil-one.com")).Summary.ID
	load(t, s, a, page{"a.txt", "A", "", "", extended}, false)
	next := judge(t, s, "a.txt", accept(Indicator, "evil-one.com"), accept(Marking, "amber")).Summary.ID
	if v := must(s.Versions(ctx, Query{Reports: []string{"a.txt"}})); len(v) != 1 || v[0].ID != old || v[0].Report != next || v[0].TLP != document.TLPAmber {
		t.Fatalf("the versions are %+v", v)
	}
	must(s.Restore(ctx, old[:8]))
	if r := must(s.Review(ctx, old)).Report; r.Text != original || valuesOf(r.Rejected) != "evil-one.com" || r.TLP != document.TLPAmber {
		t.Errorf("restored %+v", r)
	}
	if got := load(t, s, a, page{"a.txt", "A", "", "", extended}, false); got != Unchanged || len(must(s.Removed(ctx))) != 0 {
		t.Errorf("loading the later one again: %s", got)
	}
	origins := map[string]bool{}
	for r, err := range s.Reports(ctx, Query{}) {
		check(t, err)
		origins[r.History.Origin] = true
	}
	if _, err := s.Restore(ctx, old); !errors.Is(err, ErrNotFound) || len(origins) != 2 {
		t.Errorf("restoring twice: %v; the origins are %v", err, origins)
	}
}

func TestVerdictsBringNothingBack(t *testing.T) {
	t.Chdir(t.TempDir())
	const rest = "Its other servers are known to be a-one.com, a-two.com and a-three.com. "
	s, a := newStore(t), &scanner{}
	load(t, s, a, page{"a.txt", "A", "", "", rest + original}, false)
	quoted := accept(Technique, "T1041")
	quoted.Evidence = []document.Passage{{Text: "has stolen"}}
	old := judge(t, s, "a.txt", accept(Indicator, "evil-one.com"), deny(Indicator, "a-one.com"), quoted).Summary.ID
	load(t, s, a, page{"a.txt", "A", "", "", rest + strings.Replace(original, "evil-one", "evil-two", 1)}, false)
	if r := must(s.Review(t.Context(), "a.txt")).Report; valuesOf(r.Indicators)+"/"+valuesOf(r.Rejected) != "a-two.com a-three.com evil-two.com/a-one.com" || len(r.Techniques) != 1 {
		t.Errorf("the later version is %+v", r)
	}
	must(s.Remove(t.Context(), old))
	holdsNone(t, s.path, "evil-one")
}

func TestAMarkingNeverLoosens(t *testing.T) {
	const secret = " Its private server is red-only.com, at the ferry company."
	type step struct {
		text    string
		tlp     document.TLP
		verdict string
	}
	for name, c := range map[string]struct {
		steps []step
		want  string // the markings of all reports, and of those with the secret
	}{
		"unmarked copy":      {[]step{{original, "red", ""}, {original, "", ""}}, "red/"},
		"marked copy":        {[]step{{original, "", ""}, {original, "red", ""}}, "red/"},
		"unmarked version":   {[]step{{original, "red", ""}, {extended, "", ""}}, "red/"},
		"looser version":     {[]step{{original, "red", ""}, {extended, "clear", ""}}, "red/"},
		"public excerpt":     {[]step{{original + secret, "red", ""}, {original, "clear", ""}}, "clear red/red"},
		"unmarked excerpt":   {[]step{{original + secret, "red", ""}, {original, "", ""}}, "red red/red"},
		"unrelated":          {[]step{{original, "red", ""}, {unlike, "", ""}}, " red/"},
		"set by an analyst":  {[]step{{original, "", "amber"}, {extended, "clear", ""}}, "amber/"},
		"corrected":          {[]step{{original, "red", "none"}, {original, "red", ""}}, "/"},
		"corrected at input": {[]step{{original, "red", ""}, {original, "green!", ""}}, "green/"},
		"cleared version":    {[]step{{original + secret, "red", ""}, {extended + secret, "clear!", ""}}, "clear red/clear red"},
		"stricter since":     {[]step{{original, "amber", "green"}, {original, "red", ""}}, "red/"},
		"next version again": {[]step{{original, "red", "green"}, {original + secret, "red", ""}}, "red/red"},
	} {
		for _, force := range []bool{false, true} {
			t.Chdir(t.TempDir())
			check(t, os.WriteFile("a.txt", nil, 0o600))
			ctx, s := t.Context(), newStore(t)
			// All are prepared before any is stored, as in one batch.
			var drafts []*Draft
			for _, step := range c.steps {
				d := &document.Document{Text: step.text, TLP: step.tlp, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(step.text)))}
				if level, corrected := strings.CutSuffix(string(step.tlp), "!"); corrected {
					d.CorrectTLP(document.TLP(level))
				}
				drafts = append(drafts, must(s.Prepare(ctx, &scanner{}, "a.txt", d, force)))
			}
			for i, step := range c.steps {
				r, _, err := s.Commit(ctx, drafts[i])
				check(t, err)
				if stored := must(s.Review(ctx, r.SHA256)).Summary.TLP; r.TLP != stored {
					t.Errorf("%s: the command got %q, and the store has %q", name, r.TLP, stored)
				}
				if step.verdict != "" {
					judge(t, s, r.SHA256, accept(Marking, step.verdict))
				}
				if strings.Contains(step.text, secret) {
					judge(t, s, r.SHA256, accept(Indicator, "red-only.com"))
				}
			}
			markings := func(q Query) string {
				return strings.Join(must(view(ctx, s, func(t tx) ([]string, error) {
					p := must(t.plan(q))
					return column[string](t, "SELECT tlp FROM reports WHERE "+p.where+" ORDER BY 1", p.args...)
				})), " ")
			}
			if got := markings(Query{}) + "/" + markings(Query{Indicator: "red-only.com"}); got != c.want {
				t.Errorf("%s, with force %v: %q, want %q", name, force, got, c.want)
			}
		}
	}
}

// holdsNone checks that no file of a store has any of some words, in any letter case.
func holdsNone(t *testing.T, path string, words ...string) {
	t.Helper()
	files := strings.ToLower(contents(filepath.Dir(path)))
	for _, word := range words {
		if strings.Contains(files, word) {
			t.Errorf("the store's files still have %q", word)
		}
	}
}

func TestRemoveLeavesNoWords(t *testing.T) {
	ctx, s := t.Context(), newStore(t, library()...)
	secret := briefs()[0]
	secret.Source, secret.Title, secret.URL = "quarrender.txt", "Zanzibarine", "https://xylotomous.example/"
	later := *secret
	later.SHA256, later.Text = strings.Repeat("1", 64), secret.Text+" Jejunum."
	must(s.Put(ctx, secret))
	noted := deny(Indicator, "port-relay.com")
	noted.Note = "kumquat"
	judge(t, s, secret.SHA256, noted, accept(Indicator, "wombatish.com"))
	check(t, s.Decide(ctx, Triple{"malware:glasswren", IsA, "malware"}, Accepted))
	if must(s.Put(ctx, &later)) != Replaced {
		t.Fatal("it is no later version")
	}
	if _, err := s.Remove(ctx, "a", "nothing"); !errors.Is(err, ErrNotFound) || len(must(s.Remove(ctx))) != 0 || sources(t, s, Query{}) != "a b c quarrender.txt" {
		t.Fatalf("removing an unknown report, or none: %v", err)
	}
	must(s.Remove(ctx, "quarrender.txt", "c"))
	// The indexes of words share the beginnings of neighbours, so those are left off.
	holdsNone(t, s.path, "uarrend", "anzibar", "ylotom", "ejunum", "umquat", "ombatish", "lasswren", "port-relay", "altheron", "ranes", "45.78.3.3")
	must(s.Put(ctx, report("d", "takes the row of another")))
	if got := sources(t, s, Query{Text: "scripts"}) + sources(t, s, Query{Text: "cran*"}); got != "a" || len(must(s.Removed(ctx))) != 3 {
		t.Errorf("a search finds %q", got)
	}
}

func TestRemoveAnEarlierVersion(t *testing.T) {
	ctx := t.Context()
	old, next := report("a", "Ottoline wrote: "+extended), report("a", extended)
	s := newStore(t, old)
	old.URL, next.URL = address, address
	for _, r := range []*ctimill.Report{old, next} {
		must(s.Put(ctx, r))
	}
	if removed := must(s.Remove(ctx, old.SHA256)); len(removed) != 1 || sources(t, s, Query{}) != "a" || len(must(s.Versions(ctx, Query{}))) != 0 {
		t.Errorf("removed %+v", removed)
	}
	holdsNone(t, s.path, "ttolin")
}
