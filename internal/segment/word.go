package segment

import (
	"iter"
	"unicode"
	"unicode/utf8"
)

// Words yields the runs of letters, digits and marks in text. Chinese, Japanese,
// Korean and Thai put no space around a foreign name, so a run also ends where
// one of those scripts meets another.
func Words(text string) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		start, last := 0, noWord
		for i, r := range text {
			class := wordClassOf(r, last)
			if class == last {
				continue
			}
			if last != noWord && !yield(Span{start, i}) {
				return
			}
			start, last = i, class
		}
		if last != noWord {
			yield(Span{start, len(text)})
		}
	}
}

type wordClass int

const (
	noWord wordClass = iota
	spaced
	unspaced
)

// wordClassOf returns the class of r after a rune of the class last.
func wordClassOf(r rune, last wordClass) wordClass {
	const lengthMark = 'ー' // of both Japanese syllabaries, so in neither's table
	switch {
	case r < utf8.RuneSelf && ('0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'):
		return spaced
	case r < utf8.RuneSelf:
		return noWord
	case unicode.IsMark(r):
		return max(last, spaced)
	case !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return noWord
	case r == lengthMark || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return unspaced
	}
	return spaced
}
