package articleset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
)

// A Table labels articles by address or file. The zero value labels none.
type Table struct{ labels map[string]label }

// ReadTable reads a file of columns between tabs, commas or semicolons. Its
// header names "label", one of "address", "url" and "file", and perhaps "site".
// Lines above the header, empty rows and other columns are ignored.
func ReadTable(path string) (Table, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Table{}, err
	}
	t, err := parseTable(data)
	if err != nil {
		return Table{}, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

func parseTable(data []byte) (Table, error) {
	data, err := plaintext.Decode(data, "text/plain")
	if err != nil {
		return Table{}, err
	}
	rows, err := plaintext.Table(string(data), 2)
	if err != nil {
		return Table{}, err
	}
	for i, header := range rows {
		if key, value := header.Column("address", "url", "file"), header.Column("label"); key >= 0 && value >= 0 {
			return readLabels(rows[i+1:], key, value, header.Column("site"))
		}
	}
	return Table{}, errors.New(`no header with the columns "address" (or "file") and "label"`)
}

func readLabels(rows []plaintext.Row, keyColumn, labelColumn, siteColumn int) (Table, error) {
	t := Table{make(map[string]label)}
	for _, r := range rows {
		if r.Cell(keyColumn) == "" && r.Cell(labelColumn) == "" {
			continue
		}
		threat, err := parseLabel(r.Cell(labelColumn))
		if err != nil {
			return Table{}, fmt.Errorf("line %d: %w", r.Line, err)
		}
		key := tableKey(r.Cell(keyColumn))
		if earlier, ok := t.labels[key]; ok && earlier.threat != threat {
			return Table{}, fmt.Errorf("line %d: an earlier line gives the other label", r.Line)
		}
		t.labels[key] = label{threat, r.Cell(siteColumn)}
	}
	return t, nil
}

// tableKey leaves out what differs between two spellings of an address or path.
func tableKey(name string) string {
	if _, rest, ok := strings.Cut(name, "://"); ok {
		name = strings.TrimPrefix(rest, "www.")
	}
	return strings.TrimPrefix(strings.TrimSuffix(strings.ReplaceAll(name, `\`, "/"), "/"), "./")
}

func (t Table) find(source, address string) (label, bool) {
	for _, name := range []string{source, address, filepath.Base(source)} {
		if l, ok := t.labels[tableKey(name)]; ok && name != "" {
			return l, true
		}
	}
	return label{}, false
}
