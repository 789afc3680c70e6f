package document

import (
	"encoding/hex"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// readHTML reads the main content of a page that came from address, and was
// saved at the given time if that is known.
func readHTML(text, address string, saved time.Time) (*Document, error) {
	page, err := parseHTML(text)
	if err != nil {
		return nil, err
	}
	meta := pageMetadata(page, address)
	meta.markFromPage(page)
	keepMainContent(page, hostOf(meta.URL))
	b := simplify(page, meta.URL)
	b.made = saved
	return b.document(meta), nil
}

// simplify starts a document from a tree of HTML elements that came from address.
func simplify(root *html.Node, address string) *builder {
	s := simplifier{builder: newBuilder()}
	s.base, _ = url.Parse(address)
	s.children(root)
	s.endLoose()
	return s.builder
}

// A simplifier maps HTML elements to the few tags of the simplified tree.
type simplifier struct {
	*builder
	base  *url.URL
	loose bool // the open node is a paragraph made for text that stands in a container
	flat  int  // how many open elements turn the blocks inside them into lines
	pre   int  // how many open elements keep white space

	everything bool // also write what is no text of the document, in search of a marking
}

func (s *simplifier) children(e *html.Node) {
	for child := range e.ChildNodes() {
		switch child.Type {
		case html.TextNode:
			s.write(child.Data)
		case html.ElementNode:
			if s.everything {
				s.anyElement(child)
			} else if !unseen(child) {
				s.element(child)
			}
		case html.CommentNode:
			if s.everything && namesTLP(child.Data) {
				s.line(child.Data)
			}
		}
	}
}

// inText reports whether text can go into the open node.
func (s *simplifier) inText() bool {
	return s.loose || s.flat > 0 || s.node.Tag == Item && len(s.node.Children) == 0
}

func (s *simplifier) write(text string) {
	if !s.inText() {
		if strings.TrimSpace(text) == "" {
			return
		}
		if s.node.Tag == List {
			s.open(Item)
		} else {
			s.open(Paragraph)
		}
		s.loose = true
	}
	if s.pre > 0 {
		s.verbatim(text)
	} else {
		s.words(text)
	}
}

func (s *simplifier) endLoose() {
	if s.loose {
		s.close()
		s.loose = false
	}
}

func (s *simplifier) element(e *html.Node) {
	tag := blockTag(e)
	switch {
	case tag == "":
		s.inline(e)
	case s.flat > 0 || s.node.Tag == Item && !s.loose && s.inText() && (tag == Paragraph || tag == Div):
		s.asLines(e, tag)
	case tag == Table:
		s.endLoose()
		s.tableElement(e)
	case tag == Paragraph: // which may hold blocks, whatever the standard says
		s.endLoose()
		s.children(e)
		s.endLoose()
	case tag == Heading || tag == Pre:
		s.endLoose()
		if n := s.open(tag); tag == Heading {
			n.Level = int(e.Data[1] - '0')
		}
		s.flatten(e, tag)
		s.close()
	default:
		s.endLoose()
		if tag == Row || tag == Cell {
			tag = Div // of a table that only lays out the page
		}
		s.open(tag)
		s.children(e)
		s.endLoose()
		s.close()
	}
}

// flatten writes all that is in e into the open leaf.
func (s *simplifier) flatten(e *html.Node, tag Tag) {
	flat, pre := s.flat, s.pre
	if s.flat++; tag == Pre {
		s.pre++
	}
	s.children(e)
	s.flat, s.pre = flat, pre
}

// asLines writes a block inside a leaf.
func (s *simplifier) asLines(e *html.Node, tag Tag) {
	if tag == Cell {
		s.write(" ")
		s.children(e)
		return
	}
	s.lineBreak()
	if s.flat > 0 {
		s.flatten(e, tag)
	} else {
		s.children(e)
	}
	if s.inText() {
		s.lineBreak()
	}
}

func (s *simplifier) inline(e *html.Node) {
	if style := attr(e, "style"); style != "" && zeroSize().MatchString(style) && e.FirstChild == e.LastChild && e.FirstChild != nil && e.FirstChild.Type == html.TextNode {
		return
	}
	if address := protectedMailbox(e); address != "" {
		s.write(address)
		return
	}
	switch e.DataAtom {
	case atom.Br:
		if s.inText() {
			s.lineBreak()
		}
	case atom.A:
		start := len(s.text)
		s.children(e)
		s.link(start, s.resolve(attr(e, "href")))
	case atom.Sup: // a footnote's mark must not lengthen the value before it
		s.space = s.space || !isOrdinalEnding(textOf(e))
		s.children(e)
	case atom.Img:
		s.space = true
	default:
		s.children(e)
	}
}

var zeroSize = pattern(`(?i)font-size: *0[a-z%]* *($|[;!])`)

// protectedMailbox returns the address that Cloudflare has replaced with
// "[email protected]" in e, or "". Its first byte is XORed into the others.
func protectedMailbox(e *html.Node) string {
	code := attr(e, "data-cfemail")
	if _, fragment, ok := strings.Cut(attr(e, "href"), "/cdn-cgi/l/email-protection#"); ok && code == "" && textOf(e) == "[email protected]" {
		code = fragment
	}
	address, err := hex.DecodeString(code)
	if err != nil || len(address) < 2 {
		return ""
	}
	for i := range address[1:] {
		address[i+1] ^= address[0]
	}
	mailbox, _, _ := strings.Cut(string(address[1:]), "?")
	return mailbox
}

func isOrdinalEnding(s string) bool { return s == "st" || s == "nd" || s == "rd" || s == "th" }

// resolve returns the target of a link, or "" if it stays on the page.
func (s *simplifier) resolve(href string) string {
	href = strings.TrimSpace(href)
	if href == "" || href[0] == '#' {
		return ""
	}
	if target, err := url.Parse(href); err == nil && s.base != nil && s.base.IsAbs() && !target.IsAbs() {
		return s.base.ResolveReference(target).String()
	}
	return href
}

// blockTag returns the tag that e becomes, or "" if it is inline.
func blockTag(e *html.Node) Tag {
	switch e.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return Heading
	case atom.P, atom.Figcaption, atom.Caption, atom.Summary, atom.Address, atom.Dt, atom.Dd, atom.Hr, atom.Legend:
		return Paragraph
	case atom.Pre, atom.Textarea, atom.Xmp, atom.Listing, atom.Plaintext:
		return Pre
	case atom.Ul, atom.Ol, atom.Menu, atom.Dir:
		return List
	case atom.Li:
		return Item
	case atom.Table:
		return Table
	case atom.Tr:
		return Row
	case atom.Td, atom.Th:
		return Cell
	case atom.Div, atom.Section, atom.Article, atom.Main, atom.Header, atom.Footer, atom.Aside, atom.Nav, atom.Blockquote,
		atom.Figure, atom.Details, atom.Dl, atom.Center, atom.Form, atom.Fieldset, atom.Hgroup:
		return Div
	}
	return ""
}

