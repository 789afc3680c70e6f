package ctimill

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/weights/builtin"
	"github.com/ctimill/ctimill/weights/hub"
)

const advisedText = `Harbour intrusion

The attackers exploited CVE-2030-1111 in the gateway to install a backdoor. The ransomware then encrypted all files (T1486).

Recommendations

Enforce multi-factor authentication for all accounts on the harbour's portal.`

func kindsOf(r *Report) (kinds []advice.Kind) {
	for _, item := range r.Advice {
		kinds = append(kinds, item.Kind)
	}
	return kinds
}

func TestAdviseAgain(t *testing.T) {
	analyze := func(have ...string) *Report {
		r, err := testAnalyzer(t, Config{Encoder: NoEncoder, Have: have}).Analyze(t.Context(), "", document.FromText(advisedText))
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	found := analyze()
	if got := kindsOf(found); len(got) < 3 || got[0] != advice.Patch || got[1] != advice.Recommendation || len(found.Watch) == 0 {
		t.Fatalf("got %q and %+v", got, found.Watch)
	}
	advisor, err := NewAdvisor(builtin.Graph())
	if err != nil {
		t.Fatal(err)
	}
	original := slices.Clone(found.Advice)

	rejected := *found
	rejected.Indicators, rejected.Techniques = nil, nil
	if advisor.Advise(&rejected); !slices.Equal(kindsOf(&rejected), []advice.Kind{advice.Recommendation}) || len(rejected.Watch) > 0 {
		t.Errorf("without the CVE and the techniques: got %+v", rejected.Advice)
	}

	claimed := *found
	claimed.Indicators = slices.Clone(found.Indicators)
	claimed.Indicators[0].Places = nil
	claimed.Claims = []Claim{{Source: "G0007", Relation: Exploits, Target: "CVE-2030-1111", Confidence: 1}}
	if advisor.Advise(&claimed); claimed.Advice[0].ID != "CVE-2030-1111" || claimed.Advice[0].Confidence != 1 {
		t.Errorf("with a claim alone: got %+v", claimed.Advice[0])
	}

	old, site := *found, analyze("backups")
	if old.Advice = nil; site.Coverage == nil || len(site.Coverage.Covered) == 0 {
		t.Errorf("for a site: got %+v", site.Coverage)
	}
	for name, r := range map[string]*Report{"a report without advice": &old, "a site's": site, "the original": found} {
		if advisor.Advise(r); r.Coverage != nil || !cmp.Equal(original, r.Advice) {
			t.Errorf("%s: %s", name, cmp.Diff(original, r.Advice))
		}
	}
}

// TestAdviceOnPRISM checks that the advice differs between reports, and that it
// has patching near its top exactly where the attack exploited a CVE.
func TestAdviceOnPRISM(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testenv.Data(t, "reports/prism/text"), "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no reports: %v", err)
	}
	exploits := map[string]bool{"r25.txt": true, "r39.txt": true, "r47.txt": true}
	background := map[string]bool{"r11.txt": true, "r21.txt": true} // name CVEs of the same actor's other attacks
	for _, encoder := range []string{NoEncoder, testenv.Encoder(t, hub.Default)} {
		a, leaders := testAnalyzer(t, Config{Encoder: encoder}), map[string]int{}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			r, err := a.Analyze(t.Context(), path, document.FromText(string(text)))
			if err != nil {
				t.Fatal(err)
			}
			if len(r.Advice) == 0 {
				t.Fatalf("%s has no advice", path)
			}
			leaders[r.Advice[0].Name]++
			name, patches := filepath.Base(path), slices.Contains(kindsOf(r)[:min(3, len(r.Advice))], advice.Patch)
			if patches != exploits[name] && !background[name] {
				t.Errorf("%s, encoder %s: the advice is %q", name, encoder, kindsOf(r))
			}
		}
		for name, n := range leaders {
			if t.Logf("encoder %s: %d led by %.60s", filepath.Base(encoder), n, name); 4*n > len(paths) {
				t.Errorf("%s leads %d of %d reports", name, n, len(paths))
			}
		}
	}
}
