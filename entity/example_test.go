package entity_test

import (
	"fmt"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/weights/builtin"
)

// Without a tagger, the brief has the names that the graph knows.
// ctimill.Analyzer runs the tagger too, which finds new ones.
func ExampleModel_Read() {
	d := document.FromText("APT28 deployed the Zebrocy backdoor against government agencies in Poland. " +
		"Zebrocy connects to the C2 server harbor-status[.]example.")
	in := entity.Input{Document: d, Values: hbksl.Extract(d, hbksl.Options{})}
	for s := range d.Sentences() {
		in.Sentences = append(in.Sentences, s.Span)
	}

	brief := builtin.Entities().Read(builtin.Graph(), in)
	for _, e := range brief.Entities {
		fmt.Println(e.ID, e.Type, e.Name, e.Role)
	}
	for _, t := range brief.Targets {
		fmt.Println(t.Type, t.Value)
	}
	// Output:
	// G0007 group APT28 involved
	// S0251 malware Zebrocy involved
	// sector government
	// country PL
}

func ExampleLookupTarget() {
	for _, name := range []string{"south korea", "Banks", "ua"} {
		target, _ := entity.LookupTarget(name)
		fmt.Printf("%s %s: %s\n", target.Type, target.Value, target.Name)
	}
	// Output:
	// country KR: South Korea
	// sector financial-services: Financial services
	// country UA: Ukraine
}
