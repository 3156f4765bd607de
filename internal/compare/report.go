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
	verb := "differ"
	if r.Mismatches == 1 {
		verb = "differs"
	}
	describe := func(index int) string {
		return fmt.Sprintf("index %d%s: %s", index, coordinates(index, shape), contrast(actual, expected, index))
	}
	worst := describe(r.Worst)
	if !math.IsInf(r.Difference, 0) {
		worst += fmt.Sprintf(", off by %.3g", r.Difference)
	}
	return fmt.Sprintf("%d of %d values %s%s\n  first at %s\n  worst at %s",
		r.Mismatches, actual.Len(), verb, tolerance.note(), describe(r.First), worst)
}

// ReportOne words the mismatch of two lone values.
func ReportOne(actual, expected Values, tolerance Tolerance) string {
	return contrast(actual, expected, 0) + tolerance.note()
}

func (t Tolerance) note() string {
	if t.Relative == 0 && t.Absolute == 0 {
		return ""
	}
	return fmt.Sprintf(" (rtol %g, atol %g)", t.Relative, t.Absolute)
}

func contrast(actual, expected Values, index int) string {
	got, want := actual.format(index, false), expected.format(index, false)
	if got == want {
		got, want = actual.format(index, true), expected.format(index, true)
	}
	return fmt.Sprintf("got %s, expected %s", got, want)
}

// format spells a value in the fewest digits that tell it from its neighbours in its own type, or in a double.
func (v Values) format(index int, asDouble bool) string {
	index = min(index, v.Len()-1) // one value may stand for all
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
