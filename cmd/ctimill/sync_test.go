package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctimill/ctimill/internal/neo4jtest"
)

// TestNeo4jScripts runs testdata/neo4j/sync.txtar against a real server.
func TestNeo4jScripts(t *testing.T) {
	server := neo4jtest.New(t)
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/neo4j/sync.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("NEO4J_URI", server.URI)
			env.Setenv("NEO4J_PASSWORD", server.Password)
			return nil
		},
	})
}
