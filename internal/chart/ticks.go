package chart

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A log scale has even ticks while it is nearly linear, and three in each decade while those are few.
const nearlyLinear, fewDecades = 0.8, 2.6

type tick struct {
	value, at float64
	text      string
}

// ticks returns the finest round values that leave room between their labels, whose lengths along the axis extent gives.
func (s *scale) ticks(room float64, extent func(text string) float64) (chosen []tick) {
	apart := func(a, b tick, gap float64) bool {
		return math.Abs(a.at-b.at) >= (extent(a.text)+extent(b.text))/2+gap
	}
	allApart := func(ticks []tick, gap float64) bool {
		for i := 1; i < len(ticks); i++ {
			if !apart(ticks[i-1], ticks[i], gap) {
				return false
			}
		}
		return true
	}
	if s.Ticks != nil {
		for _, t := range s.labelled(s.Ticks) {
			if len(chosen) == 0 || apart(chosen[len(chosen)-1], t, room/4) {
				chosen = append(chosen, t)
			}
		}
		return chosen
	}
	if s.Log {
		room /= 2
	}
	for values := range s.roundValues() {
		coarser := s.labelled(values)
		switch {
		case len(coarser) < 2 && len(chosen) > 0 && allApart(chosen, room/8):
			return chosen
		case len(coarser) == 0 && len(chosen) > 0:
			return chosen[:1]
		case allApart(coarser, room):
			return coarser
		}
		chosen = coarser
	}
	return nil
}

// roundValues yields ever coarser lists, without end.
func (s *scale) roundValues() iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		switch span := s.high - s.low; {
		case !s.Log:
			multiples(s.low, s.high, s.whole)(yield)
		case span < nearlyLinear:
			multiples(max(math.Pow(10, s.low), math.SmallestNonzeroFloat64), min(math.Pow(10, s.high), math.MaxFloat64), false)(yield)
		case span > fewDecades || yield(s.inEachDecade(1, 2, 5)):
			for exponents := range multiples(s.low, s.high, true) {
				for i, exponent := range exponents {
					exponents[i] = decimal(1, int(exponent))
				}
				if !yield(exponents) {
					return
				}
			}
		}
	}
}

// multiples yields those of 1, 2, 5, 10 and so on that lie from low to high, or just outside.
func multiples(low, high float64, whole bool) iter.Seq[[]float64] {
	const most, finestExponent = 10, -307
	return func(yield func([]float64) bool) {
		exponent := max(int(math.Floor(math.Log10(max(high/most-low/most, math.SmallestNonzeroFloat64)))), finestExponent)
		if whole {
			exponent = max(exponent, 0)
		}
		for ; ; exponent++ {
			for _, digit := range []int{1, 2, 5} {
				var values []float64
				step := decimal(digit, exponent)
				first, last := int(math.Floor(low/step)), int(math.Ceil(high/step))
				if last-first > 2*most {
					continue
				}
				for i := first; i <= last; i++ {
					values = append(values, decimal(i*digit, exponent))
				}
				if !yield(values) {
					return
				}
			}
		}
	}
}

// decimal is exact where multiplying would give 0.30000000000000004.
func decimal(digits, exponent int) float64 {
	value, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", digits, exponent), 64)
	return value
}

func (s *scale) inEachDecade(digits ...int) (values []float64) {
	for exponent := int(math.Floor(s.low)); float64(exponent) <= s.high; exponent++ {
		for _, digit := range digits {
			values = append(values, decimal(digit, exponent))
		}
	}
	return values
}

// minorTicks returns the pixels of the lines that show a log scale for what it is.
func (s *scale) minorTicks(unit float64) (pixels []float64) {
	const narrowestDecade = 45
	if s.Log && s.Ticks == nil && math.Abs(s.to-s.from)/(s.high-s.low) >= narrowestDecade*unit {
		pixels = s.inEachDecade(1, 2, 3, 4, 5, 6, 7, 8, 9)
		s.place(pixels)
	}
	return slices.DeleteFunc(pixels, func(at float64) bool { return !s.shows(at) })
}

// labelled returns the values that the scale shows, all in one notation.
func (s *scale) labelled(values []float64) (ticks []tick) {
	for _, value := range values {
		if at := s.pixel(value); s.shows(at) {
			ticks = append(ticks, tick{value: value, at: at})
		}
	}
	format := s.Format
	if format == nil {
		format = notation(ticks, s.Log && s.high-s.low >= nearlyLinear)
	}
	for i, t := range ticks {
		ticks[i].text = strings.Replace(format(t.value), "-", "−", 1)
	}
	return ticks
}

// scientific returns a value's significant digits, and the power of ten of the first.
func scientific(value float64) (digits string, exponent int) {
	mantissa, power, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'e', -1, 64), "e")
	exponent, _ = strconv.Atoi(power)
	return strings.Replace(mantissa, ".", "", 1), exponent
}

// notation writes numbers plainly, unless powers of ten are clearly shorter. Evenly spaced ones share their power and their decimals.
func notation(ticks []tick, logarithmic bool) func(float64) string {
	const shortEnough = 6
	highest, lowest := -400, 400 // the powers of ten of all digits
	for _, t := range ticks {
		if digits, exponent := scientific(t.value); t.value != 0 {
			highest, lowest = max(highest, exponent), min(lowest, exponent-len(digits)+1)
		}
	}
	plainLength := max(highest, 0) + 1 + max(-lowest, 0)
	return func(value float64) string {
		digits, exponent := scientific(value)
		switch {
		case logarithmic && highest < shortEnough-1 && lowest > 2-shortEnough:
			return strconv.FormatFloat(value, 'f', -1, 64)
		case logarithmic && digits == "1":
			return Power(10, exponent)
		case logarithmic:
			return digits + "×" + Power(10, exponent)
		case plainLength <= max(shortEnough, highest-lowest+len("1x10e")) && lowest > -shortEnough || lowest < 0 && highest >= -2:
			return strconv.FormatFloat(value, 'f', max(-lowest, 0), 64)
		case value == 0:
			return "0"
		}
		digits = strings.Repeat("0", highest-exponent) + digits + strings.Repeat("0", exponent-len(digits)+1-lowest)
		text := strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "×" + Power(10, highest)
		if value < 0 {
			return "-" + text
		}
		return text
	}
}

// Power writes a base with a raised exponent.
func Power(base, exponent int) string {
	return strconv.Itoa(base) + strings.Map(func(r rune) rune {
		return []rune(raised)[strings.IndexRune("-0123456789", r)]
	}, strconv.Itoa(exponent))
}
