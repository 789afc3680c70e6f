package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
)

// The width of the text format, and the length of its shortened lists.
const (
	textWidth      = 100
	textNames      = 8 // in one line of the brief
	textClaims     = 8
	textIndicators = 30
	textTechniques = 20 // with evidence and defences
	textListed     = 80 // further ones, by name only
	textActions    = 10
	textAdvice     = 7
	textRemedies   = 3 // under one technique
)

type textEncoder struct {
	text strings.Builder
	all  bool
}

// Text returns a report for a terminal. Long lists are shortened, unless all is set.
func Text(r *ctimill.Report, all bool) string {
	e := &textEncoder{all: all}
	e.wrap("", Title(r))
	verdict := ""
	if !r.Threat {
		verdict = "does not read like a threat report"
	}
	e.wrap("", Join(" · ", Source(r.Source), dated(r), Line(r.Publisher), TLP(r.TLP), verdict))
	e.brief(r)
	if len(r.Summary) > 0 {
		e.line("")
		e.wrap("  ", Summary(r))
	}
	e.claims(r)
	e.advice(r)
	e.indicators(r)
	e.hunting(r)
	e.actions(r)
	e.techniques(r)
	e.line("\n%s", madeBy(r.Provenance))
	return terminal.Text(e.text.String())
}

func (e *textEncoder) line(format string, args ...any) {
	e.text.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

func (e *textEncoder) wrap(indent, text string) { e.hang(indent, strings.Fields(text)) }

// hang prints pieces after a label, and breaks lines only between them.
func (e *textEncoder) hang(label string, pieces []string) {
	line := ""
	for _, piece := range pieces {
		if line != "" && utf8.RuneCountInString(label+line+piece) >= textWidth {
			e.line("%s%s", label, line)
			label, line = strings.Repeat(" ", utf8.RuneCountInString(label)), ""
		}
		line += piece + " "
	}
	e.line("%s%s", label, line)
}

// series prints up to limit items after a label, with commas between them.
func (e *textEncoder) series(label string, items []item, limit int) {
	n, _ := e.shown(len(items), limit)
	var pieces []string
	for _, i := range items[:n] {
		pieces = append(pieces, i.String()+",")
	}
	if pieces[n-1] = items[n-1].String(); n < len(items) {
		pieces = append(pieces, fmt.Sprintf("and %d more (--all)", len(items)-n))
	}
	e.hang(label, pieces)
}

// quote prints evidence on one line or, with all, in full.
func (e *textEncoder) quote(indent string, p document.Passage) {
	if p.Text == "" {
		return
	}
	text, page := Quote(p.Text), ""
	if p.Page > 0 {
		page = fmt.Sprintf(" p. %d", p.Page)
	}
	if !e.all {
		text = Shorten(text, textWidth-len(indent)-len(page)-3)
	}
	e.wrap(indent, "“"+text+"”"+page)
}

// shown returns how many of n items to print, and a function that tells of the rest.
func (e *textEncoder) shown(n, limit int) (int, func()) {
	if e.all || n <= limit+1 {
		return n, func() {}
	}
	return limit, func() { e.line("  … and %d more (--all)", n-limit) }
}

func (e *textEncoder) brief(r *ctimill.Report) {
	answers, width := brief(r), 0
	for _, a := range answers {
		width = max(width, len(a.Question))
	}
	for i, a := range answers {
		if i == 0 {
			e.line("")
		}
		e.series(fmt.Sprintf("  %-*s  ", width, a.Question), a.Items, textNames)
	}
}

func (e *textEncoder) claims(r *ctimill.Report) {
	all := links(r)
	if len(all) == 0 {
		return
	}
	e.line("\nClaims (%d)", len(all))
	n, rest := e.shown(len(all), textClaims)
	for _, l := range all[:n] {
		if e.line("  %s", item{Name: l.Words, Note: l.Note}); e.all {
			e.quote("    ", l.Evidence)
		}
	}
	rest()
}

// surest returns n indicators, for which the types take turns in giving their surest.
func surest(indicators []hbksl.Indicator, n int) []hbksl.Indicator {
	if n == len(indicators) {
		return indicators
	}
	order, turn, taken := make([]int, len(indicators)), make([]int, len(indicators)), map[ioc.Type]int{}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(indicators[b].Confidence, indicators[a].Confidence) })
	for _, i := range order {
		turn[i] = taken[indicators[i].Type]
		taken[indicators[i].Type]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turn[a], turn[b]) })
	chosen := make([]hbksl.Indicator, n)
	for j, i := range order[:n] {
		chosen[j] = indicators[i]
	}
	return chosen
}

