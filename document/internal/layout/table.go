package layout

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/ctimill/ctimill/document/internal/wrap"
)

// maxColumns is the most that a table has. With more it is a drawing.
const maxColumns = 64

// tables returns the blocks of rows that a gutter runs through: tables, and
// the short lines before, between and after them.
func (s *sheet) tables(rows []row, g gutter, column interval) (blocks []Block) {
	starts := s.recordStarts(rows, g)
	inTable := make([]bool, len(starts)-1)
	for i := range inTable {
		inTable[i] = s.isRecord(rows[starts[i]:starts[i+1]], g)
	}
	for i := 1; i+1 < len(inTable); i++ { // a row with one cell, set like its neighbours
		above, first, below := rows[starts[i]-1][0], rows[starts[i]][0], rows[starts[i+1]][0]
		even := abs((first.y-above.y)-(below.y-rows[starts[i+1]-1][0].y)) < 0.3*first.Size
		inTable[i] = inTable[i] || inTable[i-1] && inTable[i+1] && even && sameSize(first, above) && first.bold == above.bold
	}
	for i := 0; i < len(inTable); {
		j := i + 1
		for j < len(inTable) && inTable[j] == inTable[i] {
			j++
		}
		part := rows[starts[i]:starts[j]]
		if columns := s.columnsOf(part); inTable[i] && len(columns) > 1 && len(columns) <= maxColumns {
			table := Block{Kind: Table, columns: columns}
			for k := i; k < j; k++ {
				table.Rows = append(table.Rows, cells(rows[starts[k]:starts[k+1]], columns))
			}
			table.mergeColumns()
			s.markWrappedCells(table, column)
			blocks = append(blocks, table)
		} else {
			blocks = append(blocks, s.paragraphs(part, column)...)
		}
		i = j
	}
	return blocks
}

// isRecord reports whether rows have text in several cells, or a cell's wall.
func (s *sheet) isRecord(rows []row, g gutter) bool {
	if first := rows[0]; len(first) == 2 && isCaption(first[0].Text) {
		return false
	}
	all := extent(rows)
	return all.x0 < g.x0 && all.x1 > g.x1 || s.rules.wall(g.interval, rows[0][0].y, rows[0][0].Size) ||
		slices.ContainsFunc(rows, func(r row) bool { return len(r) > 1 })
}

// isCaption reports whether text is only the number of a table, as in "Table 2.".
func isCaption(text string) bool {
	word := strings.TrimRight(text, "0123456789.: ")
	return word != text && strings.EqualFold(word, "Table")
}

// recordStarts returns the index of the first row of each of a table's
// records, whose cells may have several lines, and then len(rows).
func (s *sheet) recordStarts(rows []row, g gutter) []int {
	// A writer draws one record's cells before the next record's, so a record
	// can start only where all that is above was drawn before all that is below.
	lines, floors := make([]Line, len(rows)), make([]bool, len(rows))
	ruled, inOrder := 0, 0
	for i, r := range rows {
		if lines[i] = r.line(); i > 0 && s.rules.floor(g.interval, lines[i-1], lines[i]) {
			floors[i] = true
			ruled++
		}
	}
	const reach = 40 // rows; what is drawn out of turn farther away is no part of the record
	clean := make([]bool, len(rows))
	for i := 1; i < len(rows); i++ {
		last := slices.MaxFunc(lines[max(0, i-reach):i], func(a, b Line) int { return int(a.to - b.to) }).to
		if clean[i] = last < lines[i].from; clean[i] {
			inOrder++
		}
	}
	columns := s.columnsOf(rows)
	starts := []int{0}
	for i := 1; i < len(rows); i++ {
		above, l, first := lines[i-1], lines[i], rows[starts[len(starts)-1]]
		gap := (l.y - above.y) / l.Size
		var start bool
		switch boxed := ruled > 0 && s.rules.wall(g.interval, l.y, l.Size) && s.rules.wall(g.interval, above.y, l.Size); {
		case floors[i], gap > 1.2 && l.Size > 1.3*above.Size, gap > 1.2 && above.Size > 1.3*l.Size:
			start = true
		case gap < 0.9, boxed && ruled > 1 && (len(rows[i]) < len(first) || len(rows) <= 3*(ruled+1)):
		case !clean[i] && (inOrder > 0 && lines[i].from < above.to || boxed):
			start = len(rows[i]) > 1 && gap > 2.2
		case gap > 1.75 || !sameSize(above, l):
			start = true
		default:
			start = columnOf(rows[i][0], columns) == 0 && !finishes(rows[i], rows[i-1], columns)
		}
		if start {
			starts = append(starts, i)
		}
	}
	return append(starts, len(rows))
}

