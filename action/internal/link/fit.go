package link

import (
	"slices"

	"github.com/ctimill/ctimill/action/internal/logistic"
)

// A Truth is what labels say about a technique.
type Truth int8

// Labels may leave a technique open: some data sets annotate only a few, and
// some only parents.
const (
	Absent  Truth = -1
	Open    Truth = 0
	Present Truth = 1
)

// A Labelled report is one to calibrate on.
type Labelled struct {
	Sentences []Sentence
	Truth     func(sentence, technique int) Truth
}

// truth returns what the labels say about the report as a whole.
func (r Labelled) truth(technique int) Truth {
	truth := Absent
	for i := range r.Sentences {
		truth = max(truth, r.Truth(i, technique))
	}
	return truth
}

// A Judge scores the findings of the labelled reports, one for one: for the
// reports as wholes, and sentence by sentence. Higher is better.
type Judge func(findings [][]Finding) (reports, sentences float64)

// Fit returns the calibration for labelled reports, and the judge's figure for
// them as wholes. With few reports it stays near a default, which trusts the
// head if trained is set and else the lexical model.
func Fit(techniques []Technique, reports []Labelled, trained bool, judge Judge) (*Calibration, float64) {
	known, unknown := make([]float64, features), make([]float64, features)
	unknown[constant], unknown[named], unknown[namedTitle], unknown[namedShare], unknown[cosineLead] = -4, 2, 1, 2, 2
	if known[namedTitle], known[namedShare] = 1, 1; trained {
		known[constant], known[logit], known[margin] = 0, 0.6, 1.5
	} else {
		known[constant], known[margin] = 0.5, 4
	}
	var all, stripped []logistic.Sample
	for _, r := range reports {
		for i, s := range r.Sentences {
			for _, c := range s.Candidates {
				truth := r.Truth(i, c.Technique)
				values, counts := s.of(c)
				if truth == Open || !techniques[c.Technique].Known || counts == 0 || s.Calibration != nil {
					continue
				}
				x, y := make([]float64, features), make([]float64, features)
				for j, v := range values {
					if x[j] = float64(v); slices.Contains(general, j) {
						y[j] = x[j]
					}
				}
				all = append(all, logistic.Sample{Features: x, Positive: truth == Present, Weight: 1})
				stripped = append(stripped, logistic.Sample{Features: y, Positive: truth == Present, Weight: 1})
			}
		}
	}
	const strength = 2
	c := &Calibration{Known: logistic.Fit(all, known, strength), Unknown: logistic.Fit(stripped, unknown, strength)}

	scores, findings := make([][][]Score, len(reports)), make([][]Finding, len(reports))
	all = nil
	for i, r := range reports {
		for _, s := range r.Sentences {
			scores[i] = append(scores[i], c.Scores(techniques, s))
		}
		findings[i] = gather(scores[i])
		for _, f := range findings[i] {
			if truth := r.truth(f.Technique); truth != Open {
				all = append(all, logistic.Sample{Features: f.evidence(techniques, len(r.Sentences)), Positive: truth == Present, Weight: 1})
			}
		}
	}
	c.Report = logistic.Fit(all, []float64{0, 1, 0.5, 0, 0}, strength)
	for i, r := range reports {
		c.weigh(techniques, findings[i], len(r.Sentences))
	}

	c.Listed, c.Evidence = 0.4, 0.3
	judged := func() (float64, float64) {
		chosen := make([][]Finding, len(reports))
		for i := range reports {
			chosen[i] = c.choose(techniques, findings[i], scores[i])
		}
		return judge(chosen)
	}
	if len(reports) > 0 {
		tune(&c.Listed, func() float64 { f, _ := judged(); return f })
		tune(&c.Evidence, func() float64 { _, f := judged(); return f })
	}
	figure, _ := judged()
	return c, figure
}

// tune sets a threshold where the figure is highest. The figure is averaged over
// neighbouring thresholds, since on a few dozen reports its peaks are luck.
func tune(threshold *float64, figure func() float64) {
	const lowest, step, steps, width = 0.1, 0.02, 31, 4
	figures := make([]float64, steps)
	for i := range figures {
		*threshold = lowest + step*float64(i)
		figures[i] = figure()
	}
	best := -1.0
	for i := width; i < steps-width; i++ {
		var sum float64
		for _, f := range figures[i-width : i+width+1] {
			sum += f
		}
		if sum > best {
			best, *threshold = sum, lowest+step*float64(i)
		}
	}
}
