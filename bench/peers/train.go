package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/ctimill/ctimill/bert"
)

const (
	trainBatch   = 16
	trainSteps   = 8 // in a run
	trainRank    = 16
	trainDropout = 0.1
)

// compareTraining times forward pass, backward pass, clipping and AdamW. The
// loss is half the states' squared norm. The sentences are sorted by length, so
// that PyTorch computes little padding.
func (b *bench) compareTraining(ctx context.Context) error {
	seqs, about, err := b.sequences(ctx, min(b.limit, trainBatch*trainSteps))
	if err != nil {
		return err
	}
	slices.SortStableFunc(seqs, byLength)
	steps := float64((len(seqs) + trainBatch - 1) / trainBatch)
	var rows string
	for _, method := range []struct {
		name string
		rank int
	}{{fmt.Sprint("LoRA, rank ", trainRank), trainRank}, {"full", 0}} {
		contenders, err := b.raceTrainers(ctx, method.rank, seqs)
		if err != nil {
			return err
		}
		for _, c := range contenders {
			rows += fmt.Sprintf("| %s | %s | %s | %.0f | %.0f | %s | %.2f |\n", c.title(), method.name, c.precision,
				1000*c.median()/steps, float64(countTokens(seqs))/c.median(), c.spread(), c.median()/contenders[0].median())
		}
	}
	fmt.Printf("\nTraining on %s, %d a step, with dropout %v.\n\n", about, trainBatch, trainDropout)
	fmt.Print("| | method | precision | ms a step | tokens/s | spread | ctimill's speed ÷ its |\n|---|---|---|--:|--:|--:|--:|\n", rows)
	return nil
}

func (b *bench) ourTrainer(ctx context.Context, rank int, precision bert.Precision) (*contender, error) {
	trainer, err := bert.NewTrainer(b.model, bert.TrainConfig{Rank: rank, Dropout: trainDropout, Precision: precision})
	if err != nil {
		return nil, err
	}
	optimizer := bert.AdamW{Rate: 1e-5, Decay: 0.01, Clip: 1}
	return &contender{name: "ctimill", precision: string(precision), run: timed(func(r request) ([][]float32, error) {
		for batch := range slices.Chunk(r.seqs, r.Batch) {
			states, err := trainer.Forward(batch)
			if err != nil {
				return nil, err
			}
			trainer.Backward(states)
			optimizer.Step(trainer.Params())
		}
		return nil, ctx.Err()
	})}, nil
}

// raceTrainers returns ctimill with its defaults first, then with LoRA in int8, and then PyTorch.
func (b *bench) raceTrainers(ctx context.Context, rank int, seqs []bert.Sequence) (contenders []*contender, err error) {
	floats := floatPrecisions()
	ours := []bert.Precision{floats[len(floats)-1]}
	if rank > 0 {
		ours = append(ours, bert.Int8)
	}
	for _, precision := range ours {
		c, err := b.ourTrainer(ctx, rank, precision)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, c)
	}
	for _, precision := range floats {
		w, err := startWorker(b.script(ctx, "train.py"), job{Model: b.encoder.Dir, Threads: b.threads, Precision: string(precision), Rank: rank, Dropout: trainDropout})
		if err != nil {
			return nil, err
		}
		defer w.stop()
		contenders = append(contenders, &contender{name: "PyTorch", precision: string(precision), run: w.run})
	}
	for _, c := range contenders {
		if err := c.warmUp(seqs, trainBatch); err != nil {
			return nil, err
		}
	}
	return contenders, race(contenders, b.runs)
}
