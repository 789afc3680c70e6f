package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/ioc"
)

// This file keeps --output from destroying anything.

// checkTarget refuses a path that the command reads, and a file that is no earlier
// output: after "--output *.md" the shell puts a report there. File is nil if
// the path names none yet.
func (f *outputFlags) checkTarget(file fs.FileInfo) error {
	for _, suffix := range []string{"", "-wal", "-shm"} {
		if f.store != "" && absolute(f.store+suffix) == absolute(f.path) {
			return errors.New("--output names the store itself")
		}
	}
	if strings.HasSuffix(strings.ToLower(f.path), input.SidecarSuffix) {
		return fmt.Errorf("--output names %s, which is the name of a report's side file", f.path)
	}
	if file == nil {
		return nil
	}
	if err := checkUnread(f.inputs, file); err != nil {
		return err
	}
	head, tail, err := ends(f.path, file.Size())
	if err != nil {
		return err
	}
	if bytes.HasPrefix(head, []byte("%PDF-")) || bytes.IndexByte(head, 0) >= 0 {
		return fmt.Errorf("--output would replace %s, which is not text and so no earlier output", f.path)
	}
	// A pattern of the shell gives files of one ending. Of any other, a few words are no report.
	const fewWords = 200 // bytes
	likeInputs := slices.ContainsFunc(f.inputs, func(name string) bool {
		return name != "" && strings.EqualFold(filepath.Ext(name), filepath.Ext(f.path))
	})
	earlier := formatOf(head, tail)
	switch {
	case f.overwrite, file.Size() == 0, !likeInputs && (earlier != "" || file.Size() <= fewWords):
		return nil
	case earlier != "" && strings.HasPrefix(strings.ToLower(f.format), earlier):
		return nil
	}
	return fmt.Errorf("--output would replace %s, which is no earlier output in this format; give --overwrite if you mean it", f.path)
}

func absolute(path string) string {
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}

// checkUnread refuses a file that is an input, or in a folder of them.
func checkUnread(inputs []string, file fs.FileInfo) error {
	for _, name := range inputs {
		given, _ := os.Stat(name)
		if name == "-" {
			given, _ = os.Stdin.Stat()
		}
		if side, _ := os.Stat(name + input.SidecarSuffix); os.SameFile(file, given) || os.SameFile(file, side) {
			return errors.New("--output names the input " + name)
		}
		if given == nil || !given.IsDir() {
			continue
		}
		for in := range ctimill.Inputs([]string{name}, ctimill.InputOptions{}) {
			source := in.Source
			if number := strings.LastIndexByte(source, ':'); in.Row != nil && number > 0 && !strings.Contains(source[number:], ".") {
				source = source[:number]
			}
			if given, _ := os.Stat(source); os.SameFile(file, given) {
				return fmt.Errorf("--output names %s, an input in the folder %s", source, name)
			}
		}
	}
	return nil
}

// ends returns the start and the end of a file.
func ends(path string, size int64) (head, tail []byte, err error) {
	const length = 16 << 10
	f, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	head, err = io.ReadAll(io.NewSectionReader(f, 0, length))
	tail, tailErr := io.ReadAll(io.NewSectionReader(f, max(0, size-length), length))
	return head, tail, cmp.Or(err, tailErr)
}

// formatOf returns the format in which ctimill wrote a file, or "" if it did not.
func formatOf(head, tail []byte) string {
	for format, start := range map[string]string{
		"json":      `\{"source":.*"analyzed":"[^"]+",.*"threat_score":`,
		"stix":      `\{"type":"bundle",(?s:.*)"name":"ctimill"`,
		"misp":      `(\{"response":\[)?(\{"Event":\{"uuid":"[^"]+","info":.*"threat_level_id":"4","analysis":"0"|\]\}\n)`,
		"navigator": `\{"name":.*"description":"Techniques that ctimill found`,
		"csv":       `type,value,name,kind,confidence,valid_until,`,
		"html":      `<!doctype html>\n(?s:.*)content="default-src &#39;none&#39;; base-uri &#39;none&#39;; form-action &#39;none&#39;; style-src`,
		"cypher":    `// Written by ctimill`,
		"training":  `\{"doc":"[0-9a-f]{64}","text":`,
		"triples":   `head,relation,tail,tlp\n`,
	} {
		if regexp.MustCompile(`\A` + start).Match(head) {
			return format
		}
	}
	if regexp.MustCompile(`\nctimill \S* ?· .*model.*\n\z`).Match(tail) {
		return "text"
	}
	if isBlocklist(string(head)) {
		return "blocklist"
	}
	return ""
}

// isBlocklist reports whether the whole lines of a text are our comments, and then
// live values, those of each type in order.
func isBlocklist(text string) bool {
	comment := regexp.MustCompile(`^# (TLP:|left out |held back |the addresses of )`)
	var previous ioc.Candidate
	for line := range strings.Lines(text[:strings.LastIndexByte(text, '\n')+1]) {
		if line = strings.TrimSuffix(line, "\n"); comment.MatchString(line) && previous.Value == "" {
			continue
		}
		found := ioc.Scan(line)
		if strings.ContainsAny(line, " \t") || len(found) == 0 || ioc.Refang(line) != line {
			return false
		}
		value := ioc.Candidate{Type: found[0].Type, Value: line}
		if value.Type == previous.Type && value.Value <= previous.Value {
			return false
		}
		previous = value
	}
	return strings.Contains(text, "\n")
}
