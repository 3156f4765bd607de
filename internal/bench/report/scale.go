package report

import (
	"math"
	"slices"
	"strconv"
)

// scale maps values to pixels.
type scale struct {
	low, high, from, to float64
	logarithmic         bool
}

// newScale is logarithmic for positive values that span more than a factor of eight.
func newScale(values []float64, from, to float64) scale {
	low, high := slices.Min(values), slices.Max(values)
	return scale{low: low, high: high, from: from, to: to, logarithmic: low > 0 && high/low > 8}
}

func (s scale) pixel(value float64) float64 {
	share := 0.5
	switch {
	case s.logarithmic:
		share = math.Log(value/s.low) / math.Log(s.high/s.low)
	case s.high > s.low:
		share = (value - s.low) / (s.high - s.low)
	}
	return round(s.from + share*(s.to-s.from))
}

// widen extends a scale of positive values to round ones, from zero unless it is logarithmic, and returns its ticks.
func (s *scale) widen() (ticks []float64) {
	const linearSteps, finelyTickedRange = 5, 300
	if !s.logarithmic {
		step := roundValues(s.high/linearSteps, s.high/linearSteps, 1, 2, 5)
		for i := 0.0; len(ticks) == 0 || ticks[len(ticks)-1] < s.high; i++ {
			ticks = append(ticks, i*step[len(step)-1])
		}
	} else if s.high/s.low < finelyTickedRange {
		ticks = roundValues(s.low, s.high, 1, 2, 5)
	} else {
		ticks = roundValues(s.low, s.high, 1)
	}
	s.low, s.high = ticks[0], ticks[len(ticks)-1]
	return ticks
}

// roundValues lists the powers of ten times each digit, from the last at or below low to the first at or above high.
func roundValues(low, high float64, digits ...float64) (values []float64) {
	for exponent := int(math.Floor(math.Log10(low))); ; exponent++ {
		for _, digit := range digits {
			value := digit * math.Pow10(exponent)
			if value <= low {
				values = values[:0]
			}
			if values = append(values, value); value >= high {
				return values
			}
		}
	}
}

// round keeps the digits of a coordinate that can be seen.
func round(value float64) float64 { return math.Round(100*value) / 100 }

func short(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }

// axisTick writes a large power of two as one.
func axisTick(value float64) string {
	if fraction, exponent := math.Frexp(value); fraction == 0.5 && value > 1e4 {
		return "2^" + strconv.Itoa(exponent-1)
	}
	return short(value)
}
