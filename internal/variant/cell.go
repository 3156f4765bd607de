package variant

import (
	"cmp"
	"slices"
)

// Cell is the bytes that each work-item may touch through a pointer: those in Bytes, counted
// from Stride times its global ids. Work-items outside Box touch none.
type Cell struct {
	Stride [3]int64
	Bytes  Interval
	Box    Box
}

// Access returns the use that loads or stores size bytes at an offset from the pointer, in the work-items of box.
func Access(offset Value, size int, box Box, writes bool) Use {
	if box.Empty() {
		return Use{}
	}
	use := Use{Reads: !writes, Writes: writes}
	if offset.Known && offset.Group == [3]int64{} {
		use.Cell = &Cell{offset.Item, Interval{offset.Rest.Lo, offset.Rest.Hi + int64(size) - 1}, box}
	}
	return use
}

// Touches reports whether there is any access.
func (u Use) Touches() bool { return u.Reads || u.Writes }

// Join returns a use that covers both.
func (u Use) Join(other Use) Use {
	switch {
	case !u.Touches():
		return other
	case !other.Touches():
		return u
	}
	joined := Use{Reads: u.Reads || other.Reads, Writes: u.Writes || other.Writes}
	if u.Cell != nil && other.Cell != nil {
		box := u.Cell.Box.Hull(other.Cell.Box)
		a, b := *u.Cell, *other.Cell
		if a.Stride != b.Stride { // a later use with a wider box may need them
			a, b = a.over(box), b.over(box)
		}
		if a.Stride == b.Stride {
			joined.Cell = &Cell{a.Stride, a.Bytes.hull(b.Bytes), box}
		}
	}
	return joined
}

// over returns the same cell without the strides of ids that are fixed throughout box.
func (c Cell) over(box Box) Cell {
	for axis, ids := range box {
		if ids.Lo == ids.Hi {
			shift := product(c.Stride[axis], ids.Lo)
			c.Stride[axis], c.Bytes = 0, Interval{c.Bytes.Lo + shift, c.Bytes.Hi + shift}
		}
	}
	return c
}

// Private reports whether no byte is touched by two work-items.
func (u Use) Private() bool {
	c := u.Cell
	if c == nil {
		return !u.Touches()
	}
	stride := func(axis int) int64 { return max(c.Stride[axis], -c.Stride[axis]) }
	axes := []int{0, 1, 2}
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(stride(a), stride(b)) })
	// Each stride must step over all that the smaller ones span.
	span := c.Bytes.Hi - c.Bytes.Lo + 1
	for _, axis := range axes {
		steps := c.Box[axis].Hi - c.Box[axis].Lo
		if steps > 0 && stride(axis) < span {
			return false
		}
		span += product(stride(axis), steps)
	}
	return true
}
