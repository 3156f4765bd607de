package array

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// MaxBins is the most bins in a histogram.
const MaxBins = 1 << 24

// Bins divides a range evenly. Each bin has its lower edge, and the last its upper edge too.
type Bins struct {
	Count int
	// Range is the least and the greatest value to count. If it is nil, the data's are found.
	Range *[2]float64
}

// Histogram counts the elements of x in each bin, in out if that is not nil.
func (l *Library) Histogram(x *compute.Buffer, bins Bins, out *compute.Buffer) (*compute.Buffer, error) {
	if err := l.checkNumbers(x, out); err != nil {
		return nil, err
	}
	if bins.Count < 1 || bins.Count > MaxBins {
		return nil, fmt.Errorf("there are 1 to %d bins, not %d", MaxBins, bins.Count)
	}
	counter := countType(x.Length)
	if t := scalarOf(out, counter); t.IsFloat() || t.Size() < 4 || !holdsIndex(t, x.Length) {
		return nil, fmt.Errorf("out is %s; counts of up to %d need %s", t, x.Length, counter)
	}
	low, high, err := l.histogramRange(x, bins.Range)
	if err != nil {
		return nil, err
	}
	o := output{given: out, elem: counter.Type(), shape: []int{bins.Count}, inputs: []*compute.Buffer{x}}
	return l.produce("histogram", o, func(out *compute.Buffer) error {
		if err := out.Fill(make([]byte, out.Type.Size)); err != nil || x.Length == 0 {
			return err
		}
		var held temporaries
		defer held.release()
		if x = held.contiguous(x); held.err != nil {
			return held.err
		}
		return l.count(x, newEdges(formula.Computed(x.Type.Scalar), low, high, bins.Count), out)
	})
}

func (l *Library) histogramRange(x *compute.Buffer, given *[2]float64) (low, high float64, err error) {
	whose := "the"
	switch {
	case given != nil:
		low, high = given[0], given[1]
	case l.device.Recording():
		return 0, 0, errors.New("the data's range cannot be read while recording; pass {range: [low, high]}")
	case x.Length > 0:
		least, minErr := l.Reduce(Min, x, nil)
		greatest, maxErr := l.Reduce(Max, x, nil)
		if minErr != nil || maxErr != nil {
			return 0, 0, cmp.Or(minErr, maxErr)
		}
		low, high, whose = least.Type.Float(least.Bytes[:]), greatest.Type.Float(greatest.Bytes[:]), "the data's"
		// A 64-bit integer may have been rounded inwards.
		if wide := !least.Type.IsFloat(); wide && max(-low, high) > cltype.MaxSafeInteger {
			low, high = math.Nextafter(low, math.Inf(-1)), math.Nextafter(high, math.Inf(1))
		}
	}
	switch width := high - low; {
	case math.IsNaN(width) || math.IsInf(width, 0):
		return 0, 0, fmt.Errorf("%s range, %g to %g, is not finite; pass {range: [low, high]} with finite ends", whose, low, high)
	case width < 0:
		return 0, 0, fmt.Errorf("the range, %g to %g, runs backwards", low, high)
	case width == 0:
		return low - 0.5, high + 0.5, nil
	}
	return low, high, nil
}

// edges are bins in terms of an element type, so that the device compares exactly.
type edges struct {
	t cltype.Scalar
	// least has the least element of each bin. It ends early where the type's range does.
	least []byte
	top   [8]byte
	// The bin of a value is near (value - origin) * scale.
	origin, scale float64
}

func newEdges(t cltype.Scalar, low, high float64, count int) *edges {
	step := (high - low) / float64(count)
	e := &edges{t: t, origin: low, scale: 1 / step}
	if putNearest(e.top[:], t, high, math.Floor) < 0 {
		return e
	}
	for bin := range count {
		var edge [8]byte
		// The conversion keeps the product from being fused into the sum.
		if putNearest(edge[:], t, float64(float64(bin)*step)+low, math.Ceil) > 0 {
			break
		}
		e.least = append(e.least, edge[:t.Size()]...)
	}
	return e
}

// putNearest stores the t that is nearest to value, after round if t is an integer type.
// It returns -1 or 1 if the value is below or above all such integers.
func putNearest(dst []byte, t cltype.Scalar, value float64, round func(float64) float64) (beyond int) {
	width := 8*t.Size() - bit(t.IsSigned())
	end := math.Ldexp(1, width)
	// None of these can fail, as each value is in range.
	switch whole := round(value); {
	case t == cltype.Double:
		_ = t.PutFloat(dst, value)
	case t == cltype.Float:
		_ = t.PutFloat(dst, min(max(value, -math.MaxFloat32), math.MaxFloat32))
	case whole >= end:
		_ = t.PutUint(dst, math.MaxUint64>>(64-width))
		return 1
	case whole >= 0:
		_ = t.PutUint(dst, uint64(whole))
	case !t.IsSigned():
		return -1
	default:
		_ = t.PutInt(dst, int64(max(whole, -end)))
		return -bit(whole < -end)
	}
	return 0
}

func (l *Library) count(x *compute.Buffer, e *edges, out *compute.Buffer) error {
	t, bins := x.Type.Scalar, len(e.least)/e.t.Size()
	if bins == 0 {
		return nil
	}
	// Groups count in local memory if the bins fit, which comes in a few sizes.
	localBins, room := 1024, min(l.device.Info().LocalMemory/4, 1<<16)
	for localBins < bins {
		localBins *= 2
	}
	if localBins > room {
		localBins = 0
	}
	words := out.Type.Size / 4
	k, err := l.kernel(variant{name: "histogram", types: [4]cltype.Scalar{t}, sizes: [2]int{localBins, words}}, func(s *source) {
		s.define("X", t, "T", e.t, "LOAD(i)", load("x", "i", t, t), "LOCAL_BINS", localBins, "WORDS", words)
		s.include("histogram")
	})
	if err != nil {
		return err
	}
	least, err := l.device.BufferFrom(e.t.Type(), e.least, bins)
	if err != nil {
		return err
	}
	defer least.Release()
	counts, err := out.As(cltype.UInt.Type())
	if err != nil {
		return err
	}
	span, groups := spread(x.Length, max(8192, localBins), 16*l.device.Info().ComputeUnits)
	origin, scale := float64(float32(e.origin)), float64(float32(e.scale))
	return l.run(k, groups, counts, x, x.Length, span, least, e.top[:e.t.Size()], bins, origin, scale)
}
