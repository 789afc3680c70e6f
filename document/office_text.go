package document

import (
	"cmp"
	"encoding/xml"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A textConverter turns a part of WordprocessingML into HTML elements. It serves
// for DrawingML too, whose paragraphs, runs and tables have the same names.
type textConverter struct {
	*officeFile
	links  map[string]string
	node   *html.Node // the open element
	open   []bool     // for each open XML element, whether it opened an HTML one
	skip   int        // the depth inside an element that is not shown
	inText bool
	hidden bool // the run is
	title  bool // the shape is its slide's
}

// convert appends the content of the named part to parent.
func (f *officeFile) convert(name string, parent *html.Node) error {
	related, err := f.relationships(name)
	if err != nil {
		return err
	}
	c := textConverter{officeFile: f, links: map[string]string{}, node: parent}
	for _, r := range related {
		c.links[r.id] = r.target
	}
	return f.tokens(name, func(token xml.Token) {
		switch token := token.(type) {
		case xml.StartElement:
			c.start(token)
		case xml.EndElement:
			c.end()
		case xml.CharData:
			if c.inText {
				c.write(string(token))
			}
		}
	})
}

// convertWith appends the named part, and then its related parts of the given kinds.
func (f *officeFile) convertWith(name string, parent *html.Node, kinds ...string) error {
	related, err := f.relationships(name)
	if err != nil {
		return err
	}
	err = f.convert(name, parent)
	for _, r := range related {
		if err == nil && slices.Contains(kinds, r.kind) {
			err = f.convert(r.target, parent)
		}
	}
	return err
}

func (c *textConverter) start(e xml.StartElement) {
	// Deleted text, the formatting before a change, and a text box's second copy.
	name, value := e.Name.Local, xmlAttr(e, "val")
	if c.skip > 0 || name == "del" || name == "moveFrom" || name == "pPrChange" || name == "rPrChange" || name == "Fallback" || name == "tabs" || name == "tabLst" ||
		name == "fld" && xmlAttr(e, "type") == "slidenum" {
		c.skip++
		return
	}
	on, before := value != "0" && value != "false" && value != "off", c.node
	switch name {
	case "p", "tr":
		if c.push(name); c.title {
			c.restyle("h2")
		}
	case "tbl":
		c.push("table")
	case "tc":
		if c.node.Data == "tr" && attr(c.node, "header") != "" {
			c.push("th")
		} else {
			c.push("td")
		}
	case "hyperlink":
		c.push("a")
		c.set("href", c.links[xmlAttr(e, "id")])
	case "tblHeader":
		if on {
			c.set("header", "yes")
		}
	case "gridSpan":
		c.set("colspan", value)
	case "vMerge":
		if value != "restart" {
			c.set(continuesAbove, "yes")
		}
	case "sp", "graphicFrame": // a shape on a slide
		c.title = false
	case "ph":
		c.title = xmlAttr(e, "type") == "title" || xmlAttr(e, "type") == "ctrTitle"
	case "pStyle":
		c.restyle(cmp.Or(c.styles[value], styleElement(value)))
	case "outlineLvl":
		c.restyle(outlineElement(value))
	case "numId":
		if on {
			c.restyle("li")
		}
	case "r":
		c.hidden = false
	case "vanish":
		c.hidden = on
	case "t":
		c.inText = true
	case "tab", "ptab", "footnoteReference":
		c.write(" ")
	case "noBreakHyphen":
		c.write("-")
	case "textpath", "docPr", "cNvPr", "imagedata": // a watermark, or what a picture shows
		if words := xmlAttr(e, "string") + "\n" + xmlAttr(e, "descr") + "\n" + xmlAttr(e, "title") + "\n" + xmlAttr(e, "name"); namesTLP(words) {
			c.node.AppendChild(&html.Node{Type: html.ElementNode, Data: "img", DataAtom: atom.Img, Attr: []html.Attribute{{Key: "alt", Val: words}}})
			c.nodes++
		}
	case "br", "cr":
		c.push("br")
	}
	c.open = append(c.open, c.node != before)
}

func (c *textConverter) end() {
	if c.skip > 0 {
		c.skip--
		return
	}
	last := len(c.open) - 1
	opened, e := c.open[last], c.node
	if c.open, c.inText = c.open[:last], false; !opened {
		return
	}
	c.node = e.Parent
	switch previous := e.PrevSibling; {
	case e.Data == "li":
		if c.node.RemoveChild(e); previous == nil || previous.DataAtom != atom.Ul {
			previous = &html.Node{Type: html.ElementNode, Data: "ul", DataAtom: atom.Ul}
			c.node.AppendChild(previous)
		}
		previous.AppendChild(e)
	case e.Data == "pre" && previous != nil && previous.DataAtom == atom.Pre: // each line of a listing is a paragraph
		c.node.RemoveChild(e)
		previous.AppendChild(e)
	}
}

func (c *textConverter) push(name string) {
	e := &html.Node{Type: html.ElementNode, Data: name, DataAtom: atom.Lookup([]byte(name))}
	c.node.AppendChild(e)
	c.node = e
	c.nodes++
}

func (c *textConverter) set(key, value string) {
	if attr(c.node, key) == "" && value != "" {
		c.node.Attr = append(c.node.Attr, html.Attribute{Key: key, Val: value})
	}
}

// restyle turns the open paragraph into the named element, if it is still plain.
func (c *textConverter) restyle(name string) {
	if name != "" && c.node.DataAtom == atom.P {
		c.node.Data, c.node.DataAtom = name, atom.Lookup([]byte(name))
	}
}

func (c *textConverter) write(text string) {
	if !c.hidden {
		c.node.AppendChild(&html.Node{Type: html.TextNode, Data: text})
		c.nodes++
	}
}
