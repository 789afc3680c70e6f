package tensor

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A Task is work in parts that can run at the same time.
type Task interface {
	Run(part int)
}

// A TaskFunc is a function as a [Task].
type TaskFunc func(part int)

// Run calls f.
func (f TaskFunc) Run(part int) { f(part) }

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
			go help(int(started))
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

// Waking a goroutine takes as long as a small product. So for a moment after a job, the
// first helpers watch a mailbox for the next, and a caller watches for its job's end.
const watchTime = 40 * time.Microsecond

var (
	mailboxes [7]atomic.Pointer[job] // nil, watching, or a job that its helper is yet to see
	watching  = new(job)
)

func help(number int) {
	for j := range offers {
		for j != nil {
			j.work()
			j = watchMailbox(number)
		}
	}
}

func watchMailbox(number int) *job {
	if number >= len(mailboxes) {
		return nil
	}
	box := &mailboxes[number]
	box.Store(watching)
	watch(func() bool { return box.Load() != watching })
	if j := box.Swap(nil); j != watching {
		return j
	}
	return nil
}

// watch returns once happened does, or after watchTime. It lets other goroutines run.
func watch(happened func() bool) {
	for start := time.Now(); !happened() && time.Since(start) < watchTime; {
		runtime.Gosched()
	}
}

func (j *job) take() int { return int(j.next.Add(1)) - 1 }

// offer hands the job to idle goroutines, while there are parts left for them.
func (j *job) offer() {
	for ; j.wanted > 0 && int(j.next.Load()) < j.parts; j.wanted-- {
		j.active.Add(1)
		if !j.handOver() {
			j.active.Add(-1)
			return
		}
	}
}

func (j *job) handOver() bool {
	for i := range mailboxes {
		if box := &mailboxes[i]; box.Load() == watching && box.CompareAndSwap(watching, j) {
			return true
		}
	}
	select {
	case offers <- j:
		return true
	default:
		return false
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
	watch(func() bool { return len(j.done) > 0 })
	for {
		select {
		case <-j.done:
			return
		case other := <-offers:
			other.work()
		}
	}
}
