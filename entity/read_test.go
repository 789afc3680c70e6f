package entity_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/weights/builtin"
)

func inputOf(text string) entity.Input {
	d := document.FromText(text)
	in := entity.Input{Document: d, Values: hbksl.Extract(d, hbksl.Options{})}
	for s := range d.Sentences() {
		in.Sentences = append(in.Sentences, s.Span)
	}
	return in
}

func read(text string) entity.Brief { return builtin.Entities().Read(builtin.Graph(), inputOf(text)) }

// facts returns a brief as lines.
func facts(b entity.Brief) (lines []string) {
	for _, e := range b.Entities {
		lines = append(lines, e.ID, e.Name+" "+string(e.Role))
		for _, other := range e.OtherNames {
			lines = append(lines, e.ID+" alias "+other)
		}
	}
	for _, t := range b.Targets {
		lines = append(lines, "target "+t.Value)
	}
	for _, c := range b.Claims {
		lines = append(lines, fmt.Sprint(c.Source, " ", c.Relation, " ", c.Target))
	}
	return lines
}

func TestReadWithoutTagger(t *testing.T) {
	const emotet, qakbot = "5f1c0e6b7a9d43c2b8e4a7d1906c3f52", "c3a97e015b6d48f2a1e07b94d2586ac7"
	var urls strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&urls, "hxxp://relay%d-parcel[.]example/gate.php\n", i)
	}
	for name, c := range map[string]struct {
		text         string
		want, reject []string
	}{
		"a deed": {
			text: "In March, FIN7 deployed Mimikatz against retailers in Canada.",
			want: []string{"FIN7 involved", "Mimikatz involved", "target retail", "target CA", "G0046 uses S0002"},
		},
		"a long list changes no role": {
			text: "In March, FIN7 deployed Mimikatz against retailers in Canada.\n\n" + urls.String(),
			want: []string{"FIN7 involved", "Mimikatz involved", "target CA"},
		},
		"aliases": {
			text: "APT28, also known as Fancy Bear, sent phishing mail to ministries. APT28 then installed Zebrocy.",
			want: []string{"APT28 involved", "G0007 alias Fancy Bear"}, reject: []string{"Fancy Bear involved"},
		},
		"a comparison": {
			text: "Kimsuky is sending lures to researchers. Kimsuky installs AppleSeed on their computers, and Kimsuky then steals their mail. " +
				"The lure is similar to one that APT37 used in the past.",
			want: []string{"Kimsuky involved", "APT37 mentioned"},
		},
		"the attacker's home": {
			text: "APT41, a Chinese group, has targeted hospitals in Japan.",
			want: []string{"target JP", "target healthcare"}, reject: []string{"target CN"},
		},
		"programs of the system": {
			text: "FIN7 ran netstat, ipconfig and Systeminfo, and then used Mimikatz to dump passwords.",
			want: []string{"Mimikatz involved"}, reject: []string{"netstat involved", "ipconfig involved", "Systeminfo involved"},
		},
		"an indicator's row": {
			text: "Emotet arrived by mail. Emotet then downloaded QakBot, and QakBot stole passwords.\n\nIndicators\n\n" +
				emotet + " Emotet\n" + qakbot + " QakBot\n",
			want: []string{emotet + " indicates S0367", qakbot + " indicates S0650"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := facts(read(c.text))
			for _, fact := range slices.Concat(c.want, c.reject) {
				if wanted := slices.Contains(c.want, fact); slices.Contains(got, fact) != wanted {
					t.Errorf("%q: want %v in %q", fact, wanted, got[:min(len(got), 30)])
				}
			}
		})
	}
}

// checkBrief holds a brief to what every one promises.
func checkBrief(t rapid.TB, text string) {
	in := inputOf(text)
	b := builtin.Entities().Read(builtin.Graph(), in)
	if diff := cmp.Diff(b, read(text)); diff != "" {
		t.Fatalf("two readings differ:\n%s", diff)
	}
	check := func(confidence float64, evidence document.Passage) {
		if confidence <= 0 || confidence >= 1 || evidence.Text == "" || in.Document.Text[evidence.Start:evidence.End] != evidence.Text {
			t.Fatalf("confidence %v, evidence %+v", confidence, evidence)
		}
	}
	ends, neighbours := map[string]bool{}, map[string][]string{}
	for _, e := range b.Entities {
		if ends[e.ID] || !slices.IsSortedFunc(e.Mentions, func(a, b document.Span) int { return a.Start - b.Start }) {
			t.Fatalf("entity %+v comes twice, or its mentions are out of order", e)
		}
		check(e.Confidence, e.Evidence)
		ends[e.ID] = true
	}
	for _, target := range b.Targets {
		check(target.Confidence, target.Evidence)
		ends[target.Value] = true
	}
	for _, v := range slices.Concat(in.Values.Indicators, in.Values.Rejected) {
		ends[v.Value] = true
	}
	for _, c := range b.Claims {
		if !ends[c.Source] || !ends[c.Target] || c.Source == c.Target {
			t.Fatalf("claim %+v has a loose end", c)
		}
		check(c.Confidence, c.Evidence)
		neighbours[c.Source], neighbours[c.Target] = append(neighbours[c.Source], c.Target), append(neighbours[c.Target], c.Source)
	}
	involved := slices.DeleteFunc(b.Entities, func(e entity.Entity) bool { return e.Role != entity.Involved })
	reached := map[string]bool{}
	var visit func(id string)
	visit = func(id string) {
		if !reached[id] {
			reached[id] = true
			for _, next := range neighbours[id] {
				visit(next)
			}
		}
	}
	for i, e := range involved {
		if i == 0 {
			visit(e.ID)
		} else if !reached[e.ID] {
			t.Fatalf("no claims lead from %s to %s", involved[0].ID, e.ID)
		}
	}
}

func TestEveryBriefIsSound(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split("APT28|Fancy Bear|Turla|Lazarus Group|Cobalt Strike|Cobalt|Mimikatz|Emotet|TrickBot|PlugX|Winnti|"+
		"uses|drops|is a variant of|also known as|targeted|banks|in Poland|North Korea|exploits CVE-2021-44228|"+
		"gate-relay[.]example|5f1c0e6b7a9d43c2b8e4a7d1906c3f52|and|the|,|(|)|.|.\n|\n\n|使用|İ", "|"))
	rapid.Check(t, func(t *rapid.T) { checkBrief(t, strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "pieces"), " ")) })
}

func FuzzRead(f *testing.F) {
	f.Add("APT28 (Fancy Bear) used Mimikatz against U.S. banks.\n\n# Hashes\n5f1c0e6b7a9d43c2b8e4a7d1906c3f52 Mimikatz")
	f.Add("\u0301 Turla\u00ad组织 CVE-2021-44228\xff")
	f.Fuzz(func(t *testing.T, text string) { checkBrief(t, text) })
}
