package rules_test

import (
	"fmt"

	"github.com/ctimill/ctimill/ioc/rules"
)

func Example() {
	text := "We detect it with: rule Loader { condition: pe.exports(“Run”) } See also our blog."
	for _, r := range rules.Find(text) {
		fmt.Println(r.Language, r.Name)
		fmt.Println(r.Language.AsTyped(text[r.Start:r.End]))
	}
	// Output:
	// yara Loader
	// import "pe"
	// rule Loader { condition: pe.exports("Run") }
}
