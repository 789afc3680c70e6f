package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/ctimill/ctimill/kg"
)

func TestKGUpdate(t *testing.T) {
	mirror := httptest.NewServer(http.FileServer(http.Dir("../../kg/testdata")))
	defer mirror.Close()
	path := filepath.Join(t.TempDir(), "site.kg")
	update := func(sources ...string) error {
		cmd := kgUpdateCommand()
		cmd.SetOut(io.Discard)
		cmd.SetErr(io.Discard)
		cmd.SetArgs(append([]string{"--out", path, "--mirror", mirror.URL}, sources...))
		return cmd.ExecuteContext(t.Context())
	}
	for _, source := range []string{"capec", "d3fend"} {
		if err := update(source); err != nil {
			t.Fatal(err)
		}
	}
	if update("attack-enterprise", "attack-ics") == nil {
		t.Error("no error for a file that the mirror lacks")
	}
	g, err := kg.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if r := g.Releases(); r["capec"] != "9.1" || r["d3fend"] != "9.0.0" || r["attack-enterprise"] != "19.1" {
		t.Errorf("want both updates on the built-in graph, and none of the failed one; got %v", r)
	}
}
