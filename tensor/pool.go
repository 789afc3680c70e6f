package tensor

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// A Task is work in parts that can run at the same time.
type Task interface {
	Run(part int)
}

// Parallel runs the parts of task from 0 to n−1, and returns when all are done.
// The caller takes them in order, and is helped by those of the package's
// GOMAXPROCS−1 goroutines that are idle. So any number of callers, and tasks that
// call Parallel themselves, share the cores and never wait for each other's work
// to start.
func Parallel(n int, task Task) {
	wanted := min(n, runtime.GOMAXPROCS(0)) - 1
	if wanted <= 0 {
		for part := range n {
			task.Run(part)
		}
		return
	}
	for started := helpers.Load(); int(started) < wanted; started = helpers.Load() {
		if helpers.CompareAndSwap(started, started+1) {
			go help()
		}
	}

	j := jobs.Get().(*job)
	j.task, j.parts, j.wanted = task, n, wanted
	j.next.Store(0)
	j.active.Store(1)
	for part := j.take(); part < n; part = j.take() {
		j.offer()
		task.Run(part)
	}
	if j.active.Add(-1) > 0 {
		j.wait()
	}
	j.task = nil
	jobs.Put(j)
}

var (
	helpers atomic.Int32
	offers  = make(chan *job) // a send succeeds only if someone is idle
	jobs    = sync.Pool{New: func() any { return &job{done: make(chan struct{}, 1)} }}
)

type job struct {
	task   Task
	parts  int
	wanted int // helpers
	next   atomic.Int64
	active atomic.Int32 // goroutines at work on it
	done   chan struct{}
}

func help() {
	for j := range offers {
		j.work()
	}
}

func (j *job) take() int { return int(j.next.Add(1)) - 1 }

// offer hands the job to idle goroutines, while there are parts left for them.
func (j *job) offer() {
	for ; j.wanted > 0 && int(j.next.Load()) < j.parts; j.wanted-- {
		j.active.Add(1)
		select {
		case offers <- j:
		default:
			j.active.Add(-1)
			return
		}
	}
}

func (j *job) work() {
	for part := j.take(); part < j.parts; part = j.take() {
		j.task.Run(part)
	}
	if j.active.Add(-1) == 0 {
		j.done <- struct{}{}
	}
}

// wait returns when the helpers have left the job. Until then it helps with
// other jobs, such as those that the helpers start.
func (j *job) wait() {
	for {
		select {
		case <-j.done:
			return
		case other := <-offers:
			other.work()
		}
	}
}
