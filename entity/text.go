package entity

import (
	"sort"
	"strings"

	"github.com/ctimill/ctimill/action"
	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/hbksl"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/ioc"
	"github.com/ctimill/ctimill/tfidf"
)

// An Input is a document with what the earlier steps found in it.
type Input struct {
	Document *document.Document
	// Sentences are the places in the document of the sentences that were
	// tagged. They are in order and do not overlap.
	Sentences []document.Span
	// Tags is the tagger's result for them. It may be nil.
	Tags *action.Result
	// Mentions says that the tagger looks for mentions and links, so that it
	// counts against a name if it found none there.
	Mentions bool
	// Values are the verdicts on the document's addresses, hashes and CVEs.
	Values hbksl.Result
}

// A text is an [Input] cut into words.
type text struct {
	Input
	sentences []sentence
	words     []word
	values    []value // in order
	prose     int     // sentences
}

type sentence struct {
	document.Span
	tags        *action.Sentence // never nil
	node        *document.Node   // nil in a labelled sentence
	heading     int              // the index of the heading of its section, or -1
	first, end  int              // its words
	prose       bool
	proseBefore int        // its place in the report, which no list of values moves
	mentions    []*mention // in order
}

// A word is a run of letters and digits, or a whole address, hash or CVE.
type word struct {
	start, end int32
	key        string // folded; for a value, its type in angle brackets
}

func (w word) isValue() bool { return strings.HasPrefix(w.key, "<") }

// A value is one place of an address, a hash or a CVE.
type value struct {
	document.Span
	*hbksl.Indicator
	key string
}

// A mention is a place where a sentence speaks of a name, a target or a CVE, or
// refers to a name without giving it.
type mention struct {
	document.Span
	sentence   int
	first, end int // its words
	label      action.MentionLabel
	// tagged is the tagger's probability that it is one, and involved the same
	// for its being part of the described activity.
	tagged, involved float64
	// worded is the probability, by its words alone, that it is a target.
	worded float64

	name   *name
	target *candidateTarget
	cve    string
}

func newText(in Input) *text {
	t := &text{Input: in, sentences: make([]sentence, len(in.Sentences))}
	t.placeValues()
	values := t.values
	for i, span := range in.Sentences {
		s := &t.sentences[i]
		*s = sentence{Span: span, tags: &untagged, heading: -1, first: len(t.words)}
		if in.Tags != nil {
			s.tags = &in.Tags.Sentences[i]
		}
		plain := 0 // words in lower case
		for w := range segment.Words(t.slice(span)) {
			start, end := span.Start+w.Start, span.Start+w.End
			for len(values) > 0 && values[0].End <= start {
				values = values[1:]
			}
			if len(values) > 0 && values[0].Start < end {
				if last := len(t.words) - 1; last < s.first || int(t.words[last].start) != values[0].Start {
					t.words = append(t.words, word{int32(values[0].Start), int32(values[0].End), values[0].key})
				}
				continue
			}
			written := in.Document.Text[start:end]
			key := written
			if strings.ContainsFunc(written, func(r rune) bool { return r < 'a' || r > 'z' }) {
				key = segment.Fold(written)
			} else {
				plain++
			}
			t.words = append(t.words, word{int32(start), int32(end), key})
		}
		s.end = len(t.words)
		s.prose = plain >= 3 && 3*plain >= s.end-s.first
	}
	t.placeInTree()
	for i := range t.sentences {
		s := &t.sentences[i]
		if s.proseBefore = t.prose; s.prose {
			t.prose++
		}
	}
	return t
}

var untagged action.Sentence

func (t *text) placeValues() {
	keys := map[ioc.Type]string{}
	for _, list := range [][]hbksl.Indicator{t.Values.Indicators, t.Values.Rejected} {
		for i := range list {
			in := &list[i]
			if in.Rejection == hbksl.NoAddress || !in.Type.Network() && !in.Type.Hash() && in.Type != ioc.CVE {
				continue
			}
			if keys[in.Type] == "" {
				keys[in.Type] = "<" + familyOf(in.Type) + ">"
			}
			for _, place := range in.Places {
				t.values = append(t.values, value{place, in, keys[in.Type]})
			}
		}
	}
	sort.SliceStable(t.values, func(i, j int) bool { return t.values[i].Start < t.values[j].Start })
}

func familyOf(t ioc.Type) string {
	switch {
	case t.Hash():
		return "hash"
	case t.Network():
		return "address"
	}
	return string(t)
}

