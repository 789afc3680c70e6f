package document

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill/document/internal/layout"
	"github.com/ctimill/ctimill/document/internal/pdf"
	"github.com/ctimill/ctimill/document/internal/wrap"
)

func readPDF(ctx context.Context, data []byte, password string, meta Document) (*Document, error) {
	file, err := pdf.Open(ctx, data, password, pdf.Limits{
		Pages: MaxPages, Glyphs: MaxPageText, Nesting: MaxNesting, Objects: MaxObjects, Stream: MaxTextSize, Expanded: MaxExpanded,
	})
	if err != nil {
		return nil, pdfError(err, password)
	}
	var pages layout.Document
	var empty, damaged, unreadable []int
	for i := range file.Pages() {
		page, err := file.Page(i)
		if err != nil {
			return nil, pdfError(err, password)
		}
		if page.DropUnknown() {
			unreadable = append(unreadable, i+1)
		}
		if hasText := pages.Add(page); page.Damaged {
			damaged = append(damaged, i+1)
		} else if !hasText {
			empty = append(empty, i+1)
		}
		if err := checkSize(pages.Bytes, pages.Lines); err != nil {
			return nil, err
		}
	}
	switch {
	case pages.Lines > 0:
	case len(damaged) > 0:
		return nil, fmt.Errorf("%w PDF: no page can be read", ErrDamaged)
	case len(unreadable) > 0:
		return nil, fmt.Errorf("%w: the PDF's fonts do not say which characters they show; run OCR on it first", ErrNoText)
	default:
		return nil, fmt.Errorf("%w: the PDF has no text layer; run OCR on it first", ErrNoText)
	}
	properties, count := file.Properties, file.Pages() // so that the file's memory is free from here on
	blocks, err := pages.Blocks(ctx)
	if err != nil {
		return nil, err
	}
	w := pageWriter{builder: newBuilder()}
	w.blocks(blocks)
	meta.Format, meta.Pages = PDF, w.spans(count)
	meta.notePages("no text on %s", empty)
	meta.notePages("damaged: text may be missing from %s", damaged)
	meta.notePages("text is missing from %s: a font does not say which characters it shows", unreadable)
	return describePDF(w.builder, meta, properties, blocks), nil
}

func pdfError(err error, password string) error {
	if limit, ok := errors.AsType[pdf.LimitError](err); ok {
		return fmt.Errorf("%w of %w", ErrLimit, limit)
	}
	switch {
	case !errors.Is(err, pdf.ErrPassword):
		return fmt.Errorf("%w PDF: %.200s", ErrDamaged, oneLine(err.Error()))
	case password == "":
		return fmt.Errorf("%w PDF: it needs a password", ErrPassword)
	}
	return fmt.Errorf("%w PDF: the password is wrong", ErrPassword)
}

// notePages adds a note that names pages, as in "pages 2, 5-7", if there are any.
func (d *Document) notePages(format string, pages []int) {
	var runs []string
	for i := 0; i < len(pages); i++ {
		run, first := strconv.Itoa(pages[i]), i
		for i+1 < len(pages) && pages[i+1] == pages[i]+1 {
			i++
		}
		if i > first {
			run += "-" + strconv.Itoa(pages[i])
		}
		runs = append(runs, run)
	}
	if len(pages) == 1 {
		d.Notes = append(d.Notes, fmt.Sprintf(format, "page "+runs[0]))
	} else if len(pages) > 1 {
		d.Notes = append(d.Notes, fmt.Sprintf(format, "pages "+strings.Join(runs, ", ")))
	}
}

// A pageWriter builds a document from blocks, and keeps where each page starts.
type pageWriter struct {
	*builder
	starts []int
}

func (w *pageWriter) blocks(blocks []layout.Block) {
	label := "" // the line before a block may name the kind of its hashes
	for _, block := range blocks {
		if inList := w.node.Tag == List; inList && block.Kind != layout.Item {
			w.close()
		} else if !inList && block.Kind == layout.Item {
			w.open(List)
		}
		switch block.Kind {
		case layout.Table:
			w.cells(block.Rows)
			continue
		case layout.Item:
			block.Lines[0].Text = withoutBullet(block.Lines[0].Text)
			w.lines(Item, block.Lines, label)
		case layout.Heading:
			for i := range block.Lines {
				block.Lines[i].Full = true
			}
			w.lines(Heading, block.Lines, label).Level = block.Level
		case layout.Code:
			w.lines(Pre, block.Lines, label)
		case layout.Margin:
			w.lines(Margin, block.Lines, "")
		default:
			w.lines(Paragraph, block.Lines, label)
		}
		if last := block.Lines[len(block.Lines)-1].Text; block.Kind != layout.Margin && (wrap.NamesHash(last) || strings.Contains(last, " ") || block.Kind == layout.Heading) {
			label = last
		}
	}
	if w.node.Tag == List {
		w.close()
	}
}

func (w *pageWriter) cells(rows [][]layout.Cell) {
	w.open(Table)
	headers := make([]string, len(rows[0]))
	for _, row := range rows {
		w.open(Row)
		before := ""
		for i, cell := range row {
			if !wrap.NamesHash(before) {
				before = headers[i]
			}
			n := w.lines(Cell, cell, before)
			if before = string(w.text[n.Start:min(n.End, n.Start+100)]); wrap.NamesHash(before) && isLabel(before) {
				headers[i] = before
			}
		}
		w.close()
	}
	w.closeTable(nil)
}

func (w *pageWriter) lines(tag Tag, lines []layout.Line, label string) *Node {
	plain := make([]wrap.Line, len(lines))
	for i, line := range lines {
		plain[i] = line.Line
	}
	n := w.open(tag)
	for i, text := range wrap.Join(plain, label, tag == Pre) {
		for len(w.starts) <= lines[i].Page {
			w.starts = append(w.starts, len(w.text))
		}
		w.piece(text)
	}
	w.close()
	return n
}

// spans returns the text of each of count pages.
func (w *pageWriter) spans(count int) []Span {
	spans, end := make([]Span, count), len(w.text)
	for i := count - 1; i >= 0; i-- {
		if spans[i] = (Span{Start: end, End: end}); i < len(w.starts) {
			end = min(end, w.starts[i])
			spans[i].Start = end
		}
	}
	return spans
}

// withoutBullet removes the bullet from an item's first line. A number stays,
// as the text may refer to it.
func withoutBullet(line string) string {
	if marker := wrap.Marker(line); !strings.ContainsAny(marker, ".)") {
		return line[len(marker):]
	}
	return line
}
