package ctimill_test

import (
	"context"
	"fmt"
	"log"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
)

func ExampleAnalyzer() {
	ctx := context.Background()
	// The zero Config would use the default encoder, if it is on this machine.
	analyzer, err := ctimill.NewAnalyzer(ctx, ctimill.Config{Encoder: ctimill.NoEncoder})
	if err != nil {
		log.Fatal(err)
	}
	defer analyzer.Close()

	d := document.FromText("APT28 used Mimikatz to dump credentials from LSASS memory (T1003.001). " +
		"The C2 server is harbor-status[.]example.")
	report, err := analyzer.Analyze(ctx, "note", d)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Entities[0].Type, report.Entities[0].Name)
	fmt.Println(report.Indicators[0].Kind, report.Indicators[0].Value)
	fmt.Println(report.Techniques[0].ID, report.Techniques[0].Name)
	// Output:
	// group APT28
	// c2 harbor-status.example
	// T1003.001 LSASS Memory
}

func ExampleAnalyzer_files() {
	ctx := context.Background()
	analyzer, err := ctimill.NewAnalyzer(ctx, ctimill.Config{Encoder: ctimill.NoEncoder})
	if err != nil {
		log.Fatal(err)
	}
	defer analyzer.Close()

	inputs := ctimill.Inputs([]string{"examples/report.md"}, ctimill.InputOptions{})
	for report, err := range ctimill.MapInputs(ctx, inputs, 0, analyzer.Analyze) {
		if err != nil {
			log.Print(err) // the other inputs go on
			continue
		}
		fmt.Println(report.Title)
	}
	// Output:
	// Paper Lantern: APT28 phishes freight forwarders with a Zebrocy backdoor
}
