package cmdbuf

import (
	"errors"
	"fmt"
	"slices"

	"kiln/internal/compute"
	"kiln/internal/plan"
)

// Edit returns a copy of a recorded launch, to change and give to Update.
func (b *CommandBuffer) Edit(index int) (*compute.Call, error) {
	if b.Released() {
		return nil, errReleased
	}
	command := b.commands[index]
	if command.Call == nil {
		return nil, fmt.Errorf("only a launch can be updated, and this command is a %s", command.Kind)
	}
	return command.Call.Clone(), nil
}

// Update replaces a launch for later replays. After an error nothing has changed.
// The launch keeps its frozen local size unless resize is set or its range has changed.
func (b *CommandBuffer) Update(index int, call *compute.Call, resize bool) error {
	switch {
	case b.Released():
		return errReleased
	case b.device.Recording():
		return errors.New("update() cannot be called while recording")
	}
	old := b.commands[index]
	if !resize {
		call.KeepLocalSize(old)
	}
	updated, err := call.Command()
	if err != nil {
		return err
	}
	updated.Node.AsWritten = old.Node.AsWritten
	inPlace := b.prepared != nil && b.fitsInPlace(index, &old.Node, &updated.Node)
	if err = b.checkMode(old, updated); err == nil && inPlace {
		// Earlier runs must reach the driver first, or they would see the change.
		err = b.device.Queue.Settle()
	}
	if err != nil {
		updated.Drop()
		return err
	}
	var holds bool
	// The launch is valid, so a driver that cannot swap it takes it in a new replay.
	if b.changing, holds = b.changing.After(old.Node.Launch, updated.Node.Launch); !inPlace || !b.replace(index, &updated.Node, holds) {
		b.unprepare()
	}
	b.commands[index] = updated
	old.Drop()
	return nil
}

// fitsInPlace reports whether the prepared work keeps its shape and order with another launch.
func (r *recording) fitsInPlace(command int, old, updated *plan.Node) bool {
	p := r.prepared
	// Which buffers a loop uses decides how it counts and swaps.
	if p.flow != nil && !plan.SameMemory(old.Launch.Args, updated.Launch.Args) {
		return false
	}
	return len(r.placesOf(command)) > 0 && !slices.ContainsFunc(r.placesOf(command), func(at place) bool {
		b := &p.blocks[at.block]
		_, fits := b.schedule.Swap(at.entry, b.Plan[at.entry].Node, b.Place(at.entry, updated))
		return !fits || b.replay == nil
	})
}

// replace puts a launch that fits in each of a command's places. holds says that the variants are right for it.
func (r *recording) replace(command int, launch *plan.Node, holds bool) bool {
	for _, at := range r.placesOf(command) {
		b := &r.prepared.blocks[at.block]
		placed := b.Place(at.entry, launch)
		first, _ := b.schedule.Swap(at.entry, b.Plan[at.entry].Node, placed)
		for i := range placed.Tasks {
			if b.replay.Update(first+i, &placed.Tasks[i]) != nil {
				return false
			}
		}
		if b.follower != nil {
			b.follower.Update(at.entry, placed, r.changing, holds)
		} else {
			b.Plan[at.entry].Node = placed
		}
	}
	if flow := r.prepared.flow; flow != nil {
		flow.Updated()
	}
	return true
}

// checkMode refuses a launch that could not be replayed in a mode that the recording demands.
func (r *recording) checkMode(old, launch *compute.Command) error {
	if !r.required || launch.Choice.Source == old.Choice.Source && len(launch.Node.Tasks) == len(old.Node.Tasks) {
		return nil
	}
	alone := &recording{device: r.device, commands: []*compute.Command{launch}, mode: r.mode, required: true}
	defer alone.unprepare()
	return alone.prepare()
}
