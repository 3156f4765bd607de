package compare

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"kiln/internal/cltype"
)

// Report words a result that has mismatches. With a shape of several dimensions, it also gives their coordinates.
func (r Result) Report(actual, expected Values, tolerance Tolerance, shape []int) string {
	heading := fmt.Sprintf("%d of %d values differ", r.Mismatches, actual.Len())
	if r.Mismatches == 1 {
		heading += "s"
	}
	if tolerance.Relative != 0 || tolerance.Absolute != 0 {
		heading += fmt.Sprintf(" (rtol %g, atol %g)", tolerance.Relative, tolerance.Absolute)
	}
	describe := func(index int) string {
		got, want := actual.format(index, false), expected.format(index, false)
		if got == want {
			got, want = actual.format(index, true), expected.format(index, true)
		}
		return fmt.Sprintf("index %d%s: got %s, expected %s", index, coordinates(index, shape), got, want)
	}
	worst := describe(r.Worst)
	if !math.IsInf(r.Difference, 0) {
		worst += fmt.Sprintf(", off by %.3g", r.Difference)
	}
	return fmt.Sprintf("%s\n  first at %s\n  worst at %s", heading, describe(r.First), worst)
}

// format spells a value in the fewest digits that tell it from its neighbours in its own type, or in a double.
func (v Values) format(index int, asDouble bool) string {
	data := v.slice(index, index+1).Data
	switch {
	case v.Scalar.IsSigned():
		return strconv.FormatInt(v.Scalar.Int(data), 10)
	case !v.Scalar.IsFloat():
		return strconv.FormatUint(v.Scalar.Uint(data), 10)
	}
	value, bits, style := v.Scalar.Float(data), 32, byte('g')
	if asDouble || v.Scalar == cltype.Double {
		bits = 64
	}
	if magnitude := math.Abs(value); magnitude >= 1 && magnitude < 1e21 {
		style = 'f'
	}
	return strings.Replace(strings.TrimPrefix(strconv.FormatFloat(value, style, -1, bits), "+"), "Inf", "Infinity", 1)
}

func coordinates(index int, shape []int) string {
	if len(shape) < 2 {
		return ""
	}
	parts := make([]string, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		parts[axis] = strconv.Itoa(index % shape[axis])
		index /= shape[axis]
	}
	return " [" + strings.Join(parts, ", ") + "]"
}
