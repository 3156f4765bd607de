package array

import (
	"cmp"
	"fmt"
	"math"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
	"kiln/internal/fourier"
)

// Frequencies returns the frequency of each point of the spectrum of n samples, or of only its first half.
func (l *Library) Frequencies(t *cltype.Type, n int, spacing float64, half bool) (*compute.Buffer, error) {
	unit := 1 / (float64(n) * spacing)
	switch {
	case t != cltype.Float.Type() && t != cltype.Double.Type():
		return nil, fmt.Errorf("frequencies are float or double, not %s", t.Name)
	case n < 1 || n > fourier.MaxLength:
		return nil, fmt.Errorf("the length is %d, but it must be from 1 to 2^30", n)
	case math.IsInf(unit, 0) || math.IsNaN(unit) || unit == 0:
		return nil, fmt.Errorf("the spacing must be finite and not 0, but it is %v", spacing)
	}
	if err := l.checkType(t); err != nil {
		return nil, err
	}
	length, positive := n, (n+1)/2
	if half {
		length, positive = n/2+1, n
	}
	out, err := l.newResult(t, []int{length})
	if err != nil {
		return nil, err
	}
	whole := func(n int) Operand { return Operand{Number: formula.Whole(false, uint64(n))} }
	_, err = l.Expr(out, []string{t.Name + "(i < ", " ? i : i - ", ") * ", ""}, []Operand{whole(positive), whole(n), {Number: formula.Number{Value: unit}}})
	return new(output).kept(out, err)
}

// Shift moves the first element along each of some axes to the middle or, if back is set, the middle one to the start.
// Nil axes stand for all. The result is in out if that is not nil.
func (l *Library) Shift(x *compute.Buffer, axes []int, back bool, out *compute.Buffer) (*compute.Buffer, error) {
	found, err := findAxes(axes, x.Shape)
	if err := cmp.Or(l.checkMovable(x), err, checkSameType(out, x.Type), checkShape(out, x.Shape)); err != nil {
		return nil, err
	}
	for axis := 0; axes == nil && axis < len(x.Shape); axis++ {
		found = append(found, axis)
	}
	o := output{given: out, elem: x.Type, shape: x.Shape, inputs: []*compute.Buffer{x}}
	return l.produce([...]string{"fftshift", "ifftshift"}[bit(back)], o, func(out *compute.Buffer) error {
		to, err := out.Reshape(x.Shape...)
		if err != nil {
			return err
		}
		return shift(to, x, found, back)
	})
}

// shift copies each corner of an array to the opposite one.
func shift(to, from *compute.Buffer, axes []int, back bool) error {
	// Each axis doubles the number of copies, so past this many they go in rounds.
	const together = 4
	if len(axes) == 0 {
		return to.Copy(from)
	}
	if len(axes) > together {
		between, err := to.Device().NewScratch(to.Type, to.Shape...)
		if err != nil {
			return err
		}
		if err = shift(between, from, axes[:together], back); err == nil {
			err = shift(to, between, axes[together:], back)
		}
		between.Release()
		return err
	}
	n := from.Shape[axes[0]]
	by := (n + bit(back)) / 2
	for _, part := range [][3]int{{by, 0, n - by}, {0, n - by, by}} {
		target, err := to.Narrow(axes[0], part[0], part[0]+part[2])
		source, err2 := from.Narrow(axes[0], part[1], part[1]+part[2])
		if err = cmp.Or(err, err2); err == nil && part[2] > 0 {
			err = shift(target, source, axes[1:], back)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
