package array

import (
	"cmp"
	"errors"
	"fmt"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/fourier"
	"kiln/internal/strided"
)

// Transform says which Fourier transform to take.
type Transform struct {
	// Inverse, Half and Norm are as in fourier.Problem.
	Inverse, Half bool
	Norm          fourier.Norm
	// Axes may count from the end. If it is nil, they are the last: one for each of Lengths, else Rank of them.
	Axes []int
	Rank int
	// Lengths has the signal's length along each of the axes, or Length that along the last. Otherwise the input tells.
	Lengths []int
	Length  *int
}

func (how *Transform) name() string {
	return [...]string{"fft", "ifft", "rfft", "irfft"}[bit(how.Inverse)+2*bit(how.Half)]
}

// findAxes resolves a list of distinct axes, and keeps their order.
func findAxes(axes, shape []int) ([]int, error) {
	if _, err := markAxes(axes, shape); err != nil {
		return nil, err
	}
	found := make([]int, len(axes))
	for i, axis := range axes {
		found[i] = (axis + len(shape)) % len(shape)
	}
	return found, nil
}

// problem fills in what the caller left out.
func (how *Transform) problem(x, out *compute.Buffer) (p fourier.Problem, err error) {
	p = fourier.Problem{Shape: x.Shape, Inverse: how.Inverse, Half: how.Half, Norm: how.Norm, RealInput: x.Type.Lanes == 1}
	axes := how.Axes
	for axis := -cmp.Or(len(how.Lengths), how.Rank); how.Axes == nil && axis < 0; axis++ {
		axes = append(axes, axis)
	}
	switch p.Axes, err = findAxes(axes, x.Shape); {
	case err != nil:
		return p, err
	case len(axes) == 0:
		return p, errors.New("there is no axis to transform")
	case how.Lengths != nil && len(how.Lengths) != len(axes):
		return p, fmt.Errorf("n has %d lengths for %d axes", len(how.Lengths), len(axes))
	}
	p.Lengths = strided.Pick(x.Shape, p.Axes)
	if last := len(axes) - 1; how.Half && how.Inverse {
		// Signals of two lengths have half a spectrum of one size, and out may show which is meant.
		p.Lengths[last] = max(0, 2*(p.Lengths[last]-1))
		if out != nil && len(out.Shape) == len(x.Shape) && out.Shape[p.Axes[last]] == p.Lengths[last]+1 {
			p.Lengths[last]++
		}
	}
	if copy(p.Lengths, how.Lengths); how.Length != nil {
		p.Lengths[len(axes)-1] = *how.Length
	}
	return p, nil
}

// precision checks the input's type, and returns that of the arithmetic. It is NumPy's, unless integers go to a given out.
func (t *Transformer) precision(how *Transform, x, out *compute.Buffer) (cltype.Scalar, error) {
	scalar := x.Type.Scalar
	switch {
	case x.Type.Lanes != 1 && (x.Type.Lanes != 2 || scalar != cltype.Float && scalar != cltype.Double):
		return 0, fmt.Errorf("%s elements are neither real numbers nor complex ones, which are float2 or double2", x.Type.Name)
	case x.HasPadding():
		return 0, paddingError(x)
	case out != nil && out.HasPadding():
		return 0, paddingError(out)
	case x.Type.Lanes == 2 && how.Half && !how.Inverse:
		return 0, fmt.Errorf("it takes real numbers, not %s; use fft(), or take real() in a formula", x.Type.Name)
	case scalar == cltype.Half || !scalar.IsFloat() && scalarOf(out, cltype.Double) == cltype.Float:
		return cltype.Float, nil
	case !scalar.IsFloat() && !t.hasDouble():
		return 0, fmt.Errorf("integers are transformed as double, which %s does not support; convert them with float() in a formula", t.device.Info().Name)
	case !scalar.IsFloat():
		return cltype.Double, nil
	}
	return scalar, t.checkType(scalar.Type())
}

// Transform returns a Fourier transform of x, in out if that is not nil. The two may overlap.
func (t *Transformer) Transform(how Transform, x, out *compute.Buffer) (*compute.Buffer, error) {
	if err := x.UsableOn(t.device); err != nil {
		return nil, err
	}
	scalar, err := t.precision(&how, x, out)
	if err != nil {
		return nil, err
	}
	p, err := how.problem(x, out)
	if err != nil {
		return nil, err
	}
	o := output{given: out, elem: complexType(scalar == cltype.Double)}
	if how.Half && how.Inverse {
		o.elem = scalar.Type()
	}
	if o.shape, err = p.ResultShape(); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkSameType(out, o.elem), checkShape(out, o.shape)); err != nil {
		return nil, err
	}
	t.calls++
	return t.produce(how.name(), o, func(out *compute.Buffer) error {
		if x.Length == 0 {
			return out.Fill(make([]byte, out.Type.Size))
		}
		part, err := cropped(&p, x)
		if err != nil {
			return err
		}
		input, err := t.prepare(&p, part, scalar)
		if err != nil {
			return err
		}
		if input != part {
			defer input.Release()
		}
		return t.solve(&p, input, out)
	})
}

// cropped leaves out what a transform along several axes ignores. Padding one axis before cutting another
// could take far more memory than the input or the result.
func cropped(p *fourier.Problem, x *compute.Buffer) (_ *compute.Buffer, err error) {
	for i, axis := range p.Axes {
		if len(p.Axes) > 1 && x.Shape[axis] > p.Lengths[i] {
			if x, err = x.Narrow(axis, 0, p.Lengths[i]); err != nil {
				return nil, err
			}
		}
	}
	p.Shape = x.Shape
	return x, nil
}

// aligned reports whether a kernel can take a contiguous buffer's numbers in pairs.
func aligned(b *compute.Buffer) bool { return b.Region().Offset%(2*b.Type.Scalar.Size()) == 0 }

// prepare returns x, or a copy that passes can read.
func (t *Transformer) prepare(p *fourier.Problem, x *compute.Buffer, scalar cltype.Scalar) (*compute.Buffer, error) {
	elem, realSpectrum := x.Type, p.RealInput && p.Half && p.Inverse
	switch {
	case realSpectrum:
		elem, p.RealInput = complexType(scalar == cltype.Double), false
	case p.RealInput:
		elem = scalar.Type()
	}
	if elem == x.Type && x.Contiguous() && aligned(x) {
		return x, nil
	}
	copied, err := t.device.NewScratch(elem, x.Shape...)
	switch {
	case err != nil:
		return nil, err
	case elem == x.Type:
		err = copied.Copy(x)
	default:
		_, err = t.Expr(copied, []string{scalar.String() + "(", ")"}, []Operand{{Buffer: x}})
	}
	return new(output).kept(copied, err)
}

// solve is Transform for contiguous buffers of the right types.
func (t *Transformer) solve(p *fourier.Problem, x, out *compute.Buffer) error {
	switch {
	case x.Region() == out.Region():
		p.Overlap = fourier.Identical
	case x.Overlaps(out):
		p.Overlap = fourier.Partial
	}
	plan, err := t.plan(p, x.Type.Scalar == cltype.Double)
	if err != nil {
		return err
	}
	if plan.CopiesBack || !aligned(out) {
		return t.viaScratch(out, func(scratch *compute.Buffer) error { return t.execute(plan, x, scratch) })
	}
	return t.execute(plan, x, out)
}
