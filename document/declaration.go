package document

import "sort"

// A Declaration is what a structured file says for certain of the values in a
// piece of its text, such as a MISP attribute or a mail's own header. It is
// syntax, and needs no judging.
type Declaration struct {
	Span
	// Indicator is set if the file gives the values as indicators, and clear if
	// it gives them as something else.
	Indicator bool
	// Reason says so in a few words, such as "to_ids is false".
	Reason string
}

// Declared returns the declaration that covers the byte at offset, if any does.
func (d *Document) Declared(offset int) (Declaration, bool) {
	all := d.Declarations
	i := sort.Search(len(all), func(i int) bool { return all[i].End > offset })
	if i == len(all) || all[i].Start > offset {
		return Declaration{}, false
	}
	return all[i], true
}

// A listedValue is a value in a structured file. Without a reason, the file does
// not say whether it is an indicator.
type listedValue struct {
	kind, value, comment string
	seen                 string // a date as the file spells it
	indicator            bool
	reason               string
}

const (
	cellsOfAValue = 4
	mostValues    = MaxNodes / cellsOfAValue
)

// valueTable adds the values of a structured file, as far as the limits allow.
// The reader checks those afterwards.
func (b *builder) valueTable(values []listedValue) {
	if b.listed += cellsOfAValue * len(values); len(values) == 0 || b.listed > MaxNodes {
		return
	}
	b.openTable("Type", "Value", "Comment", "Last seen")
	for _, v := range values {
		b.open(Row)
		b.declare(b.leaf(Cell, v.kind), false, "the name of a type")
		if cell := b.leaf(Cell, v.value); v.reason != "" {
			b.declare(cell, v.indicator, v.reason)
		}
		b.leaf(Cell, oneLine(v.comment))
		b.leaf(Cell, shorten(v.seen, 40))
		if b.close(); len(b.text) > MaxTextSize {
			break
		}
	}
	b.closeHeadedTable()
}

// MailHeader is the reason that a mail gives for the addresses in its own headers.
const MailHeader = "a mail's own header"
