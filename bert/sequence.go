package bert

import (
	"errors"
	"fmt"

	"github.com/ctimill/ctimill/tensor"
)

// Range is the half-open range of tokens [Start, End).
type Range = tensor.Range

// A Sequence is one input of the encoder, with its delimiters.
type Sequence struct {
	IDs []int32
	// Positions are the tokens' soft positions, each below the encoder's
	// MaxLength. They may repeat. Nil stands for 0, 1, 2 and so on.
	Positions []int32
	// Mask[i] holds the tokens that token i sees, at least one. It need not be
	// symmetric. If Mask is nil, each token sees all.
	Mask [][]Range
}

// MaxTokens is the length of the longest sequence, whatever its positions.
const MaxTokens = 4096

func (s Sequence) position(i int) int {
	if s.Positions == nil {
		return i
	}
	return int(s.Positions[i])
}

func (s Sequence) check(c Config) error {
	n := len(s.IDs)
	switch {
	case n == 0 || n > MaxTokens:
		return fmt.Errorf("%d tokens, want 1 to %d", n, MaxTokens)
	case s.Positions != nil && len(s.Positions) != n, s.Mask != nil && len(s.Mask) != n:
		return errors.New("the positions or the mask are not as long as the ids")
	}
	for i, id := range s.IDs {
		if id < 0 || int(id) >= c.Vocab {
			return fmt.Errorf("token %d has the id %d, outside the vocabulary of %d", i, id, c.Vocab)
		}
		if p := s.position(i); p < 0 || p >= c.MaxLength {
			return fmt.Errorf("token %d has the position %d, outside the encoder's %d", i, p, c.MaxLength)
		}
	}
	for i, ranges := range s.Mask {
		seen := 0
		for _, r := range ranges {
			if r.Start < 0 || r.End < r.Start || r.End > n {
				return fmt.Errorf("token %d sees %v, outside the %d tokens", i, r, n)
			}
			seen += r.End - r.Start
		}
		if seen == 0 {
			return fmt.Errorf("token %d sees nothing", i)
		}
	}
	return nil
}

// A batch is sequences packed into the rows of one matrix, with no padding.
type batch struct {
	seqs   []Sequence
	starts []int // the first row of each, and the row after the last
}

func (b *batch) set(seqs []Sequence) {
	b.seqs, b.starts = seqs, append(b.starts[:0], 0)
	for i, s := range seqs {
		b.starts = append(b.starts, b.starts[i]+len(s.IDs))
	}
}

func (b *batch) tokens() int { return b.starts[len(b.seqs)] }

// rows returns the part of a packed matrix that belongs to sequence i.
func (b *batch) rows(m tensor.Matrix, i int) tensor.Matrix {
	return m.Slice(b.starts[i], b.starts[i+1])
}

// split returns the parts of a packed matrix.
func (b *batch) split(m tensor.Matrix) []tensor.Matrix {
	parts := make([]tensor.Matrix, len(b.seqs))
	for i := range parts {
		parts[i] = b.rows(m, i)
	}
	return parts
}

func checkSequences(seqs []Sequence, c Config) error {
	for i, s := range seqs {
		if err := s.check(c); err != nil {
			return fmt.Errorf("sequence %d: %w", i, err)
		}
	}
	return nil
}
