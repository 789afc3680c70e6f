package action

import "testing"

func TestEmptyActionsAreLeftOut(t *testing.T) {
	const sentence = "Includes keys, runs it, steals keys"
	r := reading{clauses: []clause{
		{Action: Action{Verb: Range{0, 8}, Object: Range{9, 13}}},
		{Action: Action{Verb: Range{15, 19}, Object: Range{20, 22}}},
		{Action: Action{Verb: Range{24, 30}, Object: Range{31, 35}}},
	}}
	if got := r.actions(nil, sentence, nil); len(got) != 1 || got[0].Verb.Start != 24 {
		t.Errorf("got %+v, want only the theft", got)
	}
}
