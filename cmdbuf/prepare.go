package cmdbuf

import (
	"errors"
	"fmt"
	"time"

	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/internal/heap"
	"kiln/internal/plan"
	"kiln/internal/queue"
	"kiln/internal/trace"
)

// prepared is a recording in the driver's hands.
type prepared struct {
	schedule *plan.Schedule
	replay   *queue.Replay      // nil if there is nothing to run
	fused    []*compute.Command // that only this schedule uses
}

// asWritten returns the plan that has an entry for each command.
func (r *recording) asWritten() plan.Plan {
	p := make(plan.Plan, len(r.commands))
	for i, command := range r.commands {
		p[i] = plan.Entry{Node: &command.Node, First: i, Last: i}
	}
	return p
}

func (r *recording) prepare() (err error) {
	r.prepared = &prepared{}
	written := r.asWritten()
	fusedPlan := written[:0]
	for i, count := 0, 1; i < len(written) && err == nil; i, count = i+count, 1 {
		entry := written[i]
		if fuser := r.commands[i].Fuser; fuser != nil {
			var fused *compute.Command
			if fused, count, err = fuser.Fuse(r.commands[i:]); fused != nil {
				entry.Node, entry.Last, r.prepared.fused = &fused.Node, i+count-1, append(r.prepared.fused, fused)
			}
		}
		fusedPlan = append(fusedPlan, entry)
	}
	if err == nil {
		err = r.hand(fusedPlan)
	}
	if err != nil {
		r.unprepare()
	}
	return err
}

// hand gives a plan to the driver, as a loop if it does not suit a mode that was only preferred.
func (r *recording) hand(work plan.Plan) (err error) {
	p, start := r.prepared, time.Now()
	if p.schedule = work.Schedule(r.mode); len(p.schedule.Commands) == 0 {
		return nil
	}
	p.replay, err = r.device.Queue.Prepare(p.schedule.Plan)
	if tracer := r.device.Session.Trace; tracer != nil && err == nil {
		tracer.Span("host", "prepare", "prepare", start, time.Since(start), trace.Args{"mode": r.mode, "commands": len(p.schedule.Commands)})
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
	if p := r.prepared; p != nil {
		if p.replay != nil {
			r.device.Heap.Retire(p.replay, 0, heap.ReplayWeight+len(p.schedule.Commands))
		}
		compute.DropAll(p.fused)
		r.prepared = nil
	}
}
