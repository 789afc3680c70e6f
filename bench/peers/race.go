package main

import (
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/ctimill/ctimill/bert"
)

// A contender is one row of a table.
type contender struct {
	name, precision string
	streams         bool // as in [encoderPeer]
	run             func(request) (result, error)

	request request // with the batch size that suits it
	vectors [][]float32
	last    result
	seconds []float64
}

// result is the outcome of one run.
type result struct {
	Version string
	Seconds float64
	Vectors [][]float32 // the mean of each sequence's states
}

// warmUp sets c to new work. A first run pays for allocating and compiling, and gives the
// vectors. Then it tries each batch size, and keeps the fastest.
func (c *contender) warmUp(seqs []bert.Sequence, batches ...int) (err error) {
	log.Println("warming up", c.name, c.precision)
	c.request, c.seconds = newRequest(seqs, batches[0]), nil
	first := c.request
	first.Vectors = true
	c.last, err = c.run(first)
	c.vectors = c.last.Vectors
	for i := 0; i < len(batches) && len(batches) > 1 && err == nil; i++ {
		var r result
		work := newRequest(seqs, batches[i])
		if r, err = c.run(work); i == 0 || r.Seconds < c.last.Seconds {
			c.request, c.last = work, r
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.name, err)
	}
	return nil
}

// race runs the contenders in turn, so that a slow spell of the machine hits all.
func race(contenders []*contender, runs int) (err error) {
	for i := range runs {
		log.Printf("run %d of %d", i+1, runs)
		for _, c := range contenders {
			time.Sleep(250 * time.Millisecond) // until the last one's threads stop spinning
			if c.last, err = c.run(c.request); err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			c.seconds = append(c.seconds, c.last.Seconds)
		}
	}
	return nil
}

func (c *contender) median() float64 {
	sorted := slices.Sorted(slices.Values(c.seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// spread is the range of the times, as a share of their median.
func (c *contender) spread() string {
	return fmt.Sprintf("%.0f%%", 100*(slices.Max(c.seconds)-slices.Min(c.seconds))/c.median())
}

func (c *contender) title() string {
	if c.last.Version == "" {
		return c.name
	}
	return c.name + " " + c.last.Version
}

// timed makes a contender's run of work in this process.
func timed(work func(request) ([][]float32, error)) func(request) (result, error) {
	return func(r request) (result, error) {
		start := time.Now()
		vectors, err := work(r)
		return result{Seconds: time.Since(start).Seconds(), Vectors: vectors}, err
	}
}
