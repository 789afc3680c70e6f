// Package view puts reports before people: it words their findings, and renders
// them as HTML for the one-file report and the workbench.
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
func Quote(s string) string { return Shorten(Line(s), 600) }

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

// EntityName returns an entity's name, with its id if that is a short one.
func EntityName(n ctimill.Entity) string {
	if len(n.ID) > len("G0000") {
		return terminal.Line(n.Name)
	}
	return terminal.Line(n.Name + " (" + n.ID + ")")
}

// WrittenAs returns the other names by which the report calls an entity.
func WrittenAs(r *ctimill.Report, n ctimill.Entity) string {
	var names []string
	seen := map[string]bool{strings.ToLower(n.Name): true}
	for _, m := range n.Mentions {
		if name := terminal.Line(r.Text[m.Start:m.End]); !seen[strings.ToLower(name)] && len(names) < 3 {
			seen[strings.ToLower(name)] = true
			names = append(names, "“"+name+"”")
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "as " + strings.Join(names, " or ")
}

// Strength says how sure a technique is.
func Strength(t ctimill.Technique) string {
	if t.Stated {
		return "stated"
	}
	return fmt.Sprintf("%.2f", t.Score)
}

// AttackRelease returns the release of ATT&CK behind a report, such as "19.1".
func AttackRelease(p ctimill.Provenance) string {
	for _, source := range slices.Sorted(maps.Keys(p.Knowledge)) {
		if strings.HasPrefix(source, "attack-") && p.Knowledge[source] != "" {
			return p.Knowledge[source]
		}
	}
	return ""
}

// MadeBy says in a line what made a report.
func MadeBy(p ctimill.Provenance) string {
	method := "lexical model, no encoder"
	if p.Method != "lexical" {
		method = p.Method + " model on " + p.Encoder
	}
	release := AttackRelease(p)
	if release != "" {
		release = "ATT&CK " + release
	}
	return terminal.Line(Join(" · ", "ctimill "+p.Version, method, release))
}
