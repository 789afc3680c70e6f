// Package corpus generates analysed reports for tests and benchmarks. Nothing
// in them is real.
package corpus

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// PaperSize is the number of reports in the GCO paper's database. That many
// generated reports have about its 84,309 distinct indicators.
const PaperSize = 7179

// Everywhere is a value that is in every report, if [Report] is asked for it.
const Everywhere = "everywhere.example.net"

// Domain returns a value that only report i has.
func Domain(i int) string { return fmt.Sprintf("only%d.example.com", i) }

// Report returns report i, which is the same on every call. Three reports in a
// row share three values and are an event. In every second run of six, the two
// events share two values more and are a group.
func Report(i int, everywhere bool) *ctimill.Report {
	random := rand.New(rand.NewPCG(uint64(i), 0))
	r := &ctimill.Report{
		Source: fmt.Sprintf("report-%d.txt", i), Title: fmt.Sprintf("Report %d", i), Threat: true,
		Date: time.Date(2010, 1, 1+i%5000, 0, 0, 0, 0, time.UTC), Analyzed: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	var text strings.Builder
	say := func(format string, args ...any) document.Passage {
		sentence := fmt.Sprintf(format, args...)
		defer text.WriteString(sentence + "\n")
		return document.Passage{Text: sentence, Span: document.Span{Start: text.Len(), End: text.Len() + len(sentence)}}
	}
	indicator := func(typ ioc.Type, format string, args ...any) {
		value := fmt.Sprintf(format, args...)
		evidence := say("The attackers used %s", value)
		r.Indicators = append(r.Indicators, hbksl.Indicator{
			Type: typ, Value: value, Kind: "c2", Confidence: 0.9, Evidence: evidence,
			Places: []document.Span{{Start: evidence.End - len(value), End: evidence.End}},
		})
	}

	for range 25 {
		words := make([]string, 16)
		for w := range words {
			words[w] = fmt.Sprintf("w%d", random.IntN(1+random.IntN(20000)))
		}
		say("%s.", strings.Join(words, " "))
	}
	r.Summary = []string{say("This is report %d.", i).Text}

	indicator(ioc.Domain, "%s", Domain(i))
	indicator(ioc.IPv4, "10.%d.%d.%d", i>>16&255, i>>8&255, i&255)
	indicator(ioc.URL, "http://gate%d.example.org/index.php", i)
	for n := range 7 + min(1, i%12/5) {
		indicator(ioc.SHA256, "%x", sha256.Sum256(fmt.Append(nil, i, n)))
	}
	for n := range 3 {
		indicator(ioc.Domain, "c%d.event%d.example.com", n, i/3)
	}
	if i%12 < 6 && i%3 == 0 {
		indicator(ioc.Domain, "a.group%d.example.com", i/6)
		indicator(ioc.Domain, "b.group%d.example.com", i/6)
	}
	indicator(ioc.CVE, "CVE-2020-%d", 1000+i%50)
	if everywhere {
		indicator(ioc.Domain, Everywhere)
	}

	actor := ctimill.Entity{ID: fmt.Sprintf("G9%03d", i/6%100), Type: ctimill.Group, Name: fmt.Sprintf("Actor %d", i/6%100)}
	actor.Evidence = say("%s is behind it.", actor.Name)
	actor.Mentions = []document.Span{{Start: actor.Evidence.Start, End: actor.Evidence.Start + len(actor.Name)}}
	r.Entities = []ctimill.Entity{actor}
	for n := range 3 {
		k := (i + 67*n) % 200
		id := fmt.Sprintf("T9%03d", k)
		r.Techniques = append(r.Techniques, ctimill.Technique{
			ID: id, Name: fmt.Sprintf("Technique %d", k), Domain: "enterprise-attack", Tactics: []string{"execution"},
			Score: 0.8, Evidence: []document.Passage{say("They were seen to do %s.", id)},
			Countermeasures: []ctimill.Defense{{ID: fmt.Sprintf("D3-X%d", k%20), Name: fmt.Sprintf("Countermeasure %d", k%20), Tactic: "Detect", Artifacts: []string{"Process"}}},
			Mitigations:     []ctimill.Defense{{ID: fmt.Sprintf("M9%03d", k%10), Name: fmt.Sprintf("Mitigation %d", k%10)}},
		})
	}
	r.Claims = []ctimill.Claim{{Source: actor.ID, Relation: ctimill.Uses, Target: r.Techniques[0].ID, Evidence: actor.Evidence}}
	r.Text = text.String()
	r.SHA256 = fmt.Sprintf("%x", sha256.Sum256([]byte(r.Text)))
	return r
}
