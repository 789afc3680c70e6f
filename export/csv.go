package export

import (
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/internal/terminal"
)

type csvEncoder struct {
	*Writer
	csv *csv.Writer
}

func newCSV(w *Writer) encoder {
	e := csvEncoder{w, csv.NewWriter(w.out)}
	e.row("type", "value", "name", "kind", "confidence", "valid_until", "reason", "evidence", "page", "tlp", "date", "title", "source")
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

func (e csvEncoder) add(r *ctimill.Report) error {
	finding := func(kind, value, name, role, confidence, until, reason string, evidence document.Passage) {
		page := ""
		if evidence.Page > 0 {
			page = strconv.Itoa(evidence.Page)
		}
		e.row(kind, value, name, role, confidence, until, view.Line(reason), view.Quote(evidence.Text), page,
			view.TLP(r.TLP), view.Date(r.Date), view.Line(r.Title), view.Source(r.Source))
	}
	score := func(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }
	for _, in := range r.Indicators {
		finding(string(in.Type), in.Value, in.FileName, string(in.Kind), score(in.Confidence),
			view.Date(e.validUntil(r, in.Type)), in.Reason, in.Evidence)
	}
	for _, t := range r.Techniques {
		finding("technique", t.ID, t.Name, strings.Join(t.Tactics, " "), score(t.Score), "", "", bestEvidence(t))
	}
	for _, n := range r.Entities {
		finding(string(n.Type), n.ID, n.Name, "", "", "", "", n.Evidence)
	}
	return e.flush()
}

func (e csvEncoder) close() error {
	e.noteUndated()
	return e.flush()
}

func (e csvEncoder) flush() error {
	e.csv.Flush()
	return e.csv.Error()
}

// bestEvidence is empty for a technique that an analyst added without any.
func bestEvidence(t ctimill.Technique) document.Passage {
	if len(t.Evidence) == 0 {
		return document.Passage{}
	}
	return t.Evidence[0]
}
