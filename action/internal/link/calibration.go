package link

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/ctimill/ctimill/action/internal/logistic"
)

// A Calibration holds the logistic regressions and thresholds of one method.
type Calibration struct {
	Known    []float64 `json:"known"`    // weights of a candidate's features
	Unknown  []float64 `json:"unknown"`  // the same for a technique that the models never saw
	Report   []float64 `json:"report"`   // weights of a report's evidence for a technique
	Listed   float64   `json:"listed"`   // the probability from which a report has a technique
	Evidence float64   `json:"evidence"` // the probability from which a sentence is further evidence
}

// Check reports whether a stored calibration is whole. It may lack weights for
// the features that follow bestLogit.
func (c *Calibration) Check() error {
	if c == nil || len(c.Known) > features || len(c.Known) <= bestLogit || len(c.Unknown) != len(c.Known) || len(c.Report) != reportFeatures {
		return errors.New("a calibration is missing or damaged")
	}
	return nil
}

// A Score is the probability of a technique in a sentence.
type Score struct {
	Technique   int
	Probability float64
}

// negligible is the probability below which a candidate is dropped.
const negligible = 0.02

// Scores returns the probabilities of a sentence's candidates. A parent is at
// least as probable as its sub-techniques.
func (c *Calibration) Scores(techniques []Technique, s Sentence) []Score {
	c = cmp.Or(s.Calibration, c)
	scores := make([]Score, len(s.Candidates))
	for i, candidate := range s.Candidates {
		weights := c.Unknown
		if techniques[candidate.Technique].Known {
			weights = c.Known
		}
		var z float64
		x, counts := s.of(candidate)
		for j, w := range weights {
			z += w * float64(x[j])
		}
		scores[i] = Score{candidate.Technique, counts * logistic.Sigmoid(z)}
	}
	for _, s := range scores {
		if i := index(scores, techniques[s.Technique].Parent); i >= 0 {
			scores[i].Probability = max(scores[i].Probability, s.Probability)
		}
	}
	return slices.DeleteFunc(scores, func(s Score) bool { return s.Probability < negligible })
}

func index(scores []Score, technique int) int {
	return slices.IndexFunc(scores, func(s Score) bool { return s.Technique == technique })
}

// A Finding is a technique's probability in a report.
type Finding struct {
	Technique   int
	Probability float64
	Support     []Support // best first
}

// A Support is the probability of a technique in one sentence of a report.
type Support struct {
	Sentence    int
	Probability float64
}

// gather returns a finding, still without its probability, for each technique
// that some sentence scores.
func gather(sentences [][]Score) []Finding {
	var findings []Finding
	at := make(map[int]int)
	for i, scores := range sentences {
		for _, s := range scores {
			n, ok := at[s.Technique]
			if !ok {
				n, findings = len(findings), append(findings, Finding{Technique: s.Technique})
				at[s.Technique] = n
			}
			findings[n].Support = append(findings[n].Support, Support{i, s.Probability})
		}
	}
	for _, f := range findings {
		slices.SortStableFunc(f.Support, func(a, b Support) int { return cmp.Compare(b.Probability, a.Probability) })
	}
	return findings
}

const reportFeatures = 5

// evidence returns a finding's features: a constant, the log odds of its best
// sentence, what the other sentences add, its prior, and the report's length.
func (f Finding) evidence(techniques []Technique, sentences int) []float64 {
	best, others := min(f.Support[0].Probability, 0.999), 0.0
	for _, s := range f.Support[1:] {
		others += s.Probability
	}
	// Calibration sees few reports outside these lengths, so none counts as such.
	length := math.Log(float64(max(30, min(sentences, 1000))) / 100)
	return []float64{1, math.Log(best / (1 - best)), math.Log1p(others), float64(techniques[f.Technique].Prior), length}
}

// weigh sets the probabilities of a report's findings. The regression is fitted
// to whole reports, so a shorter text leans towards its best sentence, and a
// lone sentence keeps its own probability.
func (c *Calibration) weigh(techniques []Technique, findings []Finding, sentences int) {
	const wholeReport = 30
	share := min(1, math.Log(float64(sentences))/math.Log(wholeReport))
	for i, f := range findings {
		x := f.evidence(techniques, sentences)
		z := (1 - share) * x[1]
		for j, w := range c.Report {
			z += share * w * x[j]
		}
		findings[i].Probability = logistic.Sigmoid(z)
	}
}

// Findings returns the techniques of a report, best first, given the scores of
// all its sentences.
func (c *Calibration) Findings(techniques []Technique, sentences [][]Score) []Finding {
	findings := gather(sentences)
	c.weigh(techniques, findings, len(sentences))
	return c.choose(techniques, findings, sentences)
}

// choose keeps the findings and the evidence that pass the thresholds. A parent
// yields a sentence to any listed sub-technique that accounts for it, and is then
// no more probable than the best sentence that it has left.
func (c *Calibration) choose(techniques []Technique, all []Finding, sentences [][]Score) []Finding {
	const accounts = 1.0 / 3 // of the parent's probability
	var listed []Finding
	for _, f := range all {
		if f.Probability >= c.Listed {
			n := 1
			for n < len(f.Support) && f.Support[n].Probability >= c.Evidence {
				n++
			}
			f.Support = slices.Clone(f.Support[:n])
			listed = append(listed, f)
		}
	}
	for p := range listed {
		parent, had := &listed[p], len(listed[p].Support)
		parent.Support = slices.DeleteFunc(parent.Support, func(s Support) bool {
			heir, best := -1, accounts*s.Probability
			for _, score := range sentences[s.Sentence] {
				if techniques[score.Technique].Parent != parent.Technique || score.Probability < best {
					continue
				}
				if i := slices.IndexFunc(listed, func(f Finding) bool { return f.Technique == score.Technique }); i >= 0 {
					heir, best = i, score.Probability
				}
			}
			if heir >= 0 && best < c.Evidence && listed[heir].Support[0].Sentence != s.Sentence {
				listed[heir].Support = append(listed[heir].Support, Support{s.Sentence, best})
			}
			return heir >= 0
		})
		if left := len(parent.Support); left > 0 && left < had {
			parent.Probability = min(parent.Probability, parent.Support[0].Probability)
		}
	}
	listed = slices.DeleteFunc(listed, func(f Finding) bool { return len(f.Support) == 0 || f.Probability < c.Listed })
	slices.SortStableFunc(listed, func(a, b Finding) int { return cmp.Compare(b.Probability, a.Probability) })
	return listed
}
