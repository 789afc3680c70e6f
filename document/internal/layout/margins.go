package layout

import (
	"slices"
	"strconv"
	"strings"
)

// A recurrence identifies a row from page to page: by its place and its text,
// in which one number may rise with the page's.
type recurrence struct {
	y          float32
	text, rest string // before and after the number
	offset     int    // of the number from the page's
}

// takeMargins moves running headers and footers out of the rows of the sheets.
// A page's bare number is dropped.
func takeMargins(sheets []*sheet) {
	sheets = slices.DeleteFunc(slices.Clone(sheets), func(s *sheet) bool { return !s.main })
	counts := map[recurrence]int{}
	for _, s := range sheets {
		for _, i := range slices.Concat(s.edge(0, 1), s.edge(len(s.rows)-1, -1)) {
			for _, key := range s.recurrences(i) {
				counts[key]++
			}
		}
	}
	needed := max(2, min(3, (len(sheets)+1)/2))
	for _, s := range sheets {
		var drop []int
		for side, edge := range [][]int{s.edge(0, 1), s.edge(len(s.rows)-1, -1)} {
			// Only the rows up to one that stands clear of the body are margin.
			var keys []recurrence
			for _, i := range edge {
				all := s.recurrences(i)
				best := slices.MaxFunc(all, func(a, b recurrence) int { return counts[a] - counts[b] })
				if counts[best] < needed {
					break
				}
				keys = append(keys, best)
			}
			for len(keys) > 0 && !s.standsClear(edge[len(keys)-1], side == 0) {
				keys = keys[:len(keys)-1]
			}
			for j, key := range keys {
				if !onlyNumbers(key.text + key.rest) {
					s.margins[side] = append(s.margins[side], Block{Kind: Margin, Lines: []Line{s.rows[edge[j]].line()}})
				}
			}
			drop = append(drop, edge[:len(keys)]...)
		}
		slices.Reverse(s.margins[1])
		for _, i := range drop {
			s.rows[i] = nil
		}
		s.rows = slices.DeleteFunc(s.rows, func(r row) bool { return r == nil })
	}
}

// edge returns the indices of the few rows, from first on, that lie in the
// outer part of the sheet.
func (s *sheet) edge(first, step int) (indices []int) {
	band := 0.15 * (s.box.Y1 - s.box.Y0)
	for i := first; i >= 0 && i < len(s.rows) && len(indices) < 5; i += step {
		if y := s.rows[i][0].y; step > 0 && y > s.box.Y0+band || step < 0 && y < s.box.Y1-band {
			break
		}
		indices = append(indices, i)
	}
	return indices
}

// standsClear reports whether there is more than a line's space between row i
// and the next one inwards.
func (s *sheet) standsClear(i int, top bool) bool {
	j := i - 1
	if top {
		j = i + 1
	}
	if j < 0 || j == len(s.rows) {
		return true
	}
	a, b := s.rows[i][0], s.rows[j][0]
	return abs(a.y-b.y) > 1.7*min(a.Size, b.Size) || !sameSize(a, b)
}

func (s *sheet) recurrences(i int) []recurrence {
	l := s.rows[i].line()
	y := round(l.y-s.box.Y0, 4)
	keys := []recurrence{{y: y, text: l.Text}}
	start := 0
	for word := range strings.FieldsFuncSeq(l.Text, func(r rune) bool { return strings.ContainsRune(" /|-–()[]", r) }) {
		start += strings.Index(l.Text[start:], word)
		if n, err := strconv.Atoi(strings.TrimSuffix(word, ".")); err == nil && len(keys) < 12 {
			keys = append(keys, recurrence{y, l.Text[:start], l.Text[start+len(word):], n - s.page})
		}
		start += len(word)
	}
	return keys
}

// onlyNumbers reports whether text says no more than "Page 3 of 12".
func onlyNumbers(text string) bool {
	return len(text) < 20 && strings.Trim(strings.ToLower(text), "page of0123456789/|-–()[]") == ""
}
