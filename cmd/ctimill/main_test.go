package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ctimill": main})
}

// TestScripts runs testdata/*.txtar, offline and with an empty home folder.
// $EXAMPLES is the folder of example reports.
func TestScripts(t *testing.T) {
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("EXAMPLES", dir+"/../../examples")
			return nil
		},
	})
}
