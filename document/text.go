package document

import "strings"

// FromText reads plain text. White space is normalised and lines that were
// only wrapped are joined, so the spans point into the document's Text and not
// into text.
func FromText(text string) *Document {
	b := newBuilder()
	for block := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n") {
		b.leaf(Paragraph, block)
	}
	return b.document(Document{Format: Text})
}
