package heads

import (
	"github.com/ctimill/ctimill/action/internal/logistic"
	"github.com/ctimill/ctimill/tensor"
)

// peakShare is the part of a class's logit that comes from its best token; the
// rest is the mean over tokens. The mean alone would drown a phrase in a long
// sentence.
const peakShare = 0.5

// Logits returns each class's logit, given the outputs of a sentence's tokens.
func Logits(out tensor.Matrix) []float32 {
	logits, _ := pool(out)
	return logits
}

// TokenScore returns what one token says for a class.
func TokenScore(out tensor.Matrix, token, class int) float32 { return out.Row(token)[firstClass+class] }

func pool(out tensor.Matrix) (logits []float32, peakAt []int32) {
	logits, peakAt = make([]float32, out.Cols-firstClass), make([]int32, out.Cols-firstClass)
	peaks := append([]float32(nil), out.Row(0)[firstClass:]...)
	for i := range out.Rows {
		for c, v := range out.Row(i)[firstClass:] {
			logits[c] += v
			if v > peaks[c] {
				peaks[c], peakAt[c] = v, int32(i)
			}
		}
	}
	for c := range logits {
		logits[c] = (1-peakShare)*logits[c]/float32(out.Rows) + peakShare*peaks[c]
	}
	return logits, peakAt
}

// ClassLoss returns the binary cross-entropy of a sentence's classes, and adds
// its gradient to dOut. A class's cost is positive if the sentence is of it,
// negative if not, and 0 if that is unknown.
func ClassLoss(out tensor.Matrix, costs []float32, dOut tensor.Matrix) float64 {
	logits, peakAt := pool(out)
	var loss float64
	spread := make([]float32, len(logits))
	for c, z := range logits {
		l, d := binary(z, costs[c])
		loss += l
		spread[c] = (1 - peakShare) * d / float32(out.Rows)
		dOut.Row(int(peakAt[c]))[firstClass+c] += peakShare * d
	}
	for i := range dOut.Rows {
		row := dOut.Row(i)[firstClass:]
		for c, d := range spread {
			row[c] += d
		}
	}
	return loss
}

// binary returns the log loss of a logit and its derivative, for a signed cost.
func binary(logit, cost float32) (loss float64, derivative float32) {
	z := float64(logit)
	switch {
	case cost > 0:
		return float64(cost) * logistic.Softplus(-z), -cost * float32(logistic.Sigmoid(-z))
	case cost < 0:
		return -float64(cost) * logistic.Softplus(z), -cost * float32(logistic.Sigmoid(z))
	}
	return 0, 0
}
