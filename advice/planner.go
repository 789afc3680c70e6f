package advice

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/kg"
)

// Config is what a [Planner] works from.
type Config struct {
	Graph *kg.Graph
	Model *Model
	// Detections is asked for a technique's detection strategies where Graph has
	// none, as one made from ATT&CK 17 does. It may be nil.
	Detections func(technique string) []kg.Detection
	// Have names the defences that the site has already: ids or names of
	// countermeasures and mitigations, or [Families]. They are not advised, and what
	// they work against counts for less.
	Have []string
}

// A Planner weighs the defences against attacks. It is safe for concurrent use.
type Planner struct {
	graph      *kg.Graph
	model      *Model
	detections func(technique string) []kg.Detection
	have       map[string]bool // families; nil if the site names none
	known      sync.Map        // from a technique's *kg.Entity to its []answer
}

// NewPlanner fails if the graph lacks a defence that the site names.
func NewPlanner(c Config) (*Planner, error) {
	have, err := familiesOf(c.Graph, c.Have)
	if err != nil {
		return nil, err
	}
	return &Planner{graph: c.Graph, model: c.Model, detections: c.Detections, have: have}, nil
}

// An Attack is what a report says.
type Attack struct {
	Text            string // tells which platforms are attacked; it may be empty
	Techniques      []Technique
	Exploited       []Exploit // as [Model.Exploited] gives them
	Recommendations []Item    // as [Model.Recommendations] gives them
}

// A Technique is one that an attack uses.
type Technique struct {
	ID          string
	Probability float64
	Evidence    []document.Passage // best first
}

// A step is a technique with what the graph knows of it.
type step struct {
	Technique
	entity    *kg.Entity
	tactics   []string // short names, in the order of an attack
	users     int      // the groups, campaigns and programs that use it or a sub-technique
	answers   []answer
	analytics []kg.Analytic
}

// Plan returns the patches, then the authors' recommendations, and then the
// defences, each chosen for the cover that it adds to those before it. It leaves
// out the techniques that the graph lacks.
func (p *Planner) Plan(a Attack) Plan {
	var steps []*step
	for _, t := range a.Techniques {
		if e := p.graph.Entity(t.ID); e != nil && e.Type == kg.Technique {
			steps = append(steps, &step{t, e, p.graph.Tactics(t.ID), p.users(e), p.answers(e), p.analytics(e)})
		}
	}
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(b.Probability, a.Probability) })
	for _, s := range steps {
		slices.SortFunc(s.tactics, kg.CompareTactics)
	}
	on := platformsOf(a.Text, steps)
	if on.phones() {
		for i, s := range steps {
			steps[i] = p.onPhones(s)
		}
	}
	plan := Plan{Logs: on.logs(steps), Coverage: p.coverage(steps)}
	plan.Watch = watch(steps, plan.Logs)
	plan.Items = append([]Item{}, slices.Concat(patches(a.Exploited), a.Recommendations, p.defenses(steps, len(a.Exploited) > 0))...)
	return plan
}

func (p *Planner) users(technique *kg.Entity) int {
	n := len(p.graph.Heads(technique.ID, kg.Uses))
	for _, sub := range p.graph.Heads(technique.ID, kg.SubtechniqueOf) {
		n += len(p.graph.Heads(sub.ID, kg.Uses))
	}
	return n
}

func (p *Planner) analytics(technique *kg.Entity) []kg.Analytic {
	detections := p.graph.Detections(technique.ID)
	if len(detections) == 0 && p.detections != nil {
		detections = p.detections(technique.ID)
	}
	var all []kg.Analytic
	for _, d := range detections {
		all = append(all, d.Analytics...)
	}
	return all
}
