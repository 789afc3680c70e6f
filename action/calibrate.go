package action

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/ctimill/ctimill/action/internal/link"
	"github.com/ctimill/ctimill/action/internal/stance"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
	"github.com/ctimill/ctimill/weights"
)

// A devSet is a development set with a tagger's readings of it.
type devSet struct {
	Dataset
	examples []example
	readings []reading
}

// lowest is a threshold that everything passes.
const lowest = -math.MaxFloat32

// calibrate returns the model with all that the development sets choose.
func (cfg *TrainConfig) calibrate(ctx context.Context, mf manifest, tensors map[string]weights.Tensor) (*Model, error) {
	draft, err := newModel(mf, tensors)
	if err != nil {
		return nil, err
	}
	methods := []Method{Lexical, Trained, Similarity}
	if (cfg.Encoder == Encoder{}) {
		methods = methods[:1]
	}
	mf.Calibrations, mf.Stances = make(map[Method]*link.Calibration), make(map[Method]stance.Calibration)
	draft.manifest.Calibrations = mf.Calibrations // the others fall back on Lexical, which is first
	for _, method := range methods {
		t, err := newTagger(ctx, Config{
			Graph: cfg.Graph, Model: draft, Encoder: cfg.Encoder, Linker: cfg.Linker, Precision: bert.Fastest(), Domains: domainsOf(cfg.Graph, mf.Classes),
		}, method)
		if err != nil {
			return nil, err
		}
		dev, err := readDev(ctx, t, cfg.Dev)
		if err == nil && method == Trained {
			if mf.Sentences = fitSentenceFilter(dev); mf.Sentences != nil {
				draft.manifest.Sentences = mf.Sentences
				dev, err = readDev(ctx, t, cfg.Dev)
			}
		}
		if err := errors.Join(err, t.Close()); err != nil {
			return nil, err
		}
		if draft.stance != nil {
			cfg.calibrateStance(dev, method, &mf)
		}
		var f1 float64
		if mf.Calibrations[method], f1 = calibrateTechniques(t, dev); f1 > 0 {
			cfg.note("calibrated the %s method: dev technique F1 a report %.3f", method, f1)
		}
		if method == Trained && mf.Layers&clauseLayer != 0 {
			if mf.Verbs, f1 = fitVerbFilter(dev); f1 > 0 {
				cfg.note("fitted the filter of threat actions: dev F1 %.3f", f1)
			}
			if affinity, f1 := chooseAffinity(t.catalog, mf.Calibrations[method], dev); f1 > 0 {
				mf.Affinity = affinity
				cfg.note("chose the threshold for an action's technique: dev F1 %.3f", f1)
			}
		}
	}
	return newModel(mf, tensors)
}

// readDev runs a tagger, which need not be calibrated, over development sets.
func readDev(ctx context.Context, t *Tagger, sets []Dataset) ([]devSet, error) {
	dev := make([]devSet, len(sets))
	for i, d := range sets {
		readings, err := t.read(ctx, inputsOf(d.Rows), reports(d.Rows))
		if err != nil {
			return nil, err
		}
		dev[i] = devSet{d, d.examples(t.catalog.graph), readings}
	}
	return dev, nil
}

// calibrateStance fits the calibrations of stance that a method brings, and gives
// the readings their stances.
func (cfg *TrainConfig) calibrateStance(dev []devSet, method Method, mf *manifest) {
	var evidence []stance.Evidence
	var right []int
	for _, d := range dev {
		for i, row := range d.Rows {
			if e := d.readings[i].evidence; row.Stance != "" && (method == Lexical || e.Logits != nil) {
				evidence, right = append(evidence, e), append(right, slices.Index(stances, row.Stance))
			}
		}
	}
	switch method {
	case Lexical:
		mf.Stances[Lexical], mf.Stances[Trained] = stance.Fit(evidence, right, false), stance.Fit(nil, nil, true)
	case Trained:
		mf.Stances[Trained] = stance.Fit(evidence, right, true)
	case Similarity:
	}
	var agreed Counts
	for _, d := range dev {
		for i, row := range d.Rows {
			if d.readings[i].setStance(mf.Stances); row.Stance != "" {
				agreed.Add(task.Count([]Stance{row.Stance}, []Stance{d.readings[i].stance.Likeliest()}))
			}
		}
	}
	if agreed.Wanted > 0 && method != Similarity {
		cfg.note("calibrated the stance under the %s method: dev accuracy %.3f", method, agreed.Recall())
	}
}

