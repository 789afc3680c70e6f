package hbksl

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/ioc"
)

// Options adjust [Extract]. The zero value works.
type Options struct {
	// Model judges the values. The default is [Builtin].
	Model *Model
	// Allow holds values that are never indicators.
	Allow *Allowlist
	// Types limits the result to values of these types, without the report's
	// rules. Empty means all.
	Types []ioc.Type
	// NoKeySentences leaves out key sentences, headings and column headers, to
	// measure what they add.
	NoKeySentences bool
}

// Extract gives a verdict on every value in d. It takes time linear in the
// length of the text, and is safe for concurrent use.
func Extract(d *document.Document, opts Options) Result {
	s := newSurvey(d, !opts.NoKeySentences)
	tieFileNames(s.mentions, s.ledger)
	j := newJudge(s, cmp.Or(opts.Model, Builtin()))
	defer j.release()
	// URLs come first, since what one holds counts only as far as the URL does.
	ofURLs := make(map[string]verdict)
	for _, e := range s.entries {
		if e.typ == ioc.URL {
			ofURLs[e.value] = j.judge(e)
		}
	}
	result := Result{Indicators: make([]Indicator, 0, s.all.values), Rejected: []Indicator{}}
	for _, e := range s.entries {
		if len(opts.Types) > 0 && !slices.Contains(opts.Types, e.typ) {
			continue
		}
		ceiling := 1.0
		if len(e.mentions) == 0 && e.typ.Network() {
			if ceiling = surest(e.inURLs, ofURLs); ceiling < keepFrom {
				continue
			}
		}
		v, ok := ofURLs[e.value]
		if !ok {
			v = j.judge(e)
		}
		v.confidence = min(v.confidence, ceiling)
		if list, ok := opts.Allow.Match(e.typ, e.value); ok {
			v = verdict{rejection: Benign, reason: "allowed by " + list, mention: v.mention}
		}
		in := s.indicator(e, v)
		if v.rejection == "" {
			in.Kind = e.kind()
			in.Handling, in.Caution = j.handling(e, v)
		}
		result.add(in)
	}
	if len(opts.Types) == 0 {
		result.Rules = findRules(d)
	}
	return result
}

// surest returns the highest confidence in any of the URLs. One that is only
// cut short or a template says nothing against its host.
func surest(urls []*mention, verdicts map[string]verdict) (confidence float64) {
	for _, m := range urls {
		if confidence = max(confidence, verdicts[m.Value].confidence); isTemplate(ioc.PathOf(m.Value, m.Host)) {
			return 1
		}
	}
	return confidence
}

func (r *Result) add(in Indicator) {
	switch {
	case in.Rejection != "":
		r.Rejected = append(r.Rejected, in)
	case in.Type.Fingerprint():
		r.Fingerprints = append(r.Fingerprints, in)
	default:
		r.Indicators = append(r.Indicators, in)
	}
}

func (s *survey) indicator(e *entry, v verdict) Indicator {
	in := Indicator{
		Type: e.typ, Value: e.value, Rejection: v.rejection, Confidence: v.confidence, Reason: v.reason, Places: e.places(), FileName: e.fileName,
		Evidence: s.Passage(clip(s.Text, cmp.Or(v.evidence, v.mention.sentence), v.mention)),
	}
	if in.Type == otherDigits {
		in.Type = ioc.Scan(in.Value)[0].Type
	}
	for _, m := range e.all() {
		if m.Port != 0 && e.typ != ioc.URL {
			in.Ports = append(in.Ports, m.Port)
		}
		if seen := s.LastSeen(m.Start); seen.After(in.LastSeen) {
			in.LastSeen = seen
		}
	}
	slices.Sort(in.Ports)
	in.Ports = slices.Compact(in.Ports)
	return in
}

// maxEvidence is the most bytes that are quoted as evidence for one value.
const maxEvidence = 600

// clip cuts a long passage down to the part nearest to a value. Of a line that
// is little but values, that is the value.
func clip(text string, c *cue, m *mention) document.Span {
	s := c.Span
	if s.End-s.Start <= maxEvidence {
		return s
	}
	if c == m.sentence && m.alone && m.End-m.Start <= maxEvidence {
		return spanOf(m.Candidate)
	}
	s.Start = max(s.Start, min(m.Start-maxEvidence/2, s.End-maxEvidence))
	s.End = s.Start + maxEvidence
	for s.Start < s.End && !utf8.RuneStart(text[s.Start]) {
		s.Start++
	}
	for s.End > s.Start && s.End < len(text) && !utf8.RuneStart(text[s.End]) {
		s.End--
	}
	return s
}
