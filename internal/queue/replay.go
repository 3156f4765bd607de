package queue

import (
	"time"

	"kiln/internal/cltype"
	"kiln/internal/driver"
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
	kernels []driver.Kernel
	batch   int // runs between fences; the feeder adapts it
}

// Improver runs a replay's work, and may find a faster way between two passes.
// Its methods are called on the goroutine that has the driver.
type Improver interface {
	// Run queues times passes, and returns about how many tasks that took.
	Run(backend driver.Device, times int) (tasks int, err error)
	// Due reports whether Improve has work to do.
	Due() bool
	// Improve is given an idle device.
	Improve(driver.Device) error
}

// Prepare has the driver lower a schedule.
func (q *Queue) Prepare(schedule driver.Schedule) (*Replay, error) {
	r := &Replay{Tasks: len(schedule.Tasks), batch: 1}
	if err := q.Alongside(func() (err error) { r.Replay, err = q.driver.Prepare(schedule); return err }); err != nil {
		return nil, err
	}
	for i := range schedule.Tasks {
		r.kernels = withKernel(r.kernels, schedule.Tasks[i].Kernel)
	}
	return r, nil
}

// Run queues a replay times times over, through its improver unless that is nil. It does not wait.
func (q *Queue) Run(r *Replay, improver Improver, times int) error {
	q.issued += times * r.Tasks
	if q.feeder.idle != nil && !q.feeder.busy() || q.broken != nil {
		if err := q.Settle(); err != nil {
			return err
		}
	}
	for _, k := range r.kernels {
		q.inFlight = withKernel(q.inFlight, k)
	}
	j := job{replay: r, improver: improver, times: times}
	due := improver != nil && q.feeder.idle == nil && improver.Due()
	switch {
	case q.timers > 0:
		if due {
			if err := q.Aside(true, improver.Improve); err != nil {
				return err
			}
		}
		return q.later(j)
	case times == 1 && q.feeder.idle == nil && q.sinceFence < window && !due:
		_, err := q.run(j, 1)
		return q.explain(err)
	case q.feeder.push(j, q.execute) >= maxWaitingJobs:
		return q.Settle()
	}
	return nil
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
		if j.improver != nil && !j.timed && j.improver.Due() {
			if err := q.aside(true, j.improver.Improve); err != nil {
				return err
			}
		}
		runs, start := min(j.times, r.batch), time.Now()
		tasks, err := q.run(j, runs)
		if j.times -= runs; err != nil || j.times == 0 {
			return err
		}
		if err := q.throttle(); err != nil {
			return err
		}
		// The first wait was for other work, and says nothing about this replay.
		if elapsed := time.Since(start); !first && elapsed < shortBatch {
			r.batch = max(1, min(4*r.batch, window*runs/tasks))
		} else if !first && elapsed > longBatch {
			r.batch = max(1, r.batch/4)
		}
	}
	return nil
}
