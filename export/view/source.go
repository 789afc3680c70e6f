package view

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
)

// This file renders a report's text with its findings highlighted. It is the
// only place that builds HTML without a template.

// A style is one way to highlight text. Styles overlap freely.
type style int

const (
	techniqueStyle style = iota
	actionStyle
	verbStyle
	entityStyle
	indicatorStyle
	styles
)

var styleClasses = [styles]string{"m-technique", "m-action", "m-verb", "m-entity", "m-indicator"}

// An event is a place in the text at which its markup changes.
type event struct {
	at     int
	style  style
	delta  int    // 1 where the style starts, -1 where it ends
	markup string // to insert
	link   string // of a name that starts here
	closes bool   // the markup belongs to the text before it
}

// A highlighter writes a text from start to end.
type highlighter struct {
	text      string
	events    []event         // those still ahead
	addresses []document.Span // likewise; each is defanged and never split
	depth     [styles]int
	link      string // of the latest name
	located   bool   // each run says which span it shows
	out       strings.Builder
}

// Highlighted returns the text, defanged, with the findings marked in place.
func (r *Report) Highlighted() template.HTML {
	return r.highlight(&highlighter{events: r.events(nil)}, document.Span{End: len(r.Text)})
}

// Excerpt is [Report.Highlighted] for a part of the text on a page with a script.
// In place of anchors, each run of text has the attribute data-span, "START-END"
// in bytes. Each name links to the address that link gives for its entity.
func (r *Report) Excerpt(part document.Span, link func(ctimill.Entity) string) template.HTML {
	return r.highlight(&highlighter{events: r.events(link), located: true}, part)
}

func (r *Report) highlight(h *highlighter, part document.Span) template.HTML {
	h.text = r.Text
	h.pass(2 * part.Start)
	h.out.Reset()
	for _, c := range ioc.Scan(r.Text[part.Start:part.End]) {
		if c.Type.Network() {
			h.addresses = append(h.addresses, document.Span{Start: part.Start + c.Start, End: part.Start + c.End})
		}
	}
	headings := map[int]bool{}
	for _, s := range r.Headings {
		headings[s.Start] = true
	}
	start, page, inTable := part.Start, 0, false
	for line := range strings.Lines(r.Text[part.Start:part.End]) {
		end := start + len(strings.TrimSuffix(line, "\n"))
		turned := false
		for ; page < len(r.Pages) && r.Pages[page].Start <= start; page++ {
			turned = true
		}
		isRow := strings.Contains(line, "\t")
		if inTable && (!isRow || turned) {
			h.out.WriteString("</table></div>\n")
			inTable = false
		}
		if turned {
			fmt.Fprintf(&h.out, `<p class="page">Page %d</p>`, page)
		}
		switch {
		case isRow:
			if !inTable {
				h.out.WriteString(`<div class="scroll"><table>`)
			}
			inTable = true
			h.row(start, end)
		case headings[start]:
			h.element("h3", start, end)
		default:
			h.element("p", start, end)
		}
		start += len(line)
	}
	if inTable {
		h.out.WriteString("</table></div>\n")
	}
	return template.HTML(h.out.String())
}

