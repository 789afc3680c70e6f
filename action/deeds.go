package action

import (
	"slices"
	"strings"

	"github.com/ctimill/ctimill/tfidf"
)

var (
	verbsOfState = stems(`contain come came has have had do does did include hold need require support result exist reside represent
		provide depend involve found observe seen develop design`)
	verbsOfMeans = stems("use employ leverage utilize utilise")
)

func stems(words string) []string {
	var all []string
	for word := range strings.FieldsSeq(words) {
		all = append(all, tfidf.Stem(word))
	}
	return all
}

// keepDeeds drops the verbs that tell of a state ("contains a name") and, where
// the sentence has another verb, those that tell of a means: in "uses RC4 to
// encrypt the log", the deed is to encrypt. Spans that only they held go too.
func (r *reading) keepDeeds(sentence string) {
	dropped, deeds := make([]bool, len(r.spans)), false
	var means []int
	for i, s := range r.spans {
		if s.Label != LabelAction {
			continue
		}
		switch stem := tfidf.Stem(strings.ToLower(sentence[s.Start:s.End])); {
		case slices.Contains(verbsOfState, stem):
			dropped[i] = true
		case slices.Contains(verbsOfMeans, stem):
			means = append(means, i)
		default:
			deeds = true
		}
	}
	for _, i := range means {
		dropped[i] = deeds
	}
	for _, rel := range r.relations {
		if rel.Type == ActionMod && dropped[rel.From] {
			dropped[rel.To] = true
		}
	}
	r.relations = slices.DeleteFunc(r.relations, func(rel Relation) bool { return dropped[rel.From] || dropped[rel.To] })

	related := make([]bool, len(r.spans))
	for _, rel := range r.relations {
		related[rel.From], related[rel.To] = true, true
	}
	var kept []Span
	index, verbs := make([]int, len(r.spans)), make(map[Range]bool)
	for i, s := range r.spans {
		if related[i] || s.Label == LabelAction && !dropped[i] {
			index[i], kept, verbs[Range{s.Start, s.End}] = len(kept), append(kept, s), true
		}
	}
	for i, rel := range r.relations {
		r.relations[i] = Relation{rel.Type, index[rel.From], index[rel.To]}
	}
	r.spans, r.clauses = kept, slices.DeleteFunc(r.clauses, func(c clause) bool { return !verbs[c.Verb] })
}
