package compute

import (
	"errors"
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/heap"
	"kiln/internal/strided"
)

// ErrStridedArgument refuses a view that a kernel would take for contiguous.
var ErrStridedArgument = errors.New("the view is not contiguous, but a kernel's pointer knows no strides; " +
	"pass contiguous(view) from kiln/array, and if the kernel writes to that, bring the result back with view.copy()")

// Contiguous reports whether the elements lie row after row, without gaps.
func (b *Buffer) Contiguous() bool { return b.strides == nil }

// Strides returns how many elements apart the neighbours along each axis lie. One may be negative.
func (b *Buffer) Strides() []int {
	if b.Contiguous() {
		return strided.Dense(b.Shape)
	}
	return slices.Clone(b.strides)
}

// SameElements reports whether two buffers are the same elements in the same order.
func (b *Buffer) SameElements(other *Buffer) bool {
	return b.Type == other.Type && b.Region() == other.Region() && slices.Equal(b.strides, other.strides) &&
		(b.Contiguous() || slices.Equal(b.Shape, other.Shape))
}

// Overlaps reports whether two buffers share a byte. Interleaved views, such as two columns, do not.
func (b *Buffer) Overlaps(other *Buffer) bool {
	near := b.Region().Overlaps(other.Region())
	return near && (b.Contiguous() && other.Contiguous() || strided.MayMeet(b.byteWalk(), other.byteWalk()))
}

// byteWalk counts in bytes from the start of the allocation, with a last axis for the bytes of an element.
func (b *Buffer) byteWalk() strided.Walk {
	strides := b.Strides()
	for axis := range strides {
		strides[axis] *= b.Type.Size
	}
	return strided.Walk{Shape: append(slices.Clone(b.Shape), b.Type.Size), Views: []strided.View{{Start: b.offset, Strides: append(strides, 1)}}}
}

// Span returns what to pass to a kernel that follows Strides itself: a contiguous
// view that takes in all the elements, and the index of the first within it.
func (b *Buffer) Span() (span *Buffer, start int) {
	region, size := b.Region(), b.Type.Size
	// Some drivers take a view that starts elsewhere only by way of a copy.
	lead := region.Offset % heap.Alignment
	if lead%size != 0 {
		lead = 0
	}
	span = b.derived(b.Type, region.Offset-lead-b.offset, []int{(lead + region.Size) / size}, nil)
	return span, (b.offset - span.offset) / size
}

// Subarray returns a view of the elements from begin up to end.
func (b *Buffer) Subarray(begin, end int) (*Buffer, error) {
	if begin < 0 || begin > end || end > b.Length {
		return nil, fmt.Errorf("elements %d to %d are not within a buffer of %d", begin, end, b.Length)
	}
	if b.Contiguous() {
		return b.view(b.Type, begin*b.Type.Size, []int{end - begin}, nil)
	}
	row, err := b.Reshape(b.Length)
	if err != nil {
		return nil, err
	}
	return row.Narrow(0, begin, end)
}

// As returns a view of the same bytes as another type.
func (b *Buffer) As(t *cltype.Type) (*Buffer, error) {
	switch {
	case t.Lanes == 3 && b.Type.Size == t.Scalar.Size() && b.mayBePacked():
		return nil, b.packedError(t)
	case b.Bytes()%t.Size != 0:
		return nil, fmt.Errorf("%d bytes are no whole number of %s, which takes %d", b.Bytes(), t.Name, t.Size)
	case b.offset%t.Align != 0:
		return nil, fmt.Errorf("the view starts at byte %d, but %s needs an alignment of %d", b.offset, t.Name, t.Align)
	case t.Size == b.Type.Size:
		return b.view(t, 0, b.Shape, b.strides)
	}
	shape, last := slices.Clone(b.Shape), len(b.Shape)-1
	wholeRows := last >= 0 && shape[last]*b.Type.Size%t.Size == 0
	if wholeRows {
		shape[last] = shape[last] * b.Type.Size / t.Size
	} else {
		shape = []int{b.Bytes() / t.Size}
	}
	if b.Contiguous() {
		return b.view(t, 0, shape, nil)
	}
	strides := b.Strides()
	possible := wholeRows && (strides[last] == 1 || b.Shape[last] == 1)
	for axis, stride := range b.strides[:last] {
		strides[axis], possible = stride*b.Type.Size/t.Size, possible && stride*b.Type.Size%t.Size == 0
	}
	if strides[last] = 1; !possible {
		return nil, fmt.Errorf("the view is not contiguous, and its rows cannot be seen as %s; copy it first with contiguous() from kiln/array", t.Name)
	}
	return b.view(t, 0, shape, strides)
}

