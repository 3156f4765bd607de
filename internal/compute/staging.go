package compute

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/driver"
)

// misaligned reports whether an argument is a view that the driver cannot point at.
func (c *Call) misaligned() bool {
	alignment := c.Kernel.Info.ViewAlignment
	return alignment > 1 && slices.ContainsFunc(c.args, func(arg driver.Arg) bool { return arg.Offset%alignment != 0 })
}

// encodeStaged has the launch work on aligned copies of such views.
func (c *Call) encodeStaged() (scratch []*Buffer, err error) {
	k, op := c.Kernel, &c.op
	args := slices.Clone(c.args)
	var copiesBack []driver.Command
	for i, arg := range c.args {
		if args[i].Offset%k.Info.ViewAlignment == 0 {
			continue
		}
		staged, err := k.device.NewScratch(cltype.UChar.Type(), arg.Size)
		if err != nil {
			return scratch, err
		}
		scratch = append(scratch, staged)
		op.holds = append(op.holds, &staged.block.resource)
		written := false
		for j, other := range c.args {
			switch {
			case other.Region == arg.Region:
				args[j].Region = staged.Region()
				written = written || !k.Params[j].ReadOnly
			case other.Overlaps(arg.Region) && (!k.Params[i].ReadOnly || !k.Params[j].ReadOnly):
				// Writes through one would not show through the other.
				return scratch, k.ArgumentError(i, fmt.Errorf("the view overlaps %s and starts at byte %d, but %s takes overlapping views only at an alignment of %d bytes",
					k.Params[j].Name, arg.Offset, k.device.info.Name, k.Info.ViewAlignment))
			}
		}
		op.Commands = append(op.Commands, copyCommand(staged.Region(), arg.Region))
		if written {
			copiesBack = append(copiesBack, copyCommand(arg.Region, staged.Region()))
		}
	}
	c.appendLaunches(args)
	op.Commands = append(op.Commands, copiesBack...)
	return scratch, nil
}
