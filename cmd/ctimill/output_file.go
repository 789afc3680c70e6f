package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/internal/atomicfile"
)

// write gives write the file that --output names, or standard output.
func (f *outputFlags) write(cmd *cobra.Command, write func(io.Writer) error) error {
	path := f.path
	if path == "" || path == "-" {
		return write(cmd.OutOrStdout())
	}
	file, err := os.Stat(path)
	stdout, _ := os.Stdout.Stat()
	switch {
	case os.SameFile(file, stdout):
		return write(cmd.OutOrStdout())
	case err == nil && !file.Mode().IsRegular(): // a device or a pipe, which cannot be replaced
		out, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(out), out.Close())
	}
	if f.store != "" && absolute(f.store) == absolute(path) {
		return errors.New("--output names the store itself")
	}
	if err == nil {
		if err := checkReplaceable(f.inputs, path, file); err != nil {
			return err
		}
	}
	return atomicfile.Write(path, write)
}

func absolute(path string) string {
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}

// checkReplaceable refuses a file that the command reads, and one that cannot be
// an earlier output: after "--output *.pdf" the shell puts a report there.
func checkReplaceable(inputs []string, path string, file fs.FileInfo) error {
	for _, name := range inputs {
		input, _ := os.Stat(name)
		if name == "-" {
			input, _ = os.Stdin.Stat()
		}
		if os.SameFile(file, input) {
			return errors.New("--output names the input " + name)
		}
		if input == nil || !input.IsDir() {
			continue
		}
		for in := range ctimill.Inputs([]string{name}, ctimill.InputOptions{}) {
			source := in.Source
			if in.Row != nil {
				source = source[:strings.LastIndexByte(source, ':')]
			}
			if input, _ := os.Stat(source); os.SameFile(file, input) {
				return fmt.Errorf("--output names %s, an input in the folder %s", source, name)
			}
		}
	}
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer old.Close()
	head, _ := bufio.NewReader(old).Peek(512)
	if bytes.HasPrefix(head, []byte("%PDF-")) || bytes.IndexByte(head, 0) >= 0 {
		return fmt.Errorf("--output would replace %s, which is not text and so no earlier output", path)
	}
	return nil
}
