package action

import (
	"math/rand/v2"
	"slices"
)

// Counts compare what was predicted with what the labels want.
type Counts struct {
	Hits      int `json:"hits"`
	Predicted int `json:"predicted"`
	Wanted    int `json:"wanted"`
}

// F1 returns the harmonic mean of precision and recall. It is 1 where nothing
// was predicted or wanted.
func (c Counts) F1() float64 {
	if c.Predicted+c.Wanted == 0 {
		return 1
	}
	return 2 * float64(c.Hits) / float64(c.Predicted+c.Wanted)
}

func (c *Counts) add(d Counts) {
	c.Hits += d.Hits
	c.Predicted += d.Predicted
	c.Wanted += d.Wanted
}

// A Tally holds the counts of one report.
type Tally struct {
	Doc        string `json:"doc"`
	Techniques Counts `json:"techniques"` // of the report as a whole
	Sentences  Counts `json:"sentences"`  // techniques, sentence by sentence
	Actions    Counts `json:"actions"`    // Action spans; a third in common is a hit
	Pairs      Counts `json:"pairs"`      // verbs with their objects, likewise
	Spans      Counts `json:"spans"`      // exact spans of all three labels
}

// A Metric is a figure from 0 to 1 over some reports.
type Metric string

// The metrics. All but the first pool the counts of the reports.
const (
	ReportF1   Metric = "report-f1"      // F1 of a report's techniques, averaged over reports
	SentenceF1 Metric = "sentence-f1"    // F1 of sentences' techniques
	ActionF1   Metric = "action-f1"      // F1 of Action spans
	PairF1     Metric = "verb-object-f1" // F1 of verbs with their objects
	SpanF1     Metric = "span-f1"        // F1 of exact spans, as in SemEval-2018 task 8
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
			pooled.add(t.Sentences)
		case ActionF1:
			pooled.add(t.Actions)
		case PairF1:
			pooled.add(t.Pairs)
		case SpanF1:
			pooled.add(t.Spans)
		default:
			panic("action: unknown metric " + string(m))
		}
	}
	if m == ReportF1 && len(tallies) > 0 {
		return sum / float64(len(tallies))
	}
	return pooled.F1()
}

// Bootstrap returns a 95% interval for a figure over n reports, from 2,000
// draws of n reports with replacement. The draws are the same on every call.
// figure is given the indexes of the reports drawn.
func Bootstrap(n int, figure func(drawn []int) float64) (low, high float64) {
	const draws = 2000
	random, drawn, values := rand.New(rand.NewPCG(1, 2)), make([]int, n), make([]float64, draws)
	for d := range values {
		for i := range drawn {
			drawn[i] = random.IntN(n)
		}
		values[d] = figure(drawn)
	}
	slices.Sort(values)
	return values[draws/40], values[draws-1-draws/40]
}

// Interval returns the metric's [Bootstrap] interval.
func (m Metric) Interval(tallies []Tally) (low, high float64) {
	sample := make([]Tally, len(tallies))
	return Bootstrap(len(tallies), func(drawn []int) float64 {
		for i, d := range drawn {
			sample[i] = tallies[d]
		}
		return m.Of(sample)
	})
}
