package cmdbuf

import (
	"errors"
	"fmt"

	"kiln/internal/compute"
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
	first, inPlace := 0, false
	if b.prepared != nil && b.prepared.replay != nil {
		first, inPlace = b.prepared.schedule.Swap(index, &old.Node, &updated.Node)
	}
	if err = b.checkMode(old, updated); err == nil && inPlace {
		// Earlier runs must reach the driver first, or they would see the change.
		err = b.device.Queue.Settle()
	}
	if err != nil {
		updated.Drop()
		return err
	}
	// The launch is valid, so a driver that cannot swap it takes it in a new replay.
	for i := 0; inPlace && i < len(updated.Node.Tasks); i++ {
		inPlace = b.prepared.replay.Update(first+i, &updated.Node.Tasks[i]) == nil
	}
	var holds bool
	if b.changing, holds = b.changing.After(old.Node.Launch, updated.Node.Launch); inPlace {
		b.prepared.follower.Update(index, &updated.Node, b.changing, holds)
	} else {
		b.unprepare()
	}
	b.commands[index] = updated
	old.Drop()
	return nil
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
