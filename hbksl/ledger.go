package hbksl

import (
	"cmp"
	"math"
	"slices"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A verdict is the ground on which one mention is kept or rejected.
type verdict struct {
	ground
	evidence *cue
	kind     Kind
}

func (v verdict) kept() bool { return v.confidence > 0.5 }

// outweighs reports whether v is surer than w, either way.
func (v verdict) outweighs(w verdict) bool {
	return math.Abs(v.confidence-0.5) > math.Abs(w.confidence-0.5)+1e-9
}

// An entry is a distinct value with the surest verdict on any of its mentions.
type entry struct {
	verdict
	typ      ioc.Type
	value    string
	mention  *mention // that the verdict is on
	places   []document.Span
	fileName string
}

type identity struct {
	typ   ioc.Type
	value string
}

// A ledger holds the entries of a document.
type ledger struct {
	entries []*entry
	index   map[identity]*entry
}

func newLedger(size int) *ledger { return &ledger{index: make(map[identity]*entry, size)} }

// enter records the verdict on a mention of a value.
func (l *ledger) enter(typ ioc.Type, value string, m *mention, v verdict) {
	e := l.index[identity{typ, value}]
	if e == nil {
		e = &entry{verdict: v, typ: typ, value: value, mention: m}
		l.index[identity{typ, value}] = e
		l.entries = append(l.entries, e)
	}
	kind := moreTelling(e.kind, v.kind)
	if v.outweighs(e.verdict) {
		kind = moreTelling(v.kind, e.kind)
		e.verdict, e.mention = v, m
	}
	e.kind = kind
	e.places = append(e.places, spanOf(m.Candidate))
}

// inOrder returns the entries, and the places of each, in the order of the text.
func (l *ledger) inOrder() []*entry {
	for _, e := range l.entries {
		slices.SortFunc(e.places, func(a, b document.Span) int { return cmp.Compare(a.Start, b.Start) })
	}
	slices.SortStableFunc(l.entries, func(a, b *entry) int { return cmp.Compare(a.places[0].Start, b.places[0].Start) })
	return l.entries
}
