package bert

import (
	"context"
	"errors"
	"slices"

	"github.com/ctimill/ctimill/tensor"
)

// embedTokens bounds the states that Embed holds at a time.
const embedTokens = 1 << 13

// Embed returns for each text the mean of its tokens' states, the delimiters'
// included. A text that is too long for the encoder is taken a window at a time,
// and the mean is over all windows.
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if m.tokenizer == nil {
		return nil, errors.New("the encoder has no tokenizer")
	}
	var (
		sums, counts = make([][]float32, len(texts)), make([]int, len(texts))
		seqs         []Sequence
		owners       []int // the text of each pending token
		states       tensor.Matrix
	)
	flush := func() error {
		states.Resize(len(owners), m.config.Hidden)
		if err := m.EncodeInto(ctx, states, seqs); err != nil {
			return err
		}
		for row, text := range owners {
			add(sums[text], states.Row(row))
			counts[text]++
		}
		seqs, owners = seqs[:0], owners[:0]
		return nil
	}
	for i, text := range texts {
		sums[i] = make([]float32, m.config.Hidden)
		for _, s := range m.windows(text) {
			seqs, owners = append(seqs, s), append(owners, slices.Repeat([]int{i}, len(s.IDs))...)
			if len(owners) >= embedTokens {
				if err := flush(); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := flush(); err != nil {
		return nil, err
	}
	for i, sum := range sums {
		for j := range sum {
			sum[j] /= float32(counts[i])
		}
	}
	return sums, nil
}

// windows returns a text as one or more sequences.
func (m *Model) windows(text string) (seqs []Sequence) {
	for tokens := m.tokenizer.Tokenize(text); len(seqs) == 0 || len(tokens) > 0; {
		s := m.Sequence(tokens)
		seqs, tokens = append(seqs, s), tokens[len(s.IDs)-2:]
	}
	return seqs
}
