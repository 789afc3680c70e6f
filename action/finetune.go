package action

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ctimill/ctimill/bert"
	"github.com/ctimill/ctimill/kg"
	"github.com/ctimill/ctimill/task"
	"github.com/ctimill/ctimill/tensor"
	"github.com/ctimill/ctimill/weights"
)

// fineTune trains the adapter and the heads, and returns their tensors with the
// vectors of the techniques and attack patterns, whose ids it puts in mf.
func fineTune(ctx context.Context, cfg *TrainConfig, c *corpus, mf *manifest) (map[string]weights.Tensor, error) {
	encoder, err := bert.Load(cfg.Encoder.Dir, bert.Options{Precision: bert.Fastest()})
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	n := newNetwork(encoder, cfg.Graph, cfg.Linker, mf)
	n.addHeads(mf)
	if n.techniques.Start, err = describedClasses(ctx, encoder, cfg.Graph, c.classes); err != nil {
		return nil, err
	}
	var dev []example
	for _, d := range cfg.Dev {
		dev = append(dev, d.examples(cfg.Graph)...)
	}
	s, teacher := cfg.Settings, &teacher{network: n, weights: make(map[weightsKey][]float32)}
	pool := newNamePool(cfg.Graph, c.examples)
	draw := func(all []example, random *rand.Rand, swap bool) (drawn []task.Example) {
		for i, chance := range chances(all, s) {
			if e := all[i]; random.Float64() < chance {
				if swap && e.layers&nameLayer != 0 && random.IntN(2) == 0 {
					e.Row = pool.swap(e.Row, random)
				}
				drawn = append(drawn, teacher.example(&e))
			}
		}
		return drawn
	}
	err = n.Train(ctx, nil, task.TrainConfig{
		Epochs: s.Epochs, Patience: s.Patience, Batch: s.Batch, Rate: s.Rate, HeadRate: s.HeadRate,
		Rank: s.Rank, Frozen: s.Frozen, Dropout: s.Dropout, Seed: s.Seed, Checkpoint: cfg.Checkpoint, Progress: cfg.Progress,
		Draw: func(_ []task.Example, random *rand.Rand) []task.Example { return draw(c.examples, random, true) },
		Dev:  draw(merge(dev, nil), rand.New(rand.NewPCG(0, 0)), false),
		Weights: map[task.Head]float32{
			n.clauses: 0.3, n.syntax: 0.4, n.verbs: 0.7, n.stance: 0.8, n.names: 0.8, n.references: 0.4, n.targets: 0.7, n.roles: 0.3, n.links: 0.7,
		},
	})
	if err != nil {
		return nil, err
	}

	for _, e := range cfg.Graph.Techniques(kg.Enterprise, kg.Mobile, kg.ICS) {
		mf.Vectors = append(mf.Vectors, e.ID)
		for _, pattern := range cfg.Graph.Heads(e.ID, kg.MapsTo) {
			mf.Vectors = append(mf.Vectors, pattern.ID)
		}
	}
	mf.Vectors = slices.Compact(slices.Sorted(slices.Values(mf.Vectors)))
	vectors, err := embed(ctx, n.Encoder, cfg.Graph, mf.Vectors, "", "")
	if err != nil {
		return nil, err
	}
	tensors := map[string]weights.Tensor{vectorsTensor: weights.NewF16(slices.Concat(vectors...), len(vectors), encoder.Config().Hidden)}
	for prefix, part := range map[string]map[string]weights.Tensor{adapterPrefix: n.Adapter().Tensors(), headsPrefix: n.Tensors()} {
		for name, t := range part {
			values, err := t.Float32s()
			if err != nil {
				return nil, err
			}
			tensors[prefix+name] = weights.NewF16(values, t.Shape...)
		}
	}
	return tensors, nil
}

// describedClasses returns the first weights of the head of techniques. Each
// begins as the vector of its description, which is a fair classifier already.
func describedClasses(ctx context.Context, encoder *bert.Model, g *kg.Graph, classes []string) (*bert.Linear, error) {
	const scale, rare = 2, -8
	vectors, err := embed(ctx, encoder, g, classes, "", "")
	start := &bert.Linear{Weight: tensor.New(len(classes)+1, encoder.Config().Hidden), Bias: make([]float32, len(classes)+1)}
	index := task.NewCentredIndex(vectors)
	for class, v := range vectors {
		for j, x := range index.Unit(v) {
			start.Weight.Row(class)[j] = scale * x
		}
		start.Bias[class] = rare
	}
	return start, err
}

// chances returns for each example the chance that an epoch draws it.
func chances(examples []example, s Settings) []float64 {
	procedures := make(map[string]float64)
	for _, e := range examples {
		for i := 0; e.origin == fromProcedure && i < len(e.Techniques); i++ {
			procedures[e.Techniques[i]]++
		}
	}
	all := make([]float64, len(examples))
	for i, e := range examples {
		switch {
		case e.origin == fromProcedure:
			for _, id := range e.Techniques {
				all[i] = max(all[i], math.Sqrt(float64(s.Procedures)/procedures[id]))
			}
		case e.origin == fromDescription:
			all[i] = 0.5
		case e.origin == fromLongDescription:
		case e.informative() || e.Stance != "":
			all[i] = 1
		default:
			all[i] = s.Negatives
		}
	}
	return all
}
