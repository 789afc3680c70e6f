package document

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func keepMainContent(e *html.Node) {
	for child := e.FirstChild; child != nil; {
		next := child.NextSibling
		if child.DataAtom == atom.Nav || child.DataAtom == atom.Footer {
			e.RemoveChild(child)
		} else {
			keepMainContent(child)
		}
		child = next
	}
}
