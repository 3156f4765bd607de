// Package fourier plans discrete Fourier transforms, and writes their kernels and tables. It knows no device.
//
// A transform along one axis is one pass over memory, or a few of Stockham's algorithm if its lines
// are too long for a work-group. A length with a large prime factor becomes a convolution, after Bluestein.
package fourier

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// MaxLength is the longest axis. Positions along its padded form still fit 32 bits.
const MaxLength = 1 << 30

// Problem is a transform of a contiguous array.
type Problem struct {
	Shape []int
	// Axes are distinct, and Lengths has the signal's length along each. The input is cut or padded with zeros to fit.
	Axes, Lengths []int
	Inverse       bool
	// RealInput says that the input has no imaginary parts.
	RealInput bool
	// Half says that the signal is real, and that its spectrum along the last of Axes has no negative frequencies.
	Half bool
	Norm Norm
	// Overlap says how the result's memory meets the input's.
	Overlap Overlap
}

// Norm says which direction divides by the length.
type Norm uint8

// The norms, under NumPy's names. Ortho divides both directions by the square root.
const (
	Backward Norm = iota
	Ortho
	Forward
)

// Overlap is how two arrays share memory.
type Overlap uint8

// The kinds of overlap.
const (
	Apart Overlap = iota
	Identical
	Partial
)

// Form is how an array in memory stands for the complex numbers that a pass transforms.
type Form uint8

// The forms. kernels/ends.cl has the same numbers.
const (
	Complex Form = iota
	Real
	// Hermitian is a spectrum without its negative frequencies.
	Hermitian
	// Folded is half the spectrum of a real signal, where the pass transforms that signal's pairs as complex numbers.
	Folded
	// Paired is the transform of such pairs, where the pass wants half the spectrum of the signal.
	Paired
)

// End is the array that a pass reads or writes.
type End struct {
	Place Place
	Form  Form
	// Extent is the array's size along the axis. Positions from Count on are read as zero, and not written.
	Extent, Count int
	// Conjugate turns a forward transform into an inverse one.
	Conjugate bool
	// Factor multiplies each position as it is read, or its conjugate as it is written.
	Factor Table
}

// Pass is one launch. It sees its arrays as [Outer, Extent, Inner], and does a step of a transform of Length
// along the middle: transforms of Size points, after passes whose sizes multiply to Done.
type Pass struct {
	Outer, Inner       int
	Length, Size, Done int
	// Period is the length of the transform that was asked for, which a convolution pads to Length.
	Period  int
	In, Out End
	Scale   float64
	// Backwards starts with the last lines, which the pass before has left in the cache.
	Backwards bool
}

// Plan is the passes of a transform.
type Plan struct {
	Passes []Pass
	// Scratch is how many complex numbers each scratch array holds.
	Scratch [Places - FirstScratch]int
	// CopiesBack says that the one pass cannot write where it reads, so its result must be copied there.
	CopiesBack bool
}

// ResultShape checks the lengths, and returns the shape of the result.
func (p *Problem) ResultShape() ([]int, error) {
	shape := slices.Clone(p.Shape)
	for i, axis := range p.Axes {
		if shape[axis] = p.Lengths[i]; shape[axis] < 1 || shape[axis] > MaxLength {
			return nil, fmt.Errorf("the length along axis %d would be %d, but it must be from 1 to 2^30", axis, shape[axis])
		}
	}
	if last := p.Axes[len(p.Axes)-1]; p.Half && !p.Inverse {
		shape[last] = shape[last]/2 + 1
	}
	return shape, nil
}

// AppendKey appends bytes that no other problem has.
func (p *Problem) AppendKey(key []byte) []byte {
	key = append(key, byte(bit(p.Inverse)), byte(bit(p.RealInput)), byte(bit(p.Half)), byte(p.Norm), byte(p.Overlap), byte(len(p.Shape)))
	for _, list := range [...][]int{p.Shape, p.Axes, p.Lengths} {
		for _, n := range list {
			key = binary.AppendUvarint(key, uint64(n))
		}
	}
	return key
}

