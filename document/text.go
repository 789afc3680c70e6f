package document

import "strings"

func readText(text string) *Document {
	b := newBuilder()
	for block := range strings.SplitSeq(strings.ReplaceAll(text, "\r\n", "\n"), "\n\n") {
		b.leaf(Paragraph, block)
	}
	return b.document(Document{Format: Text})
}
