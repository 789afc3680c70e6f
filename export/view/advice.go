package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/advice"
)

// adviceName says what to do. A recommendation is the authors' own sentence.
func adviceName(a ctimill.Advice) item {
	switch a.Kind {
	case advice.Recommendation:
		return item{Name: "“" + Quote(a.Name) + "”", Note: "the authors"}
	case advice.Patch:
		return item{Name: Line(a.Name)}
	}
	return item{Name: entityName(a.Name), Note: a.ID}
}

// logName names a log source with its first events.
func logName(l advice.Log) item {
	return item{Name: entityName(l.Name()), Note: entityName(l.Summary())}
}

// uncovered returns the report's techniques against which a site has no defence.
func uncovered(r *ctimill.Report) []item {
	var items []item
	for _, id := range r.Coverage.Uncovered {
		if i := slices.IndexFunc(r.Techniques, func(t ctimill.Technique) bool { return t.ID == id }); i >= 0 {
			items = append(items, item{Name: r.Techniques[i].Name, Note: id})
		}
	}
	return items
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func (e *textEncoder) advice(r *ctimill.Report) {
	if len(r.Advice) > 0 {
		e.line("\nWhat to do")
	}
	n, rest := e.shown(len(r.Advice), textAdvice)
	const indent = "      "
	for i, a := range r.Advice[:n] {
		e.hang(fmt.Sprintf("  %2d. ", i+1), strings.Fields(adviceName(a).String()))
		if a.Kind == advice.Recommendation && !e.all {
			continue
		}
		if e.wrap(indent, Join(" ", entityName(a.Description), Line(a.Why))); e.all && a.Kind != advice.Recommendation {
			e.quote(indent, a.Evidence)
		}
		if e.all && a.URL != "" {
			e.line("%s%s", indent, a.URL)
		}
	}
	rest()
	if r.Coverage != nil {
		open := uncovered(r)
		if e.line("\nYour defences leave %d of %s uncovered", len(open), Count(len(r.Techniques), "technique")); open != nil {
			e.series("  ", open, textTechniques)
		}
	}
	if len(r.Watch) > 0 {
		e.line("\nWhat to watch, with the share of the techniques that the logs so far show")
	}
	for _, w := range r.Watch {
		e.hang(fmt.Sprintf("  %4s  ", percent(w.Share)), strings.Fields(logName(w.Log).String()))
	}
}
