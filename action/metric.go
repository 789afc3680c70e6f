package action

import "github.com/ctimill/ctimill/task"

// Counts compare what was predicted with what the labels want.
type Counts = task.Counts

// A Tally holds the counts of one report.
type Tally struct {
	Doc        string `json:"doc"`
	Techniques Counts `json:"techniques"`       // of the report as a whole
	Sentences  Counts `json:"sentences"`        // techniques, sentence by sentence
	Actions    Counts `json:"actions"`          // Action spans; a third in common is a hit
	Pairs      Counts `json:"pairs"`            // verbs with their objects, likewise
	Spans      Counts `json:"spans"`            // exact spans of all three labels
	Names      Counts `json:"names,omitzero"`   // exact names of groups, campaigns and software, with their labels
	Stances    Counts `json:"stances,omitzero"` // of sentences
}

// A Metric is a figure from 0 to 1 over some reports.
type Metric string

// The metrics. All but the first pool the counts of the reports.
const (
	ReportF1       Metric = "report-f1"       // F1 of a report's techniques, averaged over reports
	SentenceF1     Metric = "sentence-f1"     // F1 of sentences' techniques
	ActionF1       Metric = "action-f1"       // F1 of Action spans
	PairF1         Metric = "verb-object-f1"  // F1 of verbs with their objects
	SpanF1         Metric = "span-f1"         // F1 of exact spans, as in SemEval-2018 task 8
	NameF1         Metric = "name-f1"         // F1 of exact names with their labels
	StanceAccuracy Metric = "stance-accuracy" // share of sentences with the right stance
)

// Of returns the metric's value. It panics on a Metric that is not one of the
// constants.
func (m Metric) Of(tallies []Tally) float64 {
	var pooled Counts
	var sum float64
	for _, t := range tallies {
		switch m {
		case ReportF1:
			sum += t.Techniques.F1()
		case SentenceF1:
			pooled.Add(t.Sentences)
		case ActionF1:
			pooled.Add(t.Actions)
		case PairF1:
			pooled.Add(t.Pairs)
		case SpanF1:
			pooled.Add(t.Spans)
		case NameF1:
			pooled.Add(t.Names)
		case StanceAccuracy:
			pooled.Add(t.Stances)
		default:
			panic("action: unknown metric " + string(m))
		}
	}
	if m == ReportF1 && len(tallies) > 0 {
		return sum / float64(len(tallies))
	}
	return pooled.F1()
}

// Interval returns the metric's [task.Bootstrap] interval.
func (m Metric) Interval(tallies []Tally) (low, high float64) {
	sample := make([]Tally, len(tallies))
	return task.Bootstrap(len(tallies), func(drawn []int) float64 {
		for i, d := range drawn {
			sample[i] = tallies[d]
		}
		return m.Of(sample)
	})
}