// calibrateTechniques fits a tagger's calibration, and returns it with its mean F1 a
// report. Each set counts alike.
func calibrateTechniques(t *Tagger, dev []devSet) (*link.Calibration, float64) {
	c := t.catalog
	dev = slices.DeleteFunc(slices.Clone(dev), func(d devSet) bool { return !slices.Contains(d.Metrics(), ReportF1) })
	var labelled []link.Labelled
	for _, d := range dev {
		for _, report := range reports(d.Rows) {
			r := link.Labelled{Truth: func(sentence, technique int) link.Truth {
				// That a label implies its parent says nothing about the
				// parent's other sub-techniques, which nobody looked for.
				e, id := &d.examples[report[sentence]], c.ids[technique]
				if e.scope == nil || !e.scope.covers(id) {
					return link.Open
				}
				return e.truth(id)
			}}
			for _, i := range report {
				r.Sentences = append(r.Sentences, d.readings[i].sentence(d.Rows[i].Kind))
			}
			labelled = append(labelled, r)
		}
	}
	return link.Fit(c.techniques, labelled, t.method == Trained, func(findings [][]link.Finding) (whole, each float64) {
		for _, d := range dev {
			found := make([]Sentence, len(d.Rows))
			for _, report := range reports(d.Rows) {
				for _, f := range findings[0] {
					for _, s := range f.Support {
						sentence := &found[report[s.Sentence]]
						sentence.Techniques = append(sentence.Techniques, c.ids[f.Technique])
					}
				}
				findings = findings[1:]
			}
			rows := make([]Row, len(d.examples))
			for i, e := range d.examples {
				rows[i] = Row{Doc: e.Doc}
				if e.scope != nil {
					rows[i].Techniques = append([]string{}, e.Techniques...)
				}
			}
			tallies := compare(rows, found, classifier(c.graph, d.list()))
			whole += ReportF1.Of(tallies) / float64(len(dev))
			each += SentenceF1.Of(tallies) / float64(len(dev))
		}
		return whole, each
	})
}

// A step is what a threshold lets in when it falls to a value.
type step struct {
	value float32
	Counts
}

// chooseThreshold returns the threshold that gives the best F1, with that F1.
// Without steps it returns zeros.
func chooseThreshold(steps []step, wanted int) (threshold float32, f1 float64) {
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(b.value, a.value) })
	total := Counts{Wanted: wanted}
	var thresholds []float32
	var curve []float64
	for i, s := range steps {
		total.Add(s.Counts)
		next := s.value - 1
		if i+1 < len(steps) {
			next = steps[i+1].value
		}
		if next < s.value {
			thresholds, curve, f1 = append(thresholds, (s.value+next)/2), append(curve, total.F1()), max(f1, total.F1())
		}
	}
	// The top of the curve is flat, so take the middle of what is near it.
	const near = 0.01
	var good []float32
	for i, t := range thresholds {
		if curve[i] >= f1-near {
			good = append(good, t)
		}
	}
	if len(good) == 0 {
		return 0, 0
	}
	return good[len(good)/2], f1
}

// chooseAffinity returns the least affinity for which the techniques of actions
// have the best F1, as their parents.
func chooseAffinity(c *catalog, calibration *link.Calibration, dev []devSet) (affinity float32, f1 float64) {
	var steps []step
	var wanted int
	for _, d := range dev {
		for i, e := range d.examples {
			if e.layers&queryLayer == 0 {
				continue
			}
			for _, s := range e.Spans {
				wanted += len(classes(s.Techniques, parentID))
			}
			r := &d.readings[i]
			for _, score := range calibration.Scores(c.techniques, r.sentence(e.Kind)) {
				if score.Probability < calibration.Evidence || c.techniques[score.Technique].Parent >= 0 {
					continue
				}
				speakers, affinities := r.speakers(score.Technique, lowest)
				for n, speaker := range speakers {
					s := step{affinities[n], Counts{Predicted: 1}}
					if slices.ContainsFunc(e.Spans, func(verb Span) bool {
						return overlaps(verb.place(), r.clauses[speaker].Verb) && slices.Contains(classes(verb.Techniques, parentID), c.ids[score.Technique])
					}) {
						s.Hits = 1
					}
					steps = append(steps, s)
				}
			}
		}
	}
	return chooseThreshold(steps, wanted)
}

// domainsOf returns the domains that have a tenth of the classes or more. A few
// stray labels do not make a data set one about their domain.
func domainsOf(g *kg.Graph, classes []string) []kg.Domain {
	count := make(map[kg.Domain]int)
	for _, id := range classes {
		count[g.Entity(id).Domain]++
	}
	return slices.DeleteFunc([]kg.Domain{kg.Enterprise, kg.Mobile, kg.ICS}, func(d kg.Domain) bool { return 10*count[d] <= len(classes) })
}
