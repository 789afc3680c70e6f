package kg

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/internal/plaintext"
)

// columnNames holds the headings of the head, the relation and the tail.
var columnNames = [3][]string{
	{"head", "subject", "source", "from"},
	{"relation", "predicate", "relationship"},
	{"tail", "object", "target", "to"},
}

// readTriples reads a table of head, relation and tail. With a header, columns
// may come in any order among others, and a title may stand above.
func readTriples(text string) ([]Triple, error) {
	rows, err := plaintext.Table(text, 3)
	if err != nil {
		return nil, err
	}
	if rows == nil {
		return nil, errors.New("not a known kind of file; a table of triples needs head, relation and tail, separated by commas, semicolons or tabs")
	}

	margin := len(rows[0].Cells) // the empty columns to the left of the table
	for _, r := range rows {
		margin = min(margin, slices.IndexFunc(r.Cells, func(cell string) bool { return cell != "" }))
	}
	columns, width := [3]int{margin, margin + 1, margin + 2}, margin+3
	for i, r := range rows[:min(len(rows), 20)] {
		if found, ok := headerColumns(r); ok {
			columns, width, rows = found, len(r.Cells), rows[i+1:]
			break
		}
	}
	var triples []Triple
	for _, r := range rows {
		if len(r.Cells) > width {
			return nil, fmt.Errorf("line %d: %d cells, want %d: quote a cell that holds the separator, or name the columns in a header (head, relation, tail)", r.Line, len(r.Cells), width)
		}
		var parts [3]string
		for i, column := range columns {
			if parts[i] = strings.Join(strings.Fields(r.Cell(column)), " "); parts[i] == "" {
				return nil, fmt.Errorf("line %d: the %s is missing", r.Line, columnNames[i][0])
			}
		}
		triples = append(triples, Triple{parts[0], relationName(parts[1]), parts[2]})
	}
	if len(triples) == 0 {
		return nil, errors.New("no triples below the header")
	}
	return triples, nil
}

func headerColumns(r plaintext.Row) (columns [3]int, ok bool) {
	for i, names := range columnNames {
		columns[i] = r.Column(names...)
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
