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
