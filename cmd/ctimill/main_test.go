package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ctimill": main})
}

func TestScripts(t *testing.T) { testscript.Run(t, scriptParams(t, "testdata")) }

// scriptParams runs the scripts in a folder offline and with an empty home.
// $EXAMPLES is the folder of example reports.
func scriptParams(t *testing.T, scripts string) testscript.Params {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	return testscript.Params{
		Dir: scripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("EXAMPLES", dir+"/../../examples")
			return nil
		},
	}
}
