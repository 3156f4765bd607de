package compute

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// setFetched has a parameter take a buffer's one element, as it is when the launch runs.
func (c *Call) setFetched(index int, b *Buffer) error {
	p := &c.Kernel.Params[index]
	switch err := b.UsableOn(c.Kernel.device); {
	case err != nil:
		return err
	case b.Length != 1:
		return fmt.Errorf("it takes %s, or a buffer of one element, but this buffer has %d", c.Kernel.Wants(index), b.Length)
	case p.Elem != nil && b.Type != p.Elem:
		return fmt.Errorf("got a buffer of %s; make it %q, or convert it with expr", b.Type.Name, p.Elem.Name)
	case p.Elem == nil:
		if err := c.setStruct(index, Struct{Type: b.Type}); err != nil {
			return err
		}
	}
	c.args[index].Region, c.bound[index] = b.Region(), binding{block: b.block, lease: b.lease, elem: b.Type}
	return nil
}

// snapshots returns the arguments with a copy in place of each fetched value that the launch itself may write.
// It appends the tasks that make those copies.
func (c *Call) snapshots(tasks []driver.Task) (_ []driver.Task, args []driver.Arg, scratch []*Buffer, err error) {
	k, args := c.Kernel, c.args
	for i := range c.args {
		if !c.args[i].Fetched() || !c.mayWrite(c.args[i].Region) {
			continue
		}
		snapshot, err := k.device.NewScratch(cltype.UChar.Type(), c.args[i].Size)
		if err != nil {
			return nil, nil, scratch, err
		}
		args, scratch = slices.Clone(args), append(scratch, snapshot)
		tasks, args[i].Region = append(tasks, driver.CopyOf(snapshot.Region(), args[i].Region)), snapshot.Region()
	}
	return tasks, args, scratch, nil
}

func (c *Call) mayWrite(r driver.Region) bool {
	facts := &c.Kernel.Facts
	for i := range c.args {
		if !c.args[i].Fetched() && facts.Writes[i].May() && c.args[i].Overlaps(r) {
			return true
		}
	}
	return facts.KeepsItsPlace()
}
