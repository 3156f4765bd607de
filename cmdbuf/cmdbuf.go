// Package cmdbuf records commands, plans their order, and replays and updates them.
package cmdbuf

import (
	"errors"
	"fmt"
	"math"

	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/internal/heap"
	"kiln/internal/optimize"
	"kiln/internal/plan"
	"kiln/internal/queue"
)

// Options choose how a recording is replayed. Either mode must be one of the device's.
type Options struct {
	// Mode is required: it is an error if the commands cannot run in it.
	Mode driver.Mode
	// Preferred is used where the commands allow. Empty means the device's fastest.
	Preferred driver.Mode
	// Optimize, unless nil, says whether to use variants, where the session leaves that open.
	Optimize *bool
}

// CommandBuffer is recorded work that can be replayed.
type CommandBuffer struct {
	*recording
	lease *heap.Lease
}

// recording is apart from CommandBuffer so that the device can free it once that is collected.
type recording struct {
	device   *compute.Device
	commands []*compute.Command // one for each call that the script made
	mode     driver.Mode
	// required is set when mode may not give way to Loop.
	required bool
	optimize *bool
	changing plan.Changing
	// prepared is nil after an update that needs a new plan.
	prepared *prepared
}

var errReleased = errors.New("the command buffer has been released")

// Record calls issue once and returns the work that it issued, none of which has run.
func Record(device *compute.Device, options Options, issue func() error) (*CommandBuffer, error) {
	b, err := record(device, options, issue)
	if err != nil {
		return nil, err
	}
	if err := b.steer(); err != nil {
		b.Release()
		return nil, err
	}
	return b, nil
}

// Issue is for loops and branches, which exist only in recordings. Unless one is in progress, it records issue and runs it once.
func Issue(device *compute.Device, options Options, issue func() error) error {
	if device.Recording() {
		return issue()
	}
	b, err := record(device, options, issue)
	if err != nil {
		return err
	}
	defer b.Release()
	return b.Run(1)
}

func record(device *compute.Device, options Options, issue func() error) (*CommandBuffer, error) {
	if device.Recording() {
		return nil, errors.New("record() cannot be nested; record the inner part first and run() it while recording the outer")
	}
	mode, err := chooseMode(device.Info(), options)
	if err != nil {
		return nil, err
	}
	if err := device.Heap.Tidy(); err != nil {
		return nil, err
	}
	commands, err := device.Capture(issue)
	if err != nil {
		return nil, err
	}
	r := &recording{device: device, commands: commands, mode: mode, required: options.Mode != "", optimize: options.Optimize}
	if err := r.prepare(); err != nil {
		r.free()
		return nil, err
	}
	return &CommandBuffer{r, device.Heap.Lease(heap.ReplayWeight+len(commands), r.free)}, nil
}

func (r *recording) free() {
	r.unprepare()
	compute.DropAll(r.commands)
}

// Mode says how the commands are replayed.
func (b *CommandBuffer) Mode() driver.Mode { return b.mode }

// Device returns the device that the commands run on.
func (b *CommandBuffer) Device() *compute.Device { return b.device }

// Commands returns one for each call that was recorded, those within loops and branches too. The caller changes none.
func (b *CommandBuffer) Commands() []*compute.Command { return b.commands }

// Release frees the command buffer once its pending replays have ended.
func (b *CommandBuffer) Release() { b.lease.Release() }

// Released reports whether Release was called.
func (b *CommandBuffer) Released() bool { return b.lease.Released() }

// Run replays the commands times times without waiting. While recording, it includes them instead.
func (b *CommandBuffer) Run(times int) error {
	switch {
	case b.Released():
		return errReleased
	case times < 0 || times > queue.MaxReplays:
		return fmt.Errorf("a command buffer runs 0 to 2^53 times, not %d", times)
	case times == 0 || len(b.commands) == 0:
		return nil
	case b.device.Recording():
		return b.device.Include(times, b.included())
	}
	if err := b.ready(); err != nil {
		return err
	}
	p, level := b.prepared, b.level()
	if p.flow == nil && p.blocks[0].replay == nil {
		return nil
	}
	for _, block := range p.blocks {
		if block.follower != nil && level != optimize.Never {
			if err := block.follower.Issue(level, min(times, math.MaxInt32)*block.Passes, block.InARow); err != nil {
				return err
			}
		}
	}
	switch {
	case p.flow != nil:
		return b.device.Queue.RunFlow(p.flow, b.flowOptions(), times)
	case level == optimize.Never:
		return b.device.Queue.Run(p.blocks[0].replay, nil, times)
	}
	return b.device.Queue.Run(p.blocks[0].replay, p.blocks[0].follower, times)
}

func (r *recording) flowOptions() queue.FlowOptions {
	return queue.FlowOptions{Improve: r.level() != optimize.Never}
}

// steer readies the device to follow the loops and branches by itself, where it can.
func (r *recording) steer() error {
	if r.prepared.flow == nil {
		return nil
	}
	return r.device.Queue.Steer(r.prepared.flow, r.flowOptions())
}
