package layout

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ctimill/ctimill/document/internal/pdf"
)

// rules are the lines drawn on a sheet, each kind sorted by position.
type rules struct{ horizontal, vertical []rule }

// A rule stands at one coordinate and covers a range of the other.
type rule struct{ at, from, to float32 }

// maxRules of each kind are kept. A page with more is a drawing.
const maxRules = 1000

func newRules(boxes []pdf.Box, angle int16) (r rules) {
	for _, b := range boxes {
		if b = b.Turn(angle); b.Y0 == b.Y1 {
			r.horizontal = append(r.horizontal, rule{round(b.Y0, 1), b.X0, b.X1})
		} else {
			r.vertical = append(r.vertical, rule{round(b.X0, 1), b.Y0, b.Y1})
		}
	}
	return rules{mergeRules(r.horizontal), mergeRules(r.vertical)}
}

// mergeRules sorts rules and joins those that touch end to end.
func mergeRules(all []rule) (merged []rule) {
	slices.SortFunc(all, func(a, b rule) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.from, b.from)) })
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].at == r.at && r.from <= merged[last].to+2 {
			merged[last].to = max(merged[last].to, r.to)
		} else if merged = append(merged, r); len(merged) > maxRules {
			return nil
		}
	}
	return merged
}

// anyRule reports whether a rule stands between lo and hi and covers the range.
func anyRule(sorted []rule, lo, hi, from, to float32) bool {
	for i := sort.Search(len(sorted), func(i int) bool { return sorted[i].at >= lo }); i < len(sorted) && sorted[i].at <= hi; i++ {
		if sorted[i].from <= from && sorted[i].to >= to {
			return true
		}
	}
	return false
}

// wall reports whether a vertical rule stands in gap beside a line. It must be
// taller than the shading that marks a word.
func (r rules) wall(gap interval, y, size float32) bool {
	return anyRule(r.vertical, gap.x0-0.5, gap.x1+0.5, y-1.3*size, y) || anyRule(r.vertical, gap.x0-0.5, gap.x1+0.5, y-0.6*size, y+0.7*size)
}

// floor reports whether a horizontal rule crosses gap between two lines.
func (r rules) floor(gap interval, above, below Line) bool {
	return anyRule(r.horizontal, above.y, below.y-0.5*below.Size, gap.x0-1, gap.x1+1)
}
