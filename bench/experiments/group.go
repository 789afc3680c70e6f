package main

import (
	"fmt"
	"slices"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/task"
)

// A group is the results of one variant, a seed each.
type group []result

func (g group) of(task, variant string) group {
	return slices.DeleteFunc(slices.Clone(g), func(r result) bool { return r.Task != task || r.Variant != variant })
}

// sharing returns the results whose seed other has too.
func (g group) sharing(other group) group {
	return slices.DeleteFunc(slices.Clone(g), func(r result) bool {
		return !slices.ContainsFunc(other, func(o result) bool { return o.Settings.Seed == r.Settings.Seed })
	})
}

// A part is a set of sentences that each run is measured on.
type part int

const (
	allTest      part = iota
	informedTest      // the test sentences with knowledge
	allDev
)

// A measure is a metric on a part.
type measure struct {
	metric action.Metric
	part   part
}

func (m measure) tallies(r result) []action.Tally {
	return [...][]action.Tally{allTest: r.All, informedTest: r.Informed, allDev: r.Dev}[m.part]
}

// bare returns the results that the same models have without their branches.
func (g group) bare() group {
	g = slices.Clone(g)
	for i := range g {
		g[i].All = g[i].Bare
	}
	return g
}

// mean returns the mean over seeds of the measure on some reports.
func (m measure) mean(g group, reports []int) (mean float64) {
	sample := make([]action.Tally, len(reports))
	for _, r := range g {
		for i, report := range reports {
			sample[i] = m.tallies(r)[report]
		}
		mean += m.metric.Of(sample) / float64(len(g))
	}
	return mean
}

// An estimate is a figure with its 95% bootstrap interval over reports.
type estimate struct{ value, low, high float64 }

func bootstrap(reports int, figure func([]int) float64) estimate {
	all := make([]int, reports)
	for i := range all {
		all[i] = i
	}
	low, high := task.Bootstrap(reports, figure)
	return estimate{figure(all), low, high}
}

func (m measure) estimate(g group) estimate {
	return bootstrap(len(m.tallies(g[0])), func(reports []int) float64 { return m.mean(g, reports) })
}

// gain estimates how far g is above baseline, on the same seeds and in each draw
// the same reports. It reports whether they have a seed in common.
func (m measure) gain(g, baseline group) (estimate, bool) {
	g, baseline = g.sharing(baseline), baseline.sharing(g)
	if len(g) == 0 {
		return estimate{}, false
	}
	return bootstrap(len(m.tallies(g[0])), func(reports []int) float64 { return m.mean(g, reports) - m.mean(baseline, reports) }), true
}

// seeds returns the measure of each seed, for the noise that intervals over
// reports leave out.
func (m measure) seeds(g group) (each []string) {
	for _, r := range g {
		each = append(each, fmt.Sprintf("%.3f", m.metric.Of(m.tallies(r))))
	}
	return each
}

// check makes sure that all results of a task count the same reports.
func (g group) check() error {
	sameDoc := func(a, b action.Tally) bool { return a.Doc == b.Doc }
	for _, r := range g {
		first := g[slices.IndexFunc(g, func(o result) bool { return o.Task == r.Task })]
		if r.Sentences != first.Sentences || !slices.EqualFunc(r.All, first.All, sameDoc) ||
			!slices.EqualFunc(r.Informed, first.Informed, sameDoc) || !slices.EqualFunc(r.Dev, first.Dev, sameDoc) {
			return fmt.Errorf("%s and %s were measured on different sentences", first.name(), r.name())
		}
	}
	return nil
}
