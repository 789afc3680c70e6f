package ctimill

import "github.com/ctimill/ctimill/document"

// statements are the pieces of a document that findings quote: its sentences,
// with a table's row as one. They are in order and do not overlap.
type statements []document.Span

func statementsOf(d *document.Document) statements {
	var (
		all statements
		row *document.Node
	)
	for s := range d.Sentences() {
		inRow := s.Node.Tag == document.Cell && s.Node.Parent.End-s.Node.Parent.Start <= document.MaxSentence
		switch {
		case !inRow:
			all = append(all, s.Span)
		case s.Node.Parent == row:
			all[len(all)-1].End = s.End
		default:
			all, row = append(all, s.Span), s.Node.Parent
		}
	}
	return all
}