// Plan returns the passes for a problem whose lengths are valid and whose input is not empty.
func (d Device) Plan(p *Problem) Plan {
	var plan Plan
	shape, last := slices.Clone(p.Shape), len(p.Axes)-1
	for step := range p.Axes {
		// Real numbers decide the order. Otherwise the last axis comes next to the spectrum, where a filter finds it in the cache.
		i := last - step
		if p.Half && p.Inverse || !p.Inverse && !p.RealInput {
			i = step
		}
		axis, n := p.Axes[i], p.Lengths[i]
		whole := Pass{
			Outer: product(shape[:axis]), Inner: product(shape[axis+1:]), Length: n, Period: n, Scale: p.scale(n),
			In:  End{Extent: shape[axis], Count: min(shape[axis], n), Conjugate: p.Inverse},
			Out: End{Extent: n, Count: n, Conjugate: p.Inverse},
		}
		if step == 0 && p.RealInput {
			whole.In.Form = Real
		}
		switch shape[axis] = n; {
		case !p.Half || i != last:
			plan.Passes = d.appendAny(plan.Passes, whole)
		case p.Inverse:
			plan.Passes = d.appendToReal(plan.Passes, whole)
		default:
			plan.Passes, shape[axis] = d.appendFromReal(plan.Passes, whole), n/2+1
		}
	}
	// The last pass ends where the next kernel is likely to start.
	for i := range plan.Passes {
		plan.Passes[i].Backwards = (len(plan.Passes)-i)%2 == 1 && !d.Serial
	}
	plan.place(p.Overlap, p.Half && p.Inverse)
	return plan
}

func (p *Problem) scale(n int) float64 {
	switch {
	case p.Norm == Ortho:
		return 1 / math.Sqrt(float64(n))
	case p.Inverse == (p.Norm == Backward):
		return 1 / float64(n)
	}
	return 1
}

// appendFromReal takes neighbours as one complex number where it can, which halves the work.
func (d Device) appendFromReal(passes []Pass, whole Pass) []Pass {
	n, half := whole.Length, whole.Length/2
	whole.Out.Extent, whole.Out.Count = half+1, half+1
	if n%2 != 0 || whole.Inner != 1 || whole.In.Extent%2 != 0 || whole.In.Count != n {
		return d.appendAny(passes, whole)
	}
	whole.Length, whole.Period, whole.Scale = half, half, whole.Scale/2
	whole.In = End{Extent: whole.In.Extent / 2, Count: half}
	if d.smooth(half) && len(d.split(&whole)) == 1 {
		whole.Out.Form = Folded
		return d.appendAny(passes, whole)
	}
	separate := whole
	separate.Length, separate.Size, separate.Done, separate.In = half+1, 1, 1, End{Form: Paired, Extent: half, Count: half}
	whole.Out, whole.Scale = End{Extent: half, Count: half}, 1
	return append(d.appendAny(passes, whole), separate)
}

func (d Device) appendToReal(passes []Pass, whole Pass) []Pass {
	n, half := whole.Length, whole.Length/2
	if n%2 != 0 || whole.Inner != 1 || whole.In.Count <= half {
		whole.In.Form, whole.Out.Form = Hermitian, Real
		return d.appendAny(passes, whole)
	}
	whole.Length, whole.Period, whole.Out.Extent, whole.Out.Count = half, half, half, half
	whole.In.Form, whole.In.Count = Folded, half
	return d.appendAny(passes, whole)
}

// appendAny adds a complex transform of any length.
func (d Device) appendAny(passes []Pass, whole Pass) []Pass {
	if d.smooth(whole.Length) {
		return d.appendSmooth(passes, whole)
	}
	n, padded := whole.Length, paddedLength(2*whole.Length-1)
	whole.Length = padded
	there, back, chirp := whole, whole, Table{Kind: Chirp, Order: n, Length: padded}
	there.In.Factor, back.Out.Factor = chirp, chirp
	back.In, there.Out, there.Scale = End{Extent: padded, Count: padded}, End{Extent: padded, Count: padded}, 1
	there.Out.Factor = Table{Kind: Filter, Order: n, Length: padded}
	return d.appendSmooth(d.appendSmooth(passes, there), back)
}

// appendSmooth adds a transform whose length has only factors that kernels have butterflies for.
func (d Device) appendSmooth(passes []Pass, whole Pass) []Pass {
	done, between := 1, End{Extent: whole.Length, Count: whole.Length}
	for _, size := range d.split(&whole) {
		pass := whole
		if pass.Size, pass.Done = size, done; done > 1 {
			pass.In = between
		}
		if done *= size; done < whole.Length {
			pass.Out, pass.Scale = between, 1
		}
		passes = append(passes, pass)
	}
	return passes
}

// Lines is how many transforms of Size points the pass does.
func (p *Pass) Lines() int { return p.Outer * p.Inner * (p.Length / p.Size) }

// Roots is the table of the factors that join this pass to the ones before it, or fold a spectrum.
func (p *Pass) Roots() Table {
	switch {
	case p.Done > 1:
		return Table{Kind: Roots, Order: p.Done * p.Size}
	case p.In.Form == Folded || p.In.Form == Paired || p.Out.Form == Folded:
		return Table{Kind: Roots, Order: 2 * p.Period}
	}
	return Table{}
}
