package kg

import (
	"cmp"
	"slices"

	"github.com/ctimill/ctimill/tensor"
)

// A Range is the tokens from Start up to End.
type Range = tensor.Range

// A Token is a piece of a text, with its id in an encoder's vocabulary and its
// byte offsets. Package bert's tokens have this form.
type Token = struct {
	ID         int32
	Start, End int
}

// DefaultThreshold is the relevance at which the K-CTIAA paper prunes.
const DefaultThreshold = 0.08

// TreeOptions control a sentence tree. The zero value hangs every fact that
// shares a word with the sentence, best first, with K-CTIAA's visibility.
type TreeOptions struct {
	// Threshold is the relevance, from 0 to 1, that a branch must exceed. The
	// paper's is [DefaultThreshold].
	Threshold float64 `json:"threshold,omitempty"`
	// Unranked switches TF-IDF off, as in K-BERT: no branch is pruned for its
	// relevance, and the entities take turns to fill the budget.
	Unranked bool `json:"unranked,omitempty"`
	// Budget, unless 0, is the most tokens that all branches may hold together.
	Budget int `json:"budget,omitempty"`
	// MaxLength is the most tokens and positions that the encoder takes; default
	// 512. Only branches give way to it.
	MaxLength int `json:"max_length,omitempty"`
	// PerMention, unless 0, is the most branches on one mention.
	PerMention int `json:"per_mention,omitempty"`
	// Without lists the relations that give no branches.
	Without []string `json:"without,omitempty"`
	// Symmetric chooses K-BERT's visibility (equation 1 of the paper): a branch
	// sees its entity, and not the whole sentence (equation 8).
	Symmetric bool `json:"symmetric,omitempty"`
	// Mentions, unless nil, are the entities that the text names, in order, in
	// place of those that [Graph.Find] gives. Each must be one of the graph's.
	Mentions []Mention `json:"-"`
}

// Fate says what became of a branch.
type Fate string

// The fates of a branch.
const (
	Kept       Fate = "kept"
	Irrelevant Fate = "irrelevant" // its score does not exceed the threshold
	NoRoom     Fate = "no room"    // better branches took the budget
)

// A Branch is a fact about an entity that a sentence names.
type Branch struct {
	Mention Mention
	Anchor  Range   // the tokens of the mention
	Triple  Triple  // for the entity's type, the tail is that [Type]
	Text    string  // the relation and the tail, in words
	Score   float64 // the cosine of the TF-IDF vectors of sentence and triple
	Fate    Fate
	Tokens  Range // its place in the tree, if it was kept
}

// A Tree is a sentence with facts hung on its entities, laid out for an
// encoder: first the sentence's tokens, then those of each kept branch.
type Tree struct {
	IDs []int32
	// Positions are the soft positions: 0, 1, 2… along the sentence, while each
	// branch counts on from the last token of its entity.
	Positions []int32
	Sentence  int      // the number of tokens that are the sentence's
	Branches  []Branch // kept and pruned, best first
	symmetric bool
}

// NewTree hangs the graph's knowledge on a sentence. The tokens are the
// sentence's, in order, with their offsets into text. They include the
// encoder's delimiters, which cover no text, and may be a window of a long
// sentence. The branches are cut into tokens by tokenize.
func NewTree[T ~Token](g *Graph, text string, tokens []T, tokenize func(string) []T, opts TreeOptions) *Tree {
	t := &Tree{Sentence: len(tokens), symmetric: opts.Symmetric}
	spans := make([]Range, len(tokens))
	for i, token := range tokens {
		token := Token(token)
		t.IDs, t.Positions = append(t.IDs, token.ID), append(t.Positions, int32(i))
		spans[i] = Range{Start: token.Start, End: token.End}
	}
	t.Branches = g.branches(text, spans, opts)

	room := cmp.Or(opts.MaxLength, 512) - len(tokens)
	if opts.Budget != 0 {
		room = min(room, opts.Budget)
	}
	hung := make(map[Range]int)
	var kept []*Branch
	pieces := make(map[*Branch][]T)
	for i := range t.Branches {
		b := &t.Branches[i]
		b.Fate = NoRoom
		if !opts.Unranked && b.Score <= opts.Threshold {
			b.Fate = Irrelevant
			continue
		}
		// A token holds at most one word, so most branches need no tokenising.
		if countWords(b.Text) > room || opts.PerMention > 0 && hung[b.Anchor] >= opts.PerMention {
			continue
		}
		if p := tokenize(" " + b.Text); len(p) > 0 && len(p) <= room {
			b.Fate, pieces[b], kept = Kept, p, append(kept, b)
			room -= len(p)
			hung[b.Anchor]++
		}
	}
	// The branches of one mention lie together, so that it sees them as one range.
	slices.SortStableFunc(kept, func(a, b *Branch) int { return cmp.Compare(a.Anchor.Start, b.Anchor.Start) })
	for _, b := range kept {
		b.Tokens = Range{Start: len(t.IDs), End: len(t.IDs) + len(pieces[b])}
		for i, piece := range pieces[b] {
			t.IDs, t.Positions = append(t.IDs, Token(piece).ID), append(t.Positions, int32(b.Anchor.End+i))
		}
	}
	return t
}

// Mask returns the visibility matrix of a tree: for each token, the sorted and
// disjoint ranges of the tokens that it sees. R is [Range] or package bert's.
//
// The sentence sees itself, and an entity also its own branches. A branch sees
// itself and the sentence, or under [TreeOptions.Symmetric] itself and its
// entity. Branches never see each other. Without branches, where every token
// sees all, the mask is nil.
func Mask[R ~struct{ Start, End int }](t *Tree) [][]R {
	if len(t.IDs) == t.Sentence {
		return nil
	}
	var kept []Branch
	for _, b := range t.Branches {
		if b.Fate == Kept {
			kept = append(kept, b)
		}
	}
	slices.SortFunc(kept, func(a, b Branch) int { return cmp.Compare(a.Tokens.Start, b.Tokens.Start) })

	mask := make([][]R, len(t.IDs))
	sentence := []R{R(Range{Start: 0, End: t.Sentence})}
	for i := range t.Sentence {
		mask[i] = sentence
	}
	with := func(seen []R, r Range) []R {
		seen = slices.Clone(seen)
		if last := Range(seen[len(seen)-1]); last.End == r.Start {
			seen, r.Start = seen[:len(seen)-1], last.Start
		}
		return append(seen, R(r))
	}
	for _, b := range kept {
		for i := b.Anchor.Start; i < b.Anchor.End; i++ {
			mask[i] = with(mask[i], b.Tokens)
		}
		seen := with(sentence, b.Tokens)
		if t.symmetric {
			seen = with([]R{R(b.Anchor)}, b.Tokens)
		}
		for i := b.Tokens.Start; i < b.Tokens.End; i++ {
			mask[i] = seen
		}
	}
	return mask
}
