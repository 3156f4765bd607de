package array

import (
	"math"
	"testing"

	"kiln/internal/cltype"
)

// TestMathFunctions calls each function on values between 0 and 1.
func TestMathFunctions(t *testing.T) {
	one := func(f func(float64) float64) func(a, b float64) float64 {
		return func(a, _ float64) float64 { return f(a) }
	}
	type function = func(a, b float64) float64
	cases := []struct {
		text string
		want function
	}{
		{"sin(A * 1024)", func(a, _ float64) float64 { return math.Sin(a * 1024) }},
		{"cos(A)", one(math.Cos)}, {"tan(A)", one(math.Tan)}, {"asin(A)", one(math.Asin)}, {"tanh(A)", one(math.Tanh)},
		{"exp(A)", one(math.Exp)}, {"log(A)", one(math.Log)}, {"log1p(A)", one(math.Log1p)}, {"erf(A)", one(math.Erf)},
		{"cbrt(A)", one(math.Cbrt)}, {"atan2(A, B)", math.Atan2}, {"hypot(A, B)", math.Hypot}, {"A ** B", math.Pow},
		{"(A - 2) % B", func(a, b float64) float64 { return math.Mod(a-2, b) }},
		{"(A - 2) // B", func(a, b float64) float64 { return math.Floor((a - 2) / b) }},
		{"mod(A - 2, B)", func(a, b float64) float64 { return a - 2 - b*math.Floor((a-2)/b) }},
		{"mix(A, B, 0.25)", func(a, b float64) float64 { return a + (b-a)/4 }},
		{"fma(A, B, M_PI)", func(a, b float64) float64 { return a*b + math.Pi }},
		{"pown(A, 3) + ldexp(B, 2)", func(a, b float64) float64 { return a*a*a + 4*b }},
		{"clamp(A, 0.25, 0.5) * sign(B - 0.5)", func(a, b float64) float64 {
			return min(max(a, 0.25), 0.5) * float64(bit(b > 0.5)-bit(b < 0.5))
		}},
		{"signbit(A - B) + isinf(A / 0)", func(a, b float64) float64 { return float64(bit(a < b) + 1) }},
	}
	var texts []string
	for _, c := range cases {
		texts = append(texts, c.text)
	}
	eachShape(t, []cltype.Scalar{cltype.Double, cltype.Float}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		const n = 1021
		trial, a, b := fixedTrial(t, l), zeros(elem, n), zeros(elem, n)
		for i := range n {
			a.setFloat(i, float64(1+trial.IntN(1023))/1024)
			b.setFloat(i, float64(1+trial.IntN(1023))/1024)
		}
		got, tolerance := trial.evaluateCases(texts, a, b), math.Ldexp(32, -precision(elem))
		for i := range n {
			c := cases[i%len(cases)]
			want := c.want(a.float(i), b.float(i))
			if within := math.Abs(got.float(i)-want) <= tolerance*max(1, math.Abs(want)); !within {
				t.Fatalf("%s for %v and %v is %v, want %v", c.text, a.float(i), b.float(i), got.float(i), want)
			}
		}
	})
}
