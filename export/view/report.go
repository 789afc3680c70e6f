package view

import (
	"embed"
	"fmt"
	"html/template"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/kg"
)

// Style is the style sheet of the report.
//
//go:embed report.css
var Style string

//go:embed *.html
var templateFiles embed.FS

// Templates returns a new set of templates in which "report" renders a [Report].
// Other pages can use its parts, such as "advice", and its functions.
func Templates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"line": Line, "quote": Quote, "count": Count, "date": Date, "dated": dated, "tlp": TLP, "title": Title, "source": Source,
		"value": Value, "ports": Ports, "madeBy": madeBy, "brief": brief, "links": links,
		"tactic": tacticName, "byTactic": byTactic, "byType": byType, "firstPlace": firstPlace, "ownLine": ownLine, "join": strings.Join,
		"first": first, "adviceName": adviceName, "logName": logName, "uncovered": uncovered, "plain": terminal.Line, "lines": lines, "matrix": matrix, "shorten": Shorten, "basename": basename,
		"percent": percent,
		"in":      func(r *Report, item any) within { return within{r, item} },
	}).ParseFS(templateFiles, "*.html"))
}

// basename keeps the analyst's folders out of a page that is passed on.
func basename(source string) string {
	if strings.Contains(source, "://") {
		return Source(source)
	}
	return Source(filepath.Base(source))
}

// within passes a template one item and the report that holds it.
type within struct {
	Report *Report
	Item   any
}

// A Report is a report prepared for the template of that name.
type Report struct {
	*ctimill.Report

	prefix    string // of its anchors, where a page holds several reports
	indicated map[string]string
}

// Indicates returns the names that an indicator's value points to.
func (r *Report) Indicates(value string) string {
	if r.indicated == nil {
		r.indicated = Indicated(r.Report)
	}
	return r.indicated[value]
}

// Held returns how many indicators are held back for review.
func (r *Report) Held() (n int) {
	for _, in := range r.Indicators {
		if Held(in) {
			n++
		}
	}
	return n
}

// lines is [Line] for text whose lines matter.
func lines(s string) string {
	return ioc.Defang(terminal.Text(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(s)))
}

// Anchor returns the id of the element that shows a section or a technique.
func (r *Report) Anchor(name string) string { return r.prefix + name }

// Place returns the id of the element at the start of a span of the text.
func (r *Report) Place(s document.Span) string { return fmt.Sprintf("%sat%d", r.prefix, s.Start) }

// firstPlace is the empty span for a value that an analyst added and the text lacks.
func firstPlace(in hbksl.Indicator) document.Span {
	if len(in.Places) == 0 {
		return document.Span{}
	}
	return in.Places[0]
}

// ownLine returns a value's line, unless that holds only the value, or its
// evidence, which is often only a heading, has it.
func ownLine(r *ctimill.Report, in hbksl.Indicator) string {
	at, d := firstPlace(in), document.Document{Text: r.Text}
	line := d.Around(at)
	inEvidence := in.Evidence.Start <= at.Start && at.End <= in.Evidence.End
	standsAlone := len(strings.Trim(line.Text, "-•*,; \t")) <= at.End-at.Start
	isHostOfURL := in.Type != ioc.URL && strings.Contains(ioc.Refang(line.Text), "://")
	if inEvidence || standsAlone && !isHostOfURL {
		return ""
	}
	return line.Text
}

// A matrixRow is a tactic with its techniques.
type matrixRow struct {
	Tactic     string
	Techniques []ctimill.Technique
}

// matrix returns the tactics that have a technique, in the order of an attack.
func matrix(r *ctimill.Report) []matrixRow {
	byTactic := map[string][]ctimill.Technique{}
	for _, t := range r.Techniques {
		for _, tactic := range t.Tactics {
			byTactic[tactic] = append(byTactic[tactic], t)
		}
	}
	var rows []matrixRow
	for _, tactic := range slices.SortedFunc(maps.Keys(byTactic), kg.CompareTactics) {
		rows = append(rows, matrixRow{tactic, byTactic[tactic]})
	}
	return rows
}

// first returns up to n items of a slice.
func first(n int, list any) any {
	v := reflect.ValueOf(list)
	return v.Slice(0, min(n, v.Len())).Interface()
}
