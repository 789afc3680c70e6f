package action

import (
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill/bert"
)

func TestFalseObjectsAreDropped(t *testing.T) {
	// "built to hit systems and extract data; files are deleted; Moth spreads"
	kept := []Relation{{ActionObj, 0, 1}, {ActionObj, 2, 3}, {ActionObj, 5, 4}, {SubjAction, 6, 7}}
	if got := withoutFalseObjects(slices.Concat(kept, []Relation{{ActionObj, 2, 1}, {ActionObj, 7, 6}})); !slices.Equal(got, kept) {
		t.Errorf("got %v, want %v", got, kept)
	}
}

func TestEachVerbIsJudged(t *testing.T) {
	labels := []Label{LabelAction, LabelEntity, LabelAction, LabelEntity, LabelDenied, LabelEntity}
	byLogit := []float64{0, 0, 0, 1, 0, 0, 0, 0}
	for threshold, want := range map[float64][]int{-5: {0, 2, 4}, 0: {2, 4}, 5: nil} {
		r := reading{relations: []Relation{{ActionObj, 0, 1}, {ActionObj, 2, 3}, {ActionObj, 4, 5}}}
		for i, label := range labels {
			r.spans = append(r.spans, Span{Start: i, End: i + 1, Label: label})
		}
		r.clauses = clausesOf(r.spans, r.relations)
		r.clauses[0].logit, r.clauses[1].logit = -1, 1
		r.keepThreatActions(&filter{byLogit, threshold})
		var verbs []int
		for _, c := range r.clauses {
			verbs = append(verbs, c.Verb.Start)
		}
		if !slices.Equal(verbs, want) || len(r.spans) != 2*len(want) || len(r.relations) != len(want) {
			t.Errorf("from %v: verbs %v, spans %v, relations %v", threshold, verbs, r.spans, r.relations)
		}
	}
}

func TestRareNames(t *testing.T) {
	for pieces, want := range map[string]bool{"by| Zor|bit": true, "by| zor|bit": false, "in| Oslo|.": false, `C|:|\|Zor|bit`: false, "": false} {
		var text string
		var tokens []bert.Token
		for piece := range strings.SplitSeq(pieces, "|") {
			text += piece
			tokens = append(tokens, bert.Token{Start: len(text) - len(strings.TrimSpace(piece)), End: len(text)})
		}
		if hasRareName(text, tokens) != want {
			t.Errorf("%q: want %v", pieces, want)
		}
	}
}
