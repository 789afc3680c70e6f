// Package testenv finds what some tests need beyond Go. Where it is absent the
// test skips with the reason, or fails if CTIMILL_REQUIRE_ALL is set, as in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Missing skips the test for want of what, or fails it if nothing may be skipped.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CTIMILL_REQUIRE_ALL") != "" {
		tb.Fatalf("needs %s", what)
	}
	tb.Skipf("needs %s", what)
}

// Env returns the variable name, which must be set to what.
func Env(tb testing.TB, name, what string) string {
	tb.Helper()
	value := os.Getenv(name)
	if value == "" {
		Missing(tb, what+": set "+name)
	}
	return value
}

// Data returns the path of a file or folder of the public data sets.
func Data(tb testing.TB, elem ...string) string {
	tb.Helper()
	return filepath.Join(Env(tb, "CTIMILL_DATA", "the data sets"), filepath.Join(elem...))
}

// Encoder returns the folder of a pretrained encoder, given its hub id. It is
// named after the id's last part and lies in the folder CTIMILL_ENCODERS.
func Encoder(tb testing.TB, id string) string {
	tb.Helper()
	dir := filepath.Join(Env(tb, "CTIMILL_ENCODERS", "a folder of encoders"), id[strings.LastIndex(id, "/")+1:])
	if _, err := os.Stat(dir); err != nil {
		Missing(tb, "the encoder "+id+" in "+dir)
	}
	return dir
}

// IfPulled runs test on a large model whose architecture the tiny ones cover, if
// it is in the folder of encoders. CI does not pull these.
func IfPulled(t *testing.T, name string, test func(t *testing.T, dir string)) {
	dir := filepath.Join(os.Getenv("CTIMILL_ENCODERS"), name)
	if _, err := os.Stat(dir); err == nil {
		t.Run(name, func(t *testing.T) { test(t, dir) })
	}
}

// Python returns a Python interpreter that has the packages of
// .ci/requirements.txt.
func Python(tb testing.TB) string {
	tb.Helper()
	return Env(tb, "CTIMILL_PYTHON", "Python with the packages of .ci/requirements.txt")
}

// Program returns the path of the first of the named programs that is installed.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Missing(tb, "the program "+strings.Join(names, " or "))
	return ""
}
