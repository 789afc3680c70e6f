package article

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// A Fold holds the indices of the examples to test on, in order. The other
// examples are for training.
type Fold []int

// RandomFolds deals the examples into k folds, each with its share of both
// classes, and does so anew repeats times.
func RandomFolds(examples []Example, k, repeats int, seed uint64) ([]Fold, error) {
	switch {
	case k < 2 || k > len(examples):
		return nil, fmt.Errorf("%d articles cannot make %d folds", len(examples), k)
	case repeats < 1 || repeats > 1000:
		return nil, errors.New("the repeats must number from 1 to 1000")
	}
	random := rand.New(rand.NewPCG(seed, 0))
	folds := make([]Fold, k*repeats)
	for round := range slices.Chunk(folds, k) {
		order, dealt := random.Perm(len(examples)), 0
		for _, threat := range []bool{true, false} {
			for _, i := range order {
				if examples[i].Threat == threat {
					round[dealt%k] = append(round[dealt%k], i)
					dealt++
				}
			}
		}
		for _, fold := range round {
			slices.Sort(fold)
		}
	}
	return folds, nil
}

// SiteFolds returns a fold for each site, which measures a classifier on
// publishers that it has never read.
func SiteFolds(examples []Example) ([]Fold, error) {
	sites := make(map[string]Fold)
	for i, example := range examples {
		sites[example.Site] = append(sites[example.Site], i)
	}
	if n := len(sites[""]); n > 0 {
		return nil, fmt.Errorf("%d articles have no site or address", n)
	}
	if len(sites) < 2 {
		return nil, errors.New("the articles must come from two or more sites")
	}
	var folds []Fold
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		folds = append(folds, sites[site])
	}
	return folds, nil
}

// A Tally counts a classifier's verdicts against the labels.
type Tally struct {
	TruePositives  int `json:"true_positives"`
	FalsePositives int `json:"false_positives"`
	TrueNegatives  int `json:"true_negatives"`
	FalseNegatives int `json:"false_negatives"`
	// Loss is the sum of −log P(label), at most 20 for an article.
	Loss float64 `json:"loss"`
}

// Add counts one verdict on an article whose label is threat.
func (t *Tally) Add(v Verdict, threat bool) {
	switch {
	case threat && v.Threat:
		t.TruePositives++
	case threat:
		t.FalseNegatives++
	case v.Threat:
		t.FalsePositives++
	default:
		t.TrueNegatives++
	}
	p := v.Score
	if !threat {
		p = 1 - p
	}
	t.Loss += min(20, -math.Log(p))
}

// Total returns the number of verdicts.
func (t Tally) Total() int {
	return t.TruePositives + t.FalsePositives + t.TrueNegatives + t.FalseNegatives
}

// Accuracy returns the share of the verdicts that are right.
func (t Tally) Accuracy() float64 { return share(t.TruePositives+t.TrueNegatives, t.Total()) }

// Precision returns the share of threat articles among those so judged.
func (t Tally) Precision() float64 { return share(t.TruePositives, t.TruePositives+t.FalsePositives) }

// Recall returns the share of the threat articles that were so judged.
func (t Tally) Recall() float64 { return share(t.TruePositives, t.TruePositives+t.FalseNegatives) }

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// An Evaluation is the outcome of [CrossValidate].
type Evaluation struct {
	Tally // over all folds
	// TrainTime and TestTime are means over the folds. They leave out [Extract].
	TrainTime, TestTime time.Duration
}

// CrossValidate trains a classifier for each fold, vocabulary and scaling
// included, on the examples outside it, and tests it on those inside. It uses
// all cores. If visit is not nil, it is given each fold with its classifier, in
// order and one at a time; an error from it ends the work.
func CrossValidate(ctx context.Context, examples []Example, folds []Fold, config Config, visit func(Fold, *Classifier) error) (Evaluation, error) {
	var e Evaluation
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	turn := make(chan struct{})
	close(turn)
	for number, fold := range folds {
		mine, next := turn, make(chan struct{})
		turn = next
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			start := time.Now()
			c, err := Train(ctx, outside(examples, fold), config)
			if err != nil {
				return fmt.Errorf("fold %d: %w", number+1, err)
			}
			trainTime := time.Since(start)
			select {
			case <-mine:
			case <-ctx.Done():
				return ctx.Err()
			}
			start = time.Now()
			for _, i := range fold {
				e.Add(c.Judge(examples[i].Features), examples[i].Threat)
			}
			e.TestTime += time.Since(start) / time.Duration(len(folds))
			e.TrainTime += trainTime / time.Duration(len(folds))
			if visit != nil {
				if err := visit(fold, c); err != nil {
					return err
				}
			}
			close(next)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Evaluation{}, err
	}
	return e, nil
}

func outside(examples []Example, fold Fold) (rest []Example) {
	inside := make([]bool, len(examples))
	for _, i := range fold {
		inside[i] = true
	}
	for i, example := range examples {
		if !inside[i] {
			rest = append(rest, example)
		}
	}
	return rest
}
