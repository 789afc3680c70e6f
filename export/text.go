package export

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
)

// The width of the text format, and the length of its lists without Options.All.
const (
	textWidth      = 100
	textEntities   = 8
	textIndicators = 30
	textTechniques = 20
	textActions    = 10
	textDefenses   = 5
	textRemedies   = 3 // under one technique
)

type textEncoder struct {
	*Writer
	text strings.Builder
}

func (*textEncoder) close() error { return nil }

func (e *textEncoder) add(r *ctimill.Report) error {
	e.text.Reset()
	if e.reports > 1 {
		e.line("\n%s\n", strings.Repeat("─", textWidth))
	}
	e.wrap("", view.Title(r))
	verdict := ""
	if !r.Threat {
		verdict = "does not read like a threat report"
	}
	e.wrap("", view.Join(" · ", view.Source(r.Source), cmp.Or(view.Date(r.Date), "undated"), view.Line(r.Publisher), view.TLP(r.TLP), verdict))
	if len(r.Summary) > 0 {
		e.line("")
		e.wrap("  ", summary(r))
	}
	e.entities(r)
	e.indicators(r)
	e.actions(r)
	e.techniques(r)
	e.defenses(r)
	e.line("\n%s", view.MadeBy(r.Provenance))
	_, err := io.WriteString(e.out, terminal.Text(e.text.String()))
	return err
}

