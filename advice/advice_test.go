package advice_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/weights/builtin"
)

func planner(t *testing.T, have ...string) *advice.Planner {
	t.Helper()
	p, err := advice.NewPlanner(advice.Config{Graph: builtin.Graph(), Model: builtin.Advice(), Have: have})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func attack(techniques ...string) (a advice.Attack) {
	for _, id := range techniques {
		a.Techniques = append(a.Techniques, advice.Technique{ID: id, Probability: 0.9})
	}
	return a
}

func names(items []advice.Item) (all []string) {
	for _, item := range items {
		all = append(all, item.Name)
	}
	return all
}

func TestEachAttackGetsItsOwnDefence(t *testing.T) {
	everyday := []string{"T1027", "T1082", "T1083", "T1105", "T1005"}
	for technique, want := range map[string]string{
		"T1486": "Data Backup", "T1566.001": "Email Filtering", "T1574.001": "Restrict Library Loading", "T1071.004": "DNS",
	} {
		got := names(planner(t).Plan(attack(append(everyday, technique)...)).Items)
		if !slices.ContainsFunc(got[:2], func(name string) bool { return strings.Contains(name, want) }) || slices.Contains(got, "File Encryption") {
			t.Errorf("%s: got %q, want %s among the first two", technique, got, want)
		}
	}
}

func TestLikelierTechniqueLeads(t *testing.T) {
	for likelier := range 2 {
		a := attack("T1486", "T1003.001")
		a.Techniques[1-likelier].Probability = 0.4
		if got := planner(t).Plan(a).Items[0].Techniques[0]; got != a.Techniques[likelier].ID {
			t.Errorf("the first defence is for %s, not %s", got, a.Techniques[likelier].ID)
		}
	}
}

func TestPatchesLeadAndAreFew(t *testing.T) {
	a := attack("T1190")
	a.Recommendations = []advice.Item{{Kind: advice.Recommendation, Name: "Shut the port."}}
	for i := range 7 {
		a.Exploited = append(a.Exploited, advice.Exploit{CVE: fmt.Sprint("CVE-2030-100", i), Confidence: 0.9})
	}
	items := planner(t).Plan(a).Items
	want := []string{"Patch CVE-2030-1000", "Patch CVE-2030-1001", "Patch CVE-2030-1002, CVE-2030-1003 and 3 more", "Shut the port."}
	if diff := cmp.Diff(want, names(items)[:4]); diff != "" || len(items[2].CVEs) != 5 || slices.Contains(names(items), "Update Software") {
		t.Errorf("got %q\n%s", names(items), diff)
	}
}

func TestSiteSeesWhatIsUncovered(t *testing.T) {
	a := attack("T1110", "T1486")
	if plan := planner(t).Plan(a); plan.Coverage != nil {
		t.Errorf("coverage without a site: %+v", plan.Coverage)
	}
	for _, name := range []string{"M1053", "m1053", "data backup", "Backups", "M1053 Data Backup"} {
		plan := planner(t, name).Plan(a)
		want := &advice.Coverage{Covered: []advice.Covered{{Technique: "T1486", By: []string{"M1053"}}}, Uncovered: []string{"T1110"}}
		if diff := cmp.Diff(want, plan.Coverage); diff != "" || slices.Contains(names(plan.Items), "Data Backup") {
			t.Errorf("%s: got %q\n%s", name, names(plan.Items), diff)
		}
	}
	if got := names(planner(t, "D3-MFA").Plan(a).Items); slices.Contains(got, "Multi-factor Authentication") {
		t.Errorf("ATT&CK's name for what the site has is advised: %q", got)
	}
	_, err := advice.NewPlanner(advice.Config{Graph: builtin.Graph(), Have: []string{"T1486"}})
	if err == nil || !strings.Contains(err.Error(), `"T1486"`) {
		t.Errorf("a technique as a defence: got %v", err)
	}
}

func TestLogsFollowThePlatform(t *testing.T) {
	for text, want := range map[string]string{
		"": "WinEventLog:", "It runs on Linux, from /etc/rc.": "auditd:", "The Mach-O file runs on macOS.": "macos:", "An Android app, one APK.": "",
	} {
		a := attack("T1057", "T1113")
		a.Text = text
		plan := planner(t).Plan(a)
		got := plan.Watch[0].Source
		if onPhones := want == ""; !strings.HasPrefix(got, want) || onPhones && !slices.Contains(names(plan.Items), "Use Recent OS Version") {
			t.Errorf("%q: got %s and %q", text, got, names(plan.Items))
		}
	}
}

func TestOlderGraphBorrowsDetections(t *testing.T) {
	sources := builtin.Graph().Sources()
	for i := range sources {
		sources[i].Detections = nil
	}
	p, err := advice.NewPlanner(advice.Config{Graph: kg.New(sources...), Model: builtin.Advice(), Detections: builtin.Graph().Detections})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(planner(t).Plan(attack("T1003.001")), p.Plan(attack("T1003.001"))); diff != "" {
		t.Error(diff)
	}
}

func TestPlanProperties(t *testing.T) {
	g, p := builtin.Graph(), planner(t, "EDR")
	techniques := g.Entities(kg.Technique)
	rapid.Check(t, func(t *rapid.T) {
		var a advice.Attack
		for _, e := range rapid.SliceOfNDistinct(rapid.SampledFrom(techniques), 0, 30, rapid.ID).Draw(t, "techniques") {
			a.Techniques = append(a.Techniques, advice.Technique{ID: e.ID, Probability: rapid.Float64Range(0, 1).Draw(t, "probability")})
		}
		plan := p.Plan(a)
		if diff := cmp.Diff(plan, p.Plan(a)); diff != "" || plan.Items == nil || len(plan.Coverage.Covered)+len(plan.Coverage.Uncovered) != len(a.Techniques) {
			t.Fatalf("got %+v\n%s", plan, diff)
		}
		seen := map[string]bool{"M1040": true}
		for _, item := range plan.Items {
			if seen[item.ID] || item.Description == "" || item.URL == "" || item.Confidence <= 0 || item.Confidence >= 1 {
				t.Fatalf("got %+v", item)
			}
			seen[item.ID] = true
			for _, id := range item.Techniques {
				countered := slices.ContainsFunc(g.Countermeasures(id), func(d kg.Defense) bool { return d.ID == item.ID })
				if !countered && !slices.Contains(g.Heads(id, kg.Mitigates), g.Entity(item.ID)) {
					t.Fatalf("MITRE does not link %s to %s", item.ID, id)
				}
			}
		}
		for i := 1; i < len(plan.Watch); i++ {
			if plan.Watch[i].Share <= plan.Watch[i-1].Share || plan.Watch[i].Share > 1 {
				t.Fatalf("a log source adds nothing: %+v", plan.Watch)
			}
		}
	})
}

func TestEveryDefenceIsDescribed(t *testing.T) {
	g := builtin.Graph()
	defenses := g.Entities(kg.Mitigation)
	for _, technique := range g.Entities(kg.Technique) {
		for _, d := range g.Countermeasures(technique.ID) {
			defenses = append(defenses, g.Entity(d.ID))
		}
	}
	for _, e := range defenses {
		if advice.Describe(e) == "" {
			t.Fatalf("%s %s has no description", e.ID, e.Name)
		}
	}
	if got := advice.Describe(&kg.Entity{ID: "M1053", Description: "Keep a copy. Or two."}); got != "Keep a copy." {
		t.Errorf("with the graph's own prose: got %q", got)
	}
}

func cves(d *document.Document) (all []advice.CVE) {
	for _, c := range ioc.Scan(d.Text) {
		if c.Type == ioc.CVE {
			all = append(all, advice.CVE{ID: c.Value, Places: []document.Span{{Start: c.Start, End: c.End}}})
		}
	}
	return all
}

func TestExploited(t *testing.T) {
	for text, want := range map[string]int{
		"We found a new campaign against ports. The attackers exploited CVE-2030-1111 in the gateway to install a backdoor.":           1,
		"Our researchers discovered a bug in the parser and reported it to the vendor. The issue is fixed and is named CVE-2030-1111.": 0,
	} {
		d := document.FromText(text)
		if got := builtin.Advice().Exploited(d, cves(d)); len(got) != want || want > 0 && !strings.HasPrefix(got[0].Evidence.Text, "The attackers") {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestRecommendations(t *testing.T) {
	const (
		first  = "Organizations should disable macros in documents from untrusted sources."
		second = "Enforce multi-factor authentication for all accounts on the harbour's portal."
	)
	d := document.FromText("The malware disables the firewall and updates itself.\n\nRecommendations\n\n" + first + "\n\n" + second + "\n\n" + first +
		"\n\nUse our Lighthouse platform, which protects our customers from this threat.")
	got := names(builtin.Advice().Recommendations(d))
	if slices.Sort(got); !slices.Equal(got, []string{second, first}) {
		t.Errorf("got %q", got)
	}
}

func FuzzModelReadsAnyText(f *testing.F) {
	f.Add("Patch CVE-2030-1111 now, please.\n\n\tCVE\n2030-2222: é")
	f.Fuzz(func(t *testing.T, text string) {
		d := document.FromText(text)
		builtin.Advice().Exploited(d, cves(d))
		for _, item := range builtin.Advice().Recommendations(d) {
			if item.Name != d.Text[item.Evidence.Start:item.Evidence.End] {
				t.Errorf("%q is no quotation", item.Name)
			}
		}
	})
}

func TestFitSaveAndParse(t *testing.T) {
	var examples []advice.Example
	for i, technique := range builtin.Graph().Heads("T1059", kg.SubtechniqueOf) {
		examples = append(examples, advice.Example{Technique: technique.ID, Works: []string{"D3-FE"}, Fails: []string{"D3-EAL", "M1038"}})
		for k := range 3 {
			examples = append(examples, advice.Example{
				ID: fmt.Sprint(i, "-", k), Text: "Gulls guard CVE-2030-1111 all day long.\n\nA.\n\nB.\n\nC.\n\nCrabs avoid CVE-2030-2222 in the morning.",
				Exploited: []string{"CVE-2030-1111"}, Mentioned: []string{"CVE-2030-2222"},
				Read: true, Recommendations: []uint32{advice.Checksum("crabs avoid cve 2030 2222 in the morning")},
			})
		}
	}
	fitted, scores, err := advice.Fit(t.Context(), builtin.Graph(), examples)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range scores {
		if s.Precision != 1 || s.Recall != 1 {
			t.Errorf("got %+v", s)
		}
	}
	var file bytes.Buffer
	if err := fitted.Save(&file); err != nil {
		t.Fatal(err)
	}
	model, err := advice.ParseModel(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if got := names(model.Recommendations(document.FromText(examples[1].Text))); len(got) != 1 || !strings.HasPrefix(got[0], "Crabs") {
		t.Errorf("got %q", got)
	}
	if _, err := advice.ParseModel(file.Bytes()[:file.Len()-1]); err == nil {
		t.Error("a truncated model was read")
	}
}
