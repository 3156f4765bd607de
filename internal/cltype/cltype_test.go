package cltype

import (
	"math"
	"math/big"
	"strings"
	"testing"

	"github.com/dop251/goja"
	"pgregory.net/rapid"
)

func mustParse(t *testing.T, name string) *Type {
	t.Helper()
	parsed, err := Parse(name)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestLayouts(t *testing.T) {
	for _, test := range []struct {
		fields      string
		packed      bool
		size, align int
		lastOffset  int
	}{
		{"float3 float", false, 32, 16, 16},
		{"char double char", false, 24, 8, 16},
		{"char int", true, 5, 1, 1},
		{"short uchar3[3] half", false, 20, 4, 16},
		{"char float[2][3]", false, 28, 4, 4},
	} {
		var fields []Field
		for name := range strings.FieldsSeq(test.fields) {
			fields = append(fields, Field{Name: "f", Type: mustParse(t, name)})
		}
		s, err := Struct(fields, test.packed)
		if err != nil {
			t.Fatal(err)
		}
		if last := s.Fields[len(fields)-1].Offset; s.Size != test.size || s.Align != test.align || last != test.lastOffset {
			t.Errorf("%s: size %d, alignment %d, last offset %d", test.fields, s.Size, s.Align, last)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for name, want := range map[string]string{
		"flaot": `did you mean "float"`, "float32": `calls it "float"`, "int[0]": "holds 1 to", "int[3": "written like",
		"double16[99999999]": "holds 1 to", "char" + strings.Repeat("[1]", 40): "32 deep",
	} {
		if _, err := Parse(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", name, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("float4[2][3]")
	f.Fuzz(func(t *testing.T, name string) {
		if parsed, err := Parse(name); err == nil {
			if again := mustParse(t, parsed.Name); again.Size != parsed.Size || parsed.Size%parsed.Align != 0 {
				t.Errorf("%q has size %d, but %q %d", name, parsed.Size, again.Name, again.Size)
			}
		}
	})
}

func TestIntegersAreStoredExactlyOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Scalar(rapid.IntRange(int(Char), int(ULong)).Draw(t, "scalar"))
		value := rapid.Int64().Draw(t, "value")
		bits := 8 * s.Size()
		fits := value >= 0 && big.NewInt(value).BitLen() <= bits
		if s.IsSigned() {
			fits = big.NewInt(max(value, ^value)).BitLen() < bits
		}
		var dst [8]byte
		err := s.PutInt(dst[:], value)
		stored := int64(s.Uint(dst[:]))
		if s.IsSigned() {
			stored = s.Int(dst[:])
		}
		if (err == nil) != fits || fits && stored != value {
			t.Fatalf("%s of %d: stored %d, error %v", s, value, stored, err)
		}
	})
}

func TestHalfRoundsOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Just beside the midpoint of two halves, rounding to float first would pick the wrong one.
		low := rapid.Uint16Range(0, 0x7bfe).Draw(t, "bits")
		midpoint := (goja.Float16ToFloat64(low) + goja.Float16ToFloat64(low+1)) / 2
		value := math.Nextafter(midpoint, rapid.SampledFrom([]float64{0, midpoint, 1e9}).Draw(t, "towards"))
		var dst [2]byte
		if err := Half.PutFloat(dst[:], value); err != nil || uint16(Half.Uint(dst[:])) != goja.Float64ToFloat16(value) {
			t.Fatalf("%v became %v, error %v", value, Half.Float(dst[:]), err)
		}
	})
}

func TestNumbersThatWouldChangeAreRefused(t *testing.T) {
	for _, test := range []struct {
		scalar Scalar
		value  float64
	}{{Int, 2.5}, {UInt, -1}, {Int, math.NaN()}, {Long, 1 << 53}, {Char, math.Inf(1)}, {Float, 1e39}, {Half, 65520}} {
		if test.scalar.PutFloat(make([]byte, 8), test.value) == nil {
			t.Errorf("%s took %v", test.scalar, test.value)
		}
	}
}
