package main

import (
	"fmt"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
)

// The tasks, named after their data sets.
const (
	actions    = "malwaretextdb"
	techniques = "tram2"
)

// A variant is a way to insert knowledge.
type variant struct {
	name, title string
	change      func(*kg.TreeOptions) // nil inserts none
}

// of returns the settings of a run of the variant.
func (v variant) of(s action.Settings) action.Settings {
	if v.change == nil {
		s.Knowledge = nil
	} else {
		v.change(s.Knowledge)
	}
	return s
}

const (
	plain     = "plain"
	full      = "k-ctiaa"
	wrong     = "wrong"
	onlyTypes = "types"
	onBase    = "bert-base"
	wider     = "glossary"
)

// variants are the columns of the paper's Table 3, between two controls.
var variants = []variant{
	{plain, "plain BERT", nil},
	{"k-bert", "K-BERT", func(o *kg.TreeOptions) { o.Unranked, o.Symmetric = true, true }},
	{"no-pruning", "no pruning", func(o *kg.TreeOptions) { o.Unranked = true }},
	{"symmetric", "no asymmetric matrix", func(o *kg.TreeOptions) { o.Symmetric = true }},
	{full, "K-CTIAA", func(*kg.TreeOptions) {}},
	{wrong, "wrong entities", func(*kg.TreeOptions) {}},
}

// remedies each change one thing that might keep K-CTIAA's knowledge from
// helping: its coverage, its relations, its wording and its budget.
var remedies = []variant{
	{wider, "a glossary of the task", func(*kg.TreeOptions) {}},
	{"uses", "with `uses` triples", func(o *kg.TreeOptions) { o.Without = nil }},
	{onlyTypes, "only each entity's type", func(o *kg.TreeOptions) { o.Unranked, o.PerMention = true, 1 }},
	{"budget-8", "a budget of 8 tokens", func(o *kg.TreeOptions) { o.Budget = 8 }},
}

// thresholds are those of the paper's Tables 4 and 5, and two that prune more.
var thresholds = []float64{0, 0.02, 0.04, 0.06, kg.DefaultThreshold, 0.10, 0.20, 0.30}

func thresholdVariant(threshold float64) string {
	if threshold == kg.DefaultThreshold {
		return full
	}
	return fmt.Sprintf("threshold-%.2f", threshold)
}

// A trial is one training run and its measurement.
type trial struct {
	Task     string          `json:"task"`
	Variant  string          `json:"variant"`
	Settings action.Settings `json:"settings"`
}

func (t trial) name() string { return fmt.Sprintf("%s-%s-%d", t.Task, t.Variant, t.Settings.Seed) }

// settings returns what all runs share. The budget is wider than the default
// one, so that it is mostly the threshold that prunes.
func settings(seed, epochs int) action.Settings {
	s := action.DefaultSettings()
	s.Seed, s.Epochs, s.Patience, s.Negatives = uint64(seed), epochs, epochs, 0.15
	s.Frozen, s.Knowledge = 2, action.DefaultKnowledge()
	s.Knowledge.Budget = 32
	return s
}

// plan lists the runs seed by seed, so that a part of them already fills tables.
func plan(seeds, epochs int) []trial {
	var trials []trial
	for seed := 1; seed <= seeds; seed++ {
		for _, task := range []string{actions, techniques} {
			for _, v := range variants {
				if task == actions || v.name == plain || v.name == full {
					trials = append(trials, trial{task, v.name, v.of(settings(seed, epochs))})
				}
			}
		}
	}
	for _, v := range remedies {
		trials = append(trials, trial{actions, v.name, v.of(settings(1, epochs))})
	}
	for _, threshold := range thresholds {
		if t := (trial{actions, thresholdVariant(threshold), settings(1, epochs)}); t.Variant != full {
			t.Settings.Knowledge.Threshold = threshold
			trials = append(trials, t)
		}
	}
	base := trial{actions, onBase, settings(1, (epochs+1)/2)}
	base.Settings.Rate, base.Settings.HeadRate = 5e-4, 1e-3 // its states are larger than MiniLM's
	base.Settings.Frozen *= 2                               // and it has twice the layers
	return append(trials, base)
}
