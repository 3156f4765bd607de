package cmdbuf

import (
	"errors"
	"fmt"
	"time"

	"kiln/internal/driver"
	"kiln/internal/heap"
	"kiln/internal/optimize"
	"kiln/internal/plan"
	"kiln/internal/queue"
	"kiln/internal/trace"
)

// prepared is a recording in the driver's hands.
type prepared struct {
	schedule *plan.Lowered
	replay   *queue.Replay // nil if there is nothing to run
	follower *optimize.Recording
}

// asWritten returns the plan that has an entry for each command.
func (r *recording) asWritten() plan.Plan {
	p := make(plan.Plan, len(r.commands))
	for i, command := range r.commands {
		p[i] = plan.Entry{Node: &command.Node, First: i, Last: i}
	}
	return p
}

// ready prepares the recording again if an update has made that necessary.
func (r *recording) ready() error {
	if r.prepared != nil {
		return nil
	}
	return errors.Join(r.device.Heap.Tidy(), r.prepare())
}

func (r *recording) prepare() error {
	work := r.asWritten()
	r.prepared = &prepared{}
	if err := r.hand(work); err != nil {
		r.prepared = nil
		return err
	}
	if p := r.prepared; p.replay != nil {
		p.follower = r.device.Optimizer.Recording(work, r.changing, r.mode, p.replay)
	}
	return nil
}

// hand gives a plan to the driver, as a loop if it does not suit a mode that was only preferred.
func (r *recording) hand(work plan.Plan) (err error) {
	p, start := r.prepared, time.Now()
	if p.schedule = work.Lower(r.mode); len(p.schedule.Tasks) == 0 {
		return nil
	}
	p.replay, err = r.device.Queue.Prepare(p.schedule.Schedule)
	if tracer := r.device.Session.Trace; tracer != nil && err == nil {
		tracer.Span("host", "prepare", "prepare", start, time.Since(start), trace.Args{"mode": r.mode, "commands": len(p.schedule.Tasks)})
	}
	if !errors.Is(err, driver.ErrUnsupported) || r.mode == driver.Loop {
		return err
	}
	if r.required {
		return fmt.Errorf("these commands cannot be replayed in mode %q: %w", r.mode, err)
	}
	r.mode = driver.Loop
	return r.hand(work)
}

func (r *recording) unprepare() {
	if p := r.prepared; p != nil && p.replay != nil {
		r.device.Heap.Retire(p.follower, 0, 0)
		r.device.Heap.Retire(p.replay, 0, heap.ReplayWeight+p.replay.Tasks)
	}
	r.prepared = nil
}
