// Package dataset reads labelled threat reports as their publishers ship them:
// [TRAM2], [AnnoCTR], [MalwareTextDB], [ATTACK], and the project's own
// [ModelLabelled] sentences.
//
// Each gives splits. [Split.Sentences] has the rows for package action, and
// [Split.Write] the file that "ctimill train" and "ctimill eval" read.
package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/internal/atomicfile"
	"github.com/ctimill/ctimill/internal/plaintext"
)

// A Row is an [action.Row] whose spans keep what else their publisher says of them.
type Row struct {
	Doc        string            `json:"doc"`
	Text       string            `json:"text"`
	Kind       action.Kind       `json:"kind,omitempty"`
	Stance     action.Stance     `json:"stance,omitempty"`
	Spans      []Span            `json:"spans,omitzero"`
	Relations  []action.Relation `json:"relations,omitzero"`
	Techniques []string          `json:"techniques,omitzero"`
}

// A Span is a labelled part of a row's text.
type Span struct {
	action.Span
	Implicit  bool     `json:"implicit,omitempty"` // described rather than named
	Technique string   `json:"technique,omitempty"`
	ATTACKID  string   `json:"attack_id,omitempty"` // of a tactic, a group or software
	MAEC      []string `json:"maec,omitempty"`
}

func newSpan(start, end int, label string) Span {
	return Span{Span: action.Span{Start: start, End: end, Label: action.Label(label)}}
}

// A Split is the rows of one file.
type Split struct {
	Name string // such as "tram2/dev"
	Rows []Row
}

// Write saves the split under dir as gzipped JSON Lines, and returns the path.
func (s Split) Write(dir string) (string, error) {
	path := filepath.Join(dir, filepath.FromSlash(s.Name)+".jsonl.gz")
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	return path, atomicfile.Write(path, func(w io.Writer) error {
		z := gzip.NewWriter(w)
		e := json.NewEncoder(z)
		e.SetEscapeHTML(false)
		for _, row := range s.Rows {
			if err := e.Encode(row); err != nil {
				return err
			}
		}
		return z.Close()
	})
}

// inside returns the path of a folder that a checkout of the named repository has.
func inside(checkout, repository, folder string) (string, error) {
	path := filepath.Join(checkout, filepath.FromSlash(folder))
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: not a checkout of %s: it has no %s", checkout, repository, folder)
	}
	return path, nil
}

// stems returns the names, less the extension, of a folder's files that have it.
func stems(dir, extension string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), extension); ok {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s: no %s files", dir, extension)
	}
	return names, nil
}

// readText returns the content of a file, gzipped or not.
func readText(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := plaintext.NewReader(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return io.ReadAll(text)
}

func readJSON(path string, v any) error {
	data, err := readText(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readJSONLines[T any](path string) ([]T, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	var values []T
	for d := json.NewDecoder(bytes.NewReader(data)); d.More(); {
		var v T
		if err := d.Decode(&v); err != nil {
			return nil, fmt.Errorf("%s: row %d: %w", path, len(values)+1, err)
		}
		values = append(values, v)
	}
	return values, nil
}

// squeeze drops the white space of a text. The files of one set seldom agree on
// it, so their texts are compared without.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
}
