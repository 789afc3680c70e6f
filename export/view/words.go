// Package view puts reports before people. It words their findings safely, since
// a report is hostile text, and renders them as plain text and as HTML.
//
// Most programs need only package export, which writes its formats "text" and
// "html" with this one. Use view to show findings in an interface of your own.
package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
)

// Line returns a report's text on one line, defanged and without control characters.
func Line(s string) string { return ioc.Defang(terminal.Line(s)) }

// Quote is [Line] for evidence, which is cut if it is no sentence any more.
func Quote(s string) string {
	const most = 600 // characters
	if len(s) > 4*most {
		s = strings.ToValidUTF8(s[:4*most], "")
	}
	return Shorten(Line(s), most)
}

// Shorten cuts s to at most n characters, between words if it can.
func Shorten(s string, n int) string {
	runes := []rune(s)
	if len(runes) <= n {
		return s
	}
	s = string(runes[:n-1])
	if i := strings.LastIndexByte(s, ' '); i > len(s)*2/3 {
		s = s[:i]
	}
	return s + "…"
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// Count returns n with a regular noun, such as "2 addresses".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Date returns the day of t, and "" for the zero time.
func Date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateOnly)
}

// dated returns a report's date, and where it is from if it may not be that of publication.
func dated(r *ctimill.Report) string {
	if r.Date.IsZero() {
		return "undated"
	}
	return item{Name: Date(r.Date), Note: map[document.DateKind]string{
		document.DateUpdated: "of an update", document.DateLastSeen: "last seen", document.DateFile: "of the file", document.DateMentioned: "the latest in the text",
	}[r.DateKind]}.String()
}

// TLP returns a marking as FIRST writes it, and "" for none.
func TLP(t document.TLP) string {
	if t == "" {
		return ""
	}
	return "TLP:" + strings.ToUpper(string(t))
}

// Title returns a report's title, which is never empty.
func Title(r *ctimill.Report) string { return cmp.Or(Shorten(Line(r.Title), 250), "Untitled report") }

// Source returns the name of an input. A URL is defanged; a file's name, which
// may look like a domain, stays.
func Source(source string) string {
	if strings.Contains(source, "://") {
		return Line(source)
	}
	return terminal.Line(source)
}

// Value returns an indicator's value, defanged if it is an address.
func Value(in hbksl.Indicator) string {
	if in.Type == ioc.FileName {
		return terminal.Line(in.Value)
	}
	return Line(in.Value)
}

// Summary returns a report's summary as one paragraph.
func Summary(r *ctimill.Report) string {
	sentences := make([]string, len(r.Summary))
	for i, s := range r.Summary {
		sentences[i] = Quote(s)
	}
	return strings.Join(sentences, " ")
}

// Evidence returns the best of a technique. One that an analyst added can have none.
func Evidence(t ctimill.Technique) document.Passage {
	if len(t.Evidence) == 0 {
		return document.Passage{}
	}
	return t.Evidence[0]
}

// Ports says which ports an address was seen with, if any.
func Ports(in hbksl.Indicator) string {
	switch len(in.Ports) {
	case 0:
		return ""
	case 1:
		return "port " + list(in.Ports)
	}
	return "ports " + list(in.Ports)
}

// Held reports whether a value could be blocked, but should be reviewed first.
func Held(in hbksl.Indicator) bool {
	return (in.Type.Network() || in.Type.Hash()) && !in.SafeToBlock()
}

// entityName leaves a name such as "Backdoor.Oldrea" as it is, which only looks like a domain.
func entityName(name string) string { return Source(name) }

// score is empty if the analysis gave none.
func score(probability float64) string {
	if probability == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", probability)
}

// strength says how sure a technique is.
func strength(t ctimill.Technique) string {
	if t.Stated {
		return "stated"
	}
	return score(t.Score)
}

// actionWords returns subject, verb and object.
func actionWords(a ctimill.Action) string {
	verb := Quote(a.Verb.Text)
	if a.Negated {
		verb = "NOT " + verb
	}
	return Join(" → ", Quote(a.Subject.Text), verb, Quote(a.Object.Text))
}

// attackRelease returns the release of ATT&CK behind a report, such as "19.1".
func attackRelease(p ctimill.Provenance) string {
	for _, source := range slices.Sorted(maps.Keys(p.Knowledge)) {
		if strings.HasPrefix(source, "attack-") && p.Knowledge[source] != "" {
			return p.Knowledge[source]
		}
	}
	return ""
}

// madeBy says in a line what made a report.
func madeBy(p ctimill.Provenance) string {
	method := "lexical model, no encoder"
	if p.Method != "lexical" {
		method = p.Method + " model on " + p.Encoder
	}
	release := attackRelease(p)
	if release != "" {
		release = "ATT&CK " + release
	}
	return terminal.Line(Join(" · ", "ctimill "+p.Version, method, release))
}
