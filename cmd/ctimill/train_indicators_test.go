package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/store"
)

func TestIndicatorsAreLearntFromAStore(t *testing.T) {
	const text = "On day %[1]d the malware connects to the gateway g%[1]d.relay[.]example."
	dir := t.TempDir()
	path, out := filepath.Join(dir, "cti.db"), filepath.Join(dir, "ours.safetensors")
	run := func(args ...string) {
		cmd := rootCommand()
		cmd.SetArgs(args)
		cmd.SetOut(io.Discard)
		cmd.SetErr(io.Discard)
		if err := cmd.ExecuteContext(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	var reports []string
	for i := range 6 {
		reports = append(reports, filepath.Join(dir, fmt.Sprint(i, ".txt")))
		if err := os.WriteFile(reports[i], fmt.Appendf(nil, text, i), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run(append([]string{"analyze", "--encoder", "none", "--store", path}, reports...)...)
	s, err := store.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for i, report := range reports {
		verdict := store.Verdict{Subject: store.Indicator, Value: fmt.Sprintf("g%d.relay.example", i), Decision: store.Rejected}
		if _, err := s.Judge(t.Context(), report, verdict); err != nil {
			t.Fatal(err)
		}
	}
	run("train", "indicators", "--store", path, "--out", out)
	model, err := (&indicatorModelFlag{out}).load()
	if err != nil {
		t.Fatal(err)
	}
	d := document.FromText(fmt.Sprintf(text, 9))
	before, after := hbksl.Extract(d, hbksl.Options{}), hbksl.Extract(d, hbksl.Options{Model: model})
	if len(before.Indicators) != 1 || len(after.Indicators) != 0 {
		t.Errorf("before: %+v\nafter: %+v", before, after)
	}
}