// onlyForScreenReaders matches the styles that keep a text off the screen. A font
// size of 0 hides only an element's own text: mail uses it around what is shown.
var onlyForScreenReaders = pattern(`(?i)clip: *rect\( *[01](px)?[ ,]|clip-path: *inset\( *(50|100)%|(left|text-indent): *-\d{4,}px|` +
	`(^|[; ])width: *1px.*overflow: *hidden|overflow: *hidden.*[; ]width: *1px`)

// unseen reports whether e is no part of what a reader takes for the text.
func unseen(e *html.Node) bool {
	switch e.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Canvas, atom.Iframe,
		atom.Object, atom.Video, atom.Audio, atom.Select, atom.Button, atom.Dialog, atom.Noframes, atom.Noembed:
		return true
	}
	if style := attr(e, "style"); style != "" && onlyForScreenReaders().MatchString(style) && len(textOf(e)) < 100 {
		return true
	}
	if e.DataAtom == atom.Span && hidden(e) && len(textOf(e)) < 100 {
		return true
	}
	for class := range strings.FieldsSeq(attr(e, "class")) {
		switch class {
		case "lineno", "linenos", "lnt", "ln", "gutter", "rouge-gutter", "line-number", "line-numbers-rows", "crayon-nums", "blob-num",
			"sr-only", "screen-reader-text", "visually-hidden", "visuallyhidden", "show-for-sr", "screen-reader-only", "headerlink":
			if e.DataAtom != atom.Table && e.DataAtom != atom.Div || class != "gutter" && class != "linenos" {
				return true
			}
		}
	}
	return false
}

func attr(e *html.Node, name string) string {
	for _, a := range e.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// textOf returns the start of the text in e, on one line.
func textOf(e *html.Node) string {
	var text strings.Builder
	visited := 0
	for n := range e.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data[:min(len(n.Data), 1000)])
		}
		if visited++; visited > 100 || text.Len() > 1000 {
			break
		}
	}
	return oneLine(text.String())
}

func oneLine(s string) string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(s, "")), " ")
}
