package compute

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
)

// HasPadding reports whether the buffer holds three-lane vectors, or lanes of them that take in a fourth.
func (b *Buffer) HasPadding() bool {
	return b.Type.Lanes == 3 || b.PaddedLanes && b.FirstLane()+b.Length > 3
}

// FirstLane is the lane at which a view with PaddedLanes starts.
func (b *Buffer) FirstLane() int { return b.offset / b.Type.Scalar.Size() % 4 }

// settlePadding decides whether a new view of lanes has padding. If it has, that must still be every fourth element.
func (b *Buffer) settlePadding() error {
	if !b.PaddedLanes || b.Contiguous() {
		return nil
	}
	lanes, inOrder, step := uint8(1)<<b.FirstLane(), true, 1
	for axis, size := range slices.Backward(b.Shape) {
		for range min(size, 4) - 1 {
			turned := lanes << (b.strides[axis] & 3)
			lanes |= (turned | turned>>4) & 15
		}
		inOrder, step = inOrder && (size == 1 || (b.strides[axis]-step)%4 == 0), step*size
	}
	if b.PaddedLanes = lanes&8 != 0; b.PaddedLanes && !inOrder {
		return fmt.Errorf("the view would mix the padding of %s3 with its data; leave the fourth lane out, or start from as(\"%[1]s4\")", b.Type.Name)
	}
	return nil
}

// ReadValues is Read with zeros for the padding of three-lane vectors, where kernels may store anything.
func (b *Buffer) ReadValues(into []byte, offset int) error {
	err := b.Read(into, offset)
	if err == nil {
		b.clearPadding(into, offset)
	}
	return err
}

func (b *Buffer) clearPadding(into []byte, offset int) {
	if !b.HasPadding() {
		return
	}
	size := b.Type.Scalar.Size()
	for at := 3*size - (b.offset+offset)%(4*size); at < len(into); at += 4 * size {
		clear(into[at : at+size])
	}
}

// CheckTriples fails if taking the buffer's bytes for elements of type t could mix up packed and padded triples.
func (b *Buffer) CheckTriples(t *cltype.Type) error {
	if b.Type.Lanes == 3 && t.Lanes != 3 && t.Scalar != cltype.None {
		return fmt.Errorf("%s has a fourth lane of padding, which would be taken for data; as(\"%s4\") shows all four lanes", b.Type.Name, b.Type.Scalar)
	}
	if t.Lanes == 3 && b.mayBePacked() {
		return b.packedError(t)
	}
	return nil
}

// mayBePacked reports whether the buffer could be triples of scalars, and nothing says that it comes in fours.
func (b *Buffer) mayBePacked() bool {
	inFours := b.PaddedLanes || len(b.Shape) > 1 && b.Shape[len(b.Shape)-1] == 4
	return b.Type.Lanes == 1 && !inFours && b.Length > 0 && b.Length%3 == 0
}

func (b *Buffer) packedError(wanted *cltype.Type) error {
	return fmt.Errorf("%s of shape %v may be packed triples, but %s takes four lanes each; use vload3 on a %s pointer, or give padded data the shape [n, 4]",
		b.Type.Name, b.Shape, wanted.Name, wanted.Scalar)
}
