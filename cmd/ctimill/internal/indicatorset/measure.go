package indicatorset

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ctimill/ctimill/document"
	"github.com/ctimill/ctimill/document/input"
)

// A Total is the score of the reports that a folder has labels for.
type Total struct {
	Labels  string `json:"labels"`
	Reports int    `json:"reports"`
	// Unused are its files that no input is the report of.
	Unused []string `json:"unused,omitempty"`
	Score
	// CalibrationError is that of [ScoreOutcomes], after a cross-validation.
	CalibrationError float64 `json:"calibration_error,omitempty"`
}

// Measure returns a total for each folder of labels and, if there are several,
// one for all. Inputs without labels are not read.
func Measure(ctx context.Context, folders []string, inputs iter.Seq[input.Input], workers int, opts Options) ([]Total, error) {
	files, err := findLabels(folders)
	if err != nil {
		return nil, err
	}
	labelled := func(yield func(input.Input) bool) {
		for in := range inputs {
			if file := files[nameOf(in.Source)]; file != nil && file.path != filepath.Clean(in.Source) && !yield(in) {
				return
			}
		}
	}
	type scored struct {
		source string
		Score
	}
	totals, sources := make([]Total, len(folders)+1), make(map[string]string)
	for i, name := range append(slices.Clip(folders), "all") {
		totals[i] = Total{Labels: name}
	}
	for s, err := range input.Map(ctx, labelled, workers, func(_ context.Context, source string, d *document.Document) (scored, error) {
		score, err := files[nameOf(source)].score(d, opts)
		return scored{source, score}, err
	}) {
		if err != nil {
			return nil, err
		}
		name := nameOf(s.source)
		if other, ok := sources[name]; ok {
			return nil, fmt.Errorf("%s could label both %s and %s", files[name].path, other, s.source)
		}
		sources[name] = s.source
		for _, i := range []int{files[name].folder, len(folders)} {
			totals[i].Reports++
			totals[i].Add(s.Score)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if file := files[name]; sources[name] == "" {
			totals[file.folder].Unused = append(totals[file.folder].Unused, file.path)
		}
	}
	if i := slices.IndexFunc(totals, func(t Total) bool { return t.Reports == 0 }); i >= 0 {
		return nil, fmt.Errorf("%s: no input has the name of one of its labels", totals[i].Labels)
	}
	if len(folders) == 1 {
		return totals[:1], nil
	}
	return totals, nil
}
