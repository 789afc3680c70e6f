package document

import (
	"strings"
	"unicode/utf8"
)

// Around returns a span with the words near it in its line. It returns the zero
// Passage for the zero span, and for one that the text does not hold.
func (d *Document) Around(at Span) Passage {
	const margin = 90 // bytes
	if at.End == 0 || at.Start < 0 || at.Start > at.End || at.End > len(d.Text) {
		return Passage{}
	}
	start, end := max(0, at.Start-margin), min(len(d.Text), at.End+margin)
	before, after := d.Text[start:at.Start], d.Text[at.End:end]
	if i := strings.LastIndexByte(before, '\n'); i >= 0 {
		start += i + 1
	} else if start > 0 {
		start += strings.IndexByte(before, ' ') + 1
	}
	if i := strings.IndexByte(after, '\n'); i >= 0 {
		end = at.End + i
	} else if i := strings.LastIndexByte(after, ' '); end < len(d.Text) && i >= 0 {
		end = at.End + i
	}
	for start < at.Start && !utf8.RuneStart(d.Text[start]) {
		start++
	}
	for at.End < end && end < len(d.Text) && !utf8.RuneStart(d.Text[end]) {
		end--
	}
	return d.Passage(Span{Start: start, End: end})
}
