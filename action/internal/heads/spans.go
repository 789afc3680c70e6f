package heads

import (
	"github.com/ctimill/ctimill/action/internal/crf"
	"github.com/ctimill/ctimill/tensor"
)

// Spans returns the most probable spans of a sentence. words holds the index of
// each word's first token, and spans count words.
func (h *Heads) Spans(out tensor.Matrix, words []int) []crf.Span {
	return h.chain().Decode(emissions(out, words))
}

// SpanLoss returns the CRF's loss, times weight, for spans that are in order
// and do not overlap. It adds the gradient to dOut and grad.
func (h *Heads) SpanLoss(out tensor.Matrix, words []int, spans []crf.Span, weight float32, dOut tensor.Matrix, grad *Heads) float64 {
	path := make([]int, len(words))
	for _, s := range spans {
		path[s.Start] = crf.Begin(s.Kind)
		for i := s.Start + 1; i < s.End; i++ {
			path[i] = crf.Inside(s.Kind)
		}
	}
	d := make([]float32, len(words)*tags)
	loss := h.chain().Loss(emissions(out, words), path, weight, d, grad.Transitions.Data)
	for i, token := range words {
		for tag := range tags {
			dOut.Row(token)[tag] += d[i*tags+tag]
		}
	}
	return float64(weight) * loss
}

func emissions(out tensor.Matrix, words []int) []float32 {
	all := make([]float32, 0, len(words)*tags)
	for _, token := range words {
		all = append(all, out.Row(token)[:tags]...)
	}
	return all
}
