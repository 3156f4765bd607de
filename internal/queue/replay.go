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
	tasks   int
	kernels []driver.Kernel
	batch   int // runs between fences; the feeder adapts it
}

// Prepare has the driver lower a schedule.
func (q *Queue) Prepare(schedule driver.Plan) (*Replay, error) {
	if q.broken != nil {
		return nil, q.broken
	}
	prepared, err := q.driver.Prepare(schedule)
	if err != nil {
		return nil, q.NoteFault(err)
	}
	r := &Replay{Replay: prepared, tasks: len(schedule.Commands), batch: 1}
	for i := range schedule.Commands {
		r.kernels = withKernel(r.kernels, schedule.Commands[i].Kernel)
	}
	return r, nil
}

// Run queues a replay times times over, and does not wait.
func (q *Queue) Run(r *Replay, times int) error {
	q.issued += times * r.tasks
	if q.feeder.idle != nil && !q.feeder.busy() || q.broken != nil {
		if err := q.Settle(); err != nil {
			return err
		}
	}
	for _, k := range r.kernels {
		q.inFlight = withKernel(q.inFlight, k)
	}
	switch {
	case q.timers > 0:
		return q.later(job{replay: r, times: times})
	case times == 1 && q.feeder.idle == nil && q.sinceFence < window:
		q.sinceFence += r.tasks
		return q.explain(r.Run(1))
	case q.feeder.push(job{replay: r, times: times}, q.execute) >= maxWaitingJobs:
		return q.Settle()
	}
	return nil
}

// feed queues the runs a batch at a time, with at most two batches in flight.
func (q *Queue) feed(r *Replay, times int, generation int64) error {
	if q.sinceFence >= window {
		if err := q.throttle(); err != nil {
			return err
		}
	}
	for first := true; q.feeder.generation.Load() == generation; first = false {
		runs, start := min(times, r.batch), time.Now()
		if err := r.Run(runs); err != nil {
			return err
		}
		q.sinceFence += runs * r.tasks
		if times -= runs; times == 0 {
			break
		}
		if err := q.throttle(); err != nil {
			return err
		}
		// The first wait was for other work, and says nothing about this replay.
		if elapsed := time.Since(start); !first && elapsed < shortBatch {
			r.batch = max(1, min(4*r.batch, window/r.tasks))
		} else if !first && elapsed > longBatch {
			r.batch = max(1, r.batch/4)
		}
	}
	return nil
}
