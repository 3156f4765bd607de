package compute

import "fmt"

// capture collects the ops issued on one device in place of running them.
type capture struct {
	device   *Device
	ops      []*Op
	commands int
}

// Recording reports whether work is being captured, on any device of the session.
func (d *Device) Recording() bool { return d.session.capture != nil }

// Capture returns the ops that issue issues, each with a reference, and runs none of them.
// Captures nest: the inner one's ops are not seen by the outer.
func (d *Device) Capture(issue func() error) (ops []*Op, err error) {
	outer, inner := d.session.capture, &capture{device: d}
	d.session.capture = inner
	// issue may leave by a panic, which is how scripts throw.
	defer func() {
		d.session.capture = outer
		if ops == nil {
			DropAll(inner.ops)
		}
	}()
	if err := issue(); err != nil {
		return nil, err
	}
	return inner.ops, nil
}

// Record adds kept ops to the capture in progress: all of them or none.
func (d *Device) Record(ops ...*Op) error {
	if err := d.CheckRoom(ops, 1); err != nil {
		return err
	}
	c := d.session.capture
	for _, op := range ops {
		op.Retain()
	}
	c.ops = append(c.ops, ops...)
	c.commands += commandCount(ops)
	return nil
}

// CheckRoom fails unless the capture in progress can take ops times times over.
func (d *Device) CheckRoom(ops []*Op, times int) error {
	c := d.session.capture
	if c.device != d {
		return fmt.Errorf("work for %s cannot be issued while recording on %s: a command buffer belongs to one device", d.info.Name, c.device.info.Name)
	}
	if count := commandCount(ops); count > 0 && times > (MaxCommands-c.commands)/count {
		return fmt.Errorf("a command buffer holds at most %d commands; record fewer and repeat them with run(times)", MaxCommands)
	}
	return nil
}

func commandCount(ops []*Op) (count int) {
	for _, op := range ops {
		count += max(1, len(op.Commands))
	}
	return count
}

// Unrecorded runs issue's work at once, even inside a capture.
func (d *Device) Unrecorded(issue func() error) error {
	outer := d.session.capture
	d.session.capture = nil
	defer func() { d.session.capture = outer }()
	return issue()
}

// Group makes all that issue issues one entry of the recording in progress, if there is one.
// The entry takes its Kind, Bytes and Fuser from group.
func (d *Device) Group(group Op, issue func() error) error {
	if !d.Recording() {
		return issue()
	}
	ops, err := d.Capture(issue)
	if err != nil {
		return err
	}
	defer DropAll(ops)
	for _, op := range ops {
		group.Commands = append(group.Commands, op.Commands...)
		group.kernels = append(group.kernels, op.kernels...)
		group.holds = append(group.holds, op.holds...)
	}
	return d.Record(&group)
}

func (d *Device) mayWait(call string) error {
	if d.Recording() {
		return fmt.Errorf("%s cannot be called while recording, because nothing runs until the command buffer does", call)
	}
	return nil
}
