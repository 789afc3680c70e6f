package hbksl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc/rules"
)

// findRules returns the detection rules that a document prints, each once.
func findRules(d *document.Document) (found []Rule) {
	seen := make(map[string]bool)
	for _, r := range rules.Find(d.Text) {
		p := d.Passage(document.Span{Start: r.Start, End: r.End})
		if p.Text = r.Language.AsTyped(withoutMargins(d, p.Span)); !seen[p.Text] {
			seen[p.Text], found = true, append(found, Rule{r.Language, r.Name, p})
		}
	}
	return found
}

// withoutMargins returns the text of s without running headers and footers.
func withoutMargins(d *document.Document, s document.Span) string {
	var b strings.Builder
	from := s.Start
	for _, margin := range marginsIn(d.Root, s) {
		b.WriteString(d.Text[from:max(from, margin.Start)])
		from = min(margin.End+1, s.End)
	}
	return b.String() + d.Text[from:s.End]
}

// marginsIn returns the running headers and footers below n that lie within s.
func marginsIn(n *document.Node, s document.Span) (margins []document.Span) {
	if n.Tag == document.Margin && n.Start >= s.Start && n.End <= s.End {
		return []document.Span{n.Span}
	}
	first, _ := slices.BinarySearchFunc(n.Children, s.Start, func(c *document.Node, at int) int { return cmp.Compare(c.End, at) })
	for _, child := range n.Children[first:] {
		if child.Start >= s.End {
			break
		}
		margins = append(margins, marginsIn(child, s)...)
	}
	return margins
}
