package document

import (
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markFromPage marks d with what a page states outside its main text too: in
// its head, banners, images and comments.
func (d *Document) markFromPage(page *html.Node) {
	named := false
	for e := range page.Descendants() {
		if named = e.Type != html.ElementNode && namesTLP(e.Data) || namesTLP(attributeWords(e)); named {
			break
		}
	}
	if !named {
		return
	}
	s := simplifier{builder: newBuilder(), everything: true}
	s.children(page)
	s.endLoose()
	d.markFrom(string(s.text), s.root)
}

// anyElement writes all the words of e that could state a marking.
func (s *simplifier) anyElement(e *html.Node) {
	text := ""
	if words := attributeWords(e); namesTLP(words) && !namesTLP(textOf(e)) {
		s.write(" " + words + " ")
	}
	if e.FirstChild != nil {
		text = e.FirstChild.Data
	}
	switch {
	case e.DataAtom == atom.Style:
		// A style sheet with a rule for each level does not say which applies.
		if shown := generatedMarking().FindAllString(text, 2); len(shown) == 1 {
			s.line(shown[0])
		}
	case e.DataAtom == atom.Script && attr(e, "type") != "application/ld+json", e.DataAtom == atom.Select, e.DataAtom == atom.Template:
	case e.DataAtom == atom.A && leadsToAnotherPost(e):
	case e.DataAtom == atom.Meta || unseen(e):
		s.line("")
		s.children(e)
		s.line("")
	default:
		s.element(e)
	}
}

var generatedMarking = pattern(`(?i)content: *["'][^"']*tlp[^"']*`)

// line writes text as a line of its own.
func (s *simplifier) line(text string) {
	if s.write(" " + text); s.inText() {
		s.lineBreak()
	}
}

// leadsToAnotherPost reports whether a link is an item of a menu or a list, with
// a title that is more than a marking.
func leadsToAnotherPost(link *html.Node) bool {
	listed := false
	for e := range link.Ancestors() {
		listed = listed || e.DataAtom == atom.Li || e.DataAtom == atom.Nav || e.DataAtom == atom.Aside
	}
	href := attr(link, "href")
	return listed && href != "" && href[0] != '#' && !strings.Contains(href, "first.org") && len(letters(withoutMarkings(textOf(link)))) > 10
}

// attributeWords returns what a meta element says, or the marking that the
// attributes of another state, such as an image's description or file name.
func attributeWords(e *html.Node) string {
	if e.DataAtom == atom.Meta {
		return attr(e, "name") + attr(e, "property") + attr(e, "itemprop") + attr(e, "http-equiv") + ": " + attr(e, "content")
	}
	var found TLP
	for _, a := range e.Attr {
		words := a.Val
		switch {
		case a.Key == "src" && !strings.HasPrefix(a.Val, "data:"):
			words, _ = url.PathUnescape(path.Base(a.Val))
		case a.Key == "tlp" || strings.HasPrefix(a.Key, "data-") && len(a.Val) < 40:
			words = a.Key + ": " + a.Val
		case a.Key != "alt" && a.Key != "title" && a.Key != "aria-label" && a.Key != "class":
			continue
		}
		for m := range tlpMentions(words) {
			found = found.Stricter(m.tlp)
		}
	}
	if found == "" {
		return ""
	}
	return "TLP:" + strings.ToUpper(string(found))
}
