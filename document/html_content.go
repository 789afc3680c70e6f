package document

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/ctimill/ctimill/ioc"
)

// A weight sums up the text in an element.
type weight struct {
	text     int  // bytes
	inward   int  // bytes in links that stay on the site
	prose    int  // bytes outside links, in runs long enough to be content
	evidence bool // it holds a hash, an IP address or a defanged value
	appendix bool // it holds a heading that announces indicators
	title    bool // it holds an h1
}

// A content finds the main content of a page. Unlike a reader mode it takes
// no list or table for clutter because it is short on prose: that is what an
// appendix of indicators looks like.
type content struct {
	host    string
	weights map[*html.Node]weight // of the block elements
}

// keepMainContent removes menus, comments and the like from a page of host.
func keepMainContent(page *html.Node, host string) {
	c := content{host, map[*html.Node]weight{}}
	c.removeFurniture(page, c.weigh(page, false).prose, false)
	root := c.root(page, c.weigh(page, false).prose)
	for e := root; e.Parent != nil; e = e.Parent {
		c.removeAround(e)
	}
}

func (c content) weigh(e *html.Node, linked bool) (w weight) {
	if e.Type == html.TextNode {
		if w.text = len(strings.TrimSpace(e.Data)); !linked && (w.text >= 30 || e.Parent.DataAtom == atom.P || e.Parent.DataAtom == atom.Td) {
			w.prose = w.text
		}
		w.evidence = w.text >= 7 && holdsEvidence(e.Data[:min(len(e.Data), 4096)])
		return w
	}
	if unseen(e) {
		return w
	}
	for child := range e.ChildNodes() {
		part := c.weigh(child, linked || e.DataAtom == atom.A)
		w = weight{w.text + part.text, w.inward + part.inward, w.prose + part.prose, w.evidence || part.evidence, w.appendix || part.appendix, w.title || part.title}
	}
	switch tag := blockTag(e); {
	case e.DataAtom == atom.A:
		w.evidence = w.evidence && !strings.Contains(textOf(e), " ") // not the title of another post
		if c.staysOnSite(attr(e, "href")) {
			w.inward = w.text
		}
	case tag == Heading && w.inward < w.text || tag == Heading && attr(e, "id") != "":
		w.appendix = hasWord(textOf(e), "ioc", "iocs", "indicators", "appendix", "annex", "hashes", "yara")
	}
	if w.title = w.title || e.DataAtom == atom.H1 && w.text > 0; w.text > 0 && (blockTag(e) != "" || e.FirstChild != e.LastChild || e.FirstChild.Type != html.TextNode) {
		c.weights[e] = w
	}
	return w
}

func holdsEvidence(text string) bool {
	return slices.ContainsFunc(ioc.Scan(text), func(v ioc.Candidate) bool { return v.Defanged || v.Type.Hash() || v.Type == ioc.IPv4 })
}

func (c content) staysOnSite(href string) bool {
	_, rest, absolute := strings.Cut(href, "//")
	return !absolute || c.host != "" && strings.HasPrefix(strings.TrimPrefix(rest, "www."), c.host)
}

// hasWord reports whether text, cut at all but letters and in camel case, holds one of words.
func hasWord(text string, words ...string) bool {
	is := func(word string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(w, word) })
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		if i := strings.IndexFunc(word[1:], unicode.IsUpper) + 1; is(word) || i > 2 && (is(word[:i]) || is(word[i:])) {
			return true
		}
	}
	return false
}

// removeFurniture removes what is marked as no content, on a page with so much prose.
func (c content) removeFurniture(parent *html.Node, prose int, inArticle bool) {
	for _, e := range slices.Collect(parent.ChildNodes()) {
		tag, w := blockTag(e), c.weights[e]
		switch {
		case e.Type != html.ElementNode || tag == Pre || e.DataAtom == atom.Code || w.text == 0:
		case isComments(e) && tag != "" && !w.title && !holdsBody(e) && w.prose < prose:
			parent.RemoveChild(e)
		case 2*w.prose > prose || w.title && e.DataAtom != atom.Nav && 2*w.inward < w.text:
			c.removeFurniture(e, prose, inArticle || marksBody(e))
		case isMenu(e, w) || !w.evidence && !w.appendix && isFurniture(e, w, inArticle):
			parent.RemoveChild(e)
		default:
			c.removeFurniture(e, prose, inArticle || marksBody(e))
		}
	}
}

func holdsBody(e *html.Node) bool {
	for d := range e.Descendants() {
		if d.DataAtom != atom.Article && marksBody(d) {
			return true
		}
	}
	return marksBody(e) && e.DataAtom != atom.Article
}

