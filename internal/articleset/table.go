package articleset

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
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
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	for _, separator := range "\t,;" {
		r := csv.NewReader(bytes.NewReader(data))
		r.Comma, r.FieldsPerRecord, r.LazyQuotes = separator, -1, true
		for header, err := r.Read(); err == nil; header, err = r.Read() {
			column := func(names ...string) int {
				return slices.IndexFunc(header, func(h string) bool { return slices.Contains(names, strings.ToLower(strings.TrimSpace(h))) })
			}
			if key, value := column("address", "url", "file"), column("label"); key >= 0 && value >= 0 {
				return readLabels(r, key, value, column("site"))
			}
		}
	}
	return Table{}, errors.New(`no header with the columns "address" (or "file") and "label"`)
}

func readLabels(r *csv.Reader, keyColumn, labelColumn, siteColumn int) (Table, error) {
	t := Table{make(map[string]label)}
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return Table{}, err
		}
		cell := func(i int) string {
			if i < 0 || i >= len(record) {
				return ""
			}
			return strings.TrimSpace(record[i])
		}
		if cell(keyColumn) == "" && cell(labelColumn) == "" {
			continue
		}
		line, _ := r.FieldPos(0)
		threat, err := parseLabel(cell(labelColumn))
		if err != nil {
			return Table{}, fmt.Errorf("line %d: %w", line, err)
		}
		key := tableKey(cell(keyColumn))
		if earlier, ok := t.labels[key]; ok && earlier.threat != threat {
			return Table{}, fmt.Errorf("line %d: an earlier line gives the other label", line)
		}
		t.labels[key] = label{threat, cell(siteColumn)}
	}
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
