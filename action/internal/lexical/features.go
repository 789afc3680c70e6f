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

// A term is the hash of a word's stem.
type term struct {
	hash  uint32
	alone bool // it is in no pair
}

// terms returns those of text. Words that lost the space between them, as table
// cells often do ("CaptureThe"), count both apart and joined, and so do the
// parts of a name like "CreateRemoteThread".
func terms(text string) []term {
	var all []term
	add := func(word string, joined bool) {
		word = strings.ToLower(word)
		all = append(all, term{hash(tfidf.Stem(word)), joined || tfidf.IsStopWord(word)})
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start, afterLower := 0, false
		for i, r := range word {
			if afterLower && unicode.IsUpper(r) {
				add(word[start:i], false)
				start = i
			}
			afterLower = unicode.IsLower(r)
		}
		if add(word[start:], false); start > 0 {
			add(word, true)
		}
	}
	return all
}

// Features returns the sorted hashes of a text's stems, and of the pairs of
// stems that stand near each other.
func Features(text string) []uint32 { return featuresOf(terms(text)) }

func featuresOf(terms []term) []uint32 {
	features := make([]uint32, 0, 3*len(terms))
	var last [2]uint32
	for _, t := range terms {
		if features = append(features, t.hash); t.alone {
			continue
		}
		for _, other := range last {
			if other != 0 {
				features = append(features, min(t.hash, other)*0x9e3779b1+max(t.hash, other))
			}
		}
		last = [2]uint32{t.hash, last[0]}
	}
	slices.Sort(features)
	return slices.Compact(features)
}

// Hashes returns features of the caller's own as [Features] does.
func Hashes(features []string) []uint32 {
	hashes := make([]uint32, len(features))
	for i, f := range features {
		hashes[i] = hash(f)
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// hash is FNV-1a. Stored models depend on it.
func hash(s string) uint32 {
	h := uint32(2166136261)
	for i := range len(s) {
		h = (h ^ uint32(s[i])) * 16777619
	}
	return h
}