// Reshape returns a view of the same elements in another shape. One size may be -1, for all that is left.
func (b *Buffer) Reshape(shape ...int) (*Buffer, error) {
	asked, open := shape, slices.Index(shape, -1)
	if shape = slices.Clone(shape); open >= 0 {
		if shape[open] = 1; slices.Contains(shape, -1) {
			return nil, fmt.Errorf("shape %s has more than one size of -1", strided.Format(asked))
		}
	}
	length, err := elementCount(b.Type, shape)
	switch {
	case err != nil:
		return nil, err
	case open >= 0 && (length == 0 || b.Length%length != 0):
		return nil, fmt.Errorf("no one size in place of -1 gives shape %s the buffer's %d elements", strided.Format(asked), b.Length)
	case open >= 0:
		shape[open] = b.Length / length
	case length != b.Length:
		return nil, fmt.Errorf("shape %v has %d elements, but the buffer has %d", shape, length, b.Length)
	}
	if b.Contiguous() {
		return b.view(b.Type, 0, shape, nil)
	}
	strides, possible := strided.Reshape(b.Shape, b.strides, shape)
	if !possible {
		return nil, fmt.Errorf("the view is not contiguous, and no view of its elements has shape %s; copy it first with contiguous() from kiln/array", strided.Format(shape))
	}
	return b.view(b.Type, 0, shape, strides)
}

// Cut is what Slice takes of an axis: Count elements from Begin, Step apart.
type Cut struct {
	Begin, Count, Step int
	// Drop leaves the axis, of which one element is taken, out of the result.
	Drop bool
}

// Slice returns a view of a part of each leading axis, and all of the others.
func (b *Buffer) Slice(cuts ...Cut) (*Buffer, error) {
	if len(cuts) > len(b.Shape) {
		return nil, fmt.Errorf("shape %s has %d axes, but %d were given", strided.Format(b.Shape), len(b.Shape), len(cuts))
	}
	old, skip := b.Strides(), 0
	shape, strides := make([]int, 0, len(old)), make([]int, 0, len(old))
	for axis, cut := range cuts {
		if cut.Count <= 1 {
			cut.Step = 1
		}
		last := cut.Begin + (cut.Count-1)*cut.Step
		if cut.Count < 0 || cut.Count > 0 && (cut.Step == 0 || min(cut.Begin, last) < 0 || max(cut.Begin, last) >= b.Shape[axis]) {
			return nil, fmt.Errorf("elements %d to %d are not within axis %d of shape %s", cut.Begin, last, axis, strided.Format(b.Shape))
		}
		if skip += cut.Begin * old[axis]; !cut.Drop {
			shape, strides = append(shape, cut.Count), append(strides, cut.Step*old[axis])
		}
	}
	if shape = append(shape, b.Shape[len(cuts):]...); slices.Contains(shape, 0) {
		skip = 0
	}
	return b.view(b.Type, skip*b.Type.Size, shape, append(strides, old[len(cuts):]...))
}

// Narrow returns a view of the elements from begin up to end along one axis.
func (b *Buffer) Narrow(axis, begin, end int) (*Buffer, error) {
	cuts := make([]Cut, axis, axis+1)
	for before := range cuts {
		cuts[before] = Cut{Count: b.Shape[before], Step: 1}
	}
	return b.Slice(append(cuts, Cut{Begin: begin, Count: end - begin, Step: 1})...)
}

// Permute returns a view whose axis k is the buffer's axes[k]. A negative axis counts from the end.
func (b *Buffer) Permute(axes ...int) (*Buffer, error) {
	rank, order := len(b.Shape), make([]int, 0, len(axes))
	for _, axis := range axes {
		if axis >= -rank && axis < rank && !slices.Contains(order, (axis+rank)%rank) {
			order = append(order, (axis+rank)%rank)
		}
	}
	if len(order) != rank || len(axes) != rank {
		return nil, fmt.Errorf("%s does not name each of the %d axes of shape %s once", strided.Format(axes), rank, strided.Format(b.Shape))
	}
	return b.view(b.Type, 0, strided.Pick(b.Shape, order), strided.Pick(b.Strides(), order))
}

// Broadcast returns a view that repeats the elements to fill a shape, by NumPy's rules. It must only be read.
func (b *Buffer) Broadcast(shape ...int) (*Buffer, error) {
	if !strided.Fills(b.Shape, shape) {
		return nil, fmt.Errorf("shape %s does not broadcast to %s", strided.Format(b.Shape), strided.Format(shape))
	}
	if _, err := elementCount(b.Type, shape); err != nil {
		return nil, err
	}
	return b.view(b.Type, 0, slices.Clone(shape), strided.Stretch(b.Shape, b.Strides(), shape))
}

// view is derived with checks. Strides are nil for contiguous elements.
func (b *Buffer) view(t *cltype.Type, skip int, shape, strides []int) (*Buffer, error) {
	if b.Released() {
		return nil, errReleased
	}
	view := b.derived(t, skip, shape, strides)
	view.PaddedLanes = (b.PaddedLanes || b.Type.Lanes == 3) && t.Lanes == 1 && t.Size == b.Type.Scalar.Size()
	if err := view.settlePadding(); err != nil {
		return nil, err
	}
	return view, nil
}

// derived returns a view that starts skip bytes after the first element, and knows of no padding.
func (b *Buffer) derived(t *cltype.Type, skip int, shape, strides []int) *Buffer {
	view := *b
	view.Type, view.Shape, view.Length = t, shape, strided.Walk{Shape: shape}.Count()
	view.offset, view.strides, view.isView, view.PaddedLanes = b.offset+skip, strides, true, false
	if strides != nil && strided.IsDense(shape, strides) {
		view.strides = nil
	}
	return &view
}
