package document

// Tag is the kind of a [Node], named after its HTML element.
type Tag string

// Body, Div, List, Table and Row hold other nodes. The rest are leaves, which
// hold text, but for an Item with a list inside it.
const (
	Body      Tag = "body"
	Div       Tag = "div"
	Heading   Tag = "h"
	Paragraph Tag = "p"
	Pre       Tag = "pre"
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