// columnsOf returns the intervals that the columns of a table cover. Rows with
// few fragments are left out, as their cells may span columns.
func (s *sheet) columnsOf(rows []row) (columns []interval) {
	var counts []int
	for _, r := range rows {
		if len(r) > 1 {
			counts = append(counts, len(r))
		}
	}
	slices.Sort(counts)
	var all []interval
	for _, r := range rows {
		if len(counts) == 0 || len(r) >= counts[len(counts)/2] {
			for _, f := range r {
				all = append(all, f.interval)
			}
		}
	}
	columns = union(all)
	for _, r := range rows { // cells that share a baseline with no others
		for _, f := range r {
			if c := columns[columnOf(f, columns)]; f.x1 < c.x0 || f.x0 > c.x1 {
				all = append(all, f.interval)
			}
		}
	}
	return union(all)
}

func union(all []interval) (merged []interval) {
	slices.SortFunc(all, func(a, b interval) int { return cmp.Compare(a.x0, b.x0) })
	for _, i := range all {
		if last := len(merged) - 1; last >= 0 && i.x0 < merged[last].x1 {
			merged[last].x1 = max(merged[last].x1, i.x1)
		} else {
			merged = append(merged, i)
		}
	}
	return merged
}

// columnOf returns the first column that does not end before f.
func columnOf(f Line, columns []interval) int {
	return sort.Search(len(columns)-1, func(i int) bool { return columns[i].x1 > f.x0 })
}

func cells(rows []row, columns []interval) []Cell {
	record := make([]Cell, len(columns))
	for _, r := range rows {
		for len(r) > 0 {
			c, n := columnOf(r[0], columns), 1
			for n < len(r) && columnOf(r[n], columns) == c {
				n++
			}
			record[c], r = append(record[c], r[:n].line()), r[n:]
		}
	}
	return record
}

// mergeColumns merges neighbouring columns that no record fills both of, such
// as a centred header and the values below it.
func (b *Block) mergeColumns() {
	for c := len(b.columns) - 1; c > 0 && len(b.columns) > 2; c-- {
		if !slices.ContainsFunc(b.Rows, func(r []Cell) bool { return r[c-1] != nil && r[c] != nil }) {
			for i, r := range b.Rows {
				r[c-1] = append(r[c-1], r[c]...)
				b.Rows[i] = slices.Delete(r, c, c+1)
			}
			b.columns = slices.Replace(b.columns, c-1, c+1, interval{b.columns[c-1].x0, b.columns[c].x1})
		}
	}
}

// markWrappedCells finds the lines that were wrapped in the columns of a table,
// which stands within frame.
func (s *sheet) markWrappedCells(table Block, frame interval) {
	for c, column := range table.columns {
		var widest float32
		for _, r := range table.Rows {
			for _, l := range r[c] {
				widest = max(widest, min(l.width(), 1.2*column.width()))
			}
		}
		free := interval{column.x1, frame.x1} // what no line of the column uses
		if c+1 < len(table.columns) {
			free.x1 = table.columns[c+1].x0
		}
		for _, r := range table.Rows {
			for i := 1; i < len(r[c]); i++ {
				l := &r[c][i-1]
				spare := free.width() - 3*l.Size
				if s.rules.wall(interval{free.x0, free.x0 + 3*l.Size}, l.y, l.Size) {
					spare = 0
				}
				l.setFit(r[c][i], widest-l.width()+max(0, spare))
			}
		}
	}
}

// continuesTable reports whether next has the columns of b.
func (b *Block) continuesTable(next Block) bool {
	return slices.EqualFunc(b.columns, next.columns, func(x, y interval) bool { return x.x0 < y.x1+20 && y.x0 < x.x1+20 })
}

// finishes reports whether r only ends values that the row above began.
func finishes(r, above row, columns []interval) bool {
	return len(r) < len(above) && columnOf(above[0], columns) == 0 && wrap.Splits(above[0].Text, r[0].Text)
}
