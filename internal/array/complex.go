package array

import (
	"cmp"
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

func pairOf(t cltype.Scalar) *cltype.Type { return cltype.Builtin(t.String() + "2") }

// lanesOf views vectors as scalars, along one more axis.
func lanesOf(x *compute.Buffer) (*compute.Buffer, error) {
	x, err := x.Reshape(append(slices.Clip(x.Shape), 1)...)
	if err != nil {
		return nil, err
	}
	return x.As(x.Type.Scalar.Type())
}

// complexLanes is lanesOf for an operation's complex input and its out, which may be nil.
func complexLanes(x, out *compute.Buffer) (lanes, outLanes *compute.Buffer, err error) {
	if lanes, err = lanesOf(x); err != nil || out == nil {
		return lanes, nil, err
	}
	if !formula.IsComplex(out.Type) {
		return nil, nil, fmt.Errorf("the result is complex, but out is %s", out.Type.Name)
	}
	outLanes, err = lanesOf(out)
	return lanes, outLanes, err
}

// checkArithmetic is checkNumbers for operations that also take complex numbers.
func (l *Library) checkArithmetic(buffers ...*compute.Buffer) error {
	for _, b := range buffers {
		if b != nil && formula.IsComplex(b.Type) {
			if err := cmp.Or(b.UsableOn(l.device), l.checkType(b.Type.Scalar.Type())); err != nil {
				return err
			}
		} else if err := l.checkNumbers(b); err != nil {
			return err
		}
	}
	return nil
}

// complexDot adds the products as they are, with no conjugate.
func (l *Library) complexDot(x, y, out *compute.Buffer) (result *compute.Buffer, err error) {
	err = l.entry("dot", func() error {
		products, err := l.Expr(nil, []string{"", " * ", ""}, []Operand{{Buffer: x}, {Buffer: y}})
		if err != nil {
			return err
		}
		defer products.Release()
		result, err = l.ReduceAlong(Reducing{Kind: Sum}, products, out)
		return err
	})
	return result, err
}

// complexSpread adds the variances of the real and the imaginary parts. r is their reduction.
func (l *Library) complexSpread(r reduction, reduced []bool, out *compute.Buffer) error {
	var held temporaries
	defer held.release()
	parts, text := held.scratch(l.device, pairOf(r.total), out.Shape...), []string{"(real(", ") + imag(", "))"}
	if held.err != nil {
		return held.err
	}
	if r.kind == Std {
		r.kind, text[0] = Variance, "sqrt"+text[0]
	}
	lanes, err := lanesOf(parts)
	if err == nil {
		err = l.reduceAxes(r, reduced, lanes)
	}
	if err == nil {
		_, err = l.Expr(out, text, []Operand{{Buffer: parts}, {Buffer: parts}})
	}
	return err
}

// realFactors returns real matrices whose product is the lanes of a complex one. The left has the lanes of a.
// The right has two rows for each of b: the lanes of that, and those of i times it.
func (l *Library) realFactors(held *temporaries, a, b *compute.Buffer, t *cltype.Type) (left, right *compute.Buffer) {
	rank := len(b.Shape)
	right = held.scratch(l.device, t, slices.Insert(slices.Clone(b.Shape), rank-1, 2)...)
	b = held.reshaped(held.converted(l, b, t), slices.Insert(slices.Clone(b.Shape), rank-1, 1)...)
	if left = held.contiguous(held.converted(l, a, t)); held.err != nil {
		return nil, nil
	}
	plain, turned := held.keep(right.Narrow(rank-1, 0, 1)), held.keep(right.Narrow(rank-1, 1, 2))
	if held.err != nil {
		return nil, nil
	}
	_, err := l.Expr(turned, []string{"complex(-imag(", "), real(", "))"}, []Operand{{Buffer: b}, {Buffer: b}})
	held.err = cmp.Or(err, plain.Copy(b))
	shape := slices.Concat(b.Shape[:rank-2], []int{2 * b.Shape[rank-2], 2 * b.Shape[rank]})
	return held.keep(left.As(t.Scalar.Type())), held.reshaped(held.keep(right.As(t.Scalar.Type())), shape...)
}
