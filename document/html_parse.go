package document

import (
	"strings"

	"golang.org/x/net/html"
)

// parseHTML parses a page, without the tags that only style text.
//
// The standard has a parser copy each such tag that is left open into every
// later paragraph, so that a small page could make a tree that fills memory.
func parseHTML(page string) (*html.Node, error) {
	var out strings.Builder
	out.Grow(len(page))
	before, rest, more := strings.Cut(page, "<")
	out.WriteString(before)
	for nodes, outside := 0, true; more; {
		var part string // a tag without its "<", and the text after it
		part, rest, more = strings.Cut(rest, "<")
		name, closes := tagName(part)
		end, attributes := tagEnd(part)
		if !closes || name == "p" || name == "br" { // whose end tags alone make elements
			nodes += 1 + attributes/4
		}
		if nodes > MaxElements {
			return nil, errElements
		}
		switch style := onlyStyles(name); {
		case style && end > 0 && outside:
			out.WriteString(part[end:])
		case name == "code" && end > 0 && !closes:
			out.WriteString("<code>" + part[end:])
		case !closes && (style || name == "code" || name == "a" && (end == 0 || attributes > 12)):
			out.WriteString("<x-" + part)
		default:
			out.WriteByte('<')
			out.WriteString(part)
		}
		outside = end > 0
	}
	root, err := html.Parse(strings.NewReader(out.String()))
	if err != nil {
		return nil, errNesting // with a string to read, the parser's one way to fail
	}
	return root, nil
}

func onlyStyles(name string) bool {
	switch name {
	case "b", "big", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u":
		return true
	}
	return false
}

// tagName returns the name of the tag that follows a "<", and whether it is an end tag.
func tagName(tag string) (name string, closes bool) {
	tag, closes = strings.CutPrefix(tag, "/")
	return strings.ToLower(tag[:max(0, strings.IndexAny(tag, " \t\n\f\r/>"))]), closes
}

// tagEnd returns the length of the tag that follows a "<", or 0 if it does not
// end, and a bound on the number of its attributes.
func tagEnd(tag string) (end, attributes int) {
	for i := 0; i < len(tag); i++ {
		switch c := tag[i]; {
		case c == '>':
			return i + 1, attributes
		case c <= ' ' && i+1 < len(tag) && tag[i+1] > ' ' || c == '/':
			attributes++
		case (c == '"' || c == '\'') && i > 0 && tag[i-1] == '=':
			if i += 1 + strings.IndexByte(tag[i+1:], c); i+1 < len(tag) && tag[i+1] > ' ' && tag[i+1] != '>' {
				attributes++
			}
		}
	}
	return 0, attributes
}