func (e *textEncoder) indicators(r *ctimill.Report) {
	e.line("\nIndicators (%d)", len(r.Indicators))
	n, rest := e.shown(len(r.Indicators), textIndicators)
	list, names := byType(surest(r.Indicators, n)), Indicated(r)
	typeWidth, kindWidth := 0, 0
	for _, in := range list {
		typeWidth, kindWidth = max(typeWidth, len(in.Type)), max(kindWidth, len(in.Kind))
	}
	for _, in := range list {
		note := Ports(in)
		if e.all {
			note = Join("; ", note, names[in.Value])
		}
		if Held(in) && e.all {
			note = Join("; ", note, Join(": ", "review", Line(in.Caution)))
		} else if Held(in) {
			note = Join("; ", note, "review")
		}
		e.line("  %-*s  %-*s  %s", typeWidth, in.Type, kindWidth, in.Kind, item{Name: Value(in), Note: note})
		if e.all {
			e.quote(strings.Repeat(" ", typeWidth+kindWidth+6), in.Evidence)
		}
	}
	rest()
	if len(r.Rejected) > 0 && !e.all {
		e.line("  %s rejected (--all says why)", Count(len(r.Rejected), "other value"))
	} else if len(r.Rejected) > 0 {
		e.line("\nRejected values (%d)", len(r.Rejected))
		for _, in := range r.Rejected {
			e.line("  %s: %s", item{Name: Value(in), Note: string(in.Rejection)}, Line(in.Reason))
		}
	}
}

// hunting lists what serves a search, and is not for blocking.
func (e *textEncoder) hunting(r *ctimill.Report) {
	var lines []string
	for _, rule := range r.Rules {
		lines = append(lines, fmt.Sprintf("%-11s  %s", rule.Language+" rule", Shorten(Line(rule.Name), 80)))
	}
	for _, in := range r.Fingerprints {
		lines = append(lines, fmt.Sprintf("%-11s  %s", in.Type, Value(in)))
	}
	if len(lines) == 0 {
		return
	}
	e.line("\nRules and fingerprints (%d)", len(lines))
	n, rest := e.shown(len(lines), textActions)
	for _, line := range lines[:n] {
		e.line("  %s", line)
	}
	rest()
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
		text := actionWords(a)
		notes := strings.Join(a.Techniques, ", ")
		if a.Verb.Page > 0 {
			notes = Join(", ", notes, fmt.Sprintf("p. %d", a.Verb.Page))
		}
		if !e.all {
			text = Shorten(text, max(textWidth/2, textWidth-len(notes)-6))
		}
		if notes != "" {
			text += " (" + notes + ")"
		}
		e.line("  %s", text)
	}
	rest()
}

// narrated reports whether a sentence tells of a technique. One that the author
// only lists, as in a table of ids, has nothing to quote.
func narrated(t ctimill.Technique) bool {
	return !t.Stated || slices.ContainsFunc(t.Evidence, func(p document.Passage) bool {
		return !strings.Contains(p.Text, "\t") && strings.HasSuffix(strings.TrimSpace(p.Text), ".")
	})
}

// telltale orders techniques for a short list. First comes the surest that is
// narrated of each tactic, so that no stage of the attack is missing.
func telltale(techniques []ctimill.Technique) []ctimill.Technique {
	var leading, told, listed []ctimill.Technique
	for _, t := range byScore(techniques) {
		switch {
		case !narrated(t):
			listed = append(listed, t)
		case slices.ContainsFunc(leading, func(other ctimill.Technique) bool { return firstTactic(other) == firstTactic(t) }):
			told = append(told, t)
		default:
			leading = append(leading, t)
		}
	}
	return slices.Concat(leading, told, listed)
}

func (e *textEncoder) techniques(r *ctimill.Report) {
	e.line("\nATT&CK techniques (%d)", len(r.Techniques))
	n, _ := e.shown(len(r.Techniques), textTechniques)
	ordered, indent := telltale(r.Techniques), strings.Repeat(" ", 13)
	for _, t := range byTactic(ordered[:n]) {
		e.line("  %-9s  %s (%s)", t.ID, t.Name, Join(", ", tacticName(firstTactic(t)), strength(t)))
		e.quote(indent, Evidence(t))
		source, defenses := "D3FEND", t.Countermeasures
		if len(defenses) == 0 {
			source, defenses = "Mitigations", t.Mitigations
		}
		if len(defenses) > 0 {
			e.wrap(indent, source+": "+e.names(defenses))
		}
		if e.all && len(t.Logs) > 0 {
			var logs []item
			for _, l := range t.Logs {
				logs = append(logs, logName(l))
			}
			e.series(indent+"Logs: ", logs, 0)
		}
	}
	var others []item
	for _, t := range byTactic(ordered[n:]) {
		others = append(others, item{Name: t.ID + " " + t.Name})
	}
	if others != nil {
		e.series("  Also       ", others, textListed)
	}
}

// names lists as many defences as fit on a line.
func (e *textEncoder) names(defenses []ctimill.Defense) string {
	list := defenses[0].Name
	for i, d := range defenses[1:] {
		if !e.all && (i+1 == textRemedies || len(list)+len(d.Name) > textWidth-40) {
			return fmt.Sprintf("%s, %d more", list, len(defenses)-i-1)
		}
		list += ", " + d.Name
	}
	return list
}
