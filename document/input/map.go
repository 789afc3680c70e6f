package input

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"sync"

	"github.com/ctimill/ctimill/document"
)

// maxWorkers bounds the queues of [Map], which grow with the workers.
const maxWorkers = 1024

// Map reads each input and calls f on it, on up to workers goroutines
// (GOMAXPROCS if workers is not positive). It yields the results in the order
// of the inputs and runs only a few inputs ahead of its consumer, so memory does
// not grow with their number.
//
// An input that fails yields an error that starts with its source, and the
// rest go on. If ctx ends, its cause is the last thing yielded. No call of f is
// running once the loop is over.
func Map[T any](ctx context.Context, inputs iter.Seq[Input], workers int,
	f func(ctx context.Context, source string, d *document.Document) (T, error),
) iter.Seq2[T, error] {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	workers = min(workers, maxWorkers)
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		// Calls of f are waited for. Reads are not: a pipe may block for ever.
		var calls sync.RWMutex
		defer func() {
			cancel()
			calls.Lock()
			defer calls.Unlock()
		}()
		process := func(in Input) (r result) {
			d, err := in.Read(ctx)
			if err != nil {
				return result{err: err}
			}
			calls.RLock()
			defer calls.RUnlock()
			if r.err = ctx.Err(); r.err == nil {
				r.value, r.err = f(ctx, in.Source, d)
			}
			if r.err != nil {
				r.err = fmt.Errorf("%s: %w", in.Source, r.err)
			}
			return r
		}

		pending := make(chan chan result, 4*workers)
		go func() {
			defer close(pending)
			busy := make(chan struct{}, workers)
			for in := range inputs {
				done := make(chan result, 1)
				if !send(ctx, busy, struct{}{}) || !send(ctx, pending, done) {
					return
				}
				go func() {
					done <- process(in)
					<-busy
				}()
			}
		}()

		for {
			var r result
			done, ok := receive(ctx, pending)
			if ok {
				r, ok = receive(ctx, done)
			}
			if ctx.Err() != nil {
				var zero T
				yield(zero, context.Cause(ctx))
				return
			}
			if !ok || !yield(r.value, r.err) {
				return
			}
		}
	}
}

func send[T any](ctx context.Context, c chan<- T, value T) bool {
	select {
	case c <- value:
		return true
	case <-ctx.Done():
		return false
	}
}

func receive[T any](ctx context.Context, c <-chan T) (value T, ok bool) {
	select {
	case value, ok = <-c:
	case <-ctx.Done():
	}
	return value, ok
}
