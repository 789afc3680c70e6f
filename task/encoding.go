package task

import (
	"slices"
	"sort"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/tensor"
)

// An Encoding is an input as the encoder has read it.
type Encoding struct {
	// States are the hidden states, window after window: a row for each token,
	// special tokens included, and none for branches of knowledge.
	States tensor.Matrix

	windows []window
	words   []word // none in a pair
}

// A window is one sequence of an encoding.
type window struct {
	sequence bert.Sequence
	rows     Range // of the states
	tree     *kg.Tree
}

// A word has its place in the text, and the rows of its tokens.
type word struct{ bytes, rows Range }

// Trees returns the sentence tree of each window, or nil without a graph.
func (e *Encoding) Trees() []*kg.Tree {
	var trees []*kg.Tree
	for _, w := range e.windows {
		if w.tree != nil {
			trees = append(trees, w.tree)
		}
	}
	return trees
}

// Mean returns the mean of all states, which is the usual vector of a sentence.
func (e *Encoding) Mean() []float32 { return meanRow(e.States) }

// MeanOf returns the mean of the states of the words that a part of the text
// touches, or nil if there are none.
func (e *Encoding) MeanOf(part Range) []float32 {
	rows, ok := e.rowsOf(part)
	if !ok {
		return nil
	}
	return meanRow(rowsIn(e.States, rows))
}

// wordsOf returns the indexes of the words that some bytes touch.
func (e *Encoding) wordsOf(start, end int) Range {
	first := sort.Search(len(e.words), func(i int) bool { return e.words[i].bytes.End > start })
	return Range{Start: first, End: max(first, sort.Search(len(e.words), func(i int) bool { return e.words[i].bytes.Start >= end }))}
}

func (e *Encoding) rowsOf(part Range) (rows Range, ok bool) {
	words := e.wordsOf(part.Start, part.End)
	if words.Start == words.End {
		return Range{}, false
	}
	return Range{Start: e.words[words.Start].rows.Start, End: e.words[words.End-1].rows.End}, true
}

// wordStates returns the state of each word's first token.
func (e *Encoding) wordStates() tensor.Matrix {
	states := tensor.New(len(e.words), e.States.Cols)
	for i, w := range e.words {
		copy(states.Row(i), e.States.Row(w.rows.Start))
	}
	return states
}

func (m *Model) tokenize(inputs []Input) []*Encoding {
	encodings := make([]*Encoding, len(inputs))
	inParallel(len(inputs), func(i int) {
		if encodings[i] = new(Encoding); inputs[i].Pair == "" {
			m.cutText(encodings[i], inputs[i])
		} else {
			m.cutPair(encodings[i], inputs[i])
		}
	})
	return encodings
}

// A passage is some tokens of a text.
type passage struct {
	text     string
	tokens   []bert.Token
	mentions []kg.Mention // nil leaves them to the graph
}

// room returns the most tokens of text in a sequence with so many special ones.
func (m *Model) room(special int) int {
	room := min(m.Encoder.Config().MaxLength, bert.MaxTokens) - special
	if m.Window > 0 {
		room = min(room, m.Window)
	}
	return max(2, room)
}

func (m *Model) cutText(e *Encoding, in Input) {
	whole, units := passage{in.Text, m.Encoder.Tokenizer().Tokenize(in.Text), in.Mentions}, in.Words
	for _, p := range whole.split(m.room(2)) {
		row := m.addWindow(e, m.Encoder.Sequence(p.tokens), p).Start
		for _, t := range p.tokens {
			if row++; t.End <= t.Start {
				continue
			}
			for len(units) > 0 && units[0].End <= t.Start {
				units = units[1:]
			}
			if n := len(e.words); n > 0 {
				last := &e.words[n-1]
				if inUnit := len(units) > 0 && units[0].Start < last.bytes.End; inUnit || sameWord(in.Text, last.bytes.End, t.Start) {
					last.bytes.End, last.rows.End = max(last.bytes.End, t.End), row+1
					continue
				}
			}
			e.words = append(e.words, word{Range{Start: t.Start, End: t.End}, Range{Start: row, End: row + 1}})
		}
	}
}

func (m *Model) cutPair(e *Encoding, in Input) {
	tokenize := m.Encoder.Tokenizer().Tokenize
	pair := []passage{{in.Text, tokenize(in.Text), in.Mentions}, {in.Pair, tokenize(in.Pair), nil}}
	room, long, short := m.room(len(m.Encoder.Pair(nil, nil).IDs)), &pair[1], &pair[0]
	if len(short.tokens) > len(long.tokens) {
		long, short = short, long
	}
	short.tokens = short.tokens[:min(len(short.tokens), room/2)]
	for _, *long = range long.split(room - len(short.tokens)) {
		m.addWindow(e, m.Encoder.Pair(pair[0].tokens, pair[1].tokens), pair...)
	}
}

