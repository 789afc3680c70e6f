package advice

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

const (
	mostDefenses = 6
	// lastStage is the weight of an attack's last stage, where its first has 1.
	lastStage = 0.6
	// afterwards is the weight of a defence that does not prevent, but only
	// detects or repairs.
	afterwards = 0.8
	// common is the number of groups and programs that, if ATT&CK says that they use
	// a technique, leave it 70% of its weight: it tells little about this attack.
	common = 80
	// refined is the weight of a technique beside a sub-technique that says more.
	refined = 0.3
	// further is the share that each technique of a defence counts of the one
	// before it, so that a defence does not lead by being broad.
	further = 0.4
	// sameStage is what stays of a stage's weight each time a defence is chosen for it.
	sameStage = 0.7
	// leastGain is the share of the best defence's gain below which none is advised.
	leastGain = 0.1
	// leastConfidence is the least confidence of an advised defence.
	leastConfidence = 0.25
)

// A reason is one technique that a defence works against.
type reason struct {
	*step
	answer
}

// A weighing holds how much of each technique is still open.
type weighing struct {
	open    map[*step]float64
	reasons map[string][]reason // of each defence that may still be advised
}

func (w weighing) worth(r reason) float64 {
	worth := w.open[r.step] * r.works * r.specificity
	if verbs[r.tactic] != "" {
		worth *= afterwards
	}
	return worth
}

// gain sorts the reasons, the weightiest first, and sums them.
func (w weighing) gain(reasons []reason) (gain float64) {
	slices.SortStableFunc(reasons, func(a, b reason) int { return cmp.Compare(w.worth(b), w.worth(a)) })
	for _, r := range slices.Backward(reasons) {
		gain = w.worth(r) + further*gain
	}
	return gain
}

// take puts a family of defences in place. Each technique stays open by the
// chance that none of them works.
func (w weighing) take(family string) {
	for s := range w.open {
		best := 0.0
		for _, a := range s.answers {
			if a.family == family {
				best = max(best, a.works)
				delete(w.reasons, a.defense.ID)
			}
		}
		w.open[s] *= 1 - best
	}
}

// weigh gives each technique its probability, and more the more the report says of
// it, the earlier it comes in this attack, and the rarer it is in others.
func weigh(steps []*step) weighing {
	w := weighing{make(map[*step]float64), make(map[string][]reason)}
	var stages []string
	for _, s := range steps {
		stages = append(stages, s.stage())
	}
	slices.SortFunc(stages, kg.CompareTactics)
	stages = slices.Compact(stages)
	for _, s := range steps {
		late := float64(slices.Index(stages, s.stage())) / float64(max(len(stages)-1, 1))
		w.open[s] = s.Probability * math.Log2(2+float64(len(s.Evidence))) * (1 - late*(1-lastStage)) / math.Sqrt(1+float64(s.users)/common)
		if slices.ContainsFunc(steps, func(sub *step) bool { return strings.HasPrefix(sub.ID, s.ID+".") }) {
			w.open[s] *= refined
		}
		for _, a := range s.answers {
			w.reasons[a.defense.ID] = append(w.reasons[a.defense.ID], reason{s, a})
		}
	}
	return w
}

// stage returns a technique's earliest tactic.
func (s *step) stage() string {
	if len(s.tactics) == 0 {
		return ""
	}
	return s.tactics[0]
}

// defenses chooses, one at a time, the defence that adds most.
func (p *Planner) defenses(steps []*step, patched bool) []Item {
	w := weigh(steps)
	for _, family := range slices.Sorted(maps.Keys(p.have)) {
		w.take(family)
	}
	if patched {
		w.take(patching)
	}
	var items []Item
	for least := 0.0; len(items) < mostDefenses; {
		var best []reason
		most := least
		for _, id := range slices.Sorted(maps.Keys(w.reasons)) {
			if reasons := w.reasons[id]; w.gain(reasons) > most && reasons[0].confidence() >= leastConfidence {
				best, most = reasons, w.gain(reasons)
			}
		}
		if best == nil {
			break
		}
		items, least = append(items, itemOf(best)), max(least, leastGain*most)
		w.take(best[0].family)
		for s := range w.open {
			if s.stage() == best[0].stage() {
				w.open[s] *= sameStage
			}
		}
	}
	return items
}

func (r reason) confidence() float64 { return r.Probability * r.works }

// verbs say what a countermeasure does to a technique, for those of D3FEND's
// tactics that do not prevent it.
var verbs = map[string]string{"Detect": "detects", "Deceive": "exposes", "Model": "helps to find", "Evict": "cuts short", "Restore": "undoes"}

func itemOf(reasons []reason) Item {
	main := reasons[0]
	item := Item{
		Kind: Mitigation, ID: main.defense.ID, Name: main.defense.Name, Description: Describe(main.defense), URL: Link(main.defense),
		Confidence: judge.Rounded(main.confidence()),
	}
	if main.defense.Type == kg.Countermeasure {
		item.Kind = Countermeasure
	}
	if len(main.Evidence) > 0 {
		item.Evidence = main.Evidence[0]
	}
	var names []string
	for _, r := range reasons {
		item.Techniques, names = append(item.Techniques, r.ID), append(names, fmt.Sprintf("%s (%s)", r.entity.Name, r.ID))
	}
	if len(main.tactics) == 1 {
		names[0] += " at the " + strings.ReplaceAll(main.stage(), "-", " ") + " stage"
	}
	item.Why = "It " + cmp.Or(verbs[main.tactic], "works against") + " " + names[0]
	if len(names) > 1 {
		item.Why += ", and also " + list(names[1:])
	}
	item.Why += "."
	return item
}
