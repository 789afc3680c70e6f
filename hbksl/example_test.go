package hbksl_test

import (
	"fmt"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
)

func ExampleExtract() {
	d := document.FromText(`The phishing pages imitate the legitimate site portal.example. They were served from these phishing hosts:

portal-login.example
portal-reset.example`)
	result := hbksl.Extract(d, hbksl.Options{})
	for _, i := range result.Indicators {
		fmt.Println("keep", i.Value, i.Kind)
	}
	for _, i := range result.Rejected {
		fmt.Printf("drop %s: %s\n", i.Value, i.Reason)
	}
	// Output:
	// keep portal-login.example phishing
	// keep portal-reset.example phishing
	// drop portal.example: the words around it, most of all “legitimate”
}
