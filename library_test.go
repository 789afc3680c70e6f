package ctimill_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// run returns what a program prints in a folder.
func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func TestPackagesLinkOnlyWhatTheyNeed(t *testing.T) {
	for pkg, unwanted := range map[string][]string{
		"./action": {"pdfcpu", "sqlite", "weights/builtin"}, // and so with task and bert, which it imports
		"./export": {"sqlite"},
	} {
		linked := run(t, ".", "go", "list", "-deps", pkg)
		for _, name := range unwanted {
			if strings.Contains(linked, name) {
				t.Errorf("%s links %s", pkg, name)
			}
		}
	}
}

// Another module can use no internal package, and no helper of our tests.
func TestExamplesRunInAnotherModule(t *testing.T) {
	checkout, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	module := t.TempDir()
	copyFile := func(name string) {
		data, err := os.ReadFile(name)
		if err == nil {
			err = os.MkdirAll(filepath.Join(module, filepath.Dir(name)), 0o777)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(module, name), data, 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	copyFile("go.mod") // for the same versions, which are already downloaded
	copyFile("go.sum")
	const library = "github.com/ctimill/ctimill"
	run(t, module, "go", "mod", "edit", "-module", "example.com/user", "-require", library+"@v0.0.0", "-replace", library+"="+checkout)
	for _, pkg := range []string{"task", "export", "store"} {
		copyFile(filepath.Join(pkg, "example_test.go"))
		program := filepath.Join(module, pkg+".exe")
		run(t, module, "go", "test", "-vet=off", "-c", "-o", program, "./"+pkg)
		if out := run(t, pkg, program, "-test.v"); !strings.Contains(out, "--- PASS: Example") {
			t.Errorf("no example of %s ran:\n%s", pkg, out)
		}
	}
}
