package layout

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/ctimill/ctimill/document/internal/wrap"
)

// A gutter is an empty strip through the rows [start, end).
type gutter struct {
	interval
	start, end  int
	left, right int  // how many of the rows have text on that side
	walled      bool // a rule runs in it
	columns     bool // it parts columns of text, not of a table
}

const (
	minGutter  = 3   // points
	maxDepth   = 6   // of columns within columns
	maxOpen    = 128 // gutters that are followed at once
	maxGutters = 4096
)

// arrange returns the blocks of rows in reading order.
func (s *sheet) arrange(rows []row, depth int) []Block {
	if len(rows) == 0 {
		return nil
	}
	return s.arrangeIn(extent(rows), rows, depth)
}

// arrangeIn is arrange for rows that are part of a column.
func (s *sheet) arrangeIn(column interval, rows []row, depth int) (blocks []Block) {
	var gutters []gutter
	if depth < maxDepth {
		gutters = s.gutters(rows)
	}
	if len(gutters) == 0 {
		return s.paragraphs(rows, column)
	}
	done := 0
	for _, g := range gutters {
		blocks = stack(blocks, s.arrangeIn(column, rows[done:g.start], depth+1))
		section := rows[g.start:g.end]
		if g.columns {
			left, right := split(section, g.x0)
			blocks = stack(blocks, s.arrange(left, depth+1))
			next := s.arrange(right, depth+1)
			if blocks[len(blocks)-1].Kind != Table && blocks[len(blocks)-1].absorb(next[0]) {
				next = next[1:]
			}
			blocks = append(blocks, next...)
		} else {
			blocks = stack(blocks, s.tables(section, g, column))
		}
		done = g.end
	}
	return stack(blocks, s.arrangeIn(column, rows[done:], depth+1))
}

// stack appends the blocks of the rows below. A gutter may have begun beside
// the short last line of a paragraph, which is given back to it.
func stack(blocks, below []Block) []Block {
	if len(blocks) > 0 && len(below) > 0 && blocks[len(blocks)-1].Kind != Table && below[0].Kind != Table {
		b := &blocks[len(blocks)-1]
		last, first := b.Lines[len(b.Lines)-1], below[0].Lines[0]
		if gap := first.y - last.y; gap > 0 && gap < 2*first.Size && b.absorb(below[0]) {
			below = below[1:]
		}
	}
	return append(blocks, below...)
}

// allGutters returns the strips through rows that enough rows have text on both sides of.
func (s *sheet) allGutters(rows []row) (found []gutter) {
	var open, next []gutter
	end := func(g gutter) {
		least, size := min(g.left, g.right), rows[g.start][0].Size
		if len(found) < maxGutters && (least >= 3 || least == 2 && g.width() > 1.2*size || least > 0 && g.walled && g.left+g.right > 2) {
			found = append(found, g)
		}
	}
	for i, r := range rows {
		gaps := r.gaps()
		follow := func(g gutter, j int) bool {
			g.interval = interval{max(g.x0, gaps[j].x0), min(g.x1, gaps[j].x1)}
			if g.width() < minGutter {
				return false
			}
			g.end, g.left, g.right = i+1, g.left+min(j, 1), g.right+min(len(r)-j, 1)
			g.walled = g.walled || j > 0 && j < len(r) && s.rules.wall(g.interval, r[0].y, r[0].Size)
			if len(next) < maxOpen && !slices.ContainsFunc(next, func(h gutter) bool { return h.interval == g.interval }) {
				next = append(next, g)
			}
			return true
		}
		next = next[:0]
		for _, g := range open {
			alive := false
			for j := sort.Search(len(gaps), func(j int) bool { return gaps[j].x1 > g.x0 }); j < len(gaps) && gaps[j].x0 < g.x1 && len(next) < maxOpen; j++ {
				alive = follow(g, j) || alive
			}
			if !alive {
				end(g)
			}
		}
		for j, gap := range gaps {
			follow(gutter{interval: gap, start: i}, j)
		}
		open, next = next, open
	}
	for _, g := range open {
		end(g)
	}
	return found
}

