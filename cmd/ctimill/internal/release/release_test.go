package main

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/weights/hub"
)

// TestArchiveWorksAlone unpacks this platform's archive and uses it as an
// air-gapped site would, with a home that cannot be written.
func TestArchiveWorksAlone(t *testing.T) {
	encoder, strace := testenv.Encoder(t, hub.Default), testenv.Program(t, "strace")
	t.Chdir("../../../..")
	out := t.TempDir()
	if err := release(t.Context(), out, encoder, []string{runtime.GOOS + "/" + runtime.GOARCH}); err != nil {
		t.Fatal(err)
	}
	mirror := httptest.NewServer(http.NotFoundHandler())
	defer mirror.Close()
	run := func(program string, args ...string) string {
		t.Helper()
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.DevNull, "TMPDIR=" + out, "HF_ENDPOINT=" + mirror.URL}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		return string(output)
	}
	folder := fmt.Sprintf("ctimill-%s-%s-%s", ctimill.Version, runtime.GOOS, runtime.GOARCH)
	t.Chdir(out)
	run("sha256sum", "-c", sumsFile)
	run("tar", "xzf", folder+".tar.gz")
	t.Chdir(folder)
	run("sha256sum", "-c", sumsFile)

	info, err := buildinfo.ReadFile("ctimill")
	if err != nil {
		t.Fatal(err)
	}
	for _, module := range info.Deps {
		if found, _ := filepath.Glob("licenses/" + module.Path + "@" + module.Version + "/*"); found == nil {
			t.Errorf("no licence of %s", module.Path)
		}
	}

	traced := func(args ...string) (output string, sockets bool) {
		t.Helper()
		output = run(strace, append([]string{"-f", "--seccomp-bpf", "-e", "trace=socket", "-o", "trace", "./ctimill"}, args...)...)
		trace, err := os.ReadFile("trace")
		if err != nil {
			t.Fatal(err)
		}
		return output, bytes.Contains(trace, []byte("socket("))
	}
	for _, step := range [][2]string{
		{"version", filepath.Join(folder, "models")},
		{"analyze --format json --store cti.db examples/report.md", `"encoder":"` + hub.Default + `"`},
		{"correlate --format json --store cti.db", `"events"`},
		{"export --format stix --store cti.db", `"indicator"`},
	} {
		if output, sockets := traced(strings.Fields(step[0])...); sockets || !strings.Contains(output, step[1]) {
			t.Errorf("%s: opened a socket: %t; want %s in %.500s", step[0], sockets, step[1], output)
		}
	}
	// Without the encoder it asks the mirror, which shows that strace sees sockets.
	if err := os.RemoveAll("models"); err != nil {
		t.Fatal(err)
	}
	if output, sockets := traced("analyze", "examples/report.md"); !sockets || !strings.Contains(output, "lexical model") {
		t.Errorf("without the encoder: opened a socket: %t; printed %.500s", sockets, output)
	}
}

func TestZipHoldsTheFilesAndTheirSums(t *testing.T) {
	var data bytes.Buffer
	if err := writeZip(&data, entries("top", "a.exe", files{"a.exe": nil}, files{"b/c": []byte("abc")}), time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.NewReader(bytes.NewReader(data.Bytes()), int64(data.Len()))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"top/b/c": "abc",
		"top/" + sumsFile: "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  a.exe\n" +
			"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  b/c\n",
	} {
		if got, err := fs.ReadFile(archive, name); string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
