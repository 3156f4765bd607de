package compute

import (
	"fmt"
	"time"

	"kiln/internal/cltype"
	"kiln/internal/driver"
	"kiln/internal/trace"
)

// MaxReplays is the largest count that one Run takes.
const MaxReplays = cltype.MaxSafeInteger

// A long run goes to the driver in batches that take between these times: long
// enough to hide the fences, short enough that an interrupt is soon obeyed.
const (
	shortBatch = 10 * time.Millisecond
	longBatch  = 80 * time.Millisecond
)

// Replay is a list of ops that the driver has prepared. Its owner keeps the ops alive.
type Replay struct {
	device   *Device
	driver   driver.Replay
	mode     driver.Mode
	commands int
	kernels  []*Kernel
	batch    int // runs between fences; the feeder adapts it
}

// Prepare lowers plan, whose commands are those of ops.
func (d *Device) Prepare(ops []*Op, plan driver.Plan) (*Replay, error) {
	if d.queue.broken != nil {
		return nil, d.queue.broken
	}
	start := time.Now()
	prepared, err := d.driver.Prepare(plan)
	if err != nil {
		return nil, d.explainFault(err)
	}
	r := &Replay{device: d, driver: prepared, mode: plan.Mode, commands: len(plan.Commands), batch: 1}
	seen := map[*Kernel]bool{}
	for _, op := range ops {
		for _, k := range op.kernels {
			if !seen[k] {
				seen[k] = true
				r.kernels = append(r.kernels, k)
			}
		}
	}
	if d.session.Trace != nil {
		d.session.Trace.Span("host", "prepare", "prepare", start, time.Since(start), trace.Args{"mode": r.mode, "commands": r.commands})
	}
	return r, nil
}

// Run queues the replay times times over, and does not wait. ops are listed in a trace.
func (r *Replay) Run(times int, ops []*Op) error {
	d := r.device
	if d.session.Trace == nil {
		return d.queue.replay(r, times)
	}
	const mostListed = 100
	var listed []string
	for _, op := range ops[:min(len(ops), mostListed)] {
		listed = append(listed, op.String())
	}
	args := trace.Args{"mode": r.mode, "times": times, "count": len(ops), "commands": listed}
	return d.traced("replay", fmt.Sprintf("replay ×%d", times), args, func() error { return d.queue.replay(r, times) })
}

// Settle returns when earlier runs have reached the driver, so that an update cannot affect them.
func (r *Replay) Settle() error { return r.device.queue.settle() }

// Update swaps launches, starting at a command's index. It follows Settle. After an error the replay must be released.
func (r *Replay) Update(index int, launches []driver.Command) error {
	for i := range launches {
		if err := r.driver.Update(index+i, &launches[i]); err != nil {
			return err
		}
	}
	return nil
}

// Release frees the replay once its runs have ended.
func (r *Replay) Release() { r.device.heap.retire(r.driver, 0, RecordingWeight(r.commands)) }

// RecordingWeight is the weight for the Lease of that many prepared commands.
func RecordingWeight(commands int) int { return replayWeight + commands }

func (q *queue) replay(r *Replay, times int) error {
	q.issued += times * r.commands
	if q.feeder.idle != nil && !q.feeder.busy() || q.broken != nil {
		if err := q.settle(); err != nil {
			return err
		}
	}
	for _, k := range r.kernels {
		q.noteIssued(k)
	}
	switch {
	case q.timers > 0:
		return q.later(job{replay: r, times: times})
	case times == 1 && q.feeder.idle == nil && q.sinceFence < window:
		q.sinceFence += r.commands
		return q.explain(r.driver.Run(1))
	case q.feeder.push(job{replay: r, times: times}, q.execute) >= maxWaitingJobs:
		return q.settle()
	}
	return nil
}

// feed queues the runs a batch at a time, with at most two batches in flight.
func (q *queue) feed(r *Replay, times int, generation int64) error {
	if q.sinceFence >= window {
		if err := q.throttle(); err != nil {
			return err
		}
	}
	for first := true; q.feeder.generation.Load() == generation; first = false {
		runs, start := min(times, r.batch), time.Now()
		if err := r.driver.Run(runs); err != nil {
			return err
		}
		q.sinceFence += runs * r.commands
		if times -= runs; times == 0 {
			break
		}
		if err := q.throttle(); err != nil {
			return err
		}
		// The first wait was for other work, and says nothing about this replay.
		if elapsed := time.Since(start); !first && elapsed < shortBatch {
			r.batch = max(1, min(4*r.batch, window/r.commands))
		} else if !first && elapsed > longBatch {
			r.batch = max(1, r.batch/4)
		}
	}
	return nil
}
