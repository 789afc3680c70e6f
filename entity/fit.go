package entity

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/mlp/judge"
)

// An Example is a labelled report. The tagger that made its Input must not have
// been trained on it, or the model will trust that tagger too much.
type Example struct {
	// Report is the same for examples from one report, which stay in one fold.
	Report string
	Input  Input
	Labels *Labels
}

// A step is one judgement's part in fitting.
type step struct {
	judgement
	judge.Recipe
	positive string  // the class that is scored
	from     float64 // the probability from which it is chosen
	// label passes on the labelled candidates of a reading, and apply takes the
	// reading past this step.
	label func(r *reading, t *truth, add func(features, string))
	apply func(r *reading, j *judge.Judge)
}

var steps = []step{
	{kinds, judge.Recipe{Penalty: 0.7, Groups: 5}, string(Group), 0.5, func(r *reading, t *truth, add func(features, string)) {
		r.eachName(func(n *name, f features) {
			if l := t.of(n); l.kind != "" {
				add(f, string(l.kind))
			}
		})
	}, (*reading).assignKinds},
	{identities, judge.Recipe{Penalty: 1, Groups: 2}, judge.Yes, 0.5, func(r *reading, t *truth, add func(features, string)) {
		r.eachNamesake(func(n *name, e *kg.Entity, f features) {
			if same, ok := t.identities[n.key+"|"+e.ID]; ok {
				add(f, judge.ClassOf(same))
			}
		})
	}, (*reading).identify},
	{aliases, judge.Recipe{Penalty: 1, Groups: 3}, judge.Yes, aliasFrom, func(r *reading, t *truth, add func(features, string)) {
		for _, p := range r.namePairs() {
			if same, ok := t.areOne(p); ok {
				add(p.features, judge.ClassOf(same))
			}
		}
	}, (*reading).joinAliases},
	{roles, judge.Recipe{Penalty: 3.5, Groups: 5}, string(Involved), involvedFrom, func(r *reading, t *truth, add func(features, string)) {
		r.eachThing(func(th *thing, f features) {
			if role := t.roleOf(r, th); role != either {
				add(f, cmp.Or(string(role), judge.No))
			}
		})
	}, (*reading).assignRoles},
	{targets, judge.Recipe{Hidden: 6, Penalty: 12, Groups: 5}, judge.Yes, targetFrom, func(r *reading, t *truth, add func(features, string)) {
		r.eachTarget(func(c *candidateTarget, f features) {
			if is, ok := t.isTarget(c.value); ok {
				add(f, judge.ClassOf(is))
			}
		})
	}, func(r *reading, j *judge.Judge) { r.chooseTargets(j) }},
	{claims, judge.Recipe{Penalty: 2.5, Groups: 4}, judge.Yes, claimFrom, func(r *reading, t *truth, add func(features, string)) {
		for _, c := range r.candidateClaims() {
			if is, ok := t.holds(r, c); ok {
				add(c.features, judge.ClassOf(is))
			}
		}
	}, func(*reading, *judge.Judge) {}},
	{indications, judge.Recipe{Hidden: 8, Penalty: 20, Groups: 3}, judge.Yes, ownerFrom, func(r *reading, t *truth, add func(features, string)) {
		o := r.owners()
		for i := range r.Values.Indicators {
			in := &r.Values.Indicators[i]
			if owner, labelled := t.owner(in); labelled {
				isOwner := func(n *name) bool { return owner != 0 && t.of(n).thing == owner }
				for _, c := range r.indications(o, in) {
					add(c.features, judge.ClassOf(slices.ContainsFunc(c.owner.names, isOwner)))
				}
			}
		}
	}, func(*reading, *judge.Judge) {}},
}

// Fit makes a model from labelled reports, and from sentences whose spans are
// mentions and whose relations are links. A sentence from one of the reports
// must have that [Example.Report] as its Doc. Fit needs examples both with and without [Input.Mentions].
//
// Later judgements build on earlier ones. So that they learn how far to trust
// those, each report is taken on by judges that were fitted to other reports.
// The scores come from the same judges, and do not count a name that was no candidate.
func Fit(ctx context.Context, g *kg.Graph, examples []Example, sentences []action.Row) (*Model, []judge.Score, error) {
	common, own := lexiconOf(examples)
	m := &Model{lexicon: common.index(), judges: map[judgement]*judge.Judge{}}
	links, samples, err := m.fitWording(ctx, sentences)
	if err != nil {
		return nil, nil, err
	}
	scores := []judge.Score{links.Score(samples, string(action.Uses), 0.5)}
	scores[0].Judgement = "links of use"
	for _, mentions := range []bool{true, false} {
		var lessons []lesson
		for _, e := range examples {
			if e.Input.Mentions == mentions {
				r := m.begin(g, e.Input, own[e.Report])
				r.linkWording = links.Without(e.Report)
				lessons = append(lessons, lesson{e.Report, r, newTruth(e.Labels)})
			}
		}
		for _, s := range steps {
			j, score, err := s.crossFit(ctx, lessons)
			if score.Judgement = string(s.with(mentions)); err != nil {
				return nil, nil, fmt.Errorf("entity: fitting the %s: %w", score.Judgement, err)
			}
			m.judges[s.with(mentions)], scores = j, append(scores, score)
		}
	}
	return m, scores, nil
}

// A lesson is an example on its way through the steps.
type lesson struct {
	report  string
	reading *reading
	truth   *truth
}

// crossFit returns the judge of all lessons. It takes each past the step with a
// judge that has not seen it.
func (s step) crossFit(ctx context.Context, lessons []lesson) (*judge.Judge, judge.Score, error) {
	samples := s.samplesOf(lessons)
	panel, err := s.CrossFit(ctx, samples)
	if err != nil {
		return nil, judge.Score{}, err
	}
	for _, l := range lessons {
		s.apply(l.reading, panel.Without(l.report))
	}
	return panel.Judge, panel.Score(samples, s.positive, s.from), nil
}

// samplesOf returns the labelled candidates. Those of a report that has very many
// are thinned out evenly, so that one catalogue does not outweigh many reports.
func (s step) samplesOf(lessons []lesson) (samples []judge.Sample) {
	const most = 60
	for _, l := range lessons {
		var own []judge.Sample
		s.label(l.reading, l.truth, func(f features, class string) {
			own = append(own, judge.Sample{Features: f, Class: class, Group: l.report})
		})
		kept := min(len(own), most)
		for i := range kept {
			samples = append(samples, own[i*len(own)/kept])
		}
	}
	return samples
}
