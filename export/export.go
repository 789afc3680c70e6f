// Package export writes reports in the formats that people and other tools read:
// STIX, MISP, ATT&CK Navigator layers, blocklists, CSV, JSON, HTML and text.
//
// [Write] does it in one call, and a [Writer] for any number of reports without
// holding them. The reports that a store yields carry their [ctimill.History],
// with which a platform is also told what has changed or been withdrawn.
package export

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/stix"
)

// Write writes reports as one output.
func Write(out io.Writer, format Format, opts Options, reports ...*ctimill.Report) error {
	w := NewWriter(out, format, opts)
	for _, r := range reports {
		if err := w.Add(r); err != nil {
			return err
		}
	}
	return w.Close()
}

// A Writer writes any number of reports as one output.
type Writer struct {
	out     io.Writer
	opts    Options
	gate    Gate
	encoder encoder
	err     error // of the arguments

	undated int // reports without a date whose addresses have not expired
	notices []string
}

// An encoder writes one format. It may hold findings back until close.
type encoder interface {
	add(*ctimill.Report) error
	close() error
}

// A revoker is an encoder whose format can say that something is gone.
type revoker interface {
	revoke(ctimill.Revocation) error
}

var _ revoker = (*feedEncoder)(nil)

// NewWriter returns a Writer. The output is complete once Close returns.
func NewWriter(out io.Writer, format Format, opts Options) *Writer {
	w := newWriter(opts)
	w.out = out
	switch format {
	case Text:
		w.encoder = textEncoder{w}
	case JSON:
		w.encoder = jsonEncoder{w}
	case STIX:
		w.encoder = newBundle(w, stix.V21)
	case STIX20:
		w.encoder = newBundle(w, stix.V20)
	case MISP:
		w.encoder = newMISP(w)
	case Navigator:
		w.encoder = newNavigator(w)
	case CSV:
		w.encoder = newCSV(w)
	case Blocklist:
		w.encoder = newBlocklist(w)
	case HTML:
		w.encoder = &htmlEncoder{Writer: w}
	default:
		w.err = fmt.Errorf("export: unknown format %q", format)
	}
	return w
}

func newWriter(opts Options) *Writer {
	w := &Writer{opts: opts.withDefaults(), gate: Gate{Max: opts.MaxTLP}}
	if !w.gate.Allows(opts.MaxTLP) {
		w.err = fmt.Errorf("export: MaxTLP is %q, which is no marking", opts.MaxTLP)
	}
	return w
}

// Add writes a report, unless its marking is too strict. It does not change it.
func (w *Writer) Add(r *ctimill.Report) error {
	if w.err != nil || !w.gate.Admit(r.TLP) {
		return w.err
	}
	r = w.opts.narrow(r)
	w.countUndated(r)
	return w.encoder.add(r)
}

// Revoke tells a STIX platform or a MISP feed that something which a store once
// had is gone. Call it before Add. Other formats have no way to say so.
func (w *Writer) Revoke(r ctimill.Revocation) error {
	if e, ok := w.encoder.(revoker); ok && w.err == nil {
		return e.revoke(r)
	}
	return w.err
}

// Withdraw tells a MISP feed of a report or a value that a store no longer
// shares. Other formats need not be told.
func (w *Writer) Withdraw(withdrawal ctimill.Withdrawal) {
	if feed, ok := w.encoder.(*feedEncoder); ok {
		feed.withdraw(withdrawal)
	}
}

// Close writes what remains.
func (w *Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	if notice := w.gate.Notice(); notice != "" {
		w.notice("%s", notice)
	}
	return w.encoder.close()
}

// Gate returns the state of the Writer's gate.
func (w *Writer) Gate() Gate { return w.gate }

// Notices returns, after Close, what the user should be told about the output.
func (w *Writer) Notices() []string { return w.notices }

// notice adds a notice, and returns it.
func (w *Writer) notice(format string, args ...any) string {
	w.notices = append(w.notices, fmt.Sprintf(format, args...))
	return w.notices[len(w.notices)-1]
}

type textEncoder struct{ *Writer }

func (e textEncoder) add(r *ctimill.Report) error {
	rule := ""
	if e.gate.admitted > 1 {
		rule = "\n" + strings.Repeat("─", 100) + "\n\n"
	}
	_, err := io.WriteString(e.out, rule+view.Text(r, e.opts.All))
	return err
}

func (textEncoder) close() error { return nil }

type htmlEncoder struct {
	*Writer
	page view.Page
}

func (e *htmlEncoder) add(r *ctimill.Report) error { return e.page.Add(r) }
func (e *htmlEncoder) close() error                { return e.page.Finish(e.out, e.gate.Marking()) }

// origin names a report through all its versions.
func origin(r *ctimill.Report) string {
	if r.History == nil {
		return r.SHA256
	}
	return cmp.Or(r.History.Origin, r.SHA256)
}