// placeInTree gives each sentence its node and its section's heading.
func (t *text) placeInTree() {
	if t.Document.Root == nil {
		return
	}
	i, heading := 0, -1
	for s := range t.Document.Sentences() {
		for ; i < len(t.sentences) && t.sentences[i].Start < s.End; i++ {
			t.sentences[i].node, t.sentences[i].heading = s.Node, heading
			if s.Node.Tag == document.Heading {
				t.sentences[i].prose, heading = false, i
			}
		}
	}
}

func (t *text) slice(s document.Span) string { return t.Document.Text[s.Start:s.End] }

// cover returns the bytes of the words from first to before end.
func (t *text) cover(first, end int) document.Span {
	return document.Span{Start: int(t.words[first].start), End: int(t.words[end-1].end)}
}

// gap returns what stands between a word and the one before it.
func (t *text) gap(i int) string {
	if i <= 0 || i >= len(t.words) || t.words[i-1].end > t.words[i].start {
		return "\n"
	}
	return t.Document.Text[t.words[i-1].end:t.words[i].start]
}

// stem returns the stem of a sentence's word, or "|" outside the sentence.
func (t *text) stem(s *sentence, i int) string {
	if i < s.first || i >= s.end {
		return "|"
	}
	return tfidf.Stem(t.words[i].key)
}

// sentenceAt returns the index of the sentence that holds a byte, or -1.
func (t *text) sentenceAt(offset int) int {
	i := sort.Search(len(t.sentences), func(i int) bool { return t.sentences[i].End > offset })
	if i == len(t.sentences) || t.sentences[i].Start > offset {
		return -1
	}
	return i
}

// mentionAt returns a mention of the words that a span touches, or nil if
// there are none.
func (t *text) mentionAt(span document.Span) *mention {
	i := t.sentenceAt(span.Start)
	if i < 0 {
		return nil
	}
	s := &t.sentences[i]
	words := t.words[s.first:s.end]
	first := s.first + sort.Search(len(words), func(i int) bool { return int(words[i].end) > span.Start })
	end := s.first + sort.Search(len(words), func(i int) bool { return int(words[i].start) >= span.End })
	if first >= end {
		return nil
	}
	return &mention{Span: t.cover(first, end), sentence: i, first: first, end: end}
}

// keyOf returns the folded words of a mention.
func (t *text) keyOf(m *mention) string {
	if m.end == m.first+1 {
		return t.words[m.first].key
	}
	var key strings.Builder
	for _, w := range t.words[m.first:m.end] {
		key.WriteString(w.key)
	}
	return key.String()
}

// place returns where in the document a range of the sentence is.
func (s *sentence) place(r action.Range) document.Span {
	return document.Span{Start: s.Start + r.Start, End: s.Start + r.End}
}

func (s *sentence) isHeading() bool { return s.node != nil && s.node.Tag == document.Heading }

// earliness is 1 at the start of the text, and falls with the prose before a sentence.
func (t *text) earliness(sentence int) float64 {
	return 1 / (1 + float64(t.sentences[sentence].proseBefore)/6)
}

// progress is the share of the text's prose that comes before a sentence.
func (t *text) progress(sentence int) float64 {
	return ratio(t.sentences[sentence].proseBefore, t.prose+1)
}

// quote returns a sentence as evidence.
func (t *text) quote(sentence int) document.Passage {
	return t.Document.Passage(t.sentences[sentence].Span)
}

// A phrases is a set of names, which are found by their folded words.
type phrases[T any] struct {
	values   map[string]T
	prefixes map[string]bool
}

// The limits of a name.
const (
	maxNameBytes = 60
	maxNameWords = 8
)

func (p *phrases[T]) add(key string, value T) {
	if p.values == nil {
		p.values, p.prefixes = map[string]T{}, map[string]bool{}
	}
	p.values[key] = value
	for i := range key {
		p.prefixes[key[:i]] = true
	}
}

// find calls found for each place where t spells one of the phrases, in order.
// Places may overlap.
func (p *phrases[T]) find(t *text, found func(*mention, T)) {
	var key []byte
	for i := range t.sentences {
		s := &t.sentences[i]
		for first := s.first; first < s.end; first++ {
			key = key[:0]
			for end := first + 1; end <= min(s.end, first+maxNameWords); end++ {
				key = append(key, t.words[end-1].key...)
				if value, ok := p.values[string(key)]; ok {
					found(&mention{Span: t.cover(first, end), sentence: i, first: first, end: end}, value)
				}
				if !p.prefixes[string(key)] || !joins(t.gap(end)) {
					break
				}
			}
		}
	}
}

// joins reports whether a gap between two words can stand inside a name.
func joins(gap string) bool { return len(gap) <= 3 && !strings.ContainsAny(gap, "\n\t,;:|()\"") }
