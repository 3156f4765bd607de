package cmdbuf

import (
	"kiln/internal/compute"
	"kiln/internal/optimize"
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
	if err := b.ready(); err != nil || b.prepared.replay == nil || b.level() == optimize.Never {
		return err
	}
	return b.prepared.follower.Optimize(true)
}

// follower returns what knows of the variants in use, or nil.
func (r *recording) follower() *optimize.Recording {
	if r.prepared == nil || r.level() == optimize.Never {
		return nil
	}
	return r.prepared.follower
}

// Launches counts the kernels, copies and fills that one replay really launches.
func (b *CommandBuffer) Launches() (count int) {
	if follower := b.follower(); follower != nil {
		return follower.Launches()
	}
	for _, command := range b.commands {
		count += command.Node.TaskCount()
	}
	return count
}

// Optimized says what was done to a command and, where nothing was, why not.
func (b *CommandBuffer) Optimized(index int) string {
	switch follower := b.follower(); {
	case b.level() == optimize.Never:
		return optimize.AsWritten + "optimising is turned off"
	case follower == nil:
		return optimize.AsWritten + "it has not run since it was recorded or updated"
	default:
		return follower.Describe(index)
	}
}
