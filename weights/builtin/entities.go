package builtin

import (
	_ "embed"
	"sync"

	"github.com/ctimill/ctimill/entity"
)

// docs/briefs.md has the command that makes this file.
//
//go:embed entities.safetensors
var entitiesFile []byte

// Entities returns the default model of names, roles, targets and claims. The
// first call decodes it, and all calls share the result.
func Entities() *entity.Model { return entities() }

var entities = sync.OnceValue(func() *entity.Model {
	m, err := entity.ParseModel(entitiesFile)
	if err != nil {
		panic("builtin: entities.safetensors: " + err.Error())
	}
	return m
})
