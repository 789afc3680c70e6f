package builtin

import (
	_ "embed"
	"sync"

	"github.com/ctimill/ctimill/kg"
)

// docs/knowledge.md has the command that makes this file.
//
//go:embed graph.kg
var graphFile []byte

// Graph returns the default knowledge graph: ATT&CK, CAPEC, CWE, D3FEND and
// MISP's galaxies of actors and malware, without their prose. The first call
// decodes it, and all calls share the result.
func Graph() *kg.Graph { return graph() }

var graph = sync.OnceValue(func() *kg.Graph {
	g, err := kg.Decode(graphFile)
	if err != nil {
		panic("builtin: graph.kg: " + err.Error())
	}
	return g
})
