package npy

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
)

// run is count elements that lie dstStep and srcStep bytes apart.
type run struct {
	dst, src         []byte
	dstStep, srcStep int
	count            int
}

func (r run) at(i int) (dst, src []byte) { return r.dst[i*r.dstStep:], r.src[i*r.srcStep:] }

// converter rewrites a run in another layout. It may change the source, and leaves padding as it was.
type converter func(run) error

func newConverter(to, from *layout) (converter, error) {
	switch _, inner := from.dimensions(); {
	case inner.foreign != nil:
		return nil, inner.foreign
	case sameBytes(to, from):
		return func(r run) error { r.copy(to.size); return nil }, nil
	case to.scalar != cltype.None && from.scalar != cltype.None:
		return func(r run) error { return r.convertScalars(to, from) }, nil
	case to.elem != nil && to.length == from.length:
		return arrayConverter(to, from)
	case to.fields != nil && from.fields != nil:
		return recordConverter(to, from)
	}
	return nil, fmt.Errorf("%s cannot be read as %s", from, to)
}

func arrayConverter(to, from *layout) (converter, error) {
	each, err := newConverter(to.elem, from.elem)
	dstStep, srcStep := to.elem.size, from.elem.size
	return func(r run) error {
		if r.dstStep == to.length*dstStep && r.srcStep == to.length*srcStep {
			return each(run{r.dst, r.src, dstStep, srcStep, r.count * to.length})
		}
		for i := range to.length {
			if err := each(run{r.dst[i*dstStep:], r.src[i*srcStep:], r.dstStep, r.srcStep, r.count}); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// recordConverter matches fields by name.
func recordConverter(to, from *layout) (converter, error) {
	stored := map[string]field{}
	for _, f := range from.fields {
		stored[f.name] = f
	}
	steps := make([]converter, len(to.fields))
	for i, f := range to.fields {
		source, found := stored[f.name]
		if !found {
			return nil, fmt.Errorf("the records have no field %q", f.name)
		}
		var err error
		if steps[i], err = newConverter(f.layout, source.layout); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.name, err)
		}
	}
	return func(r run) error {
		for i, f := range to.fields {
			if err := steps[i](run{r.dst[f.offset:], r.src[stored[f.name].offset:], r.dstStep, r.srcStep, r.count}); err != nil {
				return fmt.Errorf("field %s: %w", f.name, err)
			}
		}
		return nil
	}, nil
}

func (r run) copy(size int) {
	for i := range r.count {
		dst, src := r.at(i)
		copyItem(dst, src, size)
	}
}

// copyItem spares the usual sizes a call to memmove.
func copyItem(dst, src []byte, size int) {
	switch size {
	case 4:
		*(*[4]byte)(dst) = [4]byte(src)
	case 8:
		*(*[8]byte)(dst) = [8]byte(src)
	default:
		copy(dst[:size], src)
	}
}

func (r run) swap(size int) {
	if r.swapDense(size) {
		return
	}
	for i := range r.count {
		dst, src := r.at(i)
		copy(dst[:size], src)
		slices.Reverse(dst[:size])
	}
}

func (r run) convertScalars(to, from *layout) error {
	if from.swapped && to.scalar == from.scalar {
		r.swap(from.size)
		return nil
	}
	if from.swapped {
		run{r.src, r.src, r.srcStep, r.srcStep, r.count}.swap(from.size)
	}
	for i := r.narrowDense(to.scalar, from.scalar); i < r.count; i++ {
		dst, src := r.at(i)
		if err := to.scalar.Put(dst, from.scalar, src); err != nil {
			return err
		}
	}
	return nil
}
