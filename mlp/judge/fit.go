package judge

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/ctimill/ctimill/mlp"
)

// A Sample is a labelled candidate.
type Sample struct {
	Features Features
	Class    string
	// Group names what the sample came from, such as a report. The samples of a
	// group stand together, and are never split between folds.
	Group string
}

// A Recipe says how to fit a judge.
type Recipe struct {
	Hidden  int     // units; 0 is logistic regression
	Penalty float64 // on the squared weights
	Groups  int     // in which a feature must occur to be used
}

// Fit returns the judge of some samples. The same samples give the same judge.
func (r Recipe) Fit(ctx context.Context, samples []Sample) (*Judge, error) {
	type usage struct {
		last   string
		groups int
	}
	used, classes := map[string]usage{}, map[string]bool{}
	for _, s := range samples {
		classes[s.Class] = true
		for name := range s.Features {
			if u := used[name]; u.groups == 0 || u.last != s.Group {
				used[name] = usage{s.Group, u.groups + 1}
			}
		}
	}
	maps.DeleteFunc(used, func(_ string, u usage) bool { return u.groups < r.Groups })
	if len(classes) < 2 || len(used) == 0 {
		return nil, fmt.Errorf("too few labels: %d candidates of %d classes", len(samples), len(classes))
	}
	j := &Judge{Features: slices.Sorted(maps.Keys(used)), Classes: slices.Sorted(maps.Keys(classes))}
	j.indexFeatures()
	x, y := make([]mlp.Vector, len(samples)), make([]int, len(samples))
	for i, s := range samples {
		x[i] = j.vector(s.Features)
		y[i], _ = slices.BinarySearch(j.Classes, s.Class)
	}
	config := mlp.Config{Inputs: len(j.Features), Alpha: r.Penalty, Iterations: 150, Seed: 1}
	if r.Hidden > 0 {
		config.Hidden = []int{r.Hidden}
	}
	var err error
	j.network, _, err = mlp.Fit(ctx, x, y, config)
	return j, err
}

// folds is the number of parts into which groups are split.
const folds = 4

func foldOf(group string) int { return int(crc32.ChecksumIEEE([]byte(group)) % folds) }

// A Panel is the judge of all samples, and those of all but one fold each.
type Panel struct {
	Judge   *Judge
	without [folds]*Judge
}

// CrossFit fits a [Panel], on several cores.
func (r Recipe) CrossFit(ctx context.Context, samples []Sample) (*Panel, error) {
	var judges [folds + 1]*Judge
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for fold := range judges {
		group.Go(func() (err error) {
			judges[fold], err = r.Fit(ctx, slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return foldOf(s.Group) == fold }))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &Panel{judges[folds], [folds]*Judge(judges[:folds])}, nil
}

// Without returns the judge that has not seen a group.
func (p *Panel) Without(group string) *Judge { return p.without[foldOf(group)] }

// A Score says how well a judgement is made on groups that it was not fitted to.
type Score struct {
	Judgement  string  `json:"judgement"` // for the caller to name
	Candidates int     `json:"candidates"`
	Precision  float64 `json:"precision"`
	Recall     float64 `json:"recall"`
	LogLoss    float64 `json:"log_loss"`
	// CalibrationError is the mean distance between the probabilities and the
	// true shares, over ten bins.
	CalibrationError float64 `json:"calibration_error"`
}

// Score judges each sample by the judge that has not seen it. Precision and
// recall are those of one class, chosen from the given probability up.
func (p *Panel) Score(samples []Sample, class string, from float64) Score {
	var (
		hits, chosen, wanted float64
		excess               [10]float64 // of the probabilities over the truth, by bin
	)
	score := Score{Candidates: len(samples)}
	for _, s := range samples {
		v := p.Without(s.Group).Decide(s.Features)
		probability, is := v.Of(class), s.Class == class
		score.LogLoss -= math.Log(max(v.Of(s.Class), 1e-9)) / float64(len(samples))
		bin := &excess[min(int(10*probability), 9)]
		if *bin += probability; is {
			*bin--
			wanted++
		}
		if probability >= from {
			if chosen++; is {
				hits++
			}
		}
	}
	for _, e := range excess {
		score.CalibrationError += math.Abs(e) / float64(len(samples))
	}
	score.Precision, score.Recall = hits/max(chosen, 1), hits/max(wanted, 1)
	return score
}
