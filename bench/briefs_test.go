package bench

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctimill/ctimill"
	"github.com/ctimill/ctimill/entity"
	"github.com/ctimill/ctimill/internal/segment"
	"github.com/ctimill/ctimill/internal/testenv"
	"github.com/ctimill/ctimill/weights/hub"
)

// BenchmarkBriefs measures the F1 of each part of the brief on the test reports.
func BenchmarkBriefs(b *testing.B) {
	labels, err := os.ReadFile(testenv.Data(b, "model-labelled", "briefs-test.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	for _, mode := range [][2]string{{"encoder", testenv.Encoder(b, hub.Default)}, {"none", ctimill.NoEncoder}} {
		b.Run(mode[0], func(b *testing.B) {
			analyzer, err := ctimill.NewAnalyzer(b.Context(), ctimill.Config{Encoder: mode[1]})
			if err != nil {
				b.Fatal(err)
			}
			defer analyzer.Close()
			for b.Loop() {
				var score briefScore
				for line := range strings.Lines(string(labels)) {
					var row struct {
						File string
						entity.Labels
					}
					if err := json.Unmarshal([]byte(line), &row); err != nil {
						b.Fatal(err)
					}
					inputs := ctimill.Inputs([]string{testenv.Data(b, "model-labelled", row.File)}, ctimill.InputOptions{})
					for r, err := range ctimill.MapInputs(b.Context(), inputs, 1, analyzer.Analyze) {
						if err != nil {
							b.Fatal(err)
						}
						score.add(r, &row.Labels)
					}
				}
				for unit, m := range map[string]matches{"groups": score.groups, "software": score.software, "targets": score.targets, "indicates": score.indicates} {
					b.ReportMetric(2*m.hits/(m.said+m.wanted), unit)
				}
			}
		})
	}
}

type briefScore struct{ groups, software, targets, indicates matches }

func (s *briefScore) add(r *ctimill.Report, l *entity.Labels) {
	var groups, software, targets [][]string
	softwareByID := map[string][]string{}
	for _, e := range r.Entities {
		names := []string{e.Name}
		for _, m := range e.Mentions {
			names = append(names, r.Text[m.Start:m.End])
		}
		switch {
		case e.Role != entity.Involved:
		case e.Type == entity.Group:
			groups = append(groups, names)
		case e.Type != entity.Campaign:
			software, softwareByID[e.ID] = append(software, names), names
		}
	}
	for _, t := range r.Targets {
		targets = append(targets, []string{t.Value})
	}
	s.groups.add(groups, l.Actors, l.Either)
	s.software.add(software, l.Software, l.Either)
	s.targets.add(targets, slices.Collect(slices.Chunk(slices.Concat(l.Sectors, l.Countries), 1)), slices.Concat(l.EitherSectors, l.EitherCountries))
	for value, name := range l.Indicates {
		var owners [][]string
		for _, c := range r.Claims {
			if c.Relation == entity.Indicates && sameName(c.Source, value) && softwareByID[c.Target] != nil {
				owners = append(owners, softwareByID[c.Target])
			}
		}
		i := slices.IndexFunc(l.Software, func(names []string) bool { return slices.Contains(names, name) })
		s.indicates.add(owners, l.Software[i:i+1], l.Either)
	}
}

type matches struct{ hits, said, wanted float64 }

// add pairs things that share a name. One that is said, and is only among either, does not count.
func (m *matches) add(said, wanted [][]string, either []string) {
	m.wanted += float64(len(wanted))
	left := slices.Clone(wanted)
	for _, names := range said {
		isSame := func(others []string) bool {
			return slices.ContainsFunc(names, func(a string) bool { return slices.ContainsFunc(others, func(b string) bool { return sameName(a, b) }) })
		}
		if i := slices.IndexFunc(left, isSame); i >= 0 {
			left, m.hits, m.said = slices.Delete(left, i, i+1), m.hits+1, m.said+1
		} else if !isSame(either) {
			m.said++
		}
	}
}

var aroundName = regexp.MustCompile(`^(the|https?)|(group|malware|ransomware|backdoor)$`)

func sameName(a, b string) bool {
	return aroundName.ReplaceAllString(segment.Fold(a), "") == aroundName.ReplaceAllString(segment.Fold(b), "")
}
