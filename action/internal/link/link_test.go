package link

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ctimill/ctimill/action/internal/logistic"
)

// Technique 1 is a sub-technique of 0.
var family = []Technique{{Parent: -1, Known: true}, {Parent: 0, Known: true}, {Parent: -1, Known: true}}

func TestFindings(t *testing.T) {
	c := Calibration{Report: []float64{0, 1, 1, 0, 0}, Listed: 0.5, Evidence: 0.3}
	repeated := make([][]Score, 40)
	for i := range 5 {
		repeated[i] = []Score{{2, 0.35}}
	}
	for name, test := range map[string]struct {
		sentences [][]Score
		want      string
	}{
		"a lone sentence keeps its probability": {[][]Score{{{0, 0.4}, {2, 0.6}}}, "2 0.60 [0] "},
		"weak evidence adds up":                 {repeated, "2 0.56 [0 1 2 3 4] "},
		"a parent yields to its sub-technique":  {[][]Score{{{0, 0.9}, {1, 0.8}}, {{0, 0.6}, {1, 0.25}}}, "1 0.81 [0 1] "},
		"a parent keeps its own evidence":       {[][]Score{{{0, 0.9}, {1, 0.8}}, {{0, 0.6}}}, "1 0.80 [0] 0 0.60 [1] "},
	} {
		got := ""
		for _, f := range c.Findings(family, test.sentences) {
			var sentences []int
			for _, s := range f.Support {
				sentences = append(sentences, s.Sentence)
			}
			got += fmt.Sprintf("%d %.2f %v ", f.Technique, f.Probability, sentences)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestFitCalibrates(t *testing.T) {
	techniques, random := family[:1], rand.New(rand.NewPCG(1, 1))
	truly := func(margin float32) float64 { return logistic.Sigmoid(2*float64(margin) - 1) }
	candidates := func(margin float32) Sentence {
		return Sentence{Candidates: Candidates(techniques, Signals{Margins: []float32{margin}, Peaks: []float32{margin}}), Asserted: 1}
	}
	var reports []Labelled
	for range 4000 {
		margin, truth := 3*random.Float32()-1.5, Absent
		if random.Float64() < truly(margin) {
			truth = Present
		}
		reports = append(reports, Labelled{[]Sentence{candidates(margin)}, func(int, int) Truth { return truth }})
	}
	c, _ := Fit(techniques, reports, false, func([][]Finding) (float64, float64) { return 0, 0 })
	for _, margin := range []float32{-0.5, 0, 1} {
		if got := c.Scores(techniques, candidates(margin))[0].Probability; math.Abs(got-truly(margin)) > 0.04 {
			t.Errorf("margin %v: probability %.3f, want %.3f", margin, got, truly(margin))
		}
	}
}
