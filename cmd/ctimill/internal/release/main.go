// Command release builds what an air-gapped site needs: for each platform an
// archive of the static binary, the default encoder, the manual, all licences
// and their checksums. It runs in the root of the checkout:
//
//	go run ./cmd/ctimill/internal/release [-out dist] [-targets linux/amd64,...] [-encoder DIR]
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/weights/hub"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "the `folder` for the archives")
	targets := flag.String("targets", allTargets, "the platforms")
	encoder := flag.String("encoder", "", "a `folder` with the default encoder (default the cache or the hub)")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := release(ctx, *out, *encoder, strings.Split(*targets, ","))
	if stop(); err != nil {
		log.Fatal("release: ", err)
	}
}

// release writes an archive for each target, and SHA256SUMS of them, into out.
func release(ctx context.Context, out, encoder string, targets []string) error {
	if _, err := os.Stat(filepath.Join("cmd", "ctimill")); err != nil {
		return errors.New("run it in the root of ctimill's checkout")
	}
	for _, target := range targets {
		if strings.Count(target, "/") != 1 {
			return fmt.Errorf("target %q: want a system and a processor, such as linux/amd64", target)
		}
	}
	scratch, err := os.MkdirTemp("", "ctimill-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	common, err := commonFiles(ctx, encoder, scratch)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		p := platform{path.Dir(target), path.Base(target)}
		archive, sum, err := p.pack(ctx, out, scratch, common)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		log.Println(filepath.Join(out, archive))
		sums = appendSum(sums, sum, archive)
	}
	return atomicfile.WriteBytes(filepath.Join(out, sumsFile), sums)
}

// commonFiles returns what the archives of all platforms hold.
func commonFiles(ctx context.Context, encoder, scratch string) (files, error) {
	model, err := hub.Pull(ctx, encoder, filepath.Join(scratch, "encoder"), hub.Options{Download: true})
	if err != nil {
		return nil, err
	}
	if model.Name != hub.Default {
		return nil, fmt.Errorf("%s is not %s", encoder, hub.Default)
	}
	home := "models/" + path.Base(hub.Default)
	all := files{home + "/NOTICE": []byte("This folder holds " + hub.Default + ", unchanged.\nIt is under the Apache License 2.0: see ../../LICENSE.\n")}
	return all, errors.Join(
		all.addMatches(home, model.Dir, "*", "*/*"),
		all.addMatches(".", ".", "LICENSE", "NOTICE", "*.md", "docs/*.*", "examples/*.*"))
}

type platform struct{ os, arch string }

// pack builds one archive, and returns its name and checksum.
func (p platform) pack(ctx context.Context, out, scratch string, common files) (archive string, sum []byte, err error) {
	program, extension, write := "ctimill", ".tar.gz", writeTar
	if p.os == "windows" {
		program, extension, write = "ctimill.exe", ".zip", writeZip
	}
	if _, err := p.goTool(ctx, "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w", "-o", filepath.Join(scratch, program), "./cmd/ctimill"); err != nil {
		return "", nil, err
	}
	all, err := p.licences(ctx)
	if err != nil {
		return "", nil, err
	}
	if err := all.addMatches(".", scratch, program); err != nil {
		return "", nil, err
	}
	folder := fmt.Sprintf("ctimill-%s-%s-%s", ctimill.Version, p.os, p.arch)
	sum, err = writeArchive(filepath.Join(out, folder+extension), write, entries(folder, program, common, all))
	return folder + extension, sum, err
}

// goTool runs the go command for the platform's plainest processor.
func (p platform) goTool(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return bytes.TrimSpace(out), nil
}
