// Package indicatorset reads labelled values, and measures extracted indicators against them.
package indicatorset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
	"github.com/ctimill/ctimill/ioc"
)

// A label says whether a value is an indicator.
type label int

const (
	either label = iota + 1 // a matter of opinion, which is not counted
	yes
	no
)

var labelNames = map[string]label{
	"": yes, "yes": yes, "true": yes, "ioc": yes, "no": no, "false": no, "nonioc": no, "either": either,
}

// A labelled is a line of a file of labels.
type labelled struct {
	value string // bare
	label label
}

// A labelFile holds the labels of one report.
type labelFile struct {
	path   string
	folder int // the index of the folder that has it
}

// labelExtensions follow a report's name in the name of its labels.
var labelExtensions = []string{".tsv", ".csv", ".iocs.txt"}

// findLabels returns the files of labels in folders, by the name of their report.
func findLabels(folders []string) (map[string]*labelFile, error) {
	all := make(map[string]*labelFile)
	for i, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		before := len(all)
		for _, entry := range entries {
			for _, extension := range labelExtensions {
				name, ok := strings.CutSuffix(strings.ToLower(entry.Name()), extension)
				if !ok {
					continue
				}
				l := &labelFile{path: filepath.Join(folder, entry.Name()), folder: i}
				if other := all[name]; other != nil {
					return nil, fmt.Errorf("%s and %s label the same report", other.path, l.path)
				}
				all[name] = l
			}
		}
		if len(all) == before {
			return nil, fmt.Errorf("%s: no labels in the folder (%s)", folder, strings.Join(labelExtensions, " "))
		}
	}
	return all, nil
}

// nameOf returns the name of a report's file in lower case, without its extension.
func nameOf(source string) string {
	name := strings.TrimSuffix(strings.ToLower(filepath.Base(source)), ".gz")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func (l *labelFile) read() ([]labelled, error) {
	data, err := os.ReadFile(l.path)
	if err != nil {
		return nil, err
	}
	values, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.path, err)
	}
	return values, nil
}

func readRows(data []byte, width int) ([]plaintext.Row, error) {
	data, err := plaintext.Decode(data, "text/plain")
	if err != nil {
		return nil, err
	}
	return plaintext.Table(string(data), width)
}

// canonical returns a value as the scanner gives it, however it was typed.
func canonical(value string) string {
	if found := ioc.Scan(value); len(found) == 1 && found[0].End-found[0].Start == len(value) {
		return found[0].Value
	}
	return value
}

// parse reads the columns type, value and, unless all are indicators, label.
func parse(data []byte) ([]labelled, error) {
	rows, err := readRows(data, 2)
	if err != nil {
		return nil, err
	}
	if rows == nil {
		return nil, errors.New("want the columns type, value and perhaps label")
	}
	valueColumn, labelColumn := 1, 2
	for i, r := range rows {
		if r.Column("value") >= 0 {
			valueColumn, labelColumn, rows = r.Column("value"), r.Column("label"), rows[i+1:]
			break
		}
	}
	var values []labelled
	for _, r := range rows {
		value, l := bare(ioc.Refang(r.Cell(valueColumn))), labelNames[strings.ToLower(r.Cell(labelColumn))]
		switch {
		case value == "":
			return nil, fmt.Errorf("line %d: the value is missing", r.Line)
		case l == 0:
			return nil, fmt.Errorf("line %d: the label %q is not yes, no or either", r.Line, r.Cell(labelColumn))
		}
		values = append(values, labelled{value, l})
	}
	return values, nil
}

// bare drops the differences between two spellings of one value.
func bare(value string) string {
	if scheme, rest, ok := strings.Cut(value, "://"); ok && !strings.Contains(scheme, "/") {
		value = rest
	}
	return strings.TrimRight(strings.ToLower(value), "/.")
}
