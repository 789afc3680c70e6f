package bench

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/advice"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/weights/hub"
)

// BenchmarkAdviceFit measures, on the PRISM reports, how many share their first
// item and their first defence, and how many of the first five items fit by
// testdata/advice-fit.tsv. It logs the items that still need a judgement.
func BenchmarkAdviceFit(b *testing.B) {
	analyzer, err := ctimill.NewAnalyzer(b.Context(), ctimill.Config{Encoder: testenv.Encoder(b, hub.Default)})
	if err != nil {
		b.Fatal(err)
	}
	defer analyzer.Close()
	judgements := readJudgements(b)
	for b.Loop() {
		counts, leaders, defenses := map[string]float64{}, map[string]float64{}, map[string]float64{}
		for in := range ctimill.Inputs([]string{testenv.Data(b, "reports", "prism", "text")}, ctimill.InputOptions{}) {
			d, err := in.Read(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			r, err := analyzer.Analyze(b.Context(), in.Source, d)
			if err != nil {
				b.Fatal(err)
			}
			counts["reports"]++
			if len(r.Advice) > 0 {
				leaders[r.Advice[0].Name]++
			}
			if i := slices.IndexFunc(r.Advice, func(a ctimill.Advice) bool { return len(a.Techniques) > 0 }); i >= 0 {
				defenses[r.Advice[i].Name]++
			}
			if slices.ContainsFunc(r.Advice[:min(len(r.Advice), 3)], func(a ctimill.Advice) bool { return a.Kind == advice.Patch }) {
				counts["patched"]++
			}
			name := strings.TrimSuffix(filepath.Base(in.Source), ".txt")
			for _, a := range r.Advice[:min(len(r.Advice), 5)] {
				if fits := judgements[name][judgedItem(a)]; fits != "" {
					counts["fit-"+fits]++
				} else if judgements[name] != nil {
					counts["unjudged"]++
					b.Logf("%s\t%s\t%s %s", name, judgedItem(a), a.Name, a.Why)
				}
			}
		}
		counts["same-first-item"], counts["same-first-defence"] = slices.Max(slices.Collect(maps.Values(leaders))), slices.Max(slices.Collect(maps.Values(defenses)))
		for unit, n := range counts {
			b.ReportMetric(n, unit)
		}
	}
}

// judgedItem returns an item's two columns in the table of judgements.
func judgedItem(a ctimill.Advice) string {
	return cmp.Or(a.ID, strconv.FormatUint(uint64(advice.Checksum(a.Name)), 10)) + "\t" + cmp.Or(a.Techniques...)
}

// readJudgements returns "yes" or "no" for each report and item.
func readJudgements(b *testing.B) map[string]map[string]string {
	table, err := os.ReadFile("testdata/advice-fit.tsv")
	if err != nil {
		b.Fatal(err)
	}
	judgements := map[string]map[string]string{}
	for line := range strings.Lines(string(table)) {
		if cells := strings.Split(strings.TrimSpace(line), "\t"); len(cells) >= 4 {
			if judgements[cells[0]] == nil {
				judgements[cells[0]] = map[string]string{}
			}
			judgements[cells[0]][cells[1]+"\t"+cells[2]] = cells[3]
		}
	}
	return judgements
}
