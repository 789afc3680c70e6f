package main

import (
	"context"
	"iter"
)

// batches reads items ahead, and yields those that have arrived, up to so many at a
// time. So a file goes through in large batches, and a program that waits for each
// answer before it writes on gets it.
func batches[T any](ctx context.Context, items iter.Seq[T], most int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		arrived := make(chan T, most)
		go func() {
			defer close(arrived)
			for item := range items {
				select {
				case arrived <- item:
				case <-ctx.Done():
					return
				}
			}
		}()
		for {
			select {
			case first, open := <-arrived:
				batch := []T{first}
				for len(batch) < most && len(arrived) > 0 {
					batch = append(batch, <-arrived)
				}
				if !open || !yield(batch) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}
