package queue

import (
	"slices"
	"sync"
	"sync/atomic"
)

// job is a piece of work for the driver: a replay to repeat, or else a function.
type job struct {
	replay *Replay
	// improver, unless nil, runs in the replay's place.
	improver Improver
	times    int
	timed    bool
	run      func() error
	// lasting marks work that would have been queued already, had time not held it back.
	lasting bool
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
}

// executor runs a job, giving up when the feeder has left the generation.
type executor func(j job, generation int64) error

// push adds a job and returns how many are waiting.
func (f *feeder) push(next job, execute executor) int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if last := len(f.jobs) - 1; last >= 0 && next.replay != nil && f.jobs[last].replay == next.replay && f.jobs[last].improver == next.improver && f.jobs[last].times < MaxReplays {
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
	f.generation.Add(1)
}
