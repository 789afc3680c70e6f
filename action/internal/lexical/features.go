// Package lexical is a multi-label text classifier that needs no encoder: a
// linear support vector machine for each class, over the TF-IDF weights of
// hashed words and word pairs.
package lexical

import (
	"slices"
	"strings"
	"unicode"

	"github.com/ctimill/ctimill/tfidf"
)

// Words returns the words of text in lower case. Words that lost the space
// between them, as table cells often do ("CaptureThe"), count both joined and
// apart, and so do the parts of a name like "CreateRemoteThread".
func Words(text string) (apart, joined []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, afterLower := 0, false
		for i, r := range word {
			if afterLower && unicode.IsUpper(r) {
				apart, start = append(apart, strings.ToLower(word[start:i])), i
			}
			afterLower = unicode.IsLower(r)
		}
		apart = append(apart, strings.ToLower(word[start:]))
		if start > 0 {
			joined = append(joined, strings.ToLower(word))
		}
	}
	return apart, joined
}

// Features returns the sorted hashes of a text's stems, and of the pairs of
// stems that stand near each other.
func Features(text string) []uint32 {
	apart, joined := Words(text)
	features := make([]uint32, 0, 4*len(apart))
	for _, word := range joined {
		features = append(features, hash(tfidf.Stem(word)))
	}
	var last [2]uint32
	for _, word := range apart {
		h := hash(tfidf.Stem(word))
		features = append(features, h)
		if tfidf.IsStopWord(word) {
			continue
		}
		for _, other := range last {
			if other != 0 {
				features = append(features, min(h, other)*0x9e3779b1+max(h, other))
			}
		}
		last = [2]uint32{h, last[0]}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// hash is FNV-1a. Stored models depend on it.
func hash(s string) uint32 {
	h := uint32(2166136261)
	for i := range len(s) {
		h = (h ^ uint32(s[i])) * 16777619
	}
	return h
}
