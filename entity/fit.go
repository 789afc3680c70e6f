package entity

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/kg"
)

// An Example is a labelled report. The tagger that made its Input must not have
// been trained on it, or the model will trust that tagger too much.
type Example struct {
	// Report is the same for examples from one report, which stay in one fold.
	Report string
	Input  Input
	Labels *Labels
}

// A Score says how well one of the model's judges does on candidates from
// reports that it was not fitted to. A name that was no candidate is not counted.
type Score struct {
	Judgement  string  `json:"judgement"`
	Candidates int     `json:"candidates"`
	Precision  float64 `json:"precision"`
	Recall     float64 `json:"recall"`
	LogLoss    float64 `json:"log_loss"`
	// CalibrationError is the mean distance between the probabilities and the
	// true shares, over ten bins.
	CalibrationError float64 `json:"calibration_error"`
}

// folds is the number of parts for cross-fitting.
const folds = 4

// A step is one judgement's part in fitting.
type step struct {
	judgement
	recipe
	positive string  // the class that is scored
	from     float64 // the probability from which it is chosen
	// label passes on the labelled candidates of a reading, and apply takes the
	// reading past this step.
	label func(r *reading, t *truth, add func(features, string))
	apply func(r *reading, j *judge)
}

var steps = []step{
	{identities, recipe{0, 1, 2}, yes, 0.5, func(r *reading, t *truth, add func(features, string)) {
		r.eachNamesake(func(n *name, e *kg.Entity, f features) {
			if same, ok := t.identities[n.key+"|"+e.ID]; ok {
				add(f, classOf(same))
			}
		})
	}, (*reading).identify},
	{roles, recipe{16, 4, 4}, string(Involved), involvedFrom, func(r *reading, t *truth, add func(features, string)) {
		r.eachThing(func(th *thing, f features) {
			if role := t.roleOf(th, r.system); role != either {
				add(f, cmp.Or(string(role), no))
			}
		})
	}, (*reading).assignRoles},
	{targets, recipe{8, 4, 4}, yes, targetFrom, func(r *reading, t *truth, add func(features, string)) {
		r.eachTarget(func(c *candidateTarget, f features) {
			if is, ok := t.isTarget(c.value); ok {
				add(f, classOf(is))
			}
		})
	}, func(r *reading, j *judge) { r.chooseTargets(j) }},
	{claims, recipe{8, 2, 4}, yes, claimFrom, func(r *reading, t *truth, add func(features, string)) {
		for _, c := range r.candidateClaims() {
			if is, ok := t.holds(c, r.system); ok {
				add(c.features, classOf(is))
			}
		}
	}, func(*reading, *judge) {}},
	{indications, recipe{8, 3, 3}, yes, ownerFrom, func(r *reading, t *truth, add func(features, string)) {
		o := r.owners()
		for i := range r.Values.Indicators {
			if in := &r.Values.Indicators[i]; t.owner(in) != 0 {
				for _, c := range r.indications(o, in) {
					add(c.features, classOf(slices.ContainsFunc(c.owner.names, func(n *name) bool { return t.things[n.key] == t.owner(in) })))
				}
			}
		}
	}, func(*reading, *judge) {}},
}

// Fit makes a model from labelled reports, and from sentences whose spans are
// mentions and whose relations are links. The two should come from different
// documents. It needs examples both with and without [Input.Mentions].
//
// Later judgements build on earlier ones. So that they learn how far to trust
// those, each report is taken on by judges that were fitted to other reports.
// The scores come from the same judges.
func Fit(ctx context.Context, g *kg.Graph, examples []Example, sentences []action.Row) (*Model, []Score, error) {
	m := &Model{system: systemPrograms(examples), judges: map[judgement]*judge{}}
	if err := m.fitWording(ctx, sentences); err != nil {
		return nil, nil, err
	}
	var scores []Score
	for _, mentions := range []bool{true, false} {
		var lessons []lesson
		for _, e := range examples {
			if e.Input.Mentions == mentions {
				lessons = append(lessons, lesson{e.Report, m.begin(g, e.Input), newTruth(e.Labels)})
			}
		}
		for _, s := range steps {
			judges, score, err := s.crossFit(ctx, lessons)
			if score.Judgement = string(s.with(mentions)); err != nil {
				return nil, nil, fmt.Errorf("entity: fitting the %s: %w", score.Judgement, err)
			}
			m.judges[s.with(mentions)], scores = judges[folds], append(scores, score)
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

func foldOf(report string) int { return int(crc32.ChecksumIEEE([]byte(report)) % folds) }

// crossFit returns a judge fitted without each fold, and last the one fitted to
// all. It takes each lesson past the step with the judge that has not seen it.
func (s step) crossFit(ctx context.Context, lessons []lesson) (*[folds + 1]*judge, Score, error) {
	var samples []sample
	for _, l := range lessons {
		s.label(l.reading, l.truth, func(f features, class string) { samples = append(samples, sample{f, class, l.report}) })
	}
	var judges [folds + 1]*judge
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for fold := range judges {
		group.Go(func() (err error) {
			judges[fold], err = s.fit(ctx, slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return foldOf(s.report) == fold }))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, Score{}, err
	}
	for _, l := range lessons {
		s.apply(l.reading, judges[foldOf(l.report)])
	}
	return &judges, s.score(samples, judges[:folds]), nil
}

func (s step) score(samples []sample, judges []*judge) Score {
	var (
		hits, chosen, wanted int
		excess               [10]float64 // of the probabilities over the truth, by bin
	)
	score := Score{Candidates: len(samples)}
	for _, sample := range samples {
		v := judges[foldOf(sample.report)].decide(sample.features)
		p, is := v.of(s.positive), sample.class == s.positive
		score.LogLoss -= math.Log(max(v.of(sample.class), 1e-9)) / float64(len(samples))
		bin := &excess[min(int(10*p), 9)]
		if *bin += p; is {
			*bin--
			wanted++
		}
		if p >= s.from {
			if chosen++; is {
				hits++
			}
		}
	}
	for _, e := range excess {
		score.CalibrationError += math.Abs(e) / float64(len(samples))
	}
	score.Precision, score.Recall = ratio(hits, chosen), ratio(hits, wanted)
	return score
}
