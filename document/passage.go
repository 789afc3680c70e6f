package document

// A Passage is a piece of a document, quoted as evidence, with its place.
type Passage struct {
	Text string `json:"text"`
	Span
	Page int `json:"page,omitempty"` // from 1; 0 in a format without pages
}

// Passage quotes the text at s.
func (d *Document) Passage(s Span) Passage {
	return Passage{Text: d.Text[s.Start:s.End], Span: s, Page: d.Page(s.Start)}
}
