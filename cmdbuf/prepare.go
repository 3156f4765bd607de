package cmdbuf

import (
	"errors"
	"fmt"

	"kiln/internal/compute"
	"kiln/internal/driver"
)

// prepared is a recording in the driver's hands.
type prepared struct {
	replay *compute.Replay // nil if there is nothing to run
	// starts holds the index of each op's first command. It means nothing for a fused op.
	starts []int
	// inOrder is set when each command follows the one before, whatever memory they use.
	inOrder bool
	fused   []*compute.Op // ops that only this plan uses
}

func (r *recording) prepare() error {
	p := &prepared{starts: make([]int, len(r.ops))}
	ops, commands, err := p.lower(r.ops)
	if err == nil && len(commands) > 0 {
		err = r.hand(p, ops, commands)
	}
	if err != nil {
		compute.DropAll(p.fused)
		return err
	}
	r.prepared = p
	return nil
}

// lower fuses what can be fused, and lists the commands of the result.
func (p *prepared) lower(recorded []*compute.Op) (ops []*compute.Op, commands []driver.Command, err error) {
	total := 0
	for _, op := range recorded {
		total += len(op.Commands)
	}
	commands = make([]driver.Command, 0, total)
	for start := 0; start < len(recorded); {
		end := start + 1
		for recorded[start].Fuser != nil && end < len(recorded) && recorded[end].Fuser != nil {
			end++
		}
		run := recorded[start:end]
		if len(run) > 1 {
			if run, err = run[0].Fuser.Fuse(run); err != nil {
				return nil, nil, err
			}
			p.fused = append(p.fused, run...)
		}
		p.starts[start] = len(commands)
		for _, op := range run {
			commands = append(commands, op.Commands...)
		}
		ops, start = append(ops, run...), end
	}
	return ops, commands, nil
}

// hand gives the commands to the driver, as a loop if they do not suit a mode that was only preferred.
func (r *recording) hand(p *prepared, ops []*compute.Op, commands []driver.Command) (err error) {
	plan := driver.Plan{Mode: r.mode, Commands: commands}
	p.inOrder = true
	if r.mode == driver.Graph {
		plan.After = Hazards(commands, barriers(ops))
		p.inOrder = isChain(plan.After)
	}
	p.replay, err = r.device.Prepare(ops, plan)
	if !errors.Is(err, driver.ErrUnsupported) || r.mode == driver.Loop {
		return err
	}
	if r.required {
		return fmt.Errorf("these commands cannot be replayed in mode %q: %w", r.mode, err)
	}
	r.mode = driver.Loop
	return r.hand(p, ops, commands)
}

// barriers marks the commands of the ops that may print or touch more than their arguments.
func barriers(ops []*compute.Op) (marks []bool) {
	for _, op := range ops {
		isBarrier := op.IsBarrier()
		for range op.Commands {
			marks = append(marks, isBarrier)
		}
	}
	return marks
}

func (r *recording) unprepare() {
	if p := r.prepared; p != nil {
		if p.replay != nil {
			p.replay.Release()
		}
		compute.DropAll(p.fused)
		r.prepared = nil
	}
}
