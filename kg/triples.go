package kg

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// columnNames holds the headings of the head, the relation and the tail.
var columnNames = [3][]string{
	{"head", "subject", "source", "from"},
	{"relation", "predicate", "relationship"},
	{"tail", "object", "target", "to"},
}

// A row is a line of a table that has something in it.
type row struct {
	line  int
	cells []string
}

// readTriples reads a table of head, relation and tail. Its separator is the
// one that gives the most rows of three cells or more. With a header, columns
// may come in any order among others, and a title may stand above.
func readTriples(text string) ([]Triple, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	var rows []row
	var err error
	most := 0
	for _, separator := range "\t;|," {
		split, splitErr := splitRows(text, separator)
		wide := 0
		for _, r := range split {
			if len(r.cells) >= 3 {
				wide++
			}
		}
		if wide > most || most == 0 && separator == ',' {
			rows, most, err = split, wide, splitErr
		}
	}
	if err != nil {
		return nil, err
	}
	if most == 0 {
		return nil, errors.New("not a known kind of file; a table of triples needs head, relation and tail, separated by commas, semicolons or tabs")
	}

	margin := len(rows[0].cells) // the empty columns to the left of the table
	for _, r := range rows {
		margin = min(margin, slices.IndexFunc(r.cells, func(cell string) bool { return cell != "" }))
	}
	columns, width := [3]int{margin, margin + 1, margin + 2}, margin+3
	for i, r := range rows[:min(len(rows), 20)] {
		if found, ok := headerColumns(r.cells); ok {
			columns, width, rows = found, len(r.cells), rows[i+1:]
			break
		}
	}
	var triples []Triple
	for _, r := range rows {
		if len(r.cells) > width {
			return nil, fmt.Errorf("line %d: %d cells, want %d: quote a cell that holds the separator, or name the columns in a header (head, relation, tail)", r.line, len(r.cells), width)
		}
		var parts [3]string
		for i, column := range columns {
			if column >= len(r.cells) || r.cells[column] == "" {
				return nil, fmt.Errorf("line %d: the %s is missing", r.line, columnNames[i][0])
			}
			parts[i] = r.cells[column]
		}
		triples = append(triples, Triple{parts[0], relationName(parts[1]), parts[2]})
	}
	if len(triples) == 0 {
		return nil, errors.New("no triples below the header")
	}
	return triples, nil
}

// splitRows returns the rows before the first error, without empty cells at their ends.
func splitRows(text string, separator rune) ([]row, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.Comment, r.FieldsPerRecord = separator, '#', -1
	r.TrimLeadingSpace = separator != '\t'
	var rows []row
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if err != nil {
			return rows, fmt.Errorf("%w: put the whole cell in quotes, and double those inside it", err)
		}
		for i, cell := range cells {
			cells[i] = strings.Join(strings.Fields(cell), " ")
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if line, _ := r.FieldPos(0); strings.Trim(strings.Join(cells, ""), "-:=") != "" { // not empty, and not a rule
			rows = append(rows, row{line, cells})
		}
	}
}

func headerColumns(cells []string) (columns [3]int, ok bool) {
	for i, names := range columnNames {
		columns[i] = slices.IndexFunc(cells, func(cell string) bool { return slices.Contains(names, strings.ToLower(cell)) })
	}
	return columns, !slices.Contains(columns[:], -1)
}

// relationName spells a relation as the graph does: "Attributed to" is "attributed-to".
func relationName(typed string) string {
	name := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(typed, "_", " "))), "-")
	switch name {
	case "is", "isa", "is-an", "type":
		return IsA
	case "aka", "also-known-as", "has-alias":
		return Alias
	}
	return name
}
