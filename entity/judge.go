package entity

import (
	"math"

	"github.com/ctimill/ctimill/mlp/judge"
)

// features describe one candidate.
type features = judge.Features

// The values of a word beside a candidate, and of one elsewhere in its sentence.
// They are small so that the penalty on weights holds words, which are many and
// rare, more tightly than counts and probabilities.
const (
	nearWord = 0.5
	farWord  = 0.15
)

func ratio[T int | float64](part, whole T) float64 {
	if whole == 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// logOdds puts a probability on the scale on which a judge adds up evidence,
// from about -1 to 1.
func logOdds(p float64) float64 { return math.Log((p+0.01)/(1.01-p)) / 4 }
