package task

import (
	"unicode"
	"unicode/utf8"

	"github.com/ctimill/ctimill/bert"
)

// sameWord reports whether a token that starts at one byte continues the word
// of a token that ends at another. Each Chinese or Japanese letter is a word.
func sameWord(text string, end, start int) bool {
	if start != end {
		return start < end
	}
	joins := func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) &&
			(r < utf8.RuneSelf || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana))
	}
	before, _ := utf8.DecodeLastRuneInString(text[:end])
	after, _ := utf8.DecodeRuneInString(text[start:])
	return joins(before) && joins(after)
}

// The letter cases, which are rows of the encoder's feature table.
const (
	lowerCase   = iota // also what has no letters
	capitalised        // "Paris"
	upperCase          // "NATO"
	mixedCase          // "PostScript", "iPhone"
	cases
)

// letterCases returns for each token the case of the word that it is part of.
func letterCases(text string, tokens []bert.Token) []int32 {
	features := make([]int32, len(tokens))
	for first, end := 0, 0; first < len(tokens); first = end {
		covers := func(i int) bool { return tokens[i].End > tokens[i].Start }
		for end++; covers(first) && end < len(tokens) && covers(end) && sameWord(text, tokens[end-1].End, tokens[end].Start); {
			end++
		}
		if covers(first) {
			c := caseOf(text[tokens[first].Start:tokens[end-1].End])
			for i := first; i < end; i++ {
				features[i] = c
			}
		}
	}
	return features
}

func caseOf(word string) int32 {
	var first, inner, lower bool
	for i, r := range word {
		upper := unicode.IsUpper(r)
		first, inner, lower = first || upper && i == 0, inner || upper && i > 0, lower || unicode.IsLower(r)
	}
	switch {
	case inner && lower:
		return mixedCase
	case inner:
		return upperCase
	case first:
		return capitalised
	}
	return lowerCase
}