// events returns the report's highlights and labels in the text's order: with
// anchors or, given link, with the links of names.
func (r *Report) events(link func(ctimill.Entity) string) []event {
	var events []event
	mark := func(s document.Span, st style) {
		if s.End > s.Start {
			events = append(events, event{at: s.Start, style: st, delta: 1}, event{at: s.End, style: st, delta: -1, closes: true})
		}
	}
	anchored := map[int]bool{}
	anchor := func(s document.Span) {
		if link == nil && s.End > s.Start && !anchored[s.Start] {
			anchored[s.Start] = true
			events = append(events, event{at: s.Start, markup: fmt.Sprintf(`<span class="at" id="%s"></span>`, r.Place(s))})
		}
	}
	for _, t := range r.Techniques {
		for _, p := range t.Evidence {
			mark(p.Span, techniqueStyle)
			anchor(p.Span)
			events = append(events, event{at: p.End, closes: true, markup: fmt.Sprintf(` <a class="label" href="#%s" title="%s">%s</a>`,
				html.EscapeString(r.Anchor(t.ID)), html.EscapeString(t.Name), html.EscapeString(t.ID))})
		}
	}
	for _, c := range r.Claims {
		anchor(c.Evidence.Span)
	}
	for _, a := range r.Advice {
		anchor(a.Evidence.Span)
	}
	for _, e := range r.Exploited {
		anchor(e.Evidence.Span)
	}
	for _, t := range r.Targets {
		anchor(t.Evidence.Span)
	}
	for _, a := range r.Actions {
		if a.Negated {
			continue
		}
		mark(a.Subject.Span, actionStyle)
		mark(a.Verb.Span, verbStyle)
		mark(a.Object.Span, actionStyle)
	}
	for _, n := range r.Entities {
		anchor(n.Evidence.Span)
		for _, s := range n.Mentions {
			if mark(s, entityStyle); link != nil {
				events = append(events, event{at: s.Start, link: link(n)})
			}
		}
	}
	for _, kept := range [][]hbksl.Indicator{r.Indicators, r.Fingerprints} {
		for _, in := range kept {
			anchor(firstPlace(in))
			for _, s := range in.Places {
				mark(s, indicatorStyle)
			}
		}
	}
	for _, in := range r.Rejected {
		anchor(firstPlace(in))
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.order(), b.order()) })
	return events
}

func (e event) order() int {
	if e.closes {
		return 2 * e.at
	}
	return 2*e.at + 1
}

func (h *highlighter) row(start, end int) {
	h.out.WriteString("<tr>")
	for cell := range strings.SplitSeq(h.text[start:end], "\t") {
		h.element("td", start, start+len(cell))
		start += len(cell) + 1
	}
	h.out.WriteString("</tr>")
}

func (h *highlighter) element(tag string, at, end int) {
	h.out.WriteString("<" + tag + ">")
	for at < end {
		for len(h.addresses) > 0 && h.addresses[0].End <= at {
			h.addresses = h.addresses[1:]
		}
		h.pass(2*at + 1)
		stop := end
		if len(h.addresses) > 0 && h.addresses[0].Start <= at {
			stop = min(stop, h.addresses[0].End)
			h.run(ioc.Defang(h.text[at:stop]), at, stop)
		} else {
			if len(h.addresses) > 0 {
				stop = min(stop, h.addresses[0].Start)
			}
			if len(h.events) > 0 {
				stop = min(stop, h.events[0].at)
			}
			h.run(h.text[at:stop], at, stop)
		}
		at = stop
	}
	h.pass(2 * end)
	h.out.WriteString("</" + tag + ">\n")
}

// pass applies the events up to a value of [event.order].
func (h *highlighter) pass(order int) {
	for ; len(h.events) > 0 && h.events[0].order() <= order; h.events = h.events[1:] {
		h.depth[h.events[0].style] += h.events[0].delta
		h.link = cmp.Or(h.events[0].link, h.link)
		h.out.WriteString(h.events[0].markup)
	}
}

// run writes the text that stands for a span, in the styles that are open.
func (h *highlighter) run(text string, start, end int) {
	var classes []string
	for st, depth := range h.depth {
		if depth > 0 {
			classes = append(classes, styleClasses[st])
		}
	}
	text = html.EscapeString(terminal.Text(text))
	span := ""
	if h.located {
		span = fmt.Sprintf(` data-span="%d-%d"`, start, end)
	}
	switch {
	case classes != nil:
		text = fmt.Sprintf(`<mark class="%s"%s>%s</mark>`, strings.Join(classes, " "), span, text)
	case h.located:
		text = "<span" + span + ">" + text + "</span>"
	}
	if h.located && h.depth[entityStyle] > 0 { // a link that cannot be dragged can be selected
		text = fmt.Sprintf(`<a href="%s" draggable="false" tabindex="-1">%s</a>`, html.EscapeString(h.link), text)
	}
	h.out.WriteString(text)
}
