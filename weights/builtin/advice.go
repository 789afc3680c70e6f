package builtin

import (
	_ "embed"
	"sync"

	"github.com/ctimill/ctimill/advice"
)

// docs/advice.md has the command that makes this file.
//
//go:embed advice.safetensors
var adviceFile []byte

// Advice returns the model of exploited CVEs, recommendations and defences. The
// first call decodes it, and all calls share the result.
func Advice() *advice.Model { return adviceModel() }

var adviceModel = sync.OnceValue(func() *advice.Model {
	m, err := advice.ParseModel(adviceFile)
	if err != nil {
		panic("builtin: advice.safetensors: " + err.Error())
	}
	return m
})
