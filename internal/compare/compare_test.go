package compare

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"kiln/internal/cltype"
)

func values(scalar cltype.Scalar, data any) Values {
	encoded, err := binary.Append(nil, binary.NativeEndian, data)
	if err != nil {
		panic(err)
	}
	return Values{Scalar: scalar, Data: encoded}
}

func doubles(data ...float64) Values { return values(cltype.Double, data) }

func TestEdgeValues(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	const big = 1 << 62
	for name, c := range map[string]struct {
		actual, expected Values
		tolerance        Tolerance
		mismatches       int
	}{
		"empty":            {doubles(), doubles(), Default, 0},
		"NaN":              {doubles(nan, 1, nan), doubles(nan, nan, 1), Default, 3},
		"NaN allowed":      {doubles(nan, 1, nan), doubles(nan, nan, 1), Tolerance{EqualNaN: true}, 2},
		"infinities":       {doubles(inf, -inf, 1, inf), doubles(inf, inf, inf, 1), Default, 3},
		"finite, infinite": {doubles(1), doubles(inf), Default, 1},
		"zeros":            {doubles(0), doubles(math.Copysign(0, -1)), Tolerance{}, 0},
		"at the bound":     {doubles(6, 6.5), doubles(4, 4), Tolerance{Relative: 0.25, Absolute: 1}, 1},
		"half":             {values(cltype.Half, []uint16{0x3c00, 0x7e00}), values(cltype.Half, []uint16{0x3c00, 0x7e00}), Default, 1},
		"long":             {values(cltype.Long, []int64{big, big + 1}), values(cltype.ULong, []uint64{big, big}), Tolerance{}, 1},
		"long and double":  {doubles(big, big, nan), values(cltype.Long, []int64{big, big + 1, big}), Tolerance{}, 2},
		"same bits":        {values(cltype.Int, []int32{-1}), values(cltype.UInt, []uint32{math.MaxUint32}), Default, 1},
	} {
		if got := Compare(c.actual, c.expected, c.tolerance).Mismatches; got != c.mismatches {
			t.Errorf("%s: %d mismatches, want %d", name, got, c.mismatches)
		}
	}
}

func TestPlantedMismatchesAreAllFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, length := range []int{1, blockSize + 1, 5*minShare + 3} {
		expected, actual := make([]float32, length), make([]float32, length)
		want := Result{First: length}
		for planted := 1; planted <= 20; planted++ {
			if at := random.IntN(length); actual[at] == 0 {
				actual[at] = float32(planted)
				want = Result{Mismatches: want.Mismatches + 1, First: min(want.First, at), Worst: at, Difference: float64(planted)}
			}
		}
		if got := Compare(values(cltype.Float, actual), values(cltype.Float, expected), Default); got != want {
			t.Errorf("length %d: got %+v, want %+v", length, got, want)
		}
	}
}

func TestReport(t *testing.T) {
	actual, expected := values(cltype.Float, []float32{1, 0.1, 3, 9.5}), doubles(1, 0.1, 3, 4)
	const want = `2 of 4 values differ (rtol 1e-12, atol 0)
  first at index 1 [0, 1]: got 0.10000000149011612, expected 0.1
  worst at index 3 [1, 1]: got 9.5, expected 4, off by 5.5`
	tolerance := Tolerance{Relative: 1e-12}
	if got := Compare(actual, expected, tolerance).Report(actual, expected, tolerance, []int{2, 2}); got != want {
		t.Error(got)
	}
}

func BenchmarkCompare(b *testing.B) {
	floats := values(cltype.Float, make([]float32, 10_000_000))
	for _, expected := range []Values{values(cltype.Float, make([]float32, floats.Len())), doubles(make([]float64, floats.Len())...)} {
		b.Run(expected.Scalar.String(), func(b *testing.B) {
			for b.Loop() {
				Compare(floats, expected, Default)
			}
		})
	}
}
