package action

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/action/internal/crf"
	"github.com/ctimill/ctimill/action/internal/general"
	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tensor"
)

// maxWindow is the number of a sentence's tokens that are encoded together.
// Hardly any real sentence is longer.
const maxWindow = 128

// A window is a sentence, or part of a long one, ready for the encoder.
type window struct {
	tree   *kg.Tree
	firsts []int   // the first token of each word
	words  []Range // each word's place in the sentence as it was given
}

// A planter turns sentences into sentence trees.
type planter struct {
	graph     *kg.Graph
	tokenizer bert.Tokenizer
	options   kg.TreeOptions
}

func newPlanter(g *kg.Graph, encoder *bert.Model, options kg.TreeOptions) planter {
	options.MaxLength = encoder.Config().MaxLength
	return planter{g, encoder.Tokenizer(), options}
}

// windows cuts a sentence into parts of equal length, between words if it can.
func (p planter) windows(text general.Text) []window {
	tokens := p.tokenizer.Tokenize(text.String)
	limit := min(maxWindow, p.options.MaxLength-2)
	opening, closing := p.tokenizer.Delimiters()
	var windows []window
	for len(tokens) > 0 {
		parts := (len(tokens) + limit - 1) / limit
		n := (len(tokens) + parts - 1) / parts
		for cut := n; parts > 1 && cut > n/2; cut-- {
			if !continues(text.String, tokens[cut-1], tokens[cut]) {
				n = cut
				break
			}
		}
		// The graph is shown only this part, so that a long text takes linear time.
		start, end := tokens[0].Start, max(tokens[0].Start, tokens[n-1].End)
		part := append(make([]bert.Token, 0, n+2), bert.Token{ID: opening})
		var w window
		for i, t := range tokens[:n] {
			part = append(part, bert.Token{ID: t.ID, Start: t.Start - start, End: t.End - start})
			if t.End <= t.Start {
				continue
			}
			from, to := text.Original(t.Start, t.End)
			if last := len(w.words) - 1; last >= 0 && (from < w.words[last].End || continues(text.String, tokens[i-1], t)) {
				w.words[last].End = max(to, w.words[last].End)
			} else {
				w.firsts, w.words = append(w.firsts, i+1), append(w.words, Range{from, to})
			}
		}
		w.tree = kg.NewTree(p.graph, text.String[start:end], append(part, bert.Token{ID: closing}), p.tokenizer.Tokenize, p.options)
		windows, tokens = append(windows, w), tokens[n:]
	}
	return windows
}

// continues reports whether token b is of the same word as the one before it.
// Words such as "cmd.exe" and "side-loading" are one.
func continues(text string, a, b bert.Token) bool {
	if b.Start > a.End {
		return false
	}
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	before, m := utf8.DecodeLastRuneInString(text[:b.Start])
	after, n := utf8.DecodeRuneInString(text[b.Start:])
	const joiners = ".-_"
	switch {
	case strings.ContainsRune(joiners, before):
		before, _ = utf8.DecodeLastRuneInString(text[:b.Start-m])
	case strings.ContainsRune(joiners, after):
		after, _ = utf8.DecodeRuneInString(text[b.Start+n:])
	}
	return inWord(before) && inWord(after)
}

func (w window) sequence() bert.Sequence {
	return bert.Sequence{IDs: w.tree.IDs, Positions: w.tree.Positions, Mask: kg.Mask[bert.Range](w.tree)}
}

// tokensOf returns the tokens of a span of words.
func (w window) tokensOf(s crf.Span) (first, end int) {
	if s.End < len(w.firsts) {
		return w.firsts[s.Start], w.firsts[s.End]
	}
	return w.firsts[s.Start], w.tree.Sentence - 1
}

// wordsOf returns the words that a span of bytes touches.
func (w window) wordsOf(s Span) crf.Span {
	first, _ := slices.BinarySearchFunc(w.words, s.Start+1, func(r Range, at int) int { return r.End - at })
	end, _ := slices.BinarySearchFunc(w.words, s.End, func(r Range, at int) int { return r.Start - at })
	return crf.Span{Start: first, End: end, Kind: slices.Index(labels, s.Label)}
}

func sequences(windows []window) []bert.Sequence {
	all := make([]bert.Sequence, len(windows))
	for i, w := range windows {
		all[i] = w.sequence()
	}
	return all
}

// stack copies the states of the windows' sentences, without their branches,
// into one matrix.
func stack(windows []window, states []tensor.Matrix) tensor.Matrix {
	rows := 0
	for _, w := range windows {
		rows += w.tree.Sentence
	}
	stacked := tensor.New(rows, states[0].Cols)
	for i, part := range unstack(windows, stacked) {
		part.Copy(states[i].Slice(0, part.Rows))
	}
	return stacked
}

// unstack returns each window's rows of a stacked matrix.
func unstack(windows []window, m tensor.Matrix) []tensor.Matrix {
	parts, at := make([]tensor.Matrix, len(windows)), 0
	for i, w := range windows {
		parts[i] = m.Slice(at, at+w.tree.Sentence)
		at += w.tree.Sentence
	}
	return parts
}

// meanRow returns the mean of the rows of m.
func meanRow(m tensor.Matrix) []float32 {
	mean := make([]float32, m.Cols)
	for i := range m.Rows {
		for j, v := range m.Row(i) {
			mean[j] += v
		}
	}
	for j := range mean {
		mean[j] /= float32(m.Rows)
	}
	return mean
}
