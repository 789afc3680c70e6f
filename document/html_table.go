package document

import (
	"strconv"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A spanning is a cell that covers rows below its own. It speaks for each of
// them, and so is repeated there.
type spanning struct {
	text string
	rows int // how many more
}

const (
	maxRepeated    = 200               // bytes of a cell that is repeated; a longer one is no label
	maxSpan        = 10_000            // rows that it is repeated in, in a workbook
	continuesAbove = "continues-above" // the attribute of a cell that Word has merged with the one above
)

func (s *simplifier) tableElement(e *html.Node) {
	rows := tableRows(e)
	if onlyLaysOut(e, rows) {
		s.open(Div)
		s.children(e)
		s.endLoose()
		s.close()
		return
	}
	for child := range e.ChildNodes() {
		if child.DataAtom == atom.Caption {
			s.element(child)
		}
	}
	s.open(Table)
	marked := map[*Node]bool{}
	var above []spanning // for each column
	spare := 64_000      // bytes that spans may add; each real cell earns more
	for _, tr := range rows {
		row, header := s.open(Row), true
		repeat := func(text string) {
			if spare -= 16 + len(text); spare >= 0 {
				s.leaf(Cell, text)
			}
		}
		repeatAbove := func() {
			for c := len(row.Children); c < len(above) && above[c].rows > 0 && spare > 0; c++ {
				above[c].rows--
				repeat(above[c].text)
			}
		}
		cells := rowCells(tr)
		for i, td := range cells {
			repeatAbove()
			first := len(row.Children)
			cell := s.open(Cell)
			if attr(td, continuesAbove) != "" && first < len(above) {
				s.words(above[first].text)
			}
			s.flatten(td, Cell)
			s.close()
			spare += 100
			for n := span(td, "colspan"); n > 1 && i+1 < len(cells) && spare > 0; n-- {
				repeat("")
			}
			above = append(above, make([]spanning, max(0, len(row.Children)-len(above)))...)
			for c := first; c < len(row.Children); c++ {
				above[c] = spanning{rows: span(td, "rowspan") - 1}
			}
			if cell.End-cell.Start <= maxRepeated {
				above[first].text = string(s.text[cell.Start:cell.End])
			}
			header = header && (td.DataAtom == atom.Th || tr.Parent.DataAtom == atom.Thead)
		}
		repeatAbove()
		for c := len(row.Children); c < min(len(above), len(row.Children)+64); c++ {
			above[c].rows = max(0, above[c].rows-1)
		}
		if header && s.filledCells(row) >= min(2, max(1, len(above))) {
			marked[row] = true
		}
		s.close()
	}
	s.closeTable(marked)
}

func span(cell *html.Node, name string) int {
	n, _ := strconv.Atoi(attr(cell, name))
	return max(n, 1)
}

func tableRows(table *html.Node) (rows []*html.Node) {
	for child := range table.ChildNodes() {
		switch {
		case unseen(child):
		case child.DataAtom == atom.Tr:
			rows = append(rows, child)
		case child.DataAtom == atom.Thead || child.DataAtom == atom.Tbody || child.DataAtom == atom.Tfoot:
			rows = append(rows, tableRows(child)...)
		}
	}
	return rows
}

func rowCells(tr *html.Node) (cells []*html.Node) {
	for child := range tr.ChildNodes() {
		if blockTag(child) == Cell && !unseen(child) {
			cells = append(cells, child)
		}
	}
	return cells
}

// onlyLaysOut reports whether a table is a frame around other blocks, such as
// a code listing beside its line numbers, and not a table of data.
func onlyLaysOut(table *html.Node, rows []*html.Node) bool {
	if len(rows) == 1 && len(rowCells(rows[0])) == 1 {
		return true
	}
	for e := range table.Descendants() {
		if e.DataAtom == atom.Table || e.DataAtom == atom.H1 || e.DataAtom == atom.H2 && len(rows) < 3 || e.DataAtom == atom.Pre && len(rows) == 1 {
			return true
		}
	}
	return false
}
