package export_test

import (
	"context"
	"log"
	"os"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export"
	"github.com/ctimill/ctimill/ioc"
)

// This analyses a report and writes its hashes as a blocklist. [export.STIX] or
// [export.MISP] in place of the format give a bundle or an event.
func Example() {
	ctx := context.Background()
	analyzer, err := ctimill.NewAnalyzer(ctx, ctimill.Config{Encoder: ctimill.NoEncoder})
	if err != nil {
		log.Fatal(err)
	}
	defer analyzer.Close()
	inputs := ctimill.Inputs([]string{"../examples/report.md"}, ctimill.InputOptions{})
	for report, err := range ctimill.MapInputs(ctx, inputs, 0, analyzer.Analyze) {
		if err == nil {
			err = export.Write(os.Stdout, export.Blocklist, export.Options{Types: []ioc.Type{ioc.SHA256}}, report)
		}
		if err != nil {
			log.Print(err)
		}
	}
	// Output:
	// # TLP:CLEAR
	// 7c1e5a90d4b36f28e0a7c95b13d8f642a9e07b3c5d1f48e26b90c7a3d5e81f04
	// e48b02d7a61c93f5b07d2e84c1a65f39d80b47e2c96a13f5087bd42e6c19a7f3
}
