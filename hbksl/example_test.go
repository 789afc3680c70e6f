package hbksl_test

import (
	"fmt"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

func ExampleExtract() {
	d := document.FromText(`The phishing pages imitate the legitimate site portal.example. They were served from these hosts:

portal-login.example
portal-reset.example`)
	result := hbksl.Extract(d, hbksl.Options{})
	for _, i := range result.Indicators {
		fmt.Printf("keep %s: %s\n", i.Value, i.Reason)
	}
	for _, i := range result.Rejected {
		fmt.Printf("drop %s: %s\n", i.Value, i.Reason)
	}
	// Output:
	// keep portal-login.example: the key sentence of its list marks it
	// keep portal-reset.example: the key sentence of its list marks it
	// drop portal.example: the text calls it legitimate
}
