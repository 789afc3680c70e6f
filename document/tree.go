package document

import (
	"html"
	"strconv"
	"strings"
)

// HTML returns the simplified tree as HTML, a line for each leaf or row. A
// cell's column header is its title attribute.
func (d *Document) HTML() string {
	var out strings.Builder
	d.writeHTML(&out, d.Root, 0)
	return out.String()
}

func (d *Document) writeHTML(out *strings.Builder, n *Node, depth int) {
	name, indent := string(n.Tag), strings.Repeat(" ", min(depth, 16))
	if n.Tag == Heading {
		name += strconv.Itoa(n.Level)
	}
	if n.Tag != Cell {
		out.WriteString(indent)
	}
	out.WriteString("<" + name)
	if n.Header != "" {
		out.WriteString(` title="` + html.EscapeString(n.Header) + `"`)
	}
	own := n.Own()
	text := html.EscapeString(d.Text[own.Start:own.End])
	if n.Tag != Pre {
		text = strings.ReplaceAll(text, "\n", "<br>")
	}
	out.WriteString(">" + text)
	nested := len(n.Children) > 0 && n.Tag != Row
	if nested {
		out.WriteByte('\n')
	}
	for _, child := range n.Children {
		d.writeHTML(out, child, depth+1)
	}
	if nested {
		out.WriteString(indent)
	}
	out.WriteString("</" + name + ">")
	if n.Tag != Cell {
		out.WriteByte('\n')
	}
}
