package hbksl

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// candidates returns the values that the scanner finds and, in place of those
// that they overlap, the names that the document labels as mutexes.
func candidates(d *document.Document) []ioc.Candidate {
	found := ioc.Scan(d.Text)
	names := ioc.Mutexes(d.Text, func(yield func(ioc.Cell) bool) {
		for n := range d.Root.All() {
			if n.Tag == document.Cell && !yield(ioc.Cell{Start: n.Start, Header: n.Header}) {
				return
			}
		}
	})
	if len(names) == 0 {
		return found
	}
	all := append(names, found...)
	slices.SortStableFunc(all, func(a, b ioc.Candidate) int { return cmp.Compare(a.Start, b.Start) })
	apart := all[:0]
	for _, c := range all {
		if len(apart) == 0 || apart[len(apart)-1].End <= c.Start {
			apart = append(apart, c)
		}
	}
	return apart
}
