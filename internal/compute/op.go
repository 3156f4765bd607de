package compute

import (
	"fmt"
	"slices"

	"kiln/internal/driver"
	"kiln/internal/trace"
	"kiln/lws"
)

// MaxCommands is the most that one recording holds.
const MaxCommands = 1 << 21

// Op is one call that a script made, encoded. An op that has been kept never changes.
type Op struct {
	// Kind is "launch", "copy", "fill", "write", or the name given to Group.
	Kind     string
	Commands []driver.Command
	Bytes    int // moved by a copy, fill or write

	// A launch has its call and the local size chosen for it.
	Call   *Call
	Choice lws.Choice

	// Fuser, if set, can merge this op with adjacent ones that have a Fuser.
	Fuser Fuser

	kernels []*Kernel
	holds   []*resource
}

// Fuser merges recorded ops.
type Fuser interface {
	// Fuse is called on the first op of each run. It returns ops that give the
	// same bytes, each with a reference (from Capture or Retain) that the caller drops.
	Fuse(run []*Op) ([]*Op, error)
}

// Retain adds a reference to all that the op uses.
func (op *Op) Retain() {
	for _, held := range op.holds {
		held.refs++
	}
}

// Drop undoes Retain, or gives up the reference that came with the op.
func (op *Op) Drop() {
	for _, held := range op.holds {
		held.drop()
	}
}

// DropAll drops each op.
func DropAll(ops []*Op) {
	for _, op := range ops {
		op.Drop()
	}
}

// IsBarrier reports whether the op must keep its place: it may print, or touch memory other than its arguments.
func (op *Op) IsBarrier() bool { return slices.ContainsFunc(op.kernels, (*Kernel).isBarrier) }

func (op *Op) String() string {
	switch {
	case op.Call != nil:
		return fmt.Sprintf("%s global %s local %s", op.Call.Kernel.Name, FormatSize(op.Call.Range.Globals()), op.LocalText())
	case op.Bytes > 0:
		return fmt.Sprintf("%s %d bytes", op.Kind, op.Bytes)
	}
	return op.Kind
}

// Local returns a launch's local size, or nil where the driver chooses.
func (op *Op) Local() []int {
	if op.Choice.Source == lws.Driver {
		return nil
	}
	return slices.Clone(op.Choice.Local[:op.Call.Range.Dims])
}

// LocalText gives a launch's local size and where it came from.
func (op *Op) LocalText() string {
	switch {
	case op.Choice.Source == lws.Driver:
		return "(driver)"
	case op.Choice.Split():
		return fmt.Sprintf("%s (%s, split)", FormatSize(op.Local()), op.Choice.Source)
	}
	return fmt.Sprintf("%s (%s)", FormatSize(op.Local()), op.Choice.Source)
}

// keep returns a copy that shares nothing mutable with op and has a reference of its own.
func (op *Op) keep() *Op {
	kept := *op
	kept.holds = slices.Clone(op.holds)
	kept.Commands = slices.Clone(op.Commands)
	if op.Call != nil {
		kept.Call = op.Call.Clone()
		kept.kernels = slices.Clone(op.kernels)
	}
	for i := range kept.Commands {
		if command := &kept.Commands[i]; len(command.Args) > 0 && &command.Args[0] == &op.Call.args[0] {
			command.Args = kept.Call.args // one copy serves the call and all its parts
		} else {
			*command = command.Clone()
		}
	}
	kept.Retain()
	return &kept
}

// issue runs the op, or records a copy of it. This is the one path for all device work.
func (d *Device) issue(op *Op) error {
	switch {
	case d.session.capture != nil:
		kept := op.keep()
		defer kept.Drop()
		return d.Record(kept)
	case len(op.Commands) == 0:
		return d.queue.broken
	case d.session.Trace != nil:
		return d.submitTraced(op)
	}
	return d.submit(op)
}

func (d *Device) submit(op *Op) error {
	for _, k := range op.kernels {
		d.queue.noteIssued(k)
	}
	return d.queue.submit(op.Commands)
}

func (d *Device) submitTraced(op *Op) error {
	name, args := op.Kind, trace.Args{"bytes": op.Bytes}
	if op.Call != nil {
		name = op.Call.Kernel.Name
		args = trace.Args{"global": op.Call.Range.Globals(), "local": op.Local(), "localSource": op.Choice.Source, "split": op.Choice.Split()}
	}
	return d.traced(op.Kind, name, args, func() error { return d.submit(op) })
}
