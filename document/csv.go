package document

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document/internal/wrap"
)

// readCSV reads delimited text as a table. Lines with a single value above it,
// such as a title, are paragraphs. Without any, the file's name is the title.
func readCSV(text string, separator rune, name string, meta Document) (*Document, error) {
	if err := checkSize(len(text), strings.Count(text, string(separator))+strings.Count(text, "\n")); err != nil {
		return nil, err
	}
	rows, err := csvRows(text, separator)
	if err != nil {
		return nil, fmt.Errorf("%w CSV: %w", ErrDamaged, err)
	}
	b := newBuilder()
	if first := slices.IndexFunc(rows, func(row []string) bool { return filled(row) > 1 }); first > 0 && first <= 20 {
		for _, row := range rows[:first] {
			b.leaf(Paragraph, strings.Join(row, " "))
		}
		rows = rows[first:]
	} else if name = filepath.Base(name); len(name) > 1 {
		meta.Title = name
	}
	b.table(rows)
	meta.Format = CSV
	return b.document(meta), nil
}

// csvRows returns the rows of text that are not empty.
func csvRows(text string, separator rune) (rows [][]string, err error) {
	r := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "sep="+string(separator))))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for {
		row, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		if filled(row) > 0 {
			rows = append(rows, row)
		}
	}
}

func filled(row []string) (n int) {
	for _, cell := range row {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// csvSeparator returns the separator that cuts most of the first rows of text
// into the same number of cells, and whether the text is surely CSV: nearly all
// its rows are cut so, and they are no sentences.
func csvSeparator(text string) (separator rune, sure bool) {
	sample := text[:min(len(text), 4<<10)]
	separator, best := ',', 0
	for _, candidate := range "\t;,|" {
		if !strings.ContainsRune(sample, candidate) {
			continue
		}
		rows, _ := csvRows(sample, candidate)
		counts, spaced := map[int]int{}, strings.Count(sample, string(candidate)+" ")
		first := slices.IndexFunc(rows, func(row []string) bool { return filled(row) > 1 })
		for _, row := range rows {
			if filled(row) < 2 {
				continue
			}
			if counts[len(row)]++; counts[len(row)] > best {
				separator, best = candidate, counts[len(row)]
				sure = best >= 2 && 10*best >= 8*(len(rows)-1) && !wrap.IsProse(rows[first][0]) && !wrap.IsProse(row[0]) &&
					2*spaced < strings.Count(sample, string(candidate)) && (best > 2 || len(rows) == 2 && isLabel(rows[0][1]))
			}
		}
	}
	return separator, sure
}
