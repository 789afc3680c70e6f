package export

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
)

type csvEncoder struct {
	*Writer
	csv *csv.Writer
}

func newCSV(w *Writer) encoder {
	e := csvEncoder{w, csv.NewWriter(w.out)}
	e.row("type", "value", "name", "kind", "confidence", "valid_until", "reason", "evidence", "page", "tlp", "date", "title", "source",
		"handling", "ports", "indicates")
	return e
}

// formula matches where a spreadsheet would see a formula start: at the start
// of a cell or, where the separator is a semicolon, after one.
var formula = regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`)

func (e csvEncoder) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = formula.ReplaceAllString(terminal.Line(cell), "$1'$2")
	}
	_ = e.csv.Write(cells) // flush returns the error
}

// A finding is the part of a row that does not repeat the report.
type finding struct {
	typ, value, name, kind string
	confidence             float64
	until                  time.Time
	reason                 string
	evidence               document.Passage

	handling, ports, indicates string
}

func (e csvEncoder) add(r *ctimill.Report) error {
	title, source := view.Line(r.Title), view.Source(r.Source)
	write := func(f finding) {
		confidence, page := "", ""
		if f.confidence > 0 {
			confidence = strconv.FormatFloat(f.confidence, 'f', 2, 64)
		}
		if f.evidence.Page > 0 {
			page = strconv.Itoa(f.evidence.Page)
		}
		e.row(f.typ, f.value, f.name, f.kind, confidence, view.Date(f.until), view.Line(f.reason), view.Quote(f.evidence.Text), page,
			view.TLP(r.TLP), view.Date(r.Date), title, source, f.handling, f.ports, f.indicates)
	}
	for _, f := range briefRows(r) {
		write(f)
	}
	for _, a := range r.Advice {
		write(finding{typ: "advice", value: a.ID, name: view.Quote(a.Name), kind: string(a.Kind), confidence: a.Confidence, reason: a.Why, evidence: a.Evidence})
	}
	indicated := view.Indicated(r)
	for _, list := range [][]hbksl.Indicator{r.Indicators, r.Fingerprints} {
		for _, in := range list {
			f := finding{
				typ: string(in.Type), value: in.Value, name: in.FileName, kind: string(in.Kind), confidence: in.Confidence, until: e.validUntil(r, in),
				reason: view.Join("; ", in.Reason, in.Caution), evidence: in.Evidence, ports: strings.Trim(fmt.Sprint(in.Ports), "[]"), indicates: indicated[in.Value],
			}
			if view.Held(in) {
				f.handling = string(hbksl.Review)
			} else if in.SafeToBlock() {
				f.handling = string(hbksl.Block)
			}
			write(f)
		}
	}
	for _, t := range r.Techniques {
		write(finding{typ: "technique", value: t.ID, name: t.Name, kind: strings.Join(t.Tactics, " "), confidence: t.Score, evidence: view.Evidence(t)})
	}
	for _, rule := range r.Rules {
		write(finding{typ: "rule", value: rule.Name, kind: string(rule.Language), evidence: rule.Passage})
	}
	return e.flush()
}

// briefRows returns the names, the targets, and the claims but for those of indicators.
func briefRows(r *ctimill.Report) []finding {
	var rows []finding
	involved := view.Involved(r)
	for _, n := range r.Entities {
		f := finding{typ: string(n.Type), value: n.ID, name: n.Name, kind: string(ctimill.Mentioned), confidence: n.Confidence, evidence: n.Evidence}
		if slices.ContainsFunc(involved, func(other ctimill.Entity) bool { return other.ID == n.ID }) {
			f.kind = string(ctimill.Involved)
		}
		rows = append(rows, f)
	}
	for _, t := range r.Targets {
		rows = append(rows, finding{typ: string(t.Type), value: t.Value, name: t.Name, kind: "targeted", confidence: t.Confidence, evidence: t.Evidence})
	}
	names := view.Names(r)
	for _, c := range view.Claims(r) {
		if c.Relation == ctimill.Indicates {
			continue
		}
		relation := string(c.Relation)
		f := finding{
			typ: "claim", value: view.Join(" ", c.Source, relation, c.Target), name: view.Join(" ", names[c.Source], relation, cmp.Or(names[c.Target], c.Target)),
			kind: relation, confidence: c.Confidence, reason: "stated", evidence: c.Evidence,
		}
		if c.Inferred {
			f.reason = "inferred"
		}
		rows = append(rows, f)
	}
	return rows
}

func (e csvEncoder) close() error {
	e.noteUndated()
	return e.flush()
}

func (e csvEncoder) flush() error {
	e.csv.Flush()
	return e.csv.Error()
}
