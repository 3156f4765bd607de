package cmdbuf

import (
	"strings"

	"kiln/internal/compute"
	"kiln/internal/optimize"
	"kiln/internal/plan"
)

// level combines the session's level with what the recording asked for. It is never WhenAsked.
func (r *recording) level() optimize.Level {
	switch level := r.device.Session.Optimize; {
	case r.optimize != nil && !*r.optimize, r.optimize == nil && level == optimize.WhenAsked:
		return optimize.Never
	case level == optimize.WhenAsked:
		return optimize.WhenHot
	default:
		return level
	}
}

// included returns the commands as another recording takes them.
func (r *recording) included() []*compute.Command {
	if r.optimize == nil || *r.optimize {
		return r.commands
	}
	kept := make([]*compute.Command, len(r.commands))
	for i, command := range r.commands {
		kept[i] = new(*command)
		kept[i].Node = *command.Node.KeptAsWritten()
	}
	return kept
}

// Optimize does now, and waits for, what would otherwise happen once the work is hot.
func (b *CommandBuffer) Optimize() error {
	if b.Released() {
		return errReleased
	}
	if err := b.device.MayWait("optimize()"); err != nil {
		return err
	}
	if b.optimize == nil {
		b.optimize = new(true)
	}
	if err := b.ready(); err != nil || b.level() == optimize.Never {
		return err
	}
	for _, block := range b.prepared.blocks {
		if block.follower != nil {
			block.follower.Start(block.InARow)
		}
	}
	for _, block := range b.prepared.blocks {
		if block.follower != nil {
			if err := block.follower.Optimize(block.InARow); err != nil {
				return err
			}
		}
	}
	if flow := b.prepared.flow; flow != nil {
		if err := b.device.Queue.Settle(); err != nil {
			return err
		}
		flow.Outdate()
	}
	return b.steer()
}

// Launches counts the kernels, copies and fills that one replay really launches.
// A while loop counts as one pass, and a branch as its longer way.
func (b *CommandBuffer) Launches() int {
	p := b.prepared
	if p == nil {
		layout := plan.NewFlow(b.nodes())
		return layout.Launches(func(i int) int { return layout.Blocks[i].Plan.TaskCount() })
	}
	return p.layout.Launches(func(i int) int {
		if follower := p.blocks[i].follower; follower != nil && b.level() != optimize.Never {
			return follower.Launches()
		}
		return len(p.blocks[i].schedule.Tasks)
	})
}

// Optimized says what was done to a command and, where nothing was, why not.
func (b *CommandBuffer) Optimized(index int) string {
	switch node := &b.commands[index].Node; {
	case node.Control != nil:
		return "see its commands"
	case node.Swaps != nil && b.prepared != nil && len(b.placesOf(index)) == 0:
		return "no data moves: later commands use each buffer in the other's place"
	case b.level() == optimize.Never:
		return optimize.AsWritten + "optimising is turned off"
	case b.prepared == nil:
		return optimize.AsWritten + "it has not run since it was recorded or updated"
	}
	// Of a command's places in a loop, one may have got a variant before the others.
	description := optimize.AsWritten + "it has no work to do"
	for _, at := range b.placesOf(index) {
		switch block := b.prepared.blocks[at.block]; {
		case block.follower == nil && block.replay != nil:
			description = optimize.AsWritten + "too many loops and branches come before it"
		case block.follower != nil:
			if description = block.follower.Describe(at.entry); !strings.HasPrefix(description, optimize.AsWritten) {
				return description
			}
		}
	}
	return description
}
