package cmdbuf

import (
	"errors"
	"fmt"
	"slices"

	"kiln/internal/compute"
	"kiln/internal/driver"
)

// Edit returns a copy of a recorded launch, to change and give to Update.
func (b *CommandBuffer) Edit(index int) (*compute.Call, error) {
	if b.Released() {
		return nil, errReleased
	}
	op := b.ops[index]
	if op.Call == nil {
		return nil, fmt.Errorf("only a launch can be updated, and this command is a %s", op.Kind)
	}
	return op.Call.Clone(), nil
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
	old := b.ops[index]
	if !resize {
		call.KeepLocalSize(old)
	}
	updated, err := call.Encode()
	if err != nil {
		return err
	}
	if p := b.prepared; p != nil && p.replay != nil && p.canSwap(old.Commands, updated.Commands) {
		if err := p.replay.Settle(); err != nil {
			updated.Drop()
			return err
		}
		if p.replay.Update(p.starts[index], updated.Commands) != nil {
			b.unprepare()
		}
	} else {
		b.unprepare()
	}
	b.ops[index] = updated
	old.Drop()
	return nil
}

// canSwap reports whether the plan's shape and edges hold for the new commands.
func (p *prepared) canSwap(old, updated []driver.Command) bool {
	return slices.EqualFunc(old, updated, func(a, b driver.Command) bool {
		return a.Kind == driver.Launch && b.Kind == driver.Launch &&
			(p.inOrder || slices.EqualFunc(a.Args, b.Args, func(x, y driver.Arg) bool { return x.Region == y.Region }))
	})
}
