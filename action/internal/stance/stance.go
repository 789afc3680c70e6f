// Package stance tells what an English report asserts about an attack from what
// it advises, what it denies, and its small print.
package stance

import (
	"slices"
	"strings"
	"unicode"
)

// Asserted returns the sentences of a report with spaces in the place of
// advice, denials, boilerplate and YARA strings. Lengths in bytes stay the same.
func Asserted(sentences []string) []string {
	// A heading such as "Mitigations" holds for as long as advice keeps coming.
	const reach = 4
	asserted, advising := make([]string, len(sentences)), 0
	for i, sentence := range sentences {
		words := split(sentence)
		switch {
		case isAdviceHeading(words), advising > 0 && isAdvice(words, true):
			advising = reach
		case isAdvice(words, false), words.has(boilerplate), words.has(salesTalk), isRuleString(sentence):
		default:
			advising--
			asserted[i] = withoutDenials(sentence, words)
			continue
		}
		asserted[i] = strings.Repeat(" ", len(sentence))
	}
	return asserted
}

// A word is in lower case. A comma, colon, semicolon or bracket is a word too.
type word struct {
	text       string
	start, end int
}

type words []word

func split(sentence string) words {
	var all words
	start := -1
	flush := func(end int) {
		if start < 0 {
			return
		}
		text := strings.ToLower(sentence[start:end])
		if n := len(all); text == "t" && n > 0 && strings.HasSuffix(all[n-1].text, "n") && strings.ContainsAny(sentence[all[n-1].end:start], "'’") {
			all[n-1].text, text = strings.TrimSuffix(all[n-1].text, "n"), "not"
		}
		all, start = append(all, word{text, start, end}), -1
	}
	for i, r := range sentence {
		if unicode.IsLetter(r) || r == '-' && start >= 0 {
			if start < 0 {
				start = i
			}
			continue
		}
		flush(i)
		if len(all) > 0 && strings.ContainsRune(",;:()", r) {
			all = append(all, word{sentence[i : i+1], i, i + 1})
		}
	}
	flush(len(sentence))
	// A list's label, as in "a)", is no part of the sentence.
	if len(all) > 2 && len(all[0].text) == 1 && all[1].text == ")" {
		return all[2:]
	}
	return all
}

// A list holds phrases by their first word.
type list map[string][][]string

// newList reads phrases with commas between them.
func newList(phrases string) list {
	l := make(list)
	for phrase := range strings.SplitSeq(phrases, ",") {
		fields := strings.Fields(phrase)
		l[fields[0]] = append(l[fields[0]], fields[1:])
	}
	return l
}

// at reports whether one of the phrases begins at word i.
func (w words) at(i int, phrases func() list) bool {
	return i >= 0 && i < len(w) && slices.ContainsFunc(phrases()[w[i].text], func(rest []string) bool {
		return len(rest) < len(w)-i && slices.EqualFunc(rest, w[i+1:i+1+len(rest)], func(a string, b word) bool { return a == b.text })
	})
}

// index returns where the first of the phrases begins, or -1.
func (w words) index(phrases func() list) int {
	for i := range w {
		if w.at(i, phrases) {
			return i
		}
	}
	return -1
}

func (w words) has(phrases func() list) bool { return w.index(phrases) >= 0 }

// near reports whether one of the phrases begins in words from to to.
func (w words) near(from, to int, phrases func() list) bool {
	for i := from; i <= to; i++ {
		if w.at(i, phrases) {
			return true
		}
	}
	return false
}
