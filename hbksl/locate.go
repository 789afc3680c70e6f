package hbksl

import (
	"cmp"
	"iter"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// A mention is one occurrence of a value with all that the document says near it.
type mention struct {
	ioc.Candidate
	near     description
	sentence *cue   // its own sentence, line or table row
	word     int    // its index among the words of that
	previous *cue   // in prose, the sentence or heading before, or nil
	column   *cue   // its column's header, or nil
	section  *cue   // the heading of the indicators or references that it is under, or nil
	group    *group // nil in prose
	company  *company
	alone    bool // its line or cell holds little but values
	margin   bool // it is in a running header or footer
	code     bool // it is in preformatted text
}

// key returns the key sentence of the mention's group, or nil.
func (m *mention) key() *cue {
	if m.group == nil {
		return nil
	}
	return m.group.key
}

// A group is a run of values in list format.
type group struct {
	key   *cue // its key sentence, or nil
	label *cue // the short line above it, or nil
	hosts int  // how many of its values are a domain or IP address alone on a line
	// between is set if only a line without a colon parts it from the group before.
	between bool
	files   int // how many are the name of a file
}

// Limits of what counts as a label, a row and a section.
const (
	maxLabelBytes = 100
	maxLabelWords = 9
	maxCellLabel  = 4 // words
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
	prose     int // sentences of prose and lines of code so far

	lead    document.Span // the last sentence of prose, if no group has followed it
	leadCue *cue          // its cue, if read already
	label   *cue          // the short lines since then
	parted  bool          // text has come since the last value in list format
	group   *group
	section *cue
	level   int // of the section's heading; 0 if it is only a line
	lastEnd int // of the last value or section heading
	columns map[string]*cue
}

// locate returns the mentions of a document in order, and whether it is a bare
// list, with next to no prose.
func locate(d *document.Document, r reader, structure bool) (mentions []mention, bare bool) {
	l := locator{reader: r, structure: structure, values: candidates(d), columns: make(map[string]*cue)}
	l.mentions = make([]mention, 0, len(l.values))
	done := 0
	for s := range passages(d) {
		if len(l.values) == 0 && !l.bare() {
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
	return l.mentions, l.bare()
}

// passages yields the sentences of d and, in their places, its running headers
// and footers, since a line of indicators at the foot of a page can pass for one.
func passages(d *document.Document) iter.Seq[document.Sentence] {
	return func(yield func(document.Sentence) bool) {
		var margins []*document.Node
		for n := range d.Root.All() {
			if n.Tag == document.Margin && n.End > n.Start {
				margins = append(margins, n)
			}
		}
		upTo := func(offset int) bool {
			for ; len(margins) > 0 && margins[0].Start < offset; margins = margins[1:] {
				if !yield(document.Sentence{Span: margins[0].Span, Node: margins[0]}) {
					return false
				}
			}
			return true
		}
		for s := range d.Sentences() {
			if !upTo(s.Start) || !yield(s) {
				return
			}
		}
		upTo(len(d.Text))
	}
}

func (l *locator) bare() bool { return l.prose <= min(len(l.mentions)/8, 3) }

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
		s.Start = min(s.Start, values[0].Start)
		l.readValues(s, values)
	case s.Node.Tag == document.Row || s.Node.Tag == document.Margin:
	case s.Node.Tag == document.Heading:
		l.readHeading(s)
	case l.isLabel(s.Span):
		l.readLabel(s)
	case s.Node.Tag == document.Pre:
		l.prose++
	default:
		l.readProse(s.Span, nil)
	}
}

func (l *locator) cue(s document.Span, values []ioc.Candidate) *cue {
	room := make([]token, 0, min((s.End-s.Start)/6, 64)+len(values)+1)
	c := summarize(l.tokens(room, l.text[s.Start:s.End], s.Start, values), s)
	if strings.HasSuffix(l.text[s.Start:s.End], ":") {
		c.sense |= announces
	}
	return c
}

// isLabel reports whether s is a short line of its own that is no sentence.
func (l *locator) isLabel(s document.Span) bool {
	text := l.text[s.Start:s.End]
	spaces := strings.Count(text, " ")
	return len(text) <= maxLabelBytes && spaces < maxLabelWords && (spaces < 4 || !strings.HasSuffix(text, ".")) &&
		(s.Start == 0 || l.text[s.Start-1] == '\n' || l.text[s.Start-1] == '\t' || spaces < 4)
}

// readProse takes a sentence with its cue, or nil to read it only if a group follows.
func (l *locator) readProse(s document.Span, c *cue) {
	l.lead, l.leadCue, l.label, l.parted = s, c, nil, true
	l.prose++
}

func (l *locator) readHeading(s document.Sentence) {
	c := l.cue(s.Span, nil)
	c.sense |= announces
	if s.Node.Level <= l.level && !c.has(enumerates) {
		l.section, l.level = nil, 0
	}
	l.openSection(c, s.Node.Level)
	l.lead, l.leadCue, l.label, l.parted, l.group = document.Span{}, nil, c, true, nil
}

func (l *locator) readLabel(s document.Sentence) {
	c := l.cue(s.Span, nil)
	if len(c.words) == 0 {
		return // a page number or a bullet
	}
	l.parted = true
	if s.Node.Tag == document.Pre && strings.ContainsAny(l.text[s.Start:s.End], "=;({") {
		l.prose++
		return
	}
	if len(c.words) <= 4 && !strings.Contains(l.text[s.Start:s.End], ": ") {
		c.sense |= announces
	}
	if isCapitalized(l.text[c.words[0].Start:]) || c.has(indicates) && len(c.words) <= 3 {
		l.openSection(c, 0)
	}
	// After "MD5" it is one of the headers of a table that has lost its columns.
	if c.names = leadingWords(c.words).names; l.label.has(namesHash) || len(c.words) > 4 || c.names == otherDigits && len(c.words) > 2 {
		c.names = ""
	}
	if l.label.has(supports) && !c.has(bibliography|cites) {
		// "C2 servers" above "Domains": the lines head the group together.
		if !c.has(hostile | indicates | opposes) {
			c.Span = l.label.Span
		}
		c.sense |= l.label.sense & (supports | hijacked | announces)
		c.qualifies |= l.label.qualifies & hijacked
		c.kind = moreTelling(c.kind, l.label.kind)
	}
	l.label = c
}

// openSection begins or ends a section if the heading c calls for it.
func (l *locator) openSection(c *cue, level int) {
	short := len(c.words) <= 3 || level > 0 && len(c.words) <= 5
	switch {
	case c.has(indicates) && !c.has(cites), short && c.has(bibliography) && !c.has(supports):
		if l.level == 0 || level > 0 && level < l.level || l.section.has(indicates) != c.has(indicates) {
			l.level = level
		}
		l.section, l.lastEnd = &cue{meaning: c.meaning, Span: c.Span, words: c.words}, c.End
	case l.level == 0 && l.opensAppendix(c):
		l.section, l.group = nil, nil
	case short && c.has(otherSection) && (level > 0 || l.level == 0):
		l.section, l.level = nil, 0
	}
}

// opensAppendix reports whether the heading c begins an appendix whose title
// promises no indicators.
func (l *locator) opensAppendix(c *cue) bool {
	return len(c.words) > 3 && c.words[0].stem == "appendix" && !c.has(supports|contacts|namesFile)
}

func (l *locator) readValues(s document.Sentence, values []ioc.Candidate) {
	base := mention{sentence: l.cue(s.Span, values), code: s.Node.Tag == document.Pre, margin: s.Node.Tag == document.Margin}
	tokens := base.sentence.words
	switch {
	case base.margin:
	case l.inListFormat(s, tokens, len(values)):
		base.group = l.currentGroup()
	default:
		if l.structure {
			base.previous = cmp.Or(l.label, l.leadSentence())
		}
		l.readProse(s.Span, base.sentence)
	}
	if l.structure {
		base.section = l.section
	}
	first := len(l.mentions)
	var remarks meaning // of a row's cells without a value
	for cell, span := range cells(s.Node, tokens) {
		base.alone = base.group != nil && mostlyValues(tokens[span.Start:span.End])
		base.column = l.column(cell)
		before := len(l.mentions)
		for i := span.Start; i < span.End; i++ {
			if tokens[i].value {
				base.Candidate, base.word, values = values[0], i, values[1:]
				base.near = l.describe(tokens, i, base.near)
				l.add(base)
			}
		}
		if len(l.mentions) == before && !base.column.has(victim|imitates) {
			remarks.sense |= nounPhrase(tokens[span.Start:span.End]).sense
			if n := span.End - span.Start; n > 0 && n <= maxCellLabel {
				remarks.names = moreExact(remarks.names, leadingWords(tokens[span.Start:span.End]).names)
			}
		}
	}
	// A remark anywhere in a row is about its value, if there is only one.
	if row := l.mentions[first:]; len(row) == 1 {
		if row[0].near.names = moreExact(row[0].near.names, remarks.names); remarks.sense&hostile == 0 {
			row[0].near.sense |= remarks.sense & (legitimate | hijacked)
		}
	}
	l.lastEnd = s.End
}

// cells yields the cells of a row, or any other node itself, each with its
// range of tokens.
func cells(n *document.Node, tokens []token) iter.Seq2[*document.Node, document.Span] {
	return func(yield func(*document.Node, document.Span) bool) {
		if n.Tag != document.Row {
			yield(n, document.Span{End: len(tokens)})
			return
		}
		var span document.Span
		for k, cell := range n.Children {
			for span.Start = span.End; span.End < len(tokens) && (tokens[span.End].Start < cell.End || k == len(n.Children)-1); {
				span.End++
			}
			if !yield(cell, span) {
				return
			}
		}
	}
}

func (l *locator) add(m mention) {
	if m.group != nil && m.Type == ioc.FileName {
		m.group.files++
	}
	if m.alone && (m.Type == ioc.Domain || m.Type == ioc.IPv4) {
		m.group.hosts++
	}
	l.mentions = append(l.mentions, m)
}

// inListFormat tells a line of a list, table or program from a sentence.
func (l *locator) inListFormat(s document.Sentence, tokens []token, values int) bool {
	words, last := len(tokens)-values, l.text[s.End-1]
	switch tag := s.Node.Tag; {
	case tag == document.Row || tag == document.Pre || tag == document.Item && tokens[0].value:
		return true
	case last == '.' || last == ':':
		return words < 3 || words <= values
	}
	return words <= max(2*values, maxLabelWords) || tokens[0].value
}

// mostlyValues reports whether a line or cell gives values, with at most a
// label before them or a description after.
func mostlyValues(tokens []token) bool {
	values := 0
	for _, t := range tokens {
		if t.value {
			values++
		}
	}
	words := len(tokens) - values
	return values > 0 && (words <= 2*values || tokens[0].value || tokens[len(tokens)-1].value && words <= 4)
}

// currentGroup returns the group that a line of values joins or begins.
func (l *locator) currentGroup() *group {
	if l.group != nil && !l.parted {
		return l.group
	}
	g := new(group)
	if l.structure {
		g.label = l.label
		g.between = l.group != nil && l.label != nil && l.lead.End == 0 && l.text[l.label.End-1] != ':' && !l.label.has(enumerates|indicates)
	}
	switch {
	case !l.structure:
	case l.label.has(hostile | indicates | opposes | cites | bibliography):
		g.key = l.label
	case l.lead.End > 0:
		if g.key = l.leadSentence(); l.label.has(enumerates) && !g.key.has(hostile|opposes) {
			g.key = l.label
		}
	case l.group != nil && l.group.key.has(hostile|indicates) && !l.group.key.has(opposes):
		g.key = l.group.key // the list goes on after a label that says nothing new
	default:
		g.key = l.label
	}
	l.group, l.lead, l.leadCue, l.label, l.parted = g, document.Span{}, nil, nil, false
	return g
}

// leadSentence returns the last sentence of prose, or nil if a group has followed it.
func (l *locator) leadSentence() *cue {
	if l.leadCue == nil && l.lead.End > 0 {
		l.leadCue = l.cue(l.lead, nil)
	}
	return l.leadCue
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
