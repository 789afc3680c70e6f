// Package link joins what the models say about a sentence into probabilities of
// techniques, and the probabilities of a report's sentences into its own.
package link

import (
	"math"
	"slices"

	"github.com/ctimill/ctimill/action/internal/names"
)

// A Technique is what linking needs to know about one. Everything in this
// package refers to a technique by its index in a slice of these.
type Technique struct {
	Parent int  // -1 if it has none
	Known  bool // the models were trained on it
	// Prior is the log odds that a report of the training data has it.
	Prior float32
}

// Signals are the models' scores for one sentence, by technique. Those of
// models that are not in use are nil.
type Signals struct {
	Margins []float32 // of the lexical model; unused unless Known
	Peaks   []float32 // its best margins for any part of the sentence
	Cosines []float32 // with the descriptions
	Logits  []float32 // of the trained head; unused unless Known
	Actions []float32 // its best logits for any one action; nil without actions
	Names   []names.Match
}

// The features of a candidate.
const (
	constant = iota
	isSub
	prior
	margin
	marginAbove // how far the margin is above that of a clear no
	marginLead  // over the best technique of another family
	parentMargin
	bestMargin // of the sentence
	peak
	named
	namedWord // the name is one word
	namedTitle
	namedShare
	cosine
	cosineLead
	logit
	logitLead
	parentLogit
	bestLogit
	actionLogit
	hasAction
	deed
	notProse
	features
)

// general are the features that need no training on the technique.
var general = []int{constant, isSub, bestMargin, named, namedWord, namedTitle, namedShare, cosine, cosineLead, bestLogit, deed, notProse}

// A Candidate is a technique that one of the models ranks high for a sentence.
type Candidate struct {
	Technique int
	features  [features]float32
}

// A Sentence is some candidates, with what the sentence's stance says about all.
type Sentence struct {
	Candidates     []Candidate
	Deed, NotProse float64 // the probabilities of these stances, or 0 if unknown
	// Asserted is the probability that the sentence can be evidence at all, and
	// Listed is the same for a technique that it names by its title.
	Asserted, Listed float64
	// Calibration, unless nil, scores it in place of its report's, because fewer
	// models have read it.
	Calibration *Calibration
}

// of returns a candidate's features, and the probability that they count,
// which is 0 where that is too small for any threshold.
func (s *Sentence) of(c Candidate) (x [features]float32, counts float64) {
	x, counts = c.features, s.Asserted
	if x[deed], x[notProse] = float32(s.Deed), float32(s.NotProse); x[namedTitle] > 0 {
		counts = s.Listed
	}
	if counts < 1.0/3 {
		return x, 0
	}
	return x, counts
}

// shortlist is the number of candidates that each model puts forward.
const shortlist = 6

// Candidates returns the techniques worth weighing, with their parents, in the
// order of their indexes.
func Candidates(techniques []Technique, s Signals) []Candidate {
	margins, cosines, logits := rank(techniques, s.Margins, false), rank(techniques, standard(s.Cosines), true), rank(techniques, s.Logits, false)
	chosen := slices.Concat(margins.best, rank(techniques, s.Peaks, false).best, cosines.best, logits.best, rank(techniques, s.Actions, false).best)
	for _, m := range s.Names {
		chosen = append(chosen, m.ID)
	}
	for _, t := range chosen {
		if parent := techniques[t].Parent; parent >= 0 {
			chosen = append(chosen, parent)
		}
	}
	slices.Sort(chosen)
	chosen = slices.Compact(chosen)

	candidates := make([]Candidate, len(chosen))
	for i, t := range chosen {
		candidates[i].Technique = t
		f, parent := &candidates[i].features, techniques[t].Parent
		f[constant], f[prior] = 1, techniques[t].Prior
		f[margin], f[marginLead], f[bestMargin] = margins.of(t)
		f[peak] = s.Peaks[t]
		f[marginAbove] = max(0, f[margin]+0.6)
		f[cosine], f[cosineLead], _ = cosines.of(t)
		f[logit], f[logitLead], f[bestLogit] = logits.of(t)
		if s.Actions != nil {
			f[hasAction], f[actionLogit] = 1, s.Actions[t]
		}
		if parent >= 0 {
			f[isSub] = 1
			f[parentMargin], _, _ = margins.of(parent)
			f[parentLogit], _, _ = logits.of(parent)
		}
		for _, m := range s.Names {
			if m.ID != t && techniques[m.ID].Parent != t {
				continue
			}
			if m.Words == 1 {
				f[namedWord] = 1
				continue
			}
			if f[named], f[namedShare] = 1, float32(m.Share); m.Titled {
				f[namedTitle] = 1
			}
		}
	}
	return candidates
}

// A ranking is one model's scores with the best techniques, best first.
type ranking struct {
	techniques []Technique
	scores     []float32
	best       []int
}

func rank(techniques []Technique, scores []float32, unknownToo bool) ranking {
	best := make([]int, 0, shortlist+1)
	for t, score := range scores {
		if !unknownToo && !techniques[t].Known {
			continue
		}
		at := len(best)
		for at > 0 && score > scores[best[at-1]] {
			at--
		}
		if at < shortlist {
			best = slices.Insert(best, at, t)
			best = best[:min(len(best), shortlist)]
		}
	}
	return ranking{techniques, scores, best}
}

// of returns a technique's score, its lead over the best of another family, and
// the best score of all.
func (r ranking) of(t int) (score, lead, best float32) {
	if len(r.best) == 0 {
		return 0, 0, 0
	}
	family := func(t int) int {
		if parent := r.techniques[t].Parent; parent >= 0 {
			return parent
		}
		return t
	}
	rival := r.best[len(r.best)-1]
	if i := slices.IndexFunc(r.best, func(b int) bool { return family(b) != family(t) }); i >= 0 {
		rival = r.best[i]
	}
	return r.scores[t], r.scores[t] - r.scores[rival], r.scores[r.best[0]]
}

// standard returns cosines as standard scores, which mean much the same
// whatever the encoder.
func standard(cosines []float32) []float32 {
	var sum, squares float64
	for _, c := range cosines {
		sum, squares = sum+float64(c), squares+float64(c)*float64(c)
	}
	n := float64(len(cosines))
	mean, deviation := sum/n, math.Sqrt(max(0, squares/n-sum*sum/n/n))+1e-9
	scores := make([]float32, len(cosines))
	for i, c := range cosines {
		scores[i] = float32((float64(c) - mean) / deviation)
	}
	return scores
}
