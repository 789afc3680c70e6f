package hbksl

import (
	"cmp"
	"strings"

	"github.com/ctimill/ctimill/document"
)

// ByKeywords is the GCO paper's method alone, as a baseline. It keeps a value if
// its sentence, its column's header or the key sentence of its group has a
// keyword. The first-class keyword there, or else the first among the topic
// words, gives the kind. Confidences are 1 or 0, and nothing is safe to block.
func ByKeywords(d *document.Document, topics []string) Result {
	s, result := newSurvey(d, true), Result{Indicators: []Indicator{}, Rejected: []Indicator{}}
	var topic Kind
	for _, word := range topics {
		topic = cmp.Or(topic, lookUp(strings.ToLower(word)).kind)
	}
	for _, e := range s.entries {
		if len(e.mentions) == 0 {
			continue
		}
		v := verdict{rejection: Benign, reason: "no keyword marks it", mention: e.first()}
		var kind Kind
		for _, m := range e.mentions {
			for _, c := range [...]*cue{m.sentence, m.column, m.key()} {
				if c.has(supports | contacts) {
					v, kind = verdict{confidence: 1, reason: "a keyword marks it", mention: m}, cmp.Or(kind, c.kind)
				}
			}
		}
		in := s.indicator(e, v)
		if v.rejection == "" {
			in.Kind, in.Handling = cmp.Or(kind, topic, General), Review
		}
		result.add(in)
	}
	return result
}
