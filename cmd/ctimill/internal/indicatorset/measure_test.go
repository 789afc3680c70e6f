package indicatorset

import (
	"path/filepath"
	"testing"

	"github.com/ctimill/ctimill/document/input"
	"github.com/ctimill/ctimill/internal/testenv"
)

// TestLabelledReports holds the F1 of each set in docs/indicators.md above a floor.
func TestLabelledReports(t *testing.T) {
	pages, _ := filepath.Glob("../../../../bench/testdata/pages/*")
	prism, pdfs := testenv.Data(t, "reports", "prism"), testenv.Data(t, "reports", "pdf")
	for _, c := range []struct {
		labels  []string
		reports string
		opts    Options
		floor   float64
	}{
		{pages, testenv.Data(t, "articles", "html"), Options{}, 0.97},
		{[]string{prism + "/labels"}, prism + "/text", Options{Partial: true}, 0.97},
		{[]string{prism + "/labels"}, prism + "/text", Options{Partial: true, Refang: true}, 0.95},
		{[]string{pdfs}, pdfs, Options{Partial: true}, 0.99},
	} {
		totals, err := Measure(t.Context(), c.labels, input.All([]string{c.reports}, input.Options{}), 0, c.opts)
		if err != nil {
			t.Fatal(err)
		}
		all := totals[len(totals)-1]
		if _, _, f1 := all.Figures(); f1 < c.floor {
			t.Errorf("%s, %+v: F1 is %.3f, want %.2f; wrong %q, missed %q", c.reports, c.opts, f1, c.floor, all.Wrong, all.Missed)
		}
	}
}
