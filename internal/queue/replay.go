package queue

import (
	"time"

	"kiln/internal/cltype"
	"kiln/internal/driver"
	"kiln/internal/platform"
)

// MaxReplays is the largest count that one Run takes.
const MaxReplays = cltype.MaxSafeInteger

// A long run goes to the driver in batches that take between these times: long
// enough to hide the fences, short enough that an interrupt is soon obeyed.
const (
	shortBatch = 10 * time.Millisecond
	longBatch  = 80 * time.Millisecond
)

// Replay is a schedule that the driver has prepared. Its owner keeps alive what the tasks use.
type Replay struct {
	// Replay is updated only after Settle, so that earlier runs are not affected.
	driver.Replay
	Tasks   int
	Kernels []driver.Kernel // those that a fault would name
	waits   bool            // for the device; see mayWait
	batch   int             // runs between fences; the feeder adapts it
}

// Improver runs a replay's work, and may find a faster way between two passes.
// Its methods are called on the goroutine that has the driver.
type Improver interface {
	// Run queues times passes, and returns about how many tasks that took.
	Run(backend driver.Device, times int) (tasks int, err error)
	// Improvement returns work that is due before the next of so many passes, or nil. It is given an idle device.
	Improvement(passes int) func(driver.Device) error
}

// Slowed says that a pass may take far longer from now on. It is called only after Settle.
func (r *Replay) Slowed() { r.batch = 1 }

// Prepare has the driver lower a schedule.
func (q *Queue) Prepare(schedule driver.Schedule) (*Replay, error) {
	r := &Replay{Tasks: len(schedule.Tasks), batch: 1, waits: schedule.Has(q.mayWait)}
	if err := q.Alongside(func() (err error) { r.Replay, err = q.driver.Prepare(schedule); return err }); err != nil {
		return nil, err
	}
	for i := range schedule.Tasks {
		r.Kernels = withKernel(r.Kernels, schedule.Tasks[i].Kernel)
	}
	return r, nil
}

// Run queues a replay times times over, through its improver unless that is nil. It does not wait.
func (q *Queue) Run(r *Replay, improver Improver, times int) error {
	q.Repay()
	if err := q.begin(r.Kernels, times*r.Tasks); err != nil {
		return err
	}
	j := job{replay: r, improver: improver, times: times}
	var improve func(driver.Device) error
	if q.feeder.idle == nil {
		improve = j.improvement()
	}
	switch {
	case q.timers > 0 && improve != nil:
		if err := q.Aside(true, improve); err != nil {
			return err
		}
	case q.timers == 0 && times == 1 && q.feeder.idle == nil && q.sinceFence < window && improve == nil && !r.waits:
		_, err := q.run(j, 1)
		return q.explain(err)
	}
	return q.enqueue(j)
}

// begin counts work that is about to be queued, and reports a failure of earlier work that has ended.
func (q *Queue) begin(kernels []driver.Kernel, tasks int) error {
	q.issued, q.idle = q.issued+tasks, false
	if q.feeder.idle != nil && !q.feeder.busy() || q.broken != nil {
		if err := q.Settle(); err != nil {
			return err
		}
	}
	for _, k := range kernels {
		q.inFlight = withKernel(q.inFlight, k)
	}
	return nil
}

func (j job) improvement() func(driver.Device) error {
	if j.improver == nil || j.timed && j.within == nil {
		return nil
	}
	return j.improver.Improvement(j.times)
}

// improve does what is due before a job's next pass.
func (q *Queue) improve(j job) error {
	switch work := j.improvement(); {
	case work == nil:
		return nil
	case j.within == nil:
		return q.aside(true, work)
	default:
		j.within.Outdate()
		return j.within.untimed(work)
	}
}

func (q *Queue) run(j job, times int) (tasks int, err error) {
	if tasks = times * j.replay.Tasks; j.improver == nil {
		err = j.replay.Run(times)
	} else {
		err = q.whileBusy(func() (err error) { tasks, err = j.improver.Run(q.driver, times); return err })
	}
	q.sinceFence += tasks
	return tasks, err
}

// feed queues the runs a batch at a time, with at most two batches in flight.
func (q *Queue) feed(j job, generation int64) error {
	if q.sinceFence >= window {
		if err := q.throttle(); err != nil {
			return err
		}
	}
	for r, first := j.replay, true; q.feeder.generation.Load() == generation; first = false {
		if err := q.improve(j); err != nil {
			return err
		}
		runs, start := min(j.times, r.batch), platform.Now()
		tasks, err := q.run(j, runs)
		if j.times -= runs; err != nil || j.times == 0 {
			return err
		}
		if err := q.throttle(); err != nil {
			return err
		}
		// The first wait was for other work, and says nothing about this replay.
		if !first {
			r.batch = nextBatch(r.batch, window*runs/tasks, platform.Since(start))
		}
	}
	return nil
}

// nextBatch returns how many runs to queue between fences, given how long the last batch took.
func nextBatch(batch, most int, elapsed time.Duration) int {
	switch {
	case elapsed < shortBatch:
		return max(1, min(4*batch, most))
	case elapsed > longBatch:
		return max(1, batch/4)
	}
	return batch
}
