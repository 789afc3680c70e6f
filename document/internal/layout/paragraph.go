package layout

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document/internal/wrap"
)

// paragraphs cuts the rows of a column into blocks.
func (s *sheet) paragraphs(rows []row, column interval) (blocks []Block) {
	lines := make([]Line, len(rows))
	for i, r := range rows {
		lines[i] = r.line()
	}
	for start, i := 0, 1; i <= len(lines); i++ {
		if i == len(lines) || s.breaksBefore(lines, start, i) {
			blocks = append(blocks, newBlocks(lines[start:i:i], column)...)
			start = i
		}
	}
	return blocks
}

// breaksBefore reports whether line i starts a block, after one that began at start.
func (s *sheet) breaksBefore(lines []Line, start, i int) bool {
	above, l := lines[i-1], lines[i]
	gap, em := l.y-above.y, max(l.Size, above.Size)
	if gap < 2.6*em && wrap.Splits(above.Text, l.Text) {
		return false
	}
	runsOn := wrap.Continues(above.Text, l.Text)
	if gap > max(1.65, 1.15*s.leading)*em && (!runsOn || gap > 2.2*em) {
		return true
	}
	if marker := wrap.Marker(l.Text); marker != "" && !l.mono && (!runsOn || wrap.Marker(lines[start].Text) != "") {
		return true
	}
	if runsOn && abs(l.Size-above.Size) < 0.2*em {
		return false
	}
	for _, j := range []int{i - 1, i + 1} { // a wider gap than the one before or after it
		if j > 0 && j < len(lines) && sameSize(lines[j], l) && sameSize(lines[j-1], l) {
			if other := lines[j].y - lines[j-1].y; other > 0.9*em && gap > other+0.3*em {
				return true
			}
		}
	}
	indented := l.x0 > above.x0+0.7*em && !l.mono && wrap.EndsSentence(above.Text) && wrap.Marker(above.Text) == ""
	return indented || !sameSize(above, l) || above.bold != l.bold || above.mono != l.mono
}

// newBlocks marks which lines were wrapped, and ends a paragraph of running
// text at a short line that ends a sentence.
func newBlocks(lines []Line, column interval) (blocks []Block) {
	right, flowing, mono := lines[0].x1, false, true
	for i, l := range lines {
		right, mono = max(right, l.x1), mono && l.mono
		flowing = flowing || i > 0 && wrap.Continues(lines[i-1].Text, l.Text)
	}
	if !flowing && column.x1-right > 0.15*column.width() {
		right = column.x1
	}
	start := 0
	for i := range lines {
		l := &lines[i]
		if i+1 < len(lines) {
			l.setFit(lines[i+1], right-l.x1)
			if l.Full || mono || i == start || !lines[i-1].Full || !wrap.EndsSentence(l.Text) {
				continue
			}
		}
		block := Block{Lines: lines[start : i+1 : i+1], room: right - l.x1}
		if len(lines) == 1 {
			block.room = column.x1 - l.x1
		}
		if mono {
			block.Kind = Code
		} else if wrap.Marker(lines[start].Text) != "" {
			block.Kind = Item
		}
		blocks, start = append(blocks, block), i+1
	}
	return blocks
}

// setFit records whether the start of next would have fitted in the room after l.
func (l *Line) setFit(next Line, room float32) {
	l.Full, l.Brim = room < next.firstWord+0.6*l.Size, room < 0.9*l.Size
}

// absorb appends next, which starts a column or a page, if b goes on in it.
func (b *Block) absorb(next Block) bool {
	if b.Kind == Table || next.Kind == Table {
		if !b.continuesTable(next) {
			return false
		}
		same := func(x, y Cell) bool {
			return slices.EqualFunc(x, y, func(l, m Line) bool { return l.Text == m.Text })
		}
		if slices.EqualFunc(b.Rows[0], next.Rows[0], same) { // the header again
			next.Rows = next.Rows[1:]
		}
		b.Rows = append(b.Rows, next.Rows...)
		return true
	}
	last, first := &b.Lines[len(b.Lines)-1], next.Lines[0]
	if !sameSize(*last, first) || next.Kind == Item {
		return false
	}
	last.setFit(first, b.room)
	unfinished := last.Full && strings.Count(last.Text, " ") > 3 && !wrap.EndsSentence(last.Text) && last.bold == first.bold && last.mono == first.mono
	if !unfinished && !wrap.Continues(last.Text, first.Text) && !wrap.Splits(last.Text, first.Text) {
		return false
	}
	b.Lines, b.room = append(b.Lines, next.Lines...), next.room
	return true
}

// markHeadings finds the short blocks that are larger than the body or bold,
// and ranks them by size.
func markHeadings(blocks []Block, body float32) {
	var sizes []float32
	for i := range blocks {
		if b := &blocks[i]; b.isHeading(body) {
			b.Kind, sizes = Heading, append(sizes, -round(b.Lines[0].Size, 1))
		}
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	for i := range blocks {
		if b := &blocks[i]; b.Kind == Heading {
			rank, _ := slices.BinarySearch(sizes, -round(b.Lines[0].Size, 1))
			b.Level = min(rank+1, 6)
		}
	}
}

func (b *Block) isHeading(body float32) bool {
	if b.Kind != Paragraph && b.Kind != Item || len(b.Lines) > 5 {
		return false
	}
	length, first, last := 0, b.Lines[0], b.Lines[len(b.Lines)-1]
	for _, l := range b.Lines {
		length += len(l.Text)
	}
	initial, _ := utf8.DecodeRuneInString(first.Text)
	if length > 200 || !strings.ContainsFunc(first.Text, unicode.IsLetter) || b.Kind == Item && !unicode.IsDigit(initial) && !unicode.IsUpper(initial) ||
		strings.HasSuffix(last.Text, ".") && (length > 40 || first.Size <= 1.15*body) {
		return false
	}
	return body > 0 && first.Size > 1.15*body || first.bold && last.bold && first.Size > 0.93*body && length <= 100 && len(b.Lines) <= 2
}
