package compute

import (
	"errors"
	"fmt"
	"slices"

	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/driver"
)

const exchangeSource = `
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void swap(global UNIT *a, global UNIT *b, ulong n) {
  ulong start = (ulong)get_group_id(0) * (GROUP * ITEMS), end = start + GROUP * ITEMS < n ? start + GROUP * ITEMS : n;
  for (ulong i = start + get_local_id(0); i < end; i += GROUP) {
    UNIT held = a[i];
    a[i] = b[i];
    b[i] = held;
  }
}`

// CheckSwap fails unless the two buffers could exchange their contents.
func (b *Buffer) CheckSwap(other *Buffer) error {
	switch err := errors.Join(b.UsableOn(b.device), other.UsableOn(b.device)); {
	case err != nil:
		return err
	case !other.Type.Suits(b.Type) || other.Type.Size != b.Type.Size:
		return fmt.Errorf("the types differ: %s and %s", b.Type.Name, other.Type.Name)
	case b.Length != other.Length || len(b.Shape) == len(other.Shape) && !slices.Equal(b.Shape, other.Shape):
		return fmt.Errorf("the shapes differ: %v and %v", b.Shape, other.Shape)
	}
	return nil
}

// Swap exchanges the contents of two buffers. Where it can, it moves no data.
func (b *Buffer) Swap(other *Buffer) error {
	if err := b.CheckSwap(other); err != nil {
		return err
	}
	d, here, there := b.device, b.Region(), other.Region()
	whole := here.Size > 0 && here.Size == b.block.Bytes && there.Size == other.block.Bytes
	switch {
	case b.SameElements(other) || here == there && b.Contiguous() && other.Contiguous():
		return d.move("swap", b.Bytes(), nil)
	case b.Overlaps(other):
		return errors.New("the two views overlap, so they cannot both get the other's contents")
	case !b.Contiguous() || !other.Contiguous():
		return b.Through(Command{Kind: "swap", Bytes: b.Bytes()}, func(standIn *Buffer) error {
			if err := standIn.Copy(other); err != nil {
				return err
			}
			return other.Copy(b)
		})
	case !d.Recording() && whole && !d.followsPointers && b.block.Exchange(other.block):
		return d.Queue.Err()
	}
	group := Command{Kind: "swap", Bytes: here.Size}
	if whole {
		group.Node.Swaps = &[2]driver.Memory{here.Memory, there.Memory}
	}
	return d.Group(group, func() error { return d.exchange(b, other) })
}

func (d *Device) exchange(a, b *Buffer) error {
	unit, group, items := cltype.UChar.Type(), 1, 4096
	for _, wider := range []string{"uint", "uint4"} {
		if t := cltype.Builtin(wider); (a.offset|b.offset|a.Bytes())%t.Size == 0 {
			unit = t
		}
	}
	if d.info.Type != "cpu" {
		group, items = min(256, d.info.MaxWorkGroupSize, d.info.MaxWorkItemSizes[0]), 1
	}
	if d.exchanges[unit] == nil {
		program, err := d.Compile(clsource.Request{Text: exchangeSource, Vetted: true, Options: fmt.Sprintf("-DUNIT=%s -DGROUP=%d -DITEMS=%d", unit.Name, group, items)})
		if err != nil {
			return err
		}
		d.exchanges[unit] = program.Kernels[0]
	}
	units := a.Bytes() / unit.Size
	first, err := a.view(unit, 0, []int{units}, nil)
	second, failure := b.view(unit, 0, []int{units}, nil)
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	return d.exchanges[unit].Run(Range1((units+group*items-1)/(group*items)*group), first, second, units)
}
