package entity

import (
	"strings"
	"unicode"
)

// maxItemWords is the longest name that is proposed only for standing in a list.
const maxItemWords = 3

// nextItem returns the item after a mention (step 1) or before it (step -1) in a
// list: in its sentence, or at the start of the next line. It is nil if there is
// none that is written like a name.
func (t *text) nextItem(m *mention, step int) *mention {
	s := &t.sentences[m.sentence]
	at, inner := m.end, m.end // the next word, and the one whose gap parts it from m
	if step < 0 {
		at, inner = m.first-1, m.first
	}
	if s.first <= at && at < s.end {
		separated := strings.ContainsAny(t.gap(inner), ",/、")
		if key := t.words[at].key; key == "and" || key == "or" {
			separated, at = true, at+step
		}
		if separated {
			return t.itemAt(m.sentence, at, step)
		}
	}
	line := m.sentence + step
	if m.first != s.first || !t.headsLine(m) || line < 0 || line == len(t.sentences) {
		return nil
	}
	if item := t.itemAt(line, t.sentences[line].first, 1); item != nil && t.headsLine(item) {
		return item
	}
	return nil
}

// headsLine reports whether a mention is all of its line, or is set off from the rest.
func (t *text) headsLine(m *mention) bool {
	gap := t.gap(m.end)
	return m.end == t.sentences[m.sentence].end || strings.ContainsAny(gap, ":\t|–—") || gap == " - "
}

// itemAt returns the run of words with capitals that starts or ends at a word.
func (t *text) itemAt(sentence, at, step int) *mention {
	s := &t.sentences[sentence]
	hasCapital := func(i int) bool {
		return s.first <= i && i < s.end && !t.words[i].isValue() && strings.ContainsFunc(t.slice(t.cover(i, i+1)), unicode.IsUpper)
	}
	if !hasCapital(at) {
		return nil
	}
	last := at
	for hasCapital(last+step) && joins(t.gap(max(last, last+step))) {
		if last += step; (last-at)*step == maxItemWords {
			return nil
		}
	}
	first, end := min(at, last), max(at, last)+1
	return &mention{Span: t.cover(first, end), sentence: sentence, first: first, end: end}
}

// eachListed calls visit for the items around a mention in its list, while it returns true.
func (t *text) eachListed(m *mention, visit func(item *mention) bool) {
	const reach = 6 // items
	for _, step := range []int{-1, 1} {
		for item, n := t.nextItem(m, step), 0; item != nil && n < reach && visit(item); n++ {
			item = t.nextItem(item, step)
		}
	}
}

// eachSibling calls visit for each other name that shares a list with one of a thing's places.
func (t *text) eachSibling(th *thing, visit func(*mention)) {
	for _, m := range th.mentions[:min(len(th.mentions), maxPlaces)] {
		t.eachListed(m, func(item *mention) bool {
			for _, other := range t.sentences[item.sentence].within(item.Span, func(o *mention) bool { return o.name != nil && o.name.thing != th }) {
				visit(other)
			}
			return true
		})
	}
}
