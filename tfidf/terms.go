package tfidf

import (
	"hash/maphash"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Terms returns the stems of the [Words] of text, in order, without stop
// words, single letters and numbers.
func Terms(text string) []string {
	var terms []string
	for word := range Words(text) {
		if len(word) > 1 && !IsStopWord(word) && strings.ContainsFunc(word, unicode.IsLetter) {
			terms = append(terms, Stem(word))
		}
	}
	return terms
}

// Words yields the runs of letters and digits in text, in lower case.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(text, separates) {
			if !yield(strings.ToLower(word)) {
				return
			}
		}
	}
}

func separates(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}

// maxStemmed is the length in bytes past which a run of letters is no English word.
const maxStemmed = 31

// Stem returns the Snowball (Porter 2) stem of a lower-case English word. What
// is too long to be one, such as a hash, is returned as it is.
func Stem(word string) string {
	if len(word) < 3 || len(word) > maxStemmed {
		return word
	}
	slot := &stems[maphash.String(stemSeed, word)%uint64(len(stems))]
	if known := slot.Load(); known != nil && known.word == word {
		return known.stem
	}
	word = strings.Clone(word) // so that the table keeps no text alive
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	slot.Store(&stemmed{word, env.Current()})
	return env.Current()
}

type stemmed struct{ word, stem string }

// stems remembers the last word that hashed to each slot, since a run over many
// documents stems the same few thousand words again and again.
var (
	stems    [1 << 15]atomic.Pointer[stemmed]
	stemSeed = maphash.MakeSeed()
)

// IsStopWord reports whether a lower-case word is an English function word:
// an article, pronoun, preposition, conjunction, auxiliary or the like.
func IsStopWord(word string) bool { return stopWords()[word] }

var stopWords = sync.OnceValue(func() map[string]bool {
	set := make(map[string]bool)
	for word := range strings.FieldsSeq(`
		a an the this that these those each every either neither some any all both few many much more most
		other others another such several same own no none
		i me my mine myself we us our ours ourselves you your yours yourself he him his himself she her hers
		herself it its itself they them their theirs themselves who whom whose which what whatever
		about above across after against along among around as at before behind below beside besides between
		beyond by despite down during except for from in inside into of off on onto out over per since than
		through throughout to toward towards under until up upon via with within without
		and but or nor so yet if unless because although though while whereas whether when where why how
		am is are was were be been being have has had having do does did doing
		can cannot could may might must shall should will would
		not also again already always even ever here there however just now often once only quite rather
		still then therefore thus too very etc
		s t d ll m re ve aren couldn didn doesn don hadn hasn haven isn shouldn wasn weren wouldn`) {
		set[word] = true
	}
	return set
})
