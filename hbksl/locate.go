package hbksl

import (
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A mention is one occurrence of a value with all that the document says near it.
type mention struct {
	ioc.Candidate
	near     description
	sentence *cue   // its own sentence, line or table row
	column   *cue   // its column's header, or nil
	section  *cue   // the heading of the indicators or references that it is under, or nil
	group    *group // nil in prose
	alone    bool   // its line or cell holds little but values
	code     bool   // it is in preformatted text
}

// A group is a run of values in list format.
type group struct {
	key      *cue // its key sentence, or nil
	hosts    int  // how many of its values are a domain or IP address alone on a line
	defanged int  // how many of them are defanged
}

// Limits of what counts as a label, a row and a section.
const (
	maxLabelBytes = 100
	maxLabelWords = 9
	maxRowBytes   = 1500
	// A section that only a line of text heads has no marked end. It ends after
	// this many bytes without a value, so that a table of contents opens none.
	maxSectionGap = 1200
)

// A locator walks a document's sentences and finds each value's key sentence.
//
// Algorithm 1 takes the text of a group's previous sibling, else its parent's,
// else its nearest uncle's. Each of those is the last text before the group,
// so one pass in reading order finds it, whatever the depth of the tree.
type locator struct {
	reader
	structure bool // whether to look beyond a value's own sentence
	values    []ioc.Candidate
	mentions  []mention
	buffer    []token
	prose     int // sentences of prose so far

	lead    document.Span // the last sentence of prose, if no group has followed it
	label   *cue          // the short lines since then
	parted  bool          // text has come since the last value in list format
	group   *group
	section *cue
	level   int // of the section's heading; 0 if it is only a line
	lastEnd int // of the last value or section heading
	columns map[string]*cue
}

// locate returns the mentions of a document in order, and whether it has prose.
func locate(d *document.Document, structure bool) (mentions []mention, prose bool) {
	l := locator{reader: reader{d.Text, make(map[string]term)}, structure: structure, values: ioc.Scan(d.Text), columns: make(map[string]*cue)}
	l.mentions = make([]mention, 0, len(l.values))
	done := 0
	for s := range d.Sentences() {
		if len(l.values) == 0 && l.prose > 0 {
			break
		}
		if s.Start < done {
			continue
		}
		if row := s.Node.Parent; s.Node.Tag == document.Cell && len(row.Children) > 1 && row.End-row.Start <= maxRowBytes {
			s = document.Sentence{Span: row.Span, Node: row}
		}
		l.read(s)
		done = s.End
	}
	return l.mentions, l.prose > 0
}

// read takes in the next sentence, line or row.
func (l *locator) read(s document.Sentence) {
	n := 0
	for n < len(l.values) && l.values[n].Start < s.End {
		n++
	}
	values := l.values[:n]
	l.values = l.values[n:]
	if l.level == 0 && s.Start-l.lastEnd > maxSectionGap {
		l.section = nil
	}
	switch {
	case n > 0:
		l.readValues(s, values)
	case s.Node.Tag == document.Row:
	case s.Node.Tag == document.Heading:
		l.readHeading(s)
	case l.isLabel(s.Span):
		l.readLabel(s)
	case s.Node.Tag != document.Pre:
		l.readProse(s.Span)
	}
}

func (l *locator) cue(s document.Span, values []ioc.Candidate) *cue {
	l.buffer = l.tokens(l.buffer[:0], l.text[s.Start:s.End], s.Start, values)
	return summarize(l.buffer, s)
}

// isLabel reports whether s is a short line of its own that is no sentence.
func (l *locator) isLabel(s document.Span) bool {
	text := l.text[s.Start:s.End]
	spaces := strings.Count(text, " ")
	return len(text) <= maxLabelBytes && spaces < maxLabelWords && (spaces < 4 || !strings.HasSuffix(text, ".")) &&
		(s.Start == 0 || l.text[s.Start-1] == '\n' || l.text[s.Start-1] == '\t' || spaces < 4)
}

func (l *locator) readProse(s document.Span) {
	l.lead, l.label, l.parted = s, nil, true
	l.prose++
}

func (l *locator) readHeading(s document.Sentence) {
	c := l.cue(s.Span, nil)
	if s.Node.Level <= l.level && !c.has(enumerates) {
		l.section, l.level = nil, 0
	}
	l.openSection(c, s.Node.Level)
	l.lead, l.label, l.parted, l.group = document.Span{}, c, true, nil
}

func (l *locator) readLabel(s document.Sentence) {
	c := l.cue(s.Span, nil)
	if len(l.buffer) == 0 {
		return // a page number or a bullet
	}
	l.parted = true
	if s.Node.Tag == document.Pre && strings.ContainsAny(l.text[s.Start:s.End], "=;({") {
		return // code
	}
	if first := l.text[l.buffer[0].Start]; first < 'a' || first > 'z' || c.has(indicates) {
		l.openSection(c, 0)
	}
	if l.label.has(supports) && !c.has(bibliography|cites) {
		// "C2 servers" above "Domains": the lines head the group together.
		if !c.has(hostile | indicates | opposes) {
			c.Span = l.label.Span
		}
		c.sense |= l.label.sense & (supports | hijacked)
		c.kind = moreTelling(c.kind, l.label.kind)
	}
	l.label = c
}

// openSection begins or ends a section if the heading c, which is in the
// buffer, calls for it.
func (l *locator) openSection(c *cue, level int) {
	short := len(l.buffer) <= 3 || level > 0 && len(l.buffer) <= 5
	switch {
	case c.has(indicates), short && c.has(bibliography) && !c.has(supports):
		if l.level == 0 || level > 0 && level < l.level || l.section.has(indicates) != c.has(indicates) {
			l.level = level
		}
		l.section, l.lastEnd = &cue{c.meaning, c.Span}, c.End
	case short && c.has(otherSection) && (level > 0 || l.level == 0):
		l.section, l.level = nil, 0
	}
}

func (l *locator) readValues(s document.Sentence, values []ioc.Candidate) {
	sentence := l.cue(s.Span, values)
	tokens := l.buffer
	l.buffer = nil // the key sentence is read meanwhile
	words := len(tokens) - len(values)
	isRow, code := s.Node.Tag == document.Row, s.Node.Tag == document.Pre
	ended := strings.HasSuffix(l.text[s.Start:s.End], ".")
	listed := isRow || code || words <= 2*len(values) && (words < 3 || !ended) ||
		!ended && (words <= maxLabelWords || tokens[0].value) || s.Node.Tag == document.Item && tokens[0].value
	base := mention{sentence: sentence, code: code}
	if listed {
		base.group = l.currentGroup()
		base.alone = isRow || words <= 2*len(values) || tokens[0].value || tokens[len(tokens)-1].value && words <= 4
	} else {
		l.readProse(s.Span)
	}
	if l.structure {
		base.section = l.section
	}
	cells := s.Node.Children
	for i, t := range tokens {
		if !t.value {
			continue
		}
		m := base
		m.Candidate, values = values[0], values[1:]
		m.near = l.describe(tokens, i, base.near)
		base.near = m.near
		cell := s.Node
		if isRow {
			for len(cells) > 1 && cells[0].End <= m.Start {
				cells = cells[1:]
			}
			cell = cells[0]
		}
		m.column = l.column(cell)
		if m.alone && (m.Type == ioc.Domain || m.Type == ioc.IPv4) {
			m.group.hosts++
			if m.Defanged {
				m.group.defanged++
			}
		}
		l.mentions = append(l.mentions, m)
	}
	l.buffer, l.lastEnd = tokens, s.End
}

// currentGroup returns the group that a line of values joins or begins.
func (l *locator) currentGroup() *group {
	if l.group != nil && !l.parted {
		return l.group
	}
	g := new(group)
	switch {
	case !l.structure:
	case l.label.has(hostile | indicates | opposes | cites | bibliography):
		g.key = l.label
	case l.lead.End > 0:
		g.key = l.cue(l.lead, nil)
		if l.label.has(enumerates) && !g.key.has(hostile|opposes) {
			g.key = l.label
		}
	case l.group != nil && l.group.key.has(hostile|indicates) && !l.group.key.has(opposes):
		g.key = l.group.key // the list goes on after a label that says nothing new
	default:
		g.key = l.label
	}
	l.group, l.lead, l.label, l.parted = g, document.Span{}, nil, false
	return g
}

// column returns the cue of a cell's column header, or nil.
func (l *locator) column(cell *document.Node) *cue {
	if cell.Header == "" || !l.structure {
		return nil
	}
	c, ok := l.columns[cell.Header]
	if !ok {
		c = summarize(l.tokens(nil, cell.Header, 0, nil), document.Span{})
		l.columns[cell.Header] = c
	}
	return c
}
