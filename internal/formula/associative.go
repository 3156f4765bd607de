package formula

import (
	"fmt"
	"math"

	"kiln/internal/cltype"
)

// samplesOf returns small values, at which a formula that is associative on everyday data does not overflow.
func samplesOf(t cltype.Scalar) []float64 {
	switch {
	case t.IsFloat():
		return []float64{1, 2, 7, 0, 0.375, -0.75, -5}
	case t.IsSigned():
		return []float64{1, 2, 3, 0, 13, -1, -6}
	}
	return []float64{1, 2, 3, 0, 13, 6}
}

// checkAssociative fails if sample values show that the result depends on how the elements are grouped.
func checkAssociative(root *node, t cltype.Scalar) error {
	combine := func(a, b Number) Number {
		result, err := root.evaluate(func(operand int) Number { return [...]Number{a, b}[operand] })
		if err != nil {
			return Number{Value: math.NaN()}
		}
		return result.converted(root.Scalar, t)
	}
	// The host computes in doubles, so what passes for rounding is small.
	tolerance := choose(t.IsFloat(), 1e-9, 0)
	samples := samplesOf(t)
	for _, x := range samples {
		for _, y := range samples {
			first := combine(Number{Value: x}, Number{Value: y})
			for _, z := range samples {
				left := combine(first, Number{Value: z}).Value
				right := combine(Number{Value: x}, combine(Number{Value: y}, Number{Value: z})).Value
				if math.Abs(left-right) > tolerance*max(1, math.Abs(left), math.Abs(right)) {
					return fmt.Errorf("the formula must be associative, as elements are combined in a tree, but %v, %v and %v give %v from the left and %v from the right; "+
						"transform the elements with expr first, as in sum(expr`${x} ** 2`)", x, y, z, left, right)
				}
			}
		}
	}
	return nil
}
