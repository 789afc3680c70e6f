package bert

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/ctimill/ctimill/tensor"
)

// embedTokens bounds the states that Embed holds at a time.
const embedTokens = 1 << 13

// Embed returns for each text the mean of its tokens' states, the delimiters'
// included. A text that is too long for the encoder is taken a window at a time,
// and the mean is over all windows. With [Options.SentenceTransformers] it follows
// the encoder's folder instead. It never runs a classifier's head: see [Model.Task].
func (m *Model) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if m.tokenizer == nil {
		return nil, errors.New("the encoder has no tokenizer")
	}
	var (
		vectors = make([][]float32, len(texts))
		pending batch
		shares  []share // of each pending sequence
		states  tensor.Matrix
	)
	pending.set(nil)
	flush := func() error {
		states.Resize(pending.tokens(), m.config.Hidden)
		if err := m.EncodeInto(ctx, states, pending.seqs); err != nil {
			return err
		}
		for i, s := range shares {
			pooled := m.recipe.pooling.Pool(pending.rows(states, i))
			scaleInto(pooled, pooled, s.weight)
			add(vectors[s.text], pooled)
		}
		pending.set(pending.seqs[:0])
		shares = shares[:0]
		return nil
	}
	for i, text := range texts {
		vectors[i] = make([]float32, m.config.Hidden)
		windows, tokens := m.windows(text)
		for _, s := range windows {
			pending.add(s)
			shares = append(shares, share{i, float32(len(s.IDs)) / float32(tokens)})
			if pending.tokens() >= embedTokens {
				if err := flush(); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := flush(); err != nil {
		return nil, err
	}
	for i := 0; i < len(vectors) && m.recipe.normalize; i++ {
		scaleInto(vectors[i], vectors[i], float32(1/max(math.Sqrt(tensor.SumSquares(vectors[i])), 1e-12)))
	}
	return vectors, nil
}

// A share is a window's part in the vector of a text.
type share struct {
	text   int
	weight float32
}

// windows returns a text as one or more sequences, and their length together.
func (m *Model) windows(text string) (seqs []Sequence, length int) {
	if r := m.recipe; m.options.SentenceTransformers {
		if text = strings.TrimSpace(r.prompt + text); r.lowercase {
			text = strings.ToLower(text)
		}
		tokens := m.tokenizer.Tokenize(text)
		s := m.Sequence(tokens[:min(len(tokens), r.maxLength-2)])
		if r.pooling == CLSPooling {
			s.Outputs = 1
		}
		return []Sequence{s}, len(s.IDs)
	}
	for tokens := m.tokenizer.Tokenize(text); len(seqs) == 0 || len(tokens) > 0; {
		s := m.Sequence(tokens)
		seqs, tokens, length = append(seqs, s), tokens[len(s.IDs)-2:], length+len(s.IDs)
	}
	return seqs, length
}
