package document

import (
	"cmp"
	"encoding/xml"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// readWord adds the body of a DOCX file, then its notes, headers and footers.
func (f *officeFile) readWord(main string, related []relationship, meta *Document) (*builder, error) {
	if err := f.readStyles(related); err != nil {
		return nil, err
	}
	body, margins := &html.Node{Type: html.DocumentNode}, &html.Node{Type: html.DocumentNode}
	if err := f.convertWith(main, body, "footnotes", "endnotes"); err != nil {
		return nil, err
	}
	for _, r := range related {
		if r.kind == "header" || r.kind == "footer" {
			if err := f.convert(r.target, margins); err != nil {
				return nil, err
			}
		}
	}
	meta.markFromPage(body)
	meta.markFromPage(margins)
	b := simplify(body, "")
	for line := range strings.Lines(string(simplify(margins, "").text)) {
		b.leaf(Margin, line)
	}
	return b, f.markFromRelated(main, meta)
}

// readStyles finds the styles of headings, lists and code. A style's name is
// English whatever the language of its id.
func (f *officeFile) readStyles(related []relationship) error {
	for _, r := range related {
		if r.kind != "styles" {
			continue
		}
		id := ""
		return f.tokens(r.target, func(token xml.Token) {
			switch e, _ := token.(xml.StartElement); e.Name.Local {
			case "style":
				id, f.nodes = xmlAttr(e, "styleId"), f.nodes+1
			case "name":
				f.styles[id] = styleElement(xmlAttr(e, "val"))
			case "basedOn":
				f.styles[id] = cmp.Or(f.styles[id], f.styles[xmlAttr(e, "val")])
			case "outlineLvl":
				f.styles[id] = cmp.Or(f.styles[id], outlineElement(xmlAttr(e, "val")))
			}
		})
	}
	return nil
}

// styleElement returns the HTML element for a style's name, or "".
func styleElement(name string) string {
	name = strings.ToLower(strings.ReplaceAll(name, " ", ""))
	switch level, heading := strings.CutPrefix(name, "heading"); {
	case heading && len(level) == 1 && level >= "1" && level <= "9":
		return "h" + min(level, "6")
	case name == "title":
		return "h1"
	case strings.HasPrefix(name, "listbullet") || strings.HasPrefix(name, "listnumber"):
		return "li"
	case strings.HasSuffix(name, "code") || strings.Contains(name, "preformatted"):
		return "pre"
	}
	return ""
}

// outlineElement returns the heading for an outline level, of which 9 is body text.
func outlineElement(level string) string {
	if n, err := strconv.Atoi(level); err == nil && n >= 0 && n < 9 {
		return "h" + strconv.Itoa(min(n+1, 6))
	}
	return ""
}