func (e *textEncoder) line(format string, args ...any) {
	e.text.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

func (e *textEncoder) wrap(indent, text string) {
	line := ""
	for word := range strings.FieldsSeq(text) {
		if line != "" && utf8.RuneCountInString(indent+line+word) >= textWidth {
			e.line("%s%s", indent, line)
			line = ""
		}
		line += word + " "
	}
	e.line("%s%s", indent, line)
}

// quote prints evidence on one line or, with Options.All, in full.
func (e *textEncoder) quote(indent string, p document.Passage) {
	if p.Text == "" {
		return
	}
	text, page := view.Quote(p.Text), ""
	if p.Page > 0 {
		page = fmt.Sprintf(" p. %d", p.Page)
	}
	if !e.opts.All {
		text = view.Shorten(text, textWidth-len(indent)-len(page)-3)
	}
	e.wrap(indent, "“"+text+"”"+page)
}

// shown returns how many of n items to print, and a function that tells of the rest.
func (e *textEncoder) shown(n, limit int) (int, func()) {
	if e.opts.All || n <= limit+1 {
		return n, func() {}
	}
	return limit, func() { e.line("  … and %d more (--all)", n-limit) }
}

func (e *textEncoder) entities(r *ctimill.Report) {
	if len(r.Entities) == 0 {
		return
	}
	e.line("\nGroups and software (%d)", len(r.Entities))
	n, rest := e.shown(len(r.Entities), textEntities)
	for _, entity := range r.Entities[:n] {
		e.line("  %-9s %s", entity.Type, view.Join(", ", view.EntityName(entity), view.WrittenAs(r, entity), view.Count(len(entity.Mentions), "mention")))
		if e.opts.All {
			e.quote(strings.Repeat(" ", 12), entity.Evidence)
		}
	}
	rest()
}

// takingTurns orders indicators so that a short list has the surest of each type.
func takingTurns(indicators []hbksl.Indicator) []hbksl.Indicator {
	list := slices.Clone(indicators)
	slices.SortStableFunc(list, func(a, b hbksl.Indicator) int { return cmp.Compare(b.Confidence, a.Confidence) })
	turn, taken := map[string]int{}, map[ioc.Type]int{}
	for _, in := range list {
		turn[in.Value] = taken[in.Type]
		taken[in.Type]++
	}
	slices.SortStableFunc(list, func(a, b hbksl.Indicator) int { return cmp.Compare(turn[a.Value], turn[b.Value]) })
	return list
}

func (e *textEncoder) indicators(r *ctimill.Report) {
	e.line("\nIndicators (%d)", len(r.Indicators))
	n, rest := e.shown(len(r.Indicators), textIndicators)
	list := view.ByType(takingTurns(r.Indicators)[:n])
	typeWidth, kindWidth := 0, 0
	for _, in := range list {
		typeWidth, kindWidth = max(typeWidth, len(in.Type)), max(kindWidth, len(in.Kind))
	}
	for _, in := range list {
		e.line("  %-*s  %-*s  %s", typeWidth, in.Type, kindWidth, in.Kind, view.Value(in))
		if e.opts.All {
			e.quote(strings.Repeat(" ", typeWidth+kindWidth+6), in.Evidence)
		}
	}
	rest()
	if len(r.Rejected) > 0 && !e.opts.All {
		e.line("  %s rejected (--all says why)", view.Count(len(r.Rejected), "other value"))
	} else if len(r.Rejected) > 0 {
		e.line("\nRejected values (%d)", len(r.Rejected))
		for _, in := range r.Rejected {
			e.line("  %s: %s", view.Value(in), view.Line(in.Reason))
		}
	}
}

// telling orders actions so that a short list starts with those that bring a new technique.
func telling(actions []ctimill.Action) []ctimill.Action {
	var first, rest []ctimill.Action
	told := map[string]bool{}
	for _, a := range actions {
		if slices.ContainsFunc(a.Techniques, func(id string) bool { return !told[id] }) {
			first = append(first, a)
		} else {
			rest = append(rest, a)
		}
		for _, id := range a.Techniques {
			told[id] = true
		}
	}
	return append(first, rest...)
}

func (e *textEncoder) actions(r *ctimill.Report) {
	if len(r.Actions) == 0 {
		return
	}
	e.line("\nThreat actions (%d)", len(r.Actions))
	n, rest := e.shown(len(r.Actions), textActions)
	list := telling(r.Actions)[:n]
	slices.SortStableFunc(list, func(a, b ctimill.Action) int { return cmp.Compare(a.Verb.Start, b.Verb.Start) })
	for _, a := range list {
		text := view.Join(" → ", view.Quote(a.Subject.Text), view.Quote(a.Verb.Text), view.Quote(a.Object.Text))
		notes := strings.Join(a.Techniques, ", ")
		if a.Verb.Page > 0 {
			notes = view.Join(", ", notes, fmt.Sprintf("p. %d", a.Verb.Page))
		}
		if !e.opts.All {
			text = view.Shorten(text, max(textWidth/2, textWidth-len(notes)-6))
		}
		if notes != "" {
			text += " (" + notes + ")"
		}
		e.line("  %s", text)
	}
	rest()
}

func (e *textEncoder) techniques(r *ctimill.Report) {
	e.line("\nATT&CK techniques (%d)", len(r.Techniques))
	n, rest := e.shown(len(r.Techniques), textTechniques)
	indent := strings.Repeat(" ", 13)
	for _, t := range view.ByTactic(r.Techniques[:n]) {
		e.line("  %-9s  %s (%s)", t.ID, t.Name, view.Join(", ", view.Tactic(view.FirstTactic(t)), view.Strength(t)))
		e.quote(indent, bestEvidence(t))
		source, defenses := "D3FEND", t.Countermeasures
		if len(defenses) == 0 {
			source, defenses = "Mitigations", t.Mitigations
		}
		if len(defenses) > 0 {
			e.wrap(indent, source+": "+e.names(defenses))
		}
	}
	rest()
}

// names lists as many defences as fit on a line.
func (e *textEncoder) names(defenses []ctimill.Defense) string {
	list := defenses[0].Name
	for i, d := range defenses[1:] {
		if !e.opts.All && (i+1 == textRemedies || len(list)+len(d.Name) > textWidth-40) {
			return fmt.Sprintf("%s, %d more", list, len(defenses)-i-1)
		}
		list += ", " + d.Name
	}
	return list
}

func (e *textEncoder) defenses(r *ctimill.Report) {
	ranked := r.Countermeasures()
	if len(ranked) == 0 {
		return
	}
	e.line("\nCountermeasures that answer the most techniques")
	for _, d := range ranked[:min(len(ranked), textDefenses)] {
		e.line("  %-9s  %s (%s, %d of %d)", d.ID, d.Name, d.Tactic, len(d.Answers), len(r.Techniques))
	}
}
