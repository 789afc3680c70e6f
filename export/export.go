// Package export writes reports in the formats that people and other tools read.
package export

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/terminal"
	"github.com/ctimill/ctimill/stix"
)

// A Format is a way to write reports.
type Format struct {
	Name      string
	Title     string
	Extension string
	MediaType string
	open      func(*Writer) encoder
}

// An encoder writes one format. It may hold reports back until close.
type encoder interface {
	add(*ctimill.Report) error
	close() error
}

// Formats lists every format.
var Formats = []Format{
	{"text", "Text", ".txt", "text/plain; charset=utf-8", func(w *Writer) encoder { return &textEncoder{Writer: w} }},
	{"json", "JSON", ".jsonl", "application/jsonl", func(w *Writer) encoder { return jsonEncoder{w} }},
	{"stix", "STIX 2.1", ".stix.json", "application/stix+json;version=2.1", func(w *Writer) encoder { return newSTIX(w, stix.V21) }},
	{"stix20", "STIX 2.0", ".stix20.json", "application/vnd.oasis.stix+json;version=2.0", func(w *Writer) encoder { return newSTIX(w, stix.V20) }},
	{"misp", "MISP event", ".misp.json", "application/json", newMISP},
	{"navigator", "Navigator layer", ".layer.json", "application/json", newNavigator},
	{"csv", "CSV", ".csv", "text/csv; charset=utf-8", newCSV},
	{"blocklist", "Blocklist", ".blocklist.txt", "text/plain; charset=utf-8", newBlocklist},
	{"html", "HTML report", ".html", "text/html; charset=utf-8", func(w *Writer) encoder { return &htmlEncoder{Writer: w} }},
}

// FormatNames returns the name of each format.
func FormatNames() []string {
	names := make([]string, len(Formats))
	for i, f := range Formats {
		names[i] = f.Name
	}
	return names
}

// ParseFormat returns the format that has a name.
func ParseFormat(name string) (Format, error) {
	i := slices.Index(FormatNames(), strings.ToLower(name))
	if i < 0 {
		return Format{}, fmt.Errorf("unknown format %q: use %s", name, strings.Join(FormatNames(), ", "))
	}
	return Formats[i], nil
}

// A Writer writes any number of reports as one output.
type Writer struct {
	out     io.Writer
	opts    Options
	encoder encoder

	reports  int          // added and not withheld
	withheld int          // by MaxTLP
	undated  int          // of the reports, those with addresses that have not expired
	tlp      document.TLP // of the output as a whole
	notices  []string
}

// NewWriter returns a Writer. The output is complete once Close returns.
func NewWriter(out io.Writer, format Format, opts Options) *Writer {
	w := &Writer{out: out, opts: opts.withDefaults()}
	w.encoder = format.open(w)
	return w
}

// Add writes a report, which it does not change.
func (w *Writer) Add(r *ctimill.Report) error {
	if !Allows(w.opts.MaxTLP, r.TLP) {
		w.withheld++
		return nil
	}
	if len(w.opts.Types) > 0 {
		narrowed := *r
		narrowed.Indicators = slices.DeleteFunc(slices.Clone(r.Indicators), func(in hbksl.Indicator) bool {
			return !slices.Contains(w.opts.Types, in.Type)
		})
		r = &narrowed
	}
	if w.reports++; w.reports == 1 {
		w.tlp = r.TLP
	}
	w.tlp = combine(w.tlp, r.TLP)
	w.countUndated(r)
	return w.encoder.add(r)
}

// Close writes what remains.
func (w *Writer) Close() error {
	if w.withheld > 0 {
		w.notice("left out %s marked stricter than %s", view.Count(w.withheld, "report"), view.TLP(w.opts.MaxTLP))
	}
	return w.encoder.close()
}

// Notices returns, after Close, what the user should be told about the output.
func (w *Writer) Notices() []string { return w.notices }

// notice adds a notice, and returns it.
func (w *Writer) notice(format string, args ...any) string {
	w.notices = append(w.notices, fmt.Sprintf(format, args...))
	return w.notices[len(w.notices)-1]
}

func (w *Writer) writeJSON(v any) error { return terminal.WriteJSON(w.out, v) }

type jsonEncoder struct{ *Writer }

func (e jsonEncoder) add(r *ctimill.Report) error { return e.writeJSON(r) }
func (jsonEncoder) close() error                  { return nil }
