package action

import (
	"fmt"
	"strings"
	"testing"
)

// chain reads a subject followed by verbs, each with its object.
func chain(sentence string) reading {
	var r reading
	at := 0
	for i, word := range strings.Fields(sentence) {
		r.spans = append(r.spans, Span{Start: at, End: at + len(word), Label: []Label{LabelEntity, LabelAction}[i%2]})
		if at += len(word) + 1; i > 0 && i%2 == 0 {
			verb, object := r.spans[i-1], r.spans[i]
			r.relations = append(r.relations, Relation{SubjAction, 0, i - 1}, Relation{ActionObj, i - 1, i})
			r.clauses = append(r.clauses, clause{Action: Action{Verb: Range{verb.Start, verb.End}, Object: Range{object.Start, object.End}}})
		}
	}
	return r
}

func TestOnlyDeedsAreActions(t *testing.T) {
	for sentence, want := range map[string]string{
		"Moth utilizes RC4 encrypts logs": "Moth encrypts logs [{SubjAction 0 1} {ActionObj 1 2}] 1",
		"Moth Used RC4 includes keys":     "Moth Used RC4 [{SubjAction 0 1} {ActionObj 1 2}] 1",
		"Moth contains keys":              "[] 0",
		"Moth runs it":                    "Moth runs it [{SubjAction 0 1} {ActionObj 1 2}] 0",
	} {
		r, got := chain(sentence), ""
		r.keepDeeds(sentence)
		for _, s := range r.spans {
			got += sentence[s.Start:s.End] + " "
		}
		if got += fmt.Sprint(r.relations, len(r.actions(nil, sentence, nil))); got != want {
			t.Errorf("%q: got %q, want %q", sentence, got, want)
		}
	}
}
