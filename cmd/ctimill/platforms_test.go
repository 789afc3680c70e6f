package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ctimill/ctimill/internal/testenv"
)

// TestPlatformsStayRight has the platforms' own packages follow a store through
// its changes: taxii2-client, python-stix2, pycti and PyMISP.
func TestPlatformsStayRight(t *testing.T) {
	t.Parallel()
	script, err := filepath.Abs("testdata/platforms/check.py")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Python(t), "-B", script)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