// gutters returns the best gutters that share no row, from the top down.
func (s *sheet) gutters(rows []row) (chosen []gutter) {
	found := s.allGutters(rows)
	slices.SortStableFunc(found, func(a, b gutter) int {
		return cmp.Or(min(b.left, b.right)-min(a.left, a.right), b.left+b.right-a.left-a.right, cmp.Compare(b.width(), a.width()))
	})
	free := func(g gutter) bool {
		return !slices.ContainsFunc(chosen, func(h gutter) bool { return g.start < h.end && h.start < g.end })
	}
	for i, best := range found {
		if !free(best) {
			continue
		}
		// A table may stand beside a column of text, which is parted from it first.
		for _, g := range found[i:min(i+8, len(found))] {
			if shared := min(g.end, best.end) - max(g.start, best.start); 4*shared >= 3*(best.end-best.start) && free(g) && s.areColumns(rows, g) {
				best, best.columns = g, true
				break
			}
		}
		if !best.columns {
			best.trimToRecords(rows)
		}
		chosen = append(chosen, best)
	}
	slices.SortFunc(chosen, func(a, b gutter) int { return a.start - b.start })
	return chosen
}

// trimToRecords draws the ends of a table's gutter in, if it has run on into a
// record of another table.
func (g *gutter) trimToRecords(rows []row) {
	const reach = 12 // rows
	between := func(i int) bool {
		if i == 0 || i == len(rows) {
			return true
		}
		above, below := slices.Concat(rows[max(0, i-reach):i]...), slices.Concat(rows[i:min(len(rows), i+reach)]...)
		return slices.MaxFunc(above, func(a, b Line) int { return int(a.to - b.to) }).to < slices.MinFunc(below, func(a, b Line) int { return int(a.from - b.from) }).from
	}
	for i := g.start; i < min(g.start+reach, g.end-1); i++ {
		if between(i) {
			g.start = i
			break
		}
	}
	for i := g.end; i > max(g.end-reach, g.start+1); i-- {
		if between(i) {
			g.end = i
			break
		}
	}
}

// gaps returns the empty intervals before, between and after the fragments.
func (r row) gaps() []interval {
	gaps := make([]interval, 0, len(r)+1)
	x := float32(math.Inf(-1))
	for _, f := range r {
		gaps, x = append(gaps, interval{x, f.x0}), max(x, f.x1)
	}
	return append(gaps, interval{x, float32(math.Inf(1))})
}

func split(rows []row, x float32) (left, right []row) {
	for _, r := range rows {
		i := sort.Search(len(r), func(i int) bool { return r[i].x0 > x })
		if i > 0 {
			left = append(left, r[:i])
		}
		if i < len(r) {
			right = append(right, r[i:])
		}
	}
	return left, right
}

// areColumns reports whether the sides of a gutter are read one after the
// other, and not across like a table. They are if they were drawn so, or if
// both are running text.
func (s *sheet) areColumns(rows []row, g gutter) bool {
	rows = rows[g.start:g.end]
	left, right := split(rows, g.x0)
	floors := 0
	for i := 1; i < len(rows); i++ {
		if s.rules.floor(g.interval, rows[i-1][0], rows[i][0]) {
			floors++
		}
	}
	if floors > 0 && g.walled || floors > 2 && floors > len(rows)/8 {
		return false
	}
	type visit struct {
		order int32
		side  int
	}
	var visits []visit
	for side, half := range [][]row{left, right} {
		for _, r := range half {
			visits = append(visits, visit{r[0].from, side})
		}
	}
	slices.SortFunc(visits, func(a, b visit) int { return int(a.order - b.order) })
	crossings := len(slices.CompactFunc(visits, func(a, b visit) bool { return a.side == b.side })) - 1
	if crossings <= 2+min(len(left), len(right))/5 && min(len(left), len(right)) > 1 {
		return true
	}
	return isProse(left, func(r row) Line { return r[len(r)-1] }) && isProse(right, func(r row) Line { return r[0] })
}

// isProse reports whether most of the picked lines carry on a sentence.
func isProse(rows []row, pick func(row) Line) bool {
	running := 0
	for i := 1; i < len(rows); i++ {
		if above := pick(rows[i-1]).Text; strings.Count(above, " ") >= 3 && wrap.Continues(above, pick(rows[i]).Text) {
			running++
		}
	}
	return running >= 2 && 2*running >= len(rows)-1
}
