package document

import (
	"strings"
	"unicode"
)

// table adds a table of plain cells.
func (b *builder) table(rows [][]string) {
	b.open(Table)
	for _, row := range rows {
		b.open(Row)
		for _, cell := range row {
			b.leaf(Cell, cell)
		}
		b.close()
	}
	b.closeTable(nil)
}

// closeTable ends the open table and gives each cell its column's header.
// Marked holds the rows that the source calls headers; without any, the first
// row of several cells is the header if it reads like one.
func (b *builder) closeTable(marked map[*Node]bool) {
	var headers []string
	guess := len(marked) == 0
	rows := b.node.Children
	for i, row := range rows {
		if marked[row] || guess && i+1 < len(rows) && b.readsAsHeader(row) {
			headers = headers[:0]
			for _, cell := range row.Children {
				headers = append(headers, strings.Join(strings.Fields(string(b.text[cell.Start:cell.End])), " "))
			}
			guess = false
			continue
		}
		guess = guess && b.filledCells(row) < 2 && i < 3
		if len(row.Children) == 1 && len(headers) > 1 {
			continue // a caption across the columns
		}
		for j, cell := range row.Children[:min(len(row.Children), len(headers))] {
			cell.Header = headers[j]
		}
	}
	b.close()
}

func (b *builder) filledCells(row *Node) (n int) {
	for _, cell := range row.Children {
		if cell.End > cell.Start {
			n++
		}
	}
	return n
}

// readsAsHeader reports whether a row holds only labels. A lone label is a
// header only in a table of one column.
func (b *builder) readsAsHeader(row *Node) bool {
	rows := row.Parent.Children
	if b.filledCells(row) < min(2, len(rows[len(rows)-1].Children)) {
		return false
	}
	for _, cell := range row.Children {
		if cell.End > cell.Start && !isLabel(string(b.text[cell.Start:cell.End])) {
			return false
		}
	}
	return true
}

// isLabel reports whether s is a few words, none of them a value.
func isLabel(s string) bool {
	if len(s) > 60 || !strings.ContainsFunc(s, unicode.IsLetter) && s != "#" {
		return false
	}
	for word := range strings.FieldsSeq(s) {
		digits := 0
		for _, r := range word {
			if unicode.IsDigit(r) {
				digits++
			}
		}
		if digits > 3 || len(word) > 30 || strings.ContainsAny(strings.TrimRight(word, ".:"), `.\@=:`) {
			return false
		}
	}
	return true
}

// openTable starts a table with its row of headers. [builder.closeHeadedTable] ends it.
func (b *builder) openTable(headers ...string) {
	b.open(Table)
	b.open(Row)
	for _, header := range headers {
		b.leaf(Cell, header)
	}
	b.close()
}

func (b *builder) closeHeadedTable() {
	marked := map[*Node]bool{}
	if len(b.node.Children) > 0 {
		marked[b.node.Children[0]] = true
	}
	b.closeTable(marked)
}
