package bert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// bpe is the tokenizer of RoBERTa and ModernBERT, byte-level byte-pair encoding. It parts the text
// into words, starts each as one piece a byte, and merges neighbours in the
// order in which the merges were learned.
type bpe struct {
	vocabulary
	byteIDs     [256]int32
	merges      map[[2]int32]bpeMerge
	prefixSpace bool
	compose     bool              // the text is put in Unicode's form NFC
	words       [256][]addedPiece // by first byte, the longest first
}

type bpeMerge struct{ rank, id int32 }

func newBPE(spec *tokenizerSpec) (Tokenizer, error) {
	b := &bpe{merges: make(map[[2]int32]bpeMerge, len(spec.merges)), prefixSpace: spec.PrefixSpace, compose: spec.compose}
	b.pieces = spec.pieces
	for _, added := range spec.added {
		if added.ID < 0 || int(added.ID) >= len(spec.pieces)+len(spec.added) || added.Content == "" {
			return nil, fmt.Errorf("the added piece %q has the id %d, among %d pieces", added.Content, added.ID, len(spec.pieces))
		}
		for int(added.ID) >= len(b.pieces) {
			b.pieces = append(b.pieces, "")
		}
		b.pieces[added.ID] = cmp.Or(b.pieces[added.ID], added.Content)
		if !added.Special {
			b.words[added.Content[0]] = append(b.words[added.Content[0]], added)
		}
	}
	for _, words := range b.words {
		slices.SortFunc(words, func(a, b addedPiece) int { return len(b.Content) - len(a.Content) })
	}
	ids := make(map[string]int32, len(b.pieces))
	for id, piece := range b.pieces {
		ids[piece] = int32(id)
	}
	var err error
	id := func(piece string) int32 {
		id, missing := requirePiece(ids, piece)
		err = cmp.Or(err, missing)
		return id
	}
	b.start, b.end = id(string(spec.Start)), id(string(spec.End))
	// A byte that prints stands for itself; the others are spelled from U+0100 on.
	spare := rune(0x100)
	for r := range rune(256) {
		piece := string(r)
		if r == ' ' || !unicode.IsPrint(r) {
			piece = string(spare)
			spare++
		}
		neverInUTF8 := r == 0xc0 || r == 0xc1 || r >= 0xf5
		if _, known := ids[piece]; !known && neverInUTF8 {
			piece = string(spec.Unknown)
		}
		b.byteIDs[r] = id(piece)
	}
	if err != nil {
		return nil, err
	}
	for rank, m := range spec.merges {
		b.merges[[2]int32{id(m[0]), id(m[1])}] = bpeMerge{int32(rank), id(m[0] + m[1])}
		if err != nil {
			return nil, fmt.Errorf("merge %d: %w", rank+1, err)
		}
	}
	return b, nil
}

// appendTokens encodes a part of a text that starts at an offset.
func (m *bpeMerger) appendTokens(tokens []Token, text string, offset int) []Token {
	if m.prefixSpace && text != "" && text[0] != ' ' {
		text, offset = " "+text, offset-1
	}
	for at := 0; at < len(text); {
		word := text[at : at+bpeWordLength(text[at:])]
		m.merge(word)
		// A token spans the whole of each character that it has a byte of.
		charStart, charEnd := 0, 0
		seek := func(i int) {
			for charEnd <= i {
				_, size := utf8.DecodeRuneInString(word[charEnd:])
				charStart, charEnd = charEnd, charEnd+size
			}
		}
		for i := 0; i < len(word); i = m.symbols[i].next {
			seek(i)
			start := charStart
			seek(m.symbols[i].next - 1)
			tokens = append(tokens, trimmedToken(m.symbols[i].id, word[start:charEnd], offset+at+charEnd))
		}
		at += len(word)
	}
	return tokens
}

