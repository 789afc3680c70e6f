package action

import (
	"math"
	"testing"

	"github.com/ctimill/ctimill/kg"
)

func TestCompare(t *testing.T) {
	rows := []Row{
		{Doc: "a", Techniques: []string{"T1001.001", "T1002"}, Spans: []Span{{0, 9, LabelAction}, {10, 20, LabelEntity}, {0, 20, "Other"}}, Relations: []Relation{{ActionObj, 0, 1}}},
		{Doc: "b", Techniques: []string{}},
		{Doc: "a", Techniques: []string{"T1003"}, Spans: []Span{{0, 10, LabelAction}}},
		{Doc: "a"},
	}
	found := []Sentence{
		{Techniques: []string{"T1001.002", "T1003"}, Spans: []Span{{6, 9, LabelAction}, {10, 20, LabelEntity}}, Relations: []Relation{{ActionObj, 0, 1}}},
		{},
		{Spans: []Span{{7, 10, LabelAction}}},
		{Techniques: []string{"T1004"}, Spans: []Span{{0, 1, LabelAction}}},
	}
	tallies := compare(rows, found, classifier(kg.New(), nil))
	want := Tally{"a", Counts{2, 2, 3}, Counts{1, 2, 3}, Counts{1, 2, 2}, Counts{1, 1, 1}, Counts{1, 3, 3}}
	if len(tallies) != 2 || tallies[0] != want {
		t.Fatalf("got %+v, want %+v", tallies, want)
	}
	// The empty report counts as right, and the interval spans both reports.
	if low, high := ReportF1.Interval(tallies); math.Abs(ReportF1.Of(tallies)-0.9) > 1e-9 || low != 0.8 || high != 1 {
		t.Errorf("F1 %v, from %v to %v", ReportF1.Of(tallies), low, high)
	}
	if got := compare(rows, found, classifier(kg.New(), []string{"T1001.001", "T1003"}))[0].Techniques; got != (Counts{1, 1, 2}) {
		t.Errorf("with a list: %+v", got)
	}
}
