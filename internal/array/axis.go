package array

import (
	"cmp"
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/strided"
)

// findAxis checks an axis, which counts from the end if it is negative.
func findAxis(axis int, shape []int) (int, error) {
	if rank := len(shape); axis >= -rank && axis < rank {
		return (axis + rank) % rank, nil
	}
	return 0, fmt.Errorf("there is no axis %d in shape %s", axis, strided.Format(shape))
}

// markAxes says for each axis whether it is among those given, where nil stands for all.
func markAxes(axes, shape []int) ([]bool, error) {
	marked := slices.Repeat([]bool{axes == nil}, len(shape))
	for _, given := range axes {
		axis, err := findAxis(given, shape)
		if err != nil {
			return nil, err
		}
		if marked[axis] {
			return nil, fmt.Errorf("%s names axis %d twice", strided.Format(axes), axis)
		}
		marked[axis] = true
	}
	return marked, nil
}

// block is a shape as seen from one axis: what comes before it, the axis, and what comes after.
type block struct{ outer, n, inner int }

func blockAt(shape []int, axis int) block {
	return block{countOf(shape[:axis]), shape[axis], countOf(shape[axis+1:])}
}

func countOf(shape []int) int { return strided.Walk{Shape: shape}.Count() }

// checkShape fails if out has as many axes as the result, but other sizes. Axes of one element do not count,
// and a flat buffer takes any shape.
func checkShape(out *compute.Buffer, shape []int) error {
	if out == nil {
		return nil
	}
	long := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 })
	}
	if has, wanted := long(out.Shape), long(shape); len(has) > 1 && len(wanted) > 1 && !slices.Equal(has, wanted) {
		return fmt.Errorf("the result has shape %s, but out has shape %s", strided.Format(shape), strided.Format(out.Shape))
	}
	return nil
}

// isPair reports whether a type holds complex numbers.
func isPair(t *cltype.Type) bool {
	return t.Lanes == 2 && (t.Scalar == cltype.Float || t.Scalar == cltype.Double)
}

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
	if !isPair(out.Type) {
		return nil, nil, fmt.Errorf("the result is complex, but out is %s", out.Type.Name)
	}
	outLanes, err = lanesOf(out)
	return lanes, outLanes, err
}

// assign stores x in out, broadcast and converted.
func (l *Library) assign(out, x *compute.Buffer) error {
	_, err := l.Expr(out, []string{"", ""}, []Operand{{Buffer: x}})
	return err
}

// temporaries makes the views and scratch buffers of one operation. It keeps the first error, after which it gives nil.
type temporaries struct {
	made []*compute.Buffer
	err  error
}

func (t *temporaries) release() {
	for _, b := range t.made {
		b.Release()
	}
}

// keep notes a result for release.
func (t *temporaries) keep(b *compute.Buffer, err error) *compute.Buffer {
	if t.err = cmp.Or(t.err, err); err != nil {
		return nil
	}
	if t.made = append(t.made, b); t.err != nil {
		return nil
	}
	return b
}

func (t *temporaries) scratch(d *compute.Device, elem *cltype.Type, shape ...int) *compute.Buffer {
	if t.err != nil {
		return nil
	}
	return t.keep(d.NewScratch(elem, shape...))
}

// copyOf returns a contiguous copy.
func (t *temporaries) copyOf(x *compute.Buffer) *compute.Buffer {
	if t.err != nil {
		return nil
	}
	b := t.scratch(x.Device(), x.Type, x.Shape...)
	if b != nil {
		b.PaddedLanes, t.err = x.PaddedLanes, b.Copy(x)
	}
	return b
}

// contiguous returns x itself if it can.
func (t *temporaries) contiguous(x *compute.Buffer) *compute.Buffer {
	if t.err == nil && x.Contiguous() {
		return x
	}
	return t.copyOf(x)
}

// reshaped returns a view in another shape, or else a copy.
func (t *temporaries) reshaped(x *compute.Buffer, shape ...int) *compute.Buffer {
	if t.err != nil {
		return nil
	}
	if view, err := x.Reshape(shape...); err == nil {
		return view
	}
	if x = t.copyOf(x); t.err != nil {
		return nil
	}
	return t.keep(x.Reshape(shape...))
}