// bpeWordLength returns how much of text, which is not empty, GPT-2's pattern
// matches:
//
//	's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+
func bpeWordLength(text string) int {
	if text[0] == '\'' {
		for _, ending := range [...]string{"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"} {
			if strings.HasPrefix(text, ending) {
				return len(ending)
			}
		}
	}
	body := text
	if len(text) > 1 && text[0] == ' ' {
		body = text[1:]
	}
	first, _ := utf8.DecodeRuneInString(body)
	class := bpeClassOf(first)
	n := strings.IndexFunc(body, func(r rune) bool { return bpeClassOf(r) != class })
	if n < 0 {
		return len(text)
	}
	n += len(text) - len(body)
	if _, last := utf8.DecodeLastRuneInString(text[:n]); class == bpeSpace && last < n {
		return n - last // the last space goes with what follows
	}
	return n
}

type bpeClass uint8

const (
	bpeOther bpeClass = iota
	bpeLetter
	bpeNumber
	bpeSpace
)

func bpeClassOf(r rune) bpeClass {
	switch {
	case unicode.IsLetter(r):
		return bpeLetter
	case unicode.IsNumber(r):
		return bpeNumber
	case unicode.IsSpace(r):
		return bpeSpace
	}
	return bpeOther
}

// bpeMerger merges one word after another, each in O(n log n) for n bytes.
type bpeMerger struct {
	*bpe
	symbols []bpeSymbol    // a linked list, indexed by each symbol's first byte
	queue   []bpeCandidate // a binary heap
}

type bpeSymbol struct {
	id         int32 // -1 once merged into the symbol before
	prev, next int
}

// bpeCandidate is a merge of the symbol at an index with the next one.
type bpeCandidate struct {
	rank int32
	at   int
}

func (c bpeCandidate) before(d bpeCandidate) bool {
	return c.rank < d.rank || c.rank == d.rank && c.at < d.at
}

func (m *bpeMerger) merge(word string) {
	m.symbols = slices.Grow(m.symbols[:0], len(word))
	for i := range len(word) {
		m.symbols = append(m.symbols, bpeSymbol{m.byteIDs[word[i]], i - 1, i + 1})
	}
	for i := range len(word) {
		m.push(i)
	}
	for len(m.queue) > 0 {
		c := m.pop()
		merge, ok := m.mergeAt(c.at)
		if !ok || merge.rank != c.rank {
			continue // one of the two has changed since
		}
		left := &m.symbols[c.at]
		right := &m.symbols[left.next]
		left.id, left.next, right.id = merge.id, right.next, -1
		if left.next < len(word) {
			m.symbols[left.next].prev = c.at
		}
		m.push(left.prev)
		m.push(c.at)
	}
}

func (m *bpeMerger) mergeAt(at int) (bpeMerge, bool) {
	if at < 0 || m.symbols[at].next == len(m.symbols) {
		return bpeMerge{}, false
	}
	left := m.symbols[at]
	merge, ok := m.merges[[2]int32{left.id, m.symbols[left.next].id}]
	return merge, ok
}

// push queues the merge at that index, if there is one.
func (m *bpeMerger) push(at int) {
	merge, ok := m.mergeAt(at)
	if !ok {
		return
	}
	q := append(m.queue, bpeCandidate{merge.rank, at})
	for i := len(q) - 1; i > 0 && q[i].before(q[(i-1)/2]); i = (i - 1) / 2 {
		q[i], q[(i-1)/2] = q[(i-1)/2], q[i]
	}
	m.queue = q
}

func (m *bpeMerger) pop() bpeCandidate {
	top, last := m.queue[0], len(m.queue)-1
	m.queue[0] = m.queue[last]
	m.queue = m.queue[:last]
	for q, i := m.queue, 0; 2*i+1 < len(q); {
		child := 2*i + 1
		if child+1 < len(q) && q[child+1].before(q[child]) {
			child++
		}
		if !q[child].before(q[i]) {
			break
		}
		q[i], q[child], i = q[child], q[i], child
	}
	return top
}
