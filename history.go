package ctimill

import (
	"cmp"
	"time"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/stix"
)

// Published returns the report's date or, if it has none, that of its first analysis.
func (r *Report) Published() time.Time { return cmp.Or(r.Date, r.FirstAnalyzed, r.Analyzed) }

// Seen returns the time from which one of the report's values ages: the date of
// its own row in a table, or else [Report.Published].
func (r *Report) Seen(in hbksl.Indicator) time.Time { return cmp.Or(in.LastSeen, r.Published()) }

// A History is what a store knows of a report beyond its analysis: what an
// export needs so that a platform can tell a change from a repetition. Its
// times of change are in milliseconds, and no two changes of a store share one.
type History struct {
	// Origin is the SHA256 of the report's first version, and so stays the same
	// when a later version supersedes it.
	Origin string
	// Created is when the store got the first version, and never changes.
	// Modified is when the report, as verdicts leave it, last changed.
	Created, Modified time.Time
	// Sightings has an entry for the value of each of the report's indicators.
	Sightings map[string]Sighting
	// Withdrawn lists the values that were indicators of this report, or of an
	// earlier version, and no longer are.
	Withdrawn []Withdrawal
	// Revoked lists the revocations that this report, or an earlier version, caused.
	Revoked []Revocation
	// Generations counts the revocations of each key that the report has now,
	// those of its indicators too. It lacks the keys that were never revoked.
	Generations map[stix.ID]int
	// Latest returns the newest stored report that has this one's marking and one
	// of its indicators, or nil if that is this one. It works only until the store
	// yields the next report.
	Latest func(value string) (*Report, error)
}

// A Sighting sums up a value over all the stored reports that have it as an
// indicator, and whose marking is no stricter than that of the report at hand.
type Sighting struct {
	// First and Last are the earliest and the latest [Report.Seen].
	First, Last time.Time
	// Created is when the store first had the value, and never changes. Modified
	// is when a report last gained or lost it, or said something else of it.
	Created, Modified time.Time
	Reports           int
}

// A Withdrawal says that a report, or one of its indicators, could be shared
// under a marking and no longer can: it was rejected, removed or marked stricter.
type Withdrawal struct {
	Report string       // the report's SHA256
	Origin string       // as in its [History]
	TLP    document.TLP // the marking that it had
	// Created is that of the [History] or the [Sighting], and Time is when it was withdrawn.
	Created, Time time.Time

	// The rest is empty if it is the report that is withdrawn.

	Type ioc.Type
	Key  string // see [IndicatorKey]
	// Value is empty once the report is removed or marked stricter.
	Value string
	// Standing is set if a stored report still has the value as an indicator
	// under this marking, so that only this report's word for it is withdrawn.
	Standing bool
}

// IndicatorKey names an indicator under a marking without giving its value
// away. It is all that a store keeps of the values of a removed report.
func IndicatorKey(t ioc.Type, value string, marking document.TLP) string {
	return IndicatorID(t, value, marking).UUID()
}

// IndicatorID returns the [IndicatorKey] as a STIX id, which is its [Revocation.Key].
func IndicatorID(t ioc.Type, value string, marking document.TLP) stix.ID {
	return stix.NewID(stix.TypeIndicator, string(t), value, string(marking))
}
