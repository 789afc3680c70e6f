package action

import (
	"math"
	"testing"

	"github.com/ctimill/ctimill/kg"
)

func TestCompare(t *testing.T) {
	counts := func(hits, predicted, wanted int) Counts {
		return Counts{Hits: hits, Predicted: predicted, Wanted: wanted}
	}
	rows := []Row{
		{Doc: "a", Techniques: []string{"T1001.001", "T1002"}, Spans: []Span{{Start: 0, End: 9, Label: LabelAction}, {Start: 10, End: 20, Label: LabelEntity}, {Start: 0, End: 20, Label: "Other"}}, Relations: []Relation{{ActionObj, 0, 1}}},
		{Doc: "b", Techniques: []string{}},
		{Doc: "a", Techniques: []string{"T1003"}, Spans: []Span{{Start: 0, End: 10, Label: LabelAction}}},
		{Doc: "a"},
	}
	found := []Sentence{
		{Techniques: []string{"T1001.002", "T1003"}, Spans: []Span{{Start: 6, End: 9, Label: LabelAction}, {Start: 10, End: 20, Label: LabelEntity}}, Relations: []Relation{{ActionObj, 0, 1}}},
		{},
		{Spans: []Span{{Start: 7, End: 10, Label: LabelAction}}},
		{Techniques: []string{"T1004"}, Spans: []Span{{Start: 0, End: 1, Label: LabelAction}}},
	}
	tallies := compare(rows, found, classifier(kg.New(), nil))
	want := Tally{"a", counts(2, 2, 3), counts(1, 2, 3), counts(1, 2, 2), counts(1, 1, 1), counts(1, 3, 3), Counts{}, Counts{}}
	if len(tallies) != 2 || tallies[0] != want {
		t.Fatalf("got %+v, want %+v", tallies, want)
	}
	// The empty report counts as right, and the interval spans both reports.
	if low, high := ReportF1.Interval(tallies); math.Abs(ReportF1.Of(tallies)-0.9) > 1e-9 || low != 0.8 || high != 1 {
		t.Errorf("F1 %v, from %v to %v", ReportF1.Of(tallies), low, high)
	}
	if got := compare(rows, found, classifier(kg.New(), []string{"T1001.001", "T1003"}))[0].Techniques; got != counts(1, 1, 2) {
		t.Errorf("with a list: %+v", got)
	}
}
