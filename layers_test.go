package ctimill_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the folders of each layer, lowest first. A package belongs to the
// longest of them that its path starts with, and "" is the root.
var layers = [][]string{
	{"internal"},
	{"tensor", "weights", "tfidf", "ioc", "stix", "correlate"},
	{"bert", "mlp", "kg", "document"},
	{"task", "hbksl", "article", "document/input"},
	{"action"},
	{"entity", "advice"},
	{"weights/hub", "weights/builtin", "dataset"},
	{""},
	{"export", "store"},
	{"store/neo4j", "collect"},
	{"cmd", "bench"},
}

func layerOf(t *testing.T, path string) (layer int, folder string) {
	layer = -1
	for i, folders := range layers {
		for _, f := range folders {
			if (path == f || strings.HasPrefix(path, f+"/")) && len(f) >= len(folder) {
				layer, folder = i, f
			}
		}
	}
	if layer < 0 {
		t.Errorf("%s is in no layer", path)
	}
	return layer, folder
}

func TestImportLayers(t *testing.T) {
	const module = "github.com/ctimill/ctimill"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{.Name}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	inModule := func(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, module), "/") }
	checked := 0
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if fields[1] == "main" { // nothing imports a program
			continue
		}
		layer, folder := layerOf(t, inModule(fields[0]))
		for _, path := range slices.DeleteFunc(fields[2:], func(path string) bool { return !strings.HasPrefix(path, module) }) {
			checked++
			if l, f := layerOf(t, inModule(path)); l >= layer && f != folder {
				t.Errorf("%s imports %s, which is not in a lower layer", fields[0], path)
			}
		}
	}
	if checked == 0 {
		t.Error("go list showed no imports")
	}
}