// split cuts a passage into even parts of at most room tokens, between words if
// it can. An empty passage is one part.
func (p passage) split(room int) []passage {
	var all []passage
	for rest := p.tokens; len(rest) > 0 || all == nil; {
		count := max(1, (len(rest)+room-1)/room)
		n := (len(rest) + count - 1) / count
		for cut := n; count > 1 && cut > n/2; cut-- {
			if rest[cut-1].End < rest[cut].Start {
				n = cut
				break
			}
		}
		all, rest = append(all, passage{p.text, rest[:n], p.mentions}), rest[n:]
	}
	return all
}

// addWindow adds a sequence that holds one passage or two, and returns its rows.
func (m *Model) addWindow(e *Encoding, s bert.Sequence, passages ...passage) Range {
	w := window{sequence: s}
	if n := len(e.windows); n > 0 {
		w.rows.Start = e.windows[n-1].rows.End
	}
	w.rows.End = w.rows.Start + len(s.IDs)
	if m.LetterCase || m.Graph != nil {
		all := join(s.IDs, passages)
		if m.LetterCase {
			w.sequence.Features = letterCases(all.text, all.tokens)
		}
		if m.Graph != nil {
			m.addBranches(&w, all)
		}
	}
	e.windows = append(e.windows, w)
	return w.rows
}

// join returns a sequence as one passage, with its special tokens and only as
// much text as it covers.
func join(ids []int32, passages []passage) passage {
	all := passage{tokens: make([]bert.Token, len(ids))}
	for i, id := range ids {
		all.tokens[i].ID = id
	}
	for n, p := range passages {
		if len(p.tokens) == 0 {
			continue
		}
		at := 1
		if n > 0 {
			at, all.text = len(ids)-1-len(p.tokens), all.text+"\n"
		}
		start := p.tokens[0].Start
		end, shift := max(start, p.tokens[len(p.tokens)-1].End), len(all.text)-start
		for i, t := range p.tokens {
			all.tokens[at+i] = bert.Token{ID: t.ID, Start: t.Start + shift, End: t.End + shift}
		}
		all.text += p.text[start:end]
		if p.mentions != nil {
			all.mentions = []kg.Mention{}
		}
		first := sort.Search(len(p.mentions), func(i int) bool { return p.mentions[i].Start >= start })
		for _, mention := range p.mentions[first:] {
			if mention.End > end {
				break
			}
			all.mentions = append(all.mentions, kg.Mention{Start: mention.Start + shift, End: mention.End + shift, Entity: mention.Entity})
		}
	}
	return all
}

// addBranches turns a window's sequence into that of its sentence tree.
func (m *Model) addBranches(w *window, p passage) {
	options, s := m.Tree, &w.sequence
	options.MaxLength, options.Mentions = m.Encoder.Config().MaxLength, p.mentions
	w.tree = kg.NewTree(m.Graph, p.text, p.tokens, m.Encoder.Tokenizer().Tokenize, options)
	extra := make([]int32, len(w.tree.IDs)-len(s.IDs))
	if len(extra) == 0 {
		return
	}
	s.Outputs, s.IDs, s.Positions, s.Mask = len(s.IDs), w.tree.IDs, w.tree.Positions, kg.Mask[bert.Range](w.tree)
	if s.Features != nil {
		s.Features = slices.Concat(s.Features, extra)
	}
	if s.Segments != nil {
		s.Segments = slices.Concat(s.Segments, extra)
		for _, b := range w.tree.Branches {
			for i := b.Tokens.Start; i < b.Tokens.End; i++ {
				s.Segments[i] = s.Segments[b.Anchor.Start]
			}
		}
	}
}

func sequences(encodings []*Encoding) []bert.Sequence {
	var all []bert.Sequence
	for _, e := range encodings {
		for _, w := range e.windows {
			all = append(all, w.sequence)
		}
	}
	return all
}

// setStates hands the states of their [sequences] to the encodings.
func setStates(encodings []*Encoding, states []tensor.Matrix) {
	for _, e := range encodings {
		rows := e.windows[len(e.windows)-1].rows.End
		if len(e.windows) == 1 {
			e.States = states[0].Slice(0, rows)
		} else {
			e.States = tensor.New(rows, states[0].Cols)
			for i, w := range e.windows {
				rowsIn(e.States, w.rows).Copy(states[i].Slice(0, w.rows.End-w.rows.Start))
			}
		}
		states = states[len(e.windows):]
	}
}

func rowsIn(m tensor.Matrix, rows Range) tensor.Matrix { return m.Slice(rows.Start, rows.End) }
