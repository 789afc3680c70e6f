package document

import (
	"bytes"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// A builder writes a document's text and tree together. Every reader ends in
// one, so that all formats follow the same conventions.
type builder struct {
	text         []byte
	root         *Node
	node         *Node // the innermost open node
	links        []Link
	declarations []Declaration
	listed       int // cells in the tables of a structured file
	sightings    []sighting
	made         time.Time // when the file was, if it says so
	space        bool      // white space was seen since the last character
}

func newBuilder() *builder {
	root := &Node{Tag: Body}
	return &builder{root: root, node: root}
}

// open starts a node inside the open one.
func (b *builder) open(tag Tag) *Node {
	parent := b.node
	if tag == Cell && len(parent.Children) > 0 {
		b.text = append(b.text, '\t')
	} else if len(parent.Children) == 0 && len(b.text) > parent.Start {
		b.trim()
		b.text = append(b.text, '\n') // ends an item's own text
	}
	b.node = &Node{Span: Span{Start: len(b.text)}, Tag: tag, Parent: parent}
	parent.Children = append(parent.Children, b.node)
	b.space = false
	return b.node
}

// close ends the open node. A node without text is dropped, unless it is a
// cell, which keeps the others in their columns.
func (b *builder) close() {
	n := b.node
	b.node, b.space = n.Parent, false
	if len(n.Children) > 0 {
		n.End = n.Children[len(n.Children)-1].End
	} else {
		b.text = b.text[:n.Start+len(bytes.TrimRight(b.text[n.Start:], " \t\n"))]
		n.End = len(b.text)
	}
	b.clipLinks()
	switch {
	case n.Tag == Cell:
	case n.End-n.Start == 0 || n.Tag == Row && n.End-n.Start == len(n.Children)-1:
		b.text = b.text[:n.Start]
		siblings := n.Parent.Children
		n.Parent.Children = siblings[:len(siblings)-1]
	case len(n.Children) == 0 || n.Tag == Row:
		b.text = append(b.text, '\n')
	case n.Tag == Div && len(n.Children) == 1:
		n.Children[0].Parent = n.Parent
		n.Parent.Children[len(n.Parent.Children)-1] = n.Children[0]
	}
}

// trim removes white space from the end of the open node's text.
func (b *builder) trim() {
	b.text = b.text[:b.node.Start+len(bytes.TrimRight(b.text[b.node.Start:], " \t\n"))]
	b.clipLinks()
}

func (b *builder) clipLinks() {
	for i := len(b.links) - 1; i >= 0 && b.links[i].End > len(b.text); i-- {
		if b.links[i].End = len(b.text); b.links[i].Start >= len(b.text) {
			b.links = b.links[:i]
		}
	}
}

// leaf adds a node that holds text, whose line feeds are kept.
func (b *builder) leaf(tag Tag, text string) *Node {
	n := b.open(tag)
	if tag == Pre {
		b.verbatim(text)
	} else {
		for line := range strings.SplitSeq(text, "\n") {
			b.lineBreak()
			b.words(line)
		}
	}
	b.close()
	return n
}

func (b *builder) atLineStart() bool {
	return len(b.text) == b.node.Start || b.text[len(b.text)-1] == '\n'
}

// words adds text in which each run of white space is one space.
func (b *builder) words(s string) {
	for i := 0; i < len(s); {
		j := i
		for j < len(s) && (isGraphic(s[j]) || s[j] == ' ' && j > i && j+1 < len(s) && isGraphic(s[j+1])) {
			j++
		}
		piece := s[i:j]
		if j == i {
			r, size := utf8.DecodeRuneInString(s[i:])
			j += size
			b.space = b.space || unicode.IsSpace(r)
			piece = printable(r, s[i:j])
		}
		if piece != "" {
			if b.space && !b.atLineStart() {
				b.text = append(b.text, ' ')
			}
			b.text, b.space = append(b.text, piece...), false
		}
		i = j
	}
}

func isGraphic(c byte) bool { return c > ' ' && c < 0x7f }

// piece adds a line as [wrap.Join] returns it, with what joins it to the next.
func (b *builder) piece(s string) {
	if b.words(s); strings.HasSuffix(s, "\n") {
		b.lineBreak()
	}
}

// verbatim adds text with its white space, but for blank lines at the start of a node.
func (b *builder) verbatim(s string) {
	for i, r := range s {
		switch {
		case r == '\n' && len(b.text) == b.node.Start, r == '\r':
		case r == '\n' || r == '\t' || r >= ' ' && r < 0x7f:
			b.text = append(b.text, byte(r))
		case unicode.IsSpace(r):
			b.text = append(b.text, ' ')
		case r == utf8.RuneError:
			b.text = utf8.AppendRune(b.text, r)
		default:
			b.text = append(b.text, printable(r, s[i:i+utf8.RuneLen(r)])...)
		}
	}
}

// printable returns what stands in the text for r, which is spelled s.
// Controls, soft hyphens and zero-width spaces vanish, and ligatures open.
func printable(r rune, s string) string {
	switch {
	case r == utf8.RuneError:
		return "\ufffd"
	case unicode.IsSpace(r), unicode.IsControl(r), r == 0xad, r == 0x200b, r == 0x2060, r == 0xfeff:
		return ""
	case r >= 'ﬀ' && r <= 'ﬆ':
		return [...]string{"ff", "fi", "fl", "ffi", "ffl", "st", "st"}[r-'ﬀ']
	}
	return s
}

// lineBreak adds a break that the author made.
func (b *builder) lineBreak() {
	if !b.atLineStart() {
		b.text = append(b.text, '\n')
	}
}

// link marks the text from start on as a link.
func (b *builder) link(start int, target string) {
	if len(b.links) > 0 {
		start = max(start, b.links[len(b.links)-1].End)
	}
	end := len(b.text)
	for start < end && b.text[start] <= ' ' {
		start++
	}
	for start < end && b.text[end-1] <= ' ' {
		end--
	}
	if start < end && target != "" {
		b.links = append(b.links, Link{Span{Start: start, End: end}, target})
	}
}

// declare records what the file says of the values in n, which has just been added.
func (b *builder) declare(n *Node, indicator bool, reason string) *Node {
	if n.End > n.Start {
		b.declarations = append(b.declarations, Declaration{n.Span, indicator, reason})
	}
	return n
}

// graft moves the content of d to the end of the body.
func (b *builder) graft(d *Document) {
	shift := func(s *Span) { s.Start, s.End = s.Start+len(b.text), s.End+len(b.text) }
	for n := range d.Root.All() {
		shift(&n.Span)
	}
	for _, n := range d.Root.Children {
		n.Parent, b.root.Children = b.root, append(b.root.Children, n)
	}
	for i := range d.Links {
		shift(&d.Links[i].Span)
	}
	for i := range d.Declarations {
		shift(&d.Declarations[i].Span)
	}
	for i := range d.sightings {
		shift(&d.sightings[i].Span)
	}
	b.text, b.links = append(b.text, d.Text...), append(b.links, d.Links...)
	b.declarations, b.sightings = append(b.declarations, d.Declarations...), append(b.sightings, d.sightings...)
}

// content ends the work, and returns meta with what was built.
func (b *builder) content(meta Document) *Document {
	d := &meta
	d.Text, d.Root, d.Links, d.Declarations, d.sightings = string(b.text), b.root, b.links, b.declarations, b.sightings
	d.Root.End, d.split = len(d.Text), new(splitOnce)
	return d
}

// document ends the work, and takes from the text what meta lacks.
func (b *builder) document(meta Document) *Document {
	d, made := b.content(meta), b.made
	d.describe(made)
	return d
}
