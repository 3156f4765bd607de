package array

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// Value is one number on the host.
type Value struct {
	Type  cltype.Scalar
	Bytes [8]byte
}

// Reduction names a built-in way to reduce a buffer to one number.
type Reduction string

// The reductions of one buffer.
const (
	Sum    Reduction = "sum"
	Min    Reduction = "min"
	Max    Reduction = "max"
	Argmin Reduction = "argmin"
	Argmax Reduction = "argmax"
)

// Reduce reduces x into the one element of out or, if that is nil, waits and returns the result.
func (l *Library) Reduce(kind Reduction, x, out *compute.Buffer) (Value, error) {
	if err := cmp.Or(l.checkLanes(x), l.checkNumbers(out)); err != nil {
		return Value{}, err
	}
	t := x.Type.Scalar
	r := reduction{kind: kind, x: x, total: formula.Computed(t)}
	switch kind {
	case Sum:
		r.total, r.initial = summed(t, out), &Value{}
	case Argmin, Argmax:
		r.total = cltype.Long
		if to := scalarOf(out, cltype.Long); x.Length > 0 && !holdsIndex(to, x.Length-1) {
			return Value{}, fmt.Errorf("out is %s, which cannot hold every index below %d", to, x.Length)
		}
	}
	return l.finish(string(kind), r, out)
}

func holdsIndex(t cltype.Scalar, index int) bool {
	if t.IsFloat() {
		return bits.Len(uint(index)) <= precision(t)
	}
	return t.PutInt(make([]byte, 8), int64(index)) == nil
}

// precision is the number of bits in a floating type's significand, and 0 for an integer type.
func precision(t cltype.Scalar) int {
	return [...]int{cltype.Half: 11, cltype.Float: 24, cltype.Double: 53}[t]
}

// summed is the type in which elements add up: 64 bits for integers, and double if either side is.
func summed(t cltype.Scalar, out *compute.Buffer) cltype.Scalar {
	switch {
	case t.IsFloat():
		return max(t, cltype.Float, scalarOf(out, t))
	case t.IsSigned():
		return cltype.Long
	}
	return cltype.ULong
}

// Dot is Reduce for the sum of the products of two buffers' elements.
func (l *Library) Dot(x, y, out *compute.Buffer) (Value, error) {
	if err := cmp.Or(l.checkLanes(x, y), l.checkNumbers(out)); err != nil {
		return Value{}, err
	}
	if x.Length != y.Length {
		return Value{}, fmt.Errorf("the lengths differ: %d and %d", x.Length, y.Length)
	}
	t, err := formula.Promote(x.Type.Scalar, y.Type.Scalar)
	if err != nil {
		return Value{}, err
	}
	return l.finish("dot", reduction{kind: Sum, x: x, y: y, total: summed(t, out), initial: &Value{}}, out)
}

// Fold is Reduce for an associative expression in a and b. initial, if given, comes before the first element.
func (l *Library) Fold(x *compute.Buffer, text string, initial *formula.Number, out *compute.Buffer) (Value, error) {
	if err := cmp.Or(l.checkLanes(x), l.checkNumbers(out)); err != nil {
		return Value{}, err
	}
	t := formula.Computed(x.Type.Scalar)
	f, err := l.formula([]string{text}, []string{"a", "b"}, []Operand{{Buffer: x}, {Buffer: x}}, t)
	if err != nil {
		return Value{}, err
	}
	r := reduction{x: x, total: t, custom: f}
	if initial != nil {
		r.initial = &Value{}
		if err := initial.Put(r.initial.Bytes[:], t); err != nil {
			return Value{}, fmt.Errorf("initial: %w", err)
		}
	}
	return l.finish("reduce", r, out)
}

var (
	errEmpty    = errors.New("the buffer is empty, so there is no result")
	errNeedsOut = errors.New("no number can be returned while recording, because nothing runs until the command buffer does; pass {out}, a buffer of one element")
)

// finish delivers a reduction's result.
func (l *Library) finish(kind string, r reduction, out *compute.Buffer) (result Value, err error) {
	switch {
	case r.x.Length == 0 && r.initial == nil:
		return result, errEmpty
	case out == nil && l.device.Recording():
		return result, errNeedsOut
	}
	o := output{given: out, elem: r.total.Type(), shape: []int{1}}
	// Only the last pass writes out, once its one group has read everything, so the input may overlap it.
	written, err := l.produce(kind, o, func(out *compute.Buffer) error {
		if r.x.Length == 0 {
			return l.storeInitial(r, out)
		}
		return l.reduce(r, out)
	})
	if err != nil || out != nil {
		return result, err
	}
	defer written.Release()
	result.Type = r.total
	err = written.Read(result.Bytes[:r.total.Size()], 0)
	return result, err
}

// storeInitial passes the initial value through a buffer, so that it is converted like any result.
func (l *Library) storeInitial(r reduction, out *compute.Buffer) error {
	initial, err := l.device.BufferFrom(r.total.Type(), r.initial.Bytes[:r.total.Size()], 1)
	if err != nil {
		return err
	}
	defer initial.Release()
	return l.reduce(reduction{kind: Max, x: initial, total: r.total}, out)
}
