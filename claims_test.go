package ctimill

import (
	"strings"
	"testing"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/weights/builtin"
)

// Each sentence is taken as evidence of a technique T.
func TestClaims(t *testing.T) {
	g := builtin.Graph()
	for sentence, want := range map[string]string{
		"APT28 sent phishing emails.":                                       "APT28 uses T",
		"In March, the Turla group has also been using scheduled tasks.":    "Turla uses T",
		"Zebrocy (a backdoor) can capture the screen.":                      "Zebrocy uses T",
		"We blame APT28, also known as Fancy Bear, which sent the emails.":  "APT28 uses T",
		"APT28 deployed Mimikatz and the Zebrocy backdoor.":                 "APT28 uses Mimikatz; APT28 uses Zebrocy; APT28 uses T",
		"Zebrocy is a backdoor used by APT28.":                              "APT28 uses Zebrocy",
		"The Zebrocy backdoor was deployed by the APT28 group.":             "APT28 uses Zebrocy",
		"Zebrocy connects to the C2 server 203.0.113[.]9.":                  "Zebrocy uses T; 203.0.113.9 indicates Zebrocy",
		"Zebrocy and Emotet share the C2 server 203.0.113[.]9.":             "",
		"The C2 server is a[dot]zebrocy[dot]com.":                           "",
		"Unlike APT28, the attackers sent phishing emails.":                 "",
		"APT28 did not use Mimikatz.":                                       "",
		"APT28 possibly deployed Mimikatz.":                                 "",
		"The attackers copied a lure from APT28 and sent phishing emails.":  "",
		"Zebrocy samples were delivered in phishing emails.":                "",
		"Zebrocy was installed by a macro.":                                 "",
		"APT28 attacked a company that used Mimikatz in its own exercises.": "APT28 uses T",
	} {
		d := document.FromText(sentence)
		said := statementsOf(d)
		r := &Report{
			Indicators: hbksl.Extract(d, hbksl.Options{}).Indicators,
			Techniques: []Technique{{ID: "T", Evidence: []document.Passage{d.Passage(said[0])}}},
		}
		name := func(id string) string {
			if e := g.Entity(id); e != nil {
				return e.Name
			}
			return id
		}
		var claims []string
		for _, c := range findClaims(d, said, findMentions(g, d.Text), r) {
			claims = append(claims, name(c.Source)+" "+string(c.Relation)+" "+name(c.Target))
		}
		if got := strings.Join(claims, "; "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", sentence, got, want)
		}
	}
}
