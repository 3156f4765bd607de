package array

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// checkNumbers fails unless each buffer given is usable here and holds plain numbers. It skips nil.
func (l *Library) checkNumbers(buffers ...*compute.Buffer) error {
	for _, b := range buffers {
		if err := l.checkLanes(b); err != nil {
			return err
		}
		if b != nil && b.HasPadding() {
			return paddingError(b)
		}
	}
	return nil
}

func paddingError(b *compute.Buffer) error {
	return fmt.Errorf("every fourth element is the padding of a %s3, which would enter the result; keep triples in a %[1]s buffer of shape [n, 3]", b.Type.Name)
}

// checkLanes is checkNumbers for operations that can leave out the padding of three-lane vectors.
func (l *Library) checkLanes(buffers ...*compute.Buffer) error {
	for _, b := range buffers {
		if b == nil {
			continue
		}
		if err := b.UsableOn(l.device); err != nil {
			return err
		}
		if err := l.checkType(b.Type); err != nil {
			return err
		}
		if b.HasPadding() && b.FirstLane() != 0 {
			return fmt.Errorf("the view starts within a %s3 and takes in its padding; take the subarray() before as()", b.Type.Name)
		}
	}
	return nil
}

func (l *Library) hasDouble() bool { return l.device.Info().Has("cl_khr_fp64") }

// newResult returns a buffer that an operation will fill. While recording that comes later, so it starts as zeros.
func (l *Library) newResult(t *cltype.Type, shape []int) (*compute.Buffer, error) {
	if l.device.Recording() {
		return l.device.NewBuffer(t, shape...)
	}
	return l.device.NewScratch(t, shape...)
}

func (l *Library) checkType(t *cltype.Type) error {
	switch {
	case formula.IsComplex(t):
		return fmt.Errorf("%s elements are not plain numbers; take their real(), imag() or abs() in a formula, or view their lanes with as(%q)", t.Name, t.Scalar)
	case t.Lanes > 1:
		return fmt.Errorf("%s elements are not plain numbers; as(%q) views a buffer of them lane by lane", t.Name, t.Scalar)
	case t.Lanes == 0:
		return fmt.Errorf("%s elements are not plain numbers", t.Name)
	case t.Scalar == cltype.Double && !l.hasDouble():
		return fmt.Errorf("%s does not support double", l.device.Info().Name)
	}
	return nil
}

// unsigned returns the unsigned integer type of a size.
func unsigned(size int) cltype.Scalar {
	return [...]cltype.Scalar{1: cltype.UChar, 2: cltype.UShort, 4: cltype.UInt, 8: cltype.ULong}[size]
}

// asBits views a buffer as elements that can be moved without looking at them.
func (l *Library) asBits(b *compute.Buffer) (*compute.Buffer, error) {
	if err := b.UsableOn(l.device); err != nil {
		return nil, err
	}
	switch size := b.Type.Size; size {
	case 1, 2, 4, 8:
		return b.As(unsigned(size).Type())
	case 16:
		return b.As(cltype.Builtin("uint4"))
	}
	return nil, fmt.Errorf("elements must take 1, 2, 4, 8 or 16 bytes, but %s takes %d", b.Type.Name, b.Type.Size)
}

// output describes where an operation writes all of its result.
type output struct {
	// given is the caller's buffer. If it is nil, one is made of the type and shape.
	given *compute.Buffer
	elem  *cltype.Type
	shape []int
	// inputs must not change while the operation reads them.
	inputs []*compute.Buffer
}

// produce has write fill the output, as one entry of a recording. It is given a contiguous buffer, and never an empty one.
func (l *Library) produce(kind string, o output, write func(out *compute.Buffer) error) (*compute.Buffer, error) {
	out, err := l.target(o)
	if err != nil {
		return nil, err
	}
	err = l.entry(kind, func() error {
		overlaps := func(input *compute.Buffer) bool { return input.Overlaps(out) }
		switch {
		case out.Length == 0:
			return nil
		case !out.Contiguous() || slices.ContainsFunc(o.inputs, overlaps):
			return l.viaScratch(out, write)
		}
		return write(out)
	})
	return o.kept(out, err)
}

func (l *Library) target(o output) (*compute.Buffer, error) {
	if o.given == nil {
		return l.newResult(o.elem, o.shape)
	}
	length := 1
	for _, size := range o.shape {
		length *= size
	}
	if o.given.Length != length {
		return nil, fmt.Errorf("the result has length %d, but out has length %d", length, o.given.Length)
	}
	return o.given, o.given.UsableOn(l.device)
}

// kept returns out, or frees it after an error if it was made for the operation.
func (o *output) kept(out *compute.Buffer, err error) (*compute.Buffer, error) {
	if err == nil {
		return out, nil
	}
	if o.given == nil {
		out.Release()
	}
	return nil, err
}

// viaScratch has write fill a stand-in for out, and then copies that.
func (l *Library) viaScratch(out *compute.Buffer, write func(*compute.Buffer) error) error {
	scratch, err := l.device.NewScratch(out.Type, out.Shape...)
	if err != nil {
		return err
	}
	defer scratch.Release()
	if err := write(scratch); err != nil {
		return err
	}
	return out.Copy(scratch)
}

// orNull makes a missing buffer a null pointer argument.
func orNull(b *compute.Buffer) any {
	if b == nil {
		return nil
	}
	return b
}

// scalarOf returns the type of a buffer's elements, or fallback for a missing buffer.
func scalarOf(b *compute.Buffer, fallback cltype.Scalar) cltype.Scalar {
	if b == nil {
		return fallback
	}
	return b.Type.Scalar
}
