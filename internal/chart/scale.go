package chart

import (
	"fmt"
	"math"

	"kiln/internal/imageio"
)

// Axis says how to show one coordinate.
type Axis struct {
	Label string
	Log   bool
	Range *[2]float64 // nil to fit the data
	// FromZero starts a linear axis of positive values at zero.
	FromZero bool
	// Ticks, in rising order, replace round values as far as there is room. They need a Format.
	Ticks  []float64
	Format func(float64) string
}

func (a Axis) check(rangeName string) error {
	if err := imageio.CheckRange(rangeName, a.Range); err != nil {
		return err
	}
	if a.Log && a.Range != nil && a.Range[0] <= 0 {
		return fmt.Errorf("%s must be above zero on a log scale, but starts at %g", rangeName, a.Range[0])
	}
	return nil
}

// floor is what values must be above to have a place.
func (a Axis) floor() float64 {
	if a.Log {
		return 0
	}
	return math.Inf(-1)
}

// scale places values on pixels.
type scale struct {
	Axis
	low, high float64 // on a log scale, their logarithms
	from, to  float64
	whole     bool // ticks are whole numbers
}

// newScale covers the values from low to high, and a share more at each end. With no values, low is above high.
func newScale(a Axis, low, high, margin float64) scale {
	const finest, tiniest = 0x1p-48, 1e-300 // the narrowest spans whose ticks can be told apart
	s := scale{Axis: a}
	fromZero := a.FromZero && !a.Log && a.Range == nil
	switch {
	case a.Range != nil:
		low, high, margin = a.Range[0], a.Range[1], 0
	case low > high && a.Log:
		low, high = 1, 10
	case low > high:
		low, high = 0, 1
	case fromZero:
		low = 0
	}
	low, high = s.transform(low), s.transform(high)
	size := max(math.Abs(low), math.Abs(high))
	more := (high/2 - low/2) * (2 * margin)
	switch {
	case low == high && (a.Log || low == 0):
		more = 1
	case low == high:
		more = max(size/10, tiniest)
	case a.Log && high-low < max(size, 1)*finest:
		more = max(size, 1) * finest
	case high-low < max(size*finest, tiniest):
		more = max(size*finest, tiniest)
	}
	s.low, s.high = max(low-more, -math.MaxFloat64), min(high+more, math.MaxFloat64)
	if fromZero {
		s.low = 0
	}
	return s
}

// transform gives NaN for a value that a log scale has no place for.
func (s *scale) transform(value float64) float64 {
	const smallestNormal, lift = 0x1p-1022, 64
	switch {
	case !s.Log:
		return value
	case value >= smallestNormal:
		return math.Log(value) * math.Log10E
	case value > 0: // math.Log is wrong for these on some processors
		return (math.Log(value*(1<<lift)) - lift*math.Ln2) * math.Log10E
	}
	return math.NaN()
}

// place replaces values with their pixels, or with NaN.
func (s *scale) place(values []float64) {
	const farthest = 1e12 // from where a line can still be clipped exactly
	if s.Log {
		for i, value := range values {
			values[i] = s.transform(value)
		}
	}
	// Halving first keeps the widest ranges from overflowing.
	from, halfLow, factor := s.from, s.low/2, (s.to-s.from)/(s.high/2-s.low/2)
	for i, value := range values {
		// value-value is NaN for an infinity.
		values[i] = clamp(from+(value/2-halfLow)*factor, -farthest, farthest) + (value - value)
	}
}

func (s *scale) pixel(value float64) float64 {
	values := [1]float64{value}
	s.place(values[:])
	return values[0]
}

func (s *scale) shows(pixel float64) bool {
	return pixel >= min(s.from, s.to)-slack && pixel <= max(s.from, s.to)+slack
}
