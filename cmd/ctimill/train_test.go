package main

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctimill/ctimill/bert/berttest"
)

// TestTrainingScripts runs testdata/action/*.txtar, with two tiny encoders in the
// folders tiny and other.
func TestTrainingScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "action"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("HF_HUB_OFFLINE", "1")
			const words = "it she captures screenshots deletes logs rains sleeps emotet is malware"
			return errors.Join(berttest.WriteEncoder(filepath.Join(env.WorkDir, "tiny"), words, 1), berttest.WriteEncoder(filepath.Join(env.WorkDir, "other"), words, 2))
		},
	})
}
