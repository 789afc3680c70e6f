package export

import (
	"time"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/ioc"
)

// DefaultLifetime is the number of days after its report's date for which an
// address counts as the attacker's.
const DefaultLifetime = 180

// published returns the report's date or, if it has none, that of its analysis.
func published(r *ctimill.Report) time.Time {
	if r.Date.IsZero() {
		return r.Analyzed
	}
	return r.Date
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