// isComments reports whether e holds what readers wrote.
func isComments(e *html.Node) bool {
	for name := range strings.FieldsSeq(strings.ToLower(attr(e, "class") + " " + attr(e, "id"))) {
		switch strings.NewReplacer("-", "", "_", "").Replace(name) {
		case "comments", "commentlist", "commentslist", "commentsarea", "commentsection", "commentssection", "commentthread", "commentbody",
			"commentswrapper", "commentscontainer", "postcomments", "usercomments", "disqusthread", "respond":
			return blockTag(e) != Heading
		case "comment":
			return e.DataAtom == atom.Li || e.DataAtom == atom.Article || e.DataAtom == atom.Div
		}
	}
	return false
}

// isMenu reports whether e is a list of links into the site or the page.
func isMenu(e *html.Node, w weight) bool {
	return e.DataAtom == atom.Nav && !w.evidence || blockTag(e) == List && 10*w.inward >= 9*w.text && (!w.evidence || strings.HasPrefix(firstLink(e), "#"))
}

func firstLink(e *html.Node) string {
	for d := range e.Descendants() {
		if d.DataAtom == atom.A {
			return attr(d, "href")
		}
	}
	return ""
}

func hidden(e *html.Node) bool {
	return strings.Contains(strings.ReplaceAll(attr(e, "style"), " ", ""), "display:none") ||
		slices.ContainsFunc(e.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
}

func isFurniture(e *html.Node, w weight, inArticle bool) bool {
	names := attr(e, "class")
	if id := attr(e, "id"); !inArticle || !strings.Contains(id, "-") { // in an article, an id may spell a heading
		names += " " + id
	}
	switch tag := blockTag(e); {
	case hidden(e):
		return w.prose < 200 || !inArticle // a long one is a folded section
	case tag != Div && tag != List && tag != Paragraph:
		return false
	case hasWord(names, "footnote", "footnotes", "references"):
		return false
	case e.DataAtom == atom.Aside || e.DataAtom == atom.Header || e.DataAtom == atom.Footer || e.DataAtom == atom.Form:
		if !inArticle || 3*w.inward > w.text || e.DataAtom == atom.Form {
			return true
		}
	}
	return hasWord(attr(e, "role"), "navigation", "banner", "contentinfo", "complementary", "dialog", "search", "menu") ||
		(!inArticle || w.prose < 1000) && hasWord(names, "nav", "navbar", "navigation", "menu", "sidebar", "footer", "breadcrumb", "breadcrumbs", "share", "sharing",
			"social", "related", "recommended", "cookie", "cookies", "consent", "newsletter", "subscribe", "promo", "advert", "advertisement", "ads",
			"popup", "modal", "pagination", "pager", "toc", "tags", "bio", "cta")
}

// marksBody reports whether a page's author marked e as the article.
func marksBody(e *html.Node) bool {
	if e.DataAtom == atom.Article || e.DataAtom == atom.Main || attr(e, "role") == "main" || attr(e, "itemprop") == "articleBody" {
		return true
	}
	for class := range strings.FieldsSeq(attr(e, "class")) {
		if hasWord(class, "post", "entry", "article", "blog", "story") && hasWord(class, "content", "body") && len(class) < 20 {
			return true
		}
	}
	return false
}

// root returns the innermost element that holds the article: one that is
// marked so and has most of the prose, or one that has nearly all of it.
func (c content) root(page *html.Node, prose int) *html.Node {
	root := page
	for e := page; ; {
		var heaviest *html.Node
		for child := range e.ChildNodes() {
			if 10*c.weights[child].prose > 6*prose {
				heaviest = child
			}
		}
		if heaviest == nil {
			return root
		}
		if tag := blockTag(heaviest); tag != "" && tag != Div && tag != Table && tag != Row && tag != Cell {
			return root
		}
		if e = heaviest; marksBody(e) || c.weights[e].title && 10*c.weights[e].prose > 9*prose {
			root = e
		}
	}
}

// removeAround removes the siblings of e, but for the title with what follows
// it, the article's other parts and appendices.
func (c content) removeAround(e *html.Node) {
	keep, after := false, false
	for _, sibling := range slices.Collect(e.Parent.ChildNodes()) {
		w := c.weights[sibling]
		if sibling == e {
			keep, after = false, true
			continue
		}
		keep = keep || !after && w.title && !c.weights[e].title || after && w.appendix
		twin := sibling.DataAtom == e.DataAtom && attr(e, "class") != "" && attr(sibling, "class") == attr(e, "class") && !w.title
		prose := w.prose >= 200 && 4*w.inward <= w.text && (after || blockTag(sibling) != Div)
		if !keep && !twin && !prose && !w.evidence {
			e.Parent.RemoveChild(sibling)
		}
	}
}
