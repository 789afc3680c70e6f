package main

import (
	"fmt"
	"log"
	"slices"
	"time"
)

// A contender is one row of a table.
type contender struct {
	name string
	// run goes once through the work, in batches of that size where it makes any.
	run func(batch int) (result, error)

	batch   int
	last    result
	seconds []float64
}

// result is the outcome of one run.
type result struct {
	Version string
	Seconds float64
	Vector  []float32 // the mean of the first sequence's states
}

// warmUp runs c at each batch size, and keeps the fastest.
func (c *contender) warmUp(batches ...int) error {
	log.Println("warming up", c.name)
	if len(batches) > 1 {
		// The very first run pays for allocating and compiling.
		if _, err := c.run(batches[0]); err != nil {
			return err
		}
	}
	for _, batch := range batches {
		r, err := c.run(batch)
		if err != nil {
			return err
		}
		if c.batch == 0 || r.Seconds < c.last.Seconds {
			c.batch, c.last = batch, r
		}
	}
	return nil
}

// race runs the contenders in turn, so that a slow spell of the machine hits all.
func race(contenders []*contender, runs int) (err error) {
	for i := range runs {
		log.Printf("run %d of %d", i+1, runs)
		for _, c := range contenders {
			time.Sleep(250 * time.Millisecond) // until the last one's threads stop spinning
			if c.last, err = c.run(c.batch); err != nil {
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
func timed(work func(batch int) ([]float32, error)) func(int) (result, error) {
	return func(batch int) (result, error) {
		start := time.Now()
		vector, err := work(batch)
		return result{Seconds: time.Since(start).Seconds(), Vector: vector}, err
	}
}
