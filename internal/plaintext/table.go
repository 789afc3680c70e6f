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
// rows, rules and lines that start with "#". Its separator is the one that gives
// the most rows of at least width cells. If none gives any, there are no rows.
func Table(text string, width int) (rows []Row, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	most := 0
	for _, separator := range "\t;|," {
		split, splitErr := splitRows(text, separator)
		wide := 0
		for _, r := range split {
			if len(r.Cells) >= width {
				wide++
			}
		}
		if wide > most {
			rows, most, err = split, wide, splitErr
		} else if most == 0 {
			err = splitErr
		}
	}
	return rows, err
}

// splitRows returns the rows before the first error.
func splitRows(text string, separator rune) ([]Row, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.Comment, r.FieldsPerRecord = separator, '#', -1
	r.TrimLeadingSpace = separator != '\t'
	var rows []Row
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, fmt.Errorf("%w: put the whole cell in quotes, and double those inside it", err)
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if line, _ := r.FieldPos(0); strings.Trim(strings.Join(cells, ""), "-:=") != "" {
			rows = append(rows, Row{line, cells})
		}
	}
}
