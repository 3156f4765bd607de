package queue

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// job is a piece of work for the driver: a replay or a flow to repeat, or else a function.
type job struct {
	flow    *Flow
	options FlowOptions
	replay  *Replay
	// within is set if the replay is a block of a flow.
	within *walker
	// improver, unless nil, runs in the replay's place.
	improver Improver
	times    int
	timed    bool
	run      func() error
	// lasting marks work that would have been queued already, had time not held it back.
	lasting bool
}

// repeats reports whether the job only adds passes to an earlier one.
func (j *job) repeats(earlier *job) bool {
	return j.times > 0 && earlier.times > 0 && earlier.times < MaxReplays &&
		j.replay == earlier.replay && j.improver == earlier.improver && j.flow == earlier.flow && j.options == earlier.options
}

// feeder runs jobs in order on a goroutine that lives while there are any. That
// lets a long replay return at once, and lets a wait be given up.
type feeder struct {
	// idle is closed when the goroutine has ended, and nil once the queue has seen that.
	idle chan struct{}
	// generation advances to tell the running job to stop.
	generation atomic.Int64

	mutex   sync.Mutex
	jobs    []job
	running bool
	err     error
	// context, once asked for, ends with the generation.
	context context.Context
	cancel  func()
}

// executor runs a job, giving up when the feeder has left the generation.
type executor func(j job, generation int64) error

// push adds a job and returns how many are waiting.
func (f *feeder) push(next job, execute executor) int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if last := len(f.jobs) - 1; last >= 0 && next.repeats(&f.jobs[last]) {
		f.jobs[last].times += next.times
	} else {
		f.jobs = append(f.jobs, next)
	}
	if !f.running {
		f.running, f.idle = true, make(chan struct{})
		go f.work(f.idle, execute)
	}
	return len(f.jobs)
}

func (f *feeder) work(idle chan struct{}, execute executor) {
	defer close(idle)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for len(f.jobs) > 0 && f.err == nil {
		next, generation := f.jobs[0], f.generation.Load()
		f.jobs = f.jobs[1:]
		f.mutex.Unlock()
		err := execute(next, generation)
		f.mutex.Lock()
		f.err = err
	}
	f.jobs, f.running = nil, false
}

// busy reports whether jobs may still be running.
func (f *feeder) busy() bool {
	select {
	case <-f.idle:
		return false
	default:
		return f.idle != nil
	}
}

// collect is called once idle is closed. It returns the error that ended the jobs.
func (f *feeder) collect() error {
	err := f.err
	f.idle, f.err = nil, nil
	return err
}

// abandon drops the waiting jobs, but for lasting ones, and tells the running one to stop.
func (f *feeder) abandon() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.jobs = slices.DeleteFunc(f.jobs, func(j job) bool { return !j.lasting })
	if f.generation.Add(1); f.context != nil {
		f.cancel()
		f.context = nil
	}
}

// contextOf returns a context that ends when the feeder leaves a generation.
func (f *feeder) contextOf(generation int64) context.Context {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.generation.Load() != generation {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		return ended
	}
	if f.context == nil {
		f.context, f.cancel = context.WithCancel(context.Background())
	}
	return f.context
}
