package bert

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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
	// Segments are the token type ids, which tell the texts of a pair apart. Nil
	// stands for zeros.
	Segments []int32
	// Features give each token a row of the feature table: see [TrainConfig]. Nil
	// stands for zeros.
	Features []int32
	// Outputs, unless zero, says that only so many of the first tokens' states are
	// wanted, which spares the others the last layer. Their rows are zero. A
	// [Trainer] computes all.
	Outputs int
}

// MaxTokens is the length of the longest sequence, whatever its positions.
const MaxTokens = 8192

// Sequence returns the tokens of a text between their delimiters. It leaves out
// those that the encoder has no room for.
func (m *Model) Sequence(tokens []Token) Sequence {
	start, end := m.tokenizer.Delimiters()
	tokens = tokens[:min(len(tokens), m.room()-2)]
	return Sequence{IDs: append(appendIDs(append(make([]int32, 0, len(tokens)+2), start), tokens), end)}
}

// Pair returns two texts as one sequence, with the separators and segments that the
// architecture was trained on. If they are too long, the longer loses its end first.
func (m *Model) Pair(first, second []Token) Sequence {
	start, end := m.tokenizer.Delimiters()
	separators := []int32{end}
	if m.arch.twoSeparators {
		separators = append(separators, end)
	}
	room := max(m.room()-2-len(separators), 0)
	shorter, longer := &first, &second
	if len(first) > len(second) {
		shorter, longer = longer, shorter
	}
	*shorter = (*shorter)[:min(len(*shorter), room/2)]
	*longer = (*longer)[:min(len(*longer), room-len(*shorter))]

	ids := append(appendIDs([]int32{start}, first), separators...)
	s := Sequence{IDs: append(appendIDs(ids, second), end)}
	if m.config.Segments > 1 && !m.arch.twoSeparators {
		s.Segments = append(make([]int32, len(ids)), slices.Repeat([]int32{1}, len(second)+1)...)
	}
	return s
}

// room returns the length of the longest sequence without soft positions.
func (m *Model) room() int { return min(m.config.MaxLength, MaxTokens) }

func appendIDs(ids []int32, tokens []Token) []int32 {
	for _, token := range tokens {
		ids = append(ids, token.ID)
	}
	return ids
}

func (s Sequence) position(i int) int { return elementOr(s.Positions, i, i) }

func elementOr(values []int32, i, otherwise int) int {
	if values == nil {
		return otherwise
	}
	return int(values[i])
}

func (s Sequence) check(c Config) error {
	n := len(s.IDs)
	switch {
	case n == 0 || n > MaxTokens:
		return fmt.Errorf("%d tokens, want 1 to %d", n, MaxTokens)
	case s.Positions != nil && len(s.Positions) != n, s.Mask != nil && len(s.Mask) != n:
		return errors.New("the positions or the mask are not as long as the ids")
	case s.Segments != nil && len(s.Segments) != n, s.Features != nil && len(s.Features) != n:
		return errors.New("the segments or the features are not as long as the ids")
	case s.Outputs < 0 || s.Outputs > n:
		return fmt.Errorf("%d outputs of %d tokens", s.Outputs, n)
	}
	sizes := [...]int{c.Vocab, max(c.Segments, 1), c.MaxLength, max(c.Features, 1)}
	for i := range n {
		for table, row := range s.tableRows(i) {
			if row < 0 || row >= sizes[table] {
				what := [...]string{"id", "segment", "position", "feature"}[table]
				return fmt.Errorf("token %d has the %s %d, outside the encoder's %d", i, what, row, sizes[table])
			}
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

// setOutputs is like set, for only the tokens whose states are wanted.
func (b *batch) setOutputs(seqs []Sequence) {
	b.set(seqs)
	for i, s := range seqs {
		b.starts[i+1] = b.starts[i] + cmp.Or(s.Outputs, len(s.IDs))
	}
}

func (b *batch) add(s Sequence) {
	b.seqs, b.starts = append(b.seqs, s), append(b.starts, b.tokens()+len(s.IDs))
}

// gather moves the rows that part has too to the top of m, and returns them.
func (b *batch) gather(m tensor.Matrix, part *batch) tensor.Matrix {
	if part.tokens() == b.tokens() {
		return m
	}
	for i := range b.seqs {
		kept := part.rows(m, i)
		kept.Copy(b.rows(m, i).Slice(0, kept.Rows))
	}
	return m.Slice(0, part.tokens())
}

// scatter undoes gather, and clears the other rows.
func (b *batch) scatter(m tensor.Matrix, part *batch) {
	for i := len(b.seqs) - 1; i >= 0 && part.tokens() < b.tokens(); i-- {
		kept, all := part.rows(m, i), b.rows(m, i)
		for row := kept.Rows - 1; row >= 0; row-- {
			copy(all.Row(row), kept.Row(row))
		}
		all.Slice(kept.Rows, all.Rows).Clear()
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
