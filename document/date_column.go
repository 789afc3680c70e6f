package document

import (
	"sort"
	"time"
)

// LastSeen returns when the value at offset was last seen, if it stands in a
// table that says so: the latest date in its row under a header such as
// "last_seen", "First seen" or "Date added". Otherwise it returns the zero time.
func (d *Document) LastSeen(offset int) time.Time {
	n := d.Root
	for n.Tag != Row {
		i := sort.Search(len(n.Children), func(i int) bool { return n.Children[i].End > offset })
		if i == len(n.Children) || n.Children[i].Start > offset {
			return time.Time{}
		}
		n = n.Children[i]
	}
	return d.rowDate(n)
}

// maxDateColumn bounds the search of a row, which is made for each of its values.
const maxDateColumn = 64

func (d *Document) rowDate(row *Node) (latest time.Time) {
	for _, cell := range row.Children[:min(len(row.Children), maxDateColumn)] {
		if !datesSighting(cell.Header) {
			continue
		}
		if date, err := ParseDate(d.Text[cell.Start:cell.End]); err == nil && date.After(latest) {
			latest = date
		}
	}
	return latest
}

// datesSighting reports whether a column's header says when its rows were seen or listed.
func datesSighting(header string) bool {
	return hasWord(header, "seen", "lastseen", "firstseen", "observed", "dateadded")
}
