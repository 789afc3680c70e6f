// Package layout finds the blocks that a reader sees in glyphs on pages:
// paragraphs, headings, lists and tables, in reading order.
//
// Glyphs make words, words make fragments of lines, and fragments make rows
// (words.go). Rows that recur at a page's edge are set aside (margins.go). A
// gutter through several rows makes columns or a table (columns.go, table.go).
// What is left is cut into paragraphs (paragraph.go).
package layout

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document/internal/pdf"
	"github.com/ctimill/ctimill/document/internal/wrap"
)

// Kind is the kind of a [Block].
type Kind uint8

// The kinds of block.
const (
	Paragraph Kind = iota
	Heading
	Item   // of a list
	Code   // set in a typewriter font
	Table  // has Rows and no Lines
	Margin // a running header or footer
)

// A Block is a paragraph or the like. It may run over several pages.
type Block struct {
	Kind  Kind
	Level int // of a Heading, from 1
	Lines []Line
	Rows  [][]Cell

	columns []interval // of a Table
	room    float32    // left after the last line
}

// A Cell is the lines of a cell of a table.
type Cell []Line

// A Line is a line of a block, or a fragment of one that stands apart.
type Line struct {
	wrap.Line
	Page int // from 0
	Size float32

	interval
	y          float32 // of the baseline
	firstWord  float32 // its width
	from, to   int32   // its first and last word, in the order of drawing
	bold, mono bool
}

type interval struct{ x0, x1 float32 }

func (i interval) width() float32 { return i.x1 - i.x0 }

// A row is the fragments on one baseline, from left to right.
type row []Line

// A sheet is the text of a page that runs in one direction.
type sheet struct {
	page  int
	main  bool // it is the direction of most of the page's text
	box   pdf.Box
	rows  []row
	rules rules

	margins [2][]Block // headers and footers
	leading float32    // the document's usual distance between lines, in ems
}

// A Document collects pages. The zero value is empty.
type Document struct {
	// Bytes and Lines count what it holds.
	Bytes, Lines int

	pages  int
	sheets []*sheet
	words  []word // scratch
}

// Add adds the next page, and reports whether it has text.
func (d *Document) Add(page *pdf.Page) bool {
	counts := map[int16]int{}
	var angles []int16
	for glyphs := page.Glyphs; len(glyphs) > 0; {
		angle, n := glyphs[0].Angle, 1
		for n < len(glyphs) && glyphs[n].Angle == angle {
			n++
		}
		if counts[angle] == 0 {
			angles = append(angles, angle)
		}
		counts[angle], glyphs = counts[angle]+n, glyphs[n:]
	}
	slices.SortStableFunc(angles, func(a, b int16) int { return counts[b] - counts[a] })
	before := d.Lines
	for i, angle := range angles {
		s := &sheet{page: d.pages, main: i == 0 && angle%90 == 0, box: page.Box.Turn(angle)}
		if s.main {
			s.rules = newRules(page.Rules, angle)
		}
		d.words = appendWords(d.words[:0], page.Glyphs, angle)
		s.setRows(d.words, page)
		for _, r := range s.rows {
			for _, fragment := range r {
				d.Bytes, d.Lines = d.Bytes+len(fragment.Text), d.Lines+1
			}
		}
		if len(s.rows) > 0 {
			d.sheets = append(d.sheets, s)
		}
	}
	d.pages++
	return d.Lines > before
}

// Blocks returns the blocks of all pages in reading order.
func (d *Document) Blocks(ctx context.Context) ([]Block, error) {
	takeMargins(d.sheets)
	size, leading := d.bodyType()
	var blocks, aside []Block
	for _, s := range d.sheets {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.leading = leading
		own := s.arrange(s.rows, 0)
		aside = append(aside, s.margins[0]...)
		if !s.main {
			aside, own = append(aside, own...), nil
		}
		// What stands aside waits until the block or list that it interrupts is over.
		if len(own) > 0 && len(blocks) > 0 && blocks[len(blocks)-1].absorb(own[0]) {
			own = own[1:]
		}
		for len(own) > 0 && len(blocks) > 0 && own[0].Kind == Item && blocks[len(blocks)-1].Kind == Item {
			blocks, own = append(blocks, own[0]), own[1:]
		}
		if len(own) > 0 {
			blocks, aside = append(append(blocks, aside...), own...), nil
		}
		aside = append(aside, s.margins[1]...)
	}
	blocks = append(blocks, aside...)
	markHeadings(blocks, size)
	return blocks, nil
}

// bodyType returns the commonest size of type, and the commonest distance
// between its lines in ems.
func (d *Document) bodyType() (size, leading float32) {
	sizes, leadings := map[float32]int{}, map[float32]int{}
	for _, s := range d.sheets {
		for i, r := range s.rows {
			for _, fragment := range r {
				if !fragment.mono {
					sizes[round(fragment.Size, 0.5)] += strings.Count(fragment.Text, " ")
				}
			}
			if i > 0 && sameSize(r[0], s.rows[i-1][0]) && wrap.Continues(s.rows[i-1][0].Text, r[0].Text) {
				leadings[round((r[0].y-s.rows[i-1][0].y)/r[0].Size, 0.05)]++
			}
		}
	}
	return commonest(sizes), min(commonest(leadings), 2.6)
}

func commonest(counts map[float32]int) (best float32) {
	for value, n := range counts {
		if n > counts[best] || n == counts[best] && value < best {
			best = value
		}
	}
	return best
}

func round(x, step float32) float32 { return float32(math.Round(float64(x/step))) * step }

func abs(x float32) float32 { return max(x, -x) }

func sameSize(a, b Line) bool { return abs(a.Size-b.Size) <= 0.09*a.Size }

// extent returns the interval that rows cover.
func extent(rows []row) interval {
	all := rows[0][0].interval
	for _, r := range rows {
		for _, fragment := range r {
			all = interval{min(all.x0, fragment.x0), max(all.x1, fragment.x1)}
		}
	}
	return all
}

// line joins a row's fragments.
func (r row) line() Line {
	l := r[0]
	if len(r) == 1 {
		return l
	}
	texts := make([]string, len(r))
	for i, f := range r {
		texts[i] = f.Text
		l.x1, l.from, l.to = max(l.x1, f.x1), min(l.from, f.from), max(l.to, f.to)
		l.bold, l.mono, l.Link = l.bold && f.bold, l.mono && f.mono, f.Link
	}
	l.Text = strings.Join(texts, " ")
	return l
}
