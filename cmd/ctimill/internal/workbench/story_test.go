package workbench

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/weights/builtin"
)

// A story makes a report whose findings depend on no model. APT28 uses Emotet
// against Ukraine, Turla is only mentioned, and the first server is held for review.
type story struct {
	title   string
	year    int
	marking document.TLP
	servers []string
	edit    func(*ctimill.Report)
}

// numbered returns the names of n servers.
func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("s%05d", i))
	}
	return names
}

// tell stores a story, and returns the id of its report.
func (b *bench) tell(s story) string {
	b.t.Helper()
	var text strings.Builder
	write := func(words string) document.Passage {
		text.WriteString(words)
		return document.Passage{Text: words, Span: document.Span{Start: text.Len() - len(words), End: text.Len()}}
	}
	line := func(words string) document.Passage {
		defer write("\n")
		return write(words)
	}
	r := &ctimill.Report{
		Source: s.title + ".md", Title: s.title, TLP: s.marking, Threat: true, Analyzed: ctimill.Now(),
		SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(s.title))), Date: time.Date(max(s.year, 2020), time.March, 5, 0, 0, 0, 0, time.UTC),
	}
	line(s.title)
	attack, aside := line("APT28 sent Emotet to offices in Ukraine — «naïve» ones — through CVE-2017-0199."), line("Turla has done the like.")
	dump, shell := line("The operators dump credentials from LSASS memory."), line("A script ran in PowerShell.")
	line("At dawn it hums quietly. Nobody hears that.")
	line("At night it hums quietly. The uploads then begin.")
	line("Lacewing is their loader, and missed[.]moth[.]example its host.")
	within := func(p document.Passage, word string) []document.Span {
		start := p.Start + strings.Index(p.Text, word)
		return []document.Span{{Start: start, End: start + len(word)}}
	}
	r.Entities = []ctimill.Entity{
		{ID: "G0007", Type: ctimill.Group, Name: "APT28", KnownAs: "APT28", Aliases: []string{"Fancy Bear"}, Role: ctimill.Involved, Evidence: attack, Mentions: within(attack, "APT28")},
		{ID: "S0367", Type: ctimill.Malware, Name: "Emotet", KnownAs: "Emotet", Role: ctimill.Involved, Evidence: attack, Mentions: within(attack, "Emotet")},
		{ID: "G0010", Type: ctimill.Group, Name: "Turla", KnownAs: "Turla", Role: ctimill.Mentioned, Evidence: aside, Mentions: within(aside, "Turla")},
	}
	r.Targets = []ctimill.Target{{Type: ctimill.Country, Value: "UA", Name: "Ukraine", Confidence: 0.9, Evidence: attack}}
	for _, end := range []struct {
		relation ctimill.Relation
		id       string
	}{{ctimill.Uses, "S0367"}, {ctimill.Targets, "UA"}, {ctimill.Exploits, "CVE-2017-0199"}} {
		r.Claims = append(r.Claims, ctimill.Claim{Source: "G0007", Relation: end.relation, Target: end.id, Confidence: 0.9, Evidence: attack})
	}
	for i, id := range []string{"T1003.001", "T1059.001"} {
		t, _ := ctimill.LookupTechnique(builtin.Graph(), id)
		t.Score, t.Evidence = 0.8, []document.Passage{[]document.Passage{dump, shell}[i]}
		r.Techniques = append(r.Techniques, t)
	}
	heading := line("Network indicators")
	for i, name := range s.servers {
		write("Stage " + name + " is at ")
		place := line(name + "[.]moth[.]example")
		in := hbksl.Indicator{
			Type: ioc.Domain, Value: name + ".moth.example", Kind: hbksl.C2, Confidence: 0.99, Reason: "listed", Handling: hbksl.Block,
			Evidence: heading, Places: []document.Span{place.Span},
		}
		if i == 0 {
			in.Handling, in.Caution, in.Confidence = hbksl.Review, "others may use the host", 0.6
		}
		r.Indicators = append(r.Indicators, in)
	}
	r.Indicators = append(r.Indicators, hbksl.Indicator{Type: ioc.CVE, Value: "CVE-2017-0199", Confidence: 1, Evidence: attack, Places: within(attack, "CVE-2017-0199")})
	victim := line("The victim was lamp.example today.")
	r.Rejected = []hbksl.Indicator{{Type: ioc.Domain, Value: "lamp.example", Reason: "a victim", Evidence: victim, Places: within(victim, "lamp.example")}}
	if r.Text = text.String(); s.edit != nil {
		s.edit(r)
	}
	if _, err := b.store.Put(b.t.Context(), r); err != nil {
		b.t.Fatal(err)
	}
	return r.SHA256
}
