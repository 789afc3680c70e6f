package export

import (
	"cmp"
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
)

// DefaultLifetime is the number of days after its report's date for which an
// address counts as the attacker's.
const DefaultLifetime = 180

// published returns the report's date or, if it has none, that of its first analysis.
func published(r *ctimill.Report) time.Time { return cmp.Or(r.Date, r.FirstAnalyzed, r.Analyzed) }

// ageCaveat says what stands in for the date of a report that has none.
func ageCaveat(r *ctimill.Report) string {
	if !r.Date.IsZero() {
		return ""
	}
	return "The report has no date, and may be much older than its first analysis on " + view.Date(published(r)) + "."
}

// countUndated notes a report whose addresses pass for current only because it has no date.
func (w *Writer) countUndated(r *ctimill.Report) {
	current := func(in hbksl.Indicator) bool { return in.Type.Network() && !w.expired(r, in.Type) }
	if r.Date.IsZero() && slices.ContainsFunc(r.Indicators, current) {
		w.undated++
	}
}

// noteUndated ends the formats in which addresses expire. It returns its notice, if any.
func (w *Writer) noteUndated() string {
	if w.undated == 0 {
		return ""
	}
	return w.notice("the addresses of %s age from the day of analysis, and may be much older; FILE.meta.json can give a date",
		view.Count(w.undated, "undated report"))
}

// validUntil returns when a report's indicators of a type expire, or the zero
// time if they never do.
func (w *Writer) validUntil(r *ctimill.Report, t ioc.Type) time.Time {
	if !t.Network() {
		return time.Time{}
	}
	return published(r).AddDate(0, 0, w.opts.Lifetime)
}

func (w *Writer) expired(r *ctimill.Report, t ioc.Type) bool {
	return t.Network() && !w.opts.Now.Before(w.validUntil(r, t))
}

// retired reports whether such indicators are kept from blocking and alerting.
func (w *Writer) retired(r *ctimill.Report, t ioc.Type) bool {
	return w.expired(r, t) && !w.opts.IncludeExpired
}

// blockable reports whether a value of the type is enough to block or alert on.
// Names, paths and registry keys are not: harmless software shares them.
func blockable(t ioc.Type) bool { return t.Network() || t.Hash() }
