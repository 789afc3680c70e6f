package hbksl

import (
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// Options adjust [Extract]. The zero value works.
type Options struct {
	// Topics returns the document's topic words, best first. The first that is
	// a first-class keyword gives the kind of an indicator if neither its
	// context nor the title does, and it is called only then. Topics never
	// change what is kept.
	Topics func() []string
	// Allow holds values that are never indicators.
	Allow *Allowlist
	// Types limits the result to values of these types. Empty means all.
	Types []ioc.Type
	// NoKeySentences leaves out key sentences, headings and column headers, to
	// measure what they add.
	NoKeySentences bool
}

// Extract gives a verdict on every value in d. It takes time linear in the
// length of the text, and is safe for concurrent use.
func Extract(d *document.Document, opts Options) Result {
	mentions, bare := locate(d, !opts.NoKeySentences)
	for i := range mentions {
		retype(&mentions[i])
	}
	j := newJudge(d, mentions, bare)
	values := newLedger(len(mentions))
	for i := range mentions {
		m := &mentions[i]
		values.enter(m.Type, m.Value, m, j.weigh(m))
	}
	j.weighRelatives(values)
	j.weighHosts(values)
	weighSampleLinks(values)
	tieFileNames(mentions, values)

	result := Result{Indicators: []Indicator{}, Rejected: []Indicator{}}
	topic := sync.OnceValue(func() Kind { return topicKind(d.Title, opts.Topics) })
	for _, e := range values.inOrder() {
		if len(opts.Types) > 0 && !slices.Contains(opts.Types, e.typ) {
			continue
		}
		if list, ok := opts.Allow.Match(e.typ, e.value); ok {
			e.verdict = verdict{ground: ground{0, "allowed by " + list}, evidence: e.mention.sentence}
		}
		indicator := Indicator{
			Type: e.typ, Value: e.value, Confidence: e.confidence, Reason: e.reason, Places: e.places, FileName: e.fileName,
			Evidence: d.Passage(clip(d.Text, e.evidence.Span, spanOf(e.mention.Candidate))),
		}
		if e.kept() {
			if indicator.Kind = e.kind; e.kind == "" {
				indicator.Kind = suited(topic(), e.typ)
			}
			result.Indicators = append(result.Indicators, indicator)
		} else {
			result.Rejected = append(result.Rejected, indicator)
		}
	}
	return result
}

// maxEvidence is the most bytes that are quoted as evidence for one value.
const maxEvidence = 600

// clip cuts a long passage down to the part nearest to a value.
func clip(text string, s, value document.Span) document.Span {
	if s.End-s.Start <= maxEvidence {
		return s
	}
	s.Start = max(s.Start, min(value.Start-maxEvidence/2, s.End-maxEvidence))
	s.End = s.Start + maxEvidence
	for s.Start < s.End && !utf8.RuneStart(text[s.Start]) {
		s.Start++
	}
	for s.End > s.Start && s.End < len(text) && !utf8.RuneStart(text[s.End]) {
		s.End--
	}
	return s
}
