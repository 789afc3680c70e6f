package export

import (
	"slices"
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/export/view"
	"github.com/ctimill/ctimill/hbksl"
)

// DefaultLifetime is the number of days after it was last reported for which an
// address counts as the attacker's.
const DefaultLifetime = 180

// ageCaveat says what stands in for the date of a report that has none.
func ageCaveat(r *ctimill.Report) string {
	if !r.Date.IsZero() {
		return ""
	}
	return "The report has no date, and may be much older than its first analysis on " + view.Date(r.Published()) + "."
}

// countUndated notes a report whose addresses pass for current only because it has no date.
func (w *Writer) countUndated(r *ctimill.Report) {
	current := func(in hbksl.Indicator) bool { return in.Type.Network() && !w.expired(r, in) }
	if r.Date.IsZero() && slices.ContainsFunc(r.Indicators, current) {
		w.undated++
	}
}

// noteUndated ends the formats in which addresses expire. It returns its notice, if any.
func (w *Writer) noteUndated() string {
	if w.undated == 0 {
		return ""
	}
	return w.notice("the addresses of %s age from the day of analysis, and may be much older; analyze --date gives one",
		view.Count(w.undated, "undated report"))
}

// validUntil returns when a report's indicator expires, or the zero time if it never does.
func (w *Writer) validUntil(r *ctimill.Report, in hbksl.Indicator) time.Time {
	if !in.Type.Network() {
		return time.Time{}
	}
	return r.Seen(in).AddDate(0, 0, w.opts.Lifetime)
}

func (w *Writer) expired(r *ctimill.Report, in hbksl.Indicator) bool {
	return in.Type.Network() && !w.opts.Now.Before(w.validUntil(r, in))
}

// A standing says whether a value goes to a firewall or a detection system unread.
type standing int

// The standings, of which a value in several reports has the last.
const (
	unfit  standing = iota // such as a file's name, which harmless software shares
	lapsed                 // an address that has expired
	held                   // for a person to review
	active
)

func (w *Writer) standing(r *ctimill.Report, in hbksl.Indicator) standing {
	switch {
	case !in.Type.Network() && !in.Type.Hash():
		return unfit
	case w.expired(r, in) && !w.opts.IncludeExpired:
		return lapsed
	case view.Held(in) && !w.opts.IncludeHeld:
		return held
	}
	return active
}
