package document

import "iter"

// Tag is the kind of a [Node], named after its HTML element.
type Tag string

// Body, Div, List, Table and Row hold other nodes. The rest are leaves, which
// hold text. An Item may hold other nodes too, such as a list, after its text.
const (
	Body      Tag = "body"
	Div       Tag = "div"
	Heading   Tag = "h"
	Paragraph Tag = "p"
	Pre       Tag = "pre"
	Margin    Tag = "aside" // a running header or footer
	List      Tag = "ul"
	Item      Tag = "li"
	Table     Tag = "table"
	Row       Tag = "tr"
	Cell      Tag = "td"
)

// A Node is an element of the simplified tree. Its Span covers its own text
// and that of its children. Inside a leaf, a line feed is a break that the
// author made; lines that were only wrapped are joined.
type Node struct {
	Span
	Tag      Tag
	Level    int    // of a Heading, from 1
	Header   string // of a Cell: the header of its column, if the table has one
	Parent   *Node
	Children []*Node
}

// Own returns the text that is n's and not its children's. It is empty but for
// a leaf or an Item.
func (n *Node) Own() Span {
	if len(n.Children) > 0 {
		return Span{Start: n.Start, End: max(n.Start, n.Children[0].Start-1)}
	}
	return n.Span
}

// All yields n and the nodes below it, in the order of the text.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}
