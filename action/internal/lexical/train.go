package lexical

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	minTexts  = 2   // rarer features are dropped
	minWeight = 0.1 // smaller weights are dropped
)

type entry struct {
	feature int32
	value   float32
}

// Train fits a model to texts, given as their [Features]. label returns the
// cost of an error on a text: positive if the text is of the class, negative
// if not, and 0 if that is unknown. It is called concurrently.
func Train(ctx context.Context, texts [][]uint32, classes int, label func(text, class int) float32) (*Model, error) {
	if classes > maxClasses {
		return nil, fmt.Errorf("%d techniques are over the limit of %d for a model", classes, maxClasses)
	}
	hashes, idf, rows := vectorize(texts)
	weights, biases := make([][]entry, classes), make([]float32, classes)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for class := range classes {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			var w []float32
			w, biases[class] = solve(rows, len(hashes), func(text int) float32 { return label(text, class) })
			for f, v := range w {
				if v >= minWeight || v <= -minWeight {
					weights[class] = append(weights[class], entry{int32(f), v})
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	postings := make([][]byte, len(hashes))
	data := le.AppendUint32(le.AppendUint32(nil, uint32(classes)), uint32(len(hashes)))
	for class, entries := range weights {
		data = le.AppendUint32(data, math.Float32bits(biases[class]))
		for _, e := range entries {
			level := int8(max(-127, min(127, math.Round(float64(e.value)/weightUnit))))
			postings[e.feature] = append(le.AppendUint16(postings[e.feature], uint16(class)), byte(level))
		}
	}
	end := 0
	for f, h := range hashes {
		end += len(postings[f]) / postingSize
		data = append(le.AppendUint32(le.AppendUint32(data, h), uint32(end)), idf[f])
	}
	return Parse(append(data, slices.Concat(postings...)...))
}

// vectorize returns the features that are kept, sorted, with their IDF, and
// each text as a vector over them.
func vectorize(texts [][]uint32) (hashes []uint32, idf []uint8, rows [][]entry) {
	count := make(map[uint32]int)
	for _, text := range texts {
		for _, h := range text {
			if count[h]++; count[h] == minTexts {
				hashes = append(hashes, h)
			}
		}
	}
	slices.Sort(hashes)
	for _, h := range hashes {
		idf = append(idf, uint8(min(255, (1+math.Log(float64(len(texts))/float64(count[h])))/idfUnit)))
	}
	rows = make([][]entry, len(texts))
	for i, text := range texts {
		squares := float32(damping)
		for _, h := range text {
			if f, ok := slices.BinarySearch(hashes, h); ok {
				v := float32(idf[f]) * idfUnit
				rows[i], squares = append(rows[i], entry{int32(f), v}), squares+v*v
			}
		}
		for j := range rows[i] {
			rows[i][j].value /= float32(math.Sqrt(float64(squares)))
		}
	}
	return hashes, idf, rows
}

// solve minimises |w|²/2 + Σ cost × max(0, 1 - y(w·x + b))² by coordinate
// descent on the dual (Hsieh et al., ICML 2008). Texts well outside the margin
// are set aside, and looked at again every few passes.
func solve(rows [][]entry, features int, label func(text int) float32) (w []float32, bias float32) {
	const rounds, passes, tolerance = 3, 8, 0.02
	type point struct {
		row                []entry
		sign, ridge, alpha float32
	}
	var points []point
	for i, row := range rows {
		if cost := label(i); cost != 0 {
			sign := float32(math.Copysign(1, float64(cost)))
			points = append(points, point{row, sign, 0.5 / (sign * cost), 0})
		}
	}
	w, bias = make([]float32, features), -1
	random := rand.New(rand.NewPCG(1, 1))
	active := make([]*point, 0, len(points))
	for range rounds {
		active = active[:0]
		for i := range points {
			active = append(active, &points[i])
		}
		for pass := range passes {
			if pass > 0 {
				random.Shuffle(len(active), func(i, j int) { active[i], active[j] = active[j], active[i] })
			}
			kept, worst := active[:0], float32(0)
			for _, p := range active {
				margin := bias
				for _, e := range p.row {
					margin += w[e.feature] * e.value
				}
				gradient := p.sign*margin - 1 + p.ridge*p.alpha
				if p.alpha == 0 && gradient >= 0 {
					if gradient < tolerance {
						kept = append(kept, p)
					}
					continue
				}
				kept, worst = append(kept, p), max(worst, gradient, -gradient)
				// No row is longer than 1, which bounds the curvature.
				change := max(-p.alpha, -gradient/(1+biasRate+p.ridge))
				p.alpha += change
				change *= p.sign
				bias += biasRate * change
				for _, e := range p.row {
					w[e.feature] += change * e.value
				}
			}
			if active = kept; worst < tolerance && pass > 0 {
				break
			}
		}
	}
	return w, bias
}

// biasRate is the square of the constant feature whose weight is the bias.
const biasRate = 0.02
