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

// idleVerbs marks the verbs that tell of a state ("contains a name") and, where
// the sentence has another verb, those that tell of a means: in "uses RC4 to
// encrypt the log", the deed is to encrypt. It serves [Settings.DeedsOnly].
func idleVerbs(sentence string, spans []Span) []bool {
	idle, hasDeed := make([]bool, len(spans)), false
	var means []int
	for i, s := range spans {
		if s.Label != LabelAction {
			continue
		}
		switch stem := tfidf.Stem(strings.ToLower(sentence[s.Start:s.End])); {
		case slices.Contains(verbsOfState, stem):
			idle[i] = true
		case slices.Contains(verbsOfMeans, stem):
			means = append(means, i)
		default:
			hasDeed = true
		}
	}
	for _, i := range means {
		idle[i] = hasDeed
	}
	return idle
}
