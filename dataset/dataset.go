// Package dataset turns public labelled data, as its publishers ship it, into
// the rows that "ctimill train" and "ctimill eval" read.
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
)

// A Row is an [action.Row] whose spans keep what else their publisher says of them.
type Row struct {
	Doc        string            `json:"doc"`
	Text       string            `json:"text"`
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

// Counts returns the number of reports, and of rows with a technique or, where
// techniques are not annotated, with a span.
func (s Split) Counts() (reports, positive int) {
	docs := make(map[string]bool)
	for _, row := range s.Rows {
		docs[row.Doc] = true
		if len(row.Techniques) > 0 || row.Techniques == nil && len(row.Spans) > 0 {
			positive++
		}
	}
	return len(docs), positive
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

func readJSON(path string, v any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readJSONLines[T any](path string) ([]T, error) {
	data, err := os.ReadFile(path)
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
