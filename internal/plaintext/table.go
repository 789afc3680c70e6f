package plaintext

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A Row is a line of a table that has something in it. Its cells are trimmed,
// and the last is not empty.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns the cell in a column, or "" if the row has none there.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Column returns the first column whose cell is one of names, which are in
// lower case, or -1.
func (r Row) Column(names ...string) int {
	return slices.IndexFunc(r.Cells, func(cell string) bool { return slices.Contains(names, strings.ToLower(cell)) })
}

// Table reads a table that a person typed or a spreadsheet saved, without empty
// rows, rules and lines that start with "#". If no separator gives any row of
// at least width cells, there are no rows. A stray quote is an error.
func Table(text string, width int) (rows []Row, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	separator, agreeing := Separator(text[:min(len(text), 64<<10)], width)
	err = eachRow(text, separator, true, func(line int, cells []string) {
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		for cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if agreeing > 0 && strings.Trim(strings.Join(cells, ""), "-:=") != "" {
			rows = append(rows, Row{line, cells})
		}
	})
	if err != nil {
		err = fmt.Errorf("%w: put the whole cell in quotes, and double those inside it", err)
	}
	return rows, err
}

// Cells returns the rows of text that are not empty, as they are: comments stay,
// and a stray quote is a character like any other.
func Cells(text string, separator rune) (rows [][]string) {
	// A lenient reader of a string has no way to fail.
	_ = eachRow(text, separator, false, func(_ int, cells []string) { rows = append(rows, cells) })
	return rows
}

// Separator returns the separator that cuts the most rows of text into the same
// number of cells, of which at least width are filled, and how many rows those are.
func Separator(text string, width int) (separator rune, agreeing int) {
	separator = ','
	for _, candidate := range "\t;,|" {
		if !strings.ContainsRune(text, candidate) {
			continue
		}
		counts := map[int]int{}
		for _, cells := range Cells(text, candidate) {
			if Filled(cells) < width || strings.HasPrefix(cells[0], "# ") {
				continue
			}
			if counts[len(cells)]++; counts[len(cells)] > agreeing {
				separator, agreeing = candidate, counts[len(cells)]
			}
		}
	}
	return separator, agreeing
}

// Filled returns how many cells hold more than white space.
func Filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// eachRow calls visit on each row that is not empty, up to the first error.
func eachRow(text string, separator rune, strict bool, visit func(line int, cells []string)) error {
	r := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "sep="+string(separator)))) // Excel's hint
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, !strict, separator != '\t'
	if strict {
		r.Comment = '#'
	}
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if line, _ := r.FieldPos(0); Filled(cells) > 0 {
			visit(line, cells)
		}
	}
}
