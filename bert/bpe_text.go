package bert

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// This file has what ModernBERT's tokenizer does to a text before byte-pair encoding.

func (b *bpe) Tokenize(text string) []Token {
	if !b.compose || norm.NFC.IsNormalString(text) {
		return b.tokenizeAroundWords(text)
	}
	// Each byte of the composed text remembers the characters that it came from.
	var composed []byte
	var origins []Range
	for at := 0; at < len(text); {
		end := at + norm.NFC.NextBoundaryInString(text[at:], true)
		composed = append(composed, norm.NFC.String(text[at:end])...)
		for len(origins) < len(composed) {
			origins = append(origins, Range{Start: at, End: end})
		}
		at = end
	}
	origins = append(origins, Range{Start: len(text)})
	tokens := b.tokenizeAroundWords(string(composed))
	for i, t := range tokens {
		tokens[i].Start, tokens[i].End = origins[t.Start].Start, origins[t.Start].Start
		if t.End > t.Start {
			tokens[i].End = origins[t.End-1].End
		}
	}
	return tokens
}

// tokenizeAroundWords finds the words that were added to the vocabulary, such as
// runs of spaces, and encodes what is between them.
func (b *bpe) tokenizeAroundWords(text string) []Token {
	tokens, m, done := make([]Token, 0, len(text)/4+1), bpeMerger{bpe: b}, 0
	for at := 0; at < len(text); at++ {
		words := b.words[text[at]]
		if i := slices.IndexFunc(words, func(w addedPiece) bool { return strings.HasPrefix(text[at:], w.Content) }); i >= 0 {
			end := at + len(words[i].Content)
			tokens = append(m.appendTokens(tokens, text[done:at], done), trimmedToken(words[i].ID, text[at:end], end))
			at, done = end-1, end
		}
	}
	return m.appendTokens(tokens, text[done:], done)
}

// trimmedToken returns the token for a span that ends at an offset, without its outer spaces.
func trimmedToken(id int32, span string, end int) Token {
	span = strings.TrimLeft(span, " ")
	return Token{id, end - len(span), end - len(span) + len(strings.TrimRight(span, " "))}
}
