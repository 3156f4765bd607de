package cltype

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/x448/float16"
)

// Scalar is an OpenCL C arithmetic type.
type Scalar uint8

// The scalar types. None marks a struct or an array.
const (
	None Scalar = iota
	Char
	UChar
	Short
	UShort
	Int
	UInt
	Long
	ULong
	Half
	Float
	Double
)

// MaxSafeInteger is the largest integer that a float64 tells from its neighbours.
const MaxSafeInteger = 1<<53 - 1

var scalars = [...]struct {
	name string
	size int
	min  int64
	max  uint64
}{
	Char:   {"char", 1, math.MinInt8, math.MaxInt8},
	UChar:  {"uchar", 1, 0, math.MaxUint8},
	Short:  {"short", 2, math.MinInt16, math.MaxInt16},
	UShort: {"ushort", 2, 0, math.MaxUint16},
	Int:    {"int", 4, math.MinInt32, math.MaxInt32},
	UInt:   {"uint", 4, 0, math.MaxUint32},
	Long:   {"long", 8, math.MinInt64, math.MaxInt64},
	ULong:  {"ulong", 8, 0, math.MaxUint64},
	Half:   {name: "half", size: 2},
	Float:  {name: "float", size: 4},
	Double: {name: "double", size: 8},
}

var hostOrder = binary.NativeEndian

func (s Scalar) String() string { return scalars[s].name }

// Size is in bytes.
func (s Scalar) Size() int { return scalars[s].size }

// IsFloat reports whether s is half, float or double.
func (s Scalar) IsFloat() bool { return s >= Half }

// IsSigned reports whether s is a signed integer type.
func (s Scalar) IsSigned() bool { return scalars[s].min < 0 }

// Type returns the type of a single s.
func (s Scalar) Type() *Type { return builtins()[s.String()] }

// PutFloat stores value. Floating types round it; anything else that would change it is an error.
func (s Scalar) PutFloat(dst []byte, value float64) error {
	var overflowed bool
	switch s {
	case Double:
		hostOrder.PutUint64(dst, math.Float64bits(value))
	case Float:
		rounded := float32(value)
		overflowed = math.IsInf(float64(rounded), 0)
		hostOrder.PutUint32(dst, math.Float32bits(rounded))
	case Half:
		rounded := float16.Fromfloat32(roundToOdd(value))
		overflowed = rounded.IsInf(0)
		hostOrder.PutUint16(dst, rounded.Bits())
	default:
		return s.putWhole(dst, value)
	}
	if overflowed && !math.IsInf(value, 0) {
		return fmt.Errorf("%s is too large for %s", formatNumber(value), s)
	}
	return nil
}

func (s Scalar) putWhole(dst []byte, value float64) error {
	switch {
	case value != math.Trunc(value) || math.IsInf(value, 0):
		return fmt.Errorf("%s is not a whole number, as %s requires", formatNumber(value), s)
	case math.Abs(value) <= MaxSafeInteger:
		return s.PutInt(dst, int64(value))
	case s.Size() == 8:
		return fmt.Errorf("%s is past 2^53, where numbers lose digits; pass a BigInt for %s", formatNumber(value), s)
	}
	return s.RangeError(formatNumber(value))
}

// PutInt stores value, or fails if s cannot hold it.
func (s Scalar) PutInt(dst []byte, value int64) error {
	switch {
	case value >= 0:
		return s.PutUint(dst, uint64(value))
	case s.IsFloat():
		return s.PutFloat(dst, float64(value))
	case value < scalars[s].min:
		return s.RangeError(strconv.FormatInt(value, 10))
	}
	s.putBits(dst, uint64(value))
	return nil
}

// PutUint stores value, or fails if s cannot hold it.
func (s Scalar) PutUint(dst []byte, value uint64) error {
	switch {
	case s.IsFloat():
		return s.PutFloat(dst, float64(value))
	case value > scalars[s].max:
		return s.RangeError(strconv.FormatUint(value, 10))
	}
	s.putBits(dst, value)
	return nil
}

// Put stores the value in src, which is of type from, or fails if s cannot hold it.
func (s Scalar) Put(dst []byte, from Scalar, src []byte) error {
	switch {
	case from.IsFloat():
		return s.PutFloat(dst, from.Float(src))
	case from.IsSigned():
		return s.PutInt(dst, from.Int(src))
	}
	return s.PutUint(dst, from.Uint(src))
}

// RangeError says that the value with this spelling does not fit s.
func (s Scalar) RangeError(value string) error {
	if s.IsFloat() {
		return fmt.Errorf("%s is too large a BigInt for %s; pass a number", value, s)
	}
	return fmt.Errorf("%s is outside the range of %s, %d to %d", value, s, scalars[s].min, scalars[s].max)
}

func (s Scalar) putBits(dst []byte, bits uint64) {
	switch s.Size() {
	case 1:
		dst[0] = byte(bits)
	case 2:
		hostOrder.PutUint16(dst, uint16(bits))
	case 4:
		hostOrder.PutUint32(dst, uint32(bits))
	default:
		hostOrder.PutUint64(dst, bits)
	}
}

// Uint loads the bits of a value, extended with zeros.
func (s Scalar) Uint(src []byte) uint64 {
	switch s.Size() {
	case 1:
		return uint64(src[0])
	case 2:
		return uint64(hostOrder.Uint16(src))
	case 4:
		return uint64(hostOrder.Uint32(src))
	}
	return hostOrder.Uint64(src)
}

// Int loads a signed integer.
func (s Scalar) Int(src []byte) int64 {
	unused := 64 - 8*s.Size()
	return int64(s.Uint(src)) << unused >> unused
}

// Float loads any scalar, rounding 64-bit integers past 2^53.
func (s Scalar) Float(src []byte) float64 {
	switch {
	case s == Double:
		return math.Float64frombits(hostOrder.Uint64(src))
	case s == Float:
		return float64(math.Float32frombits(hostOrder.Uint32(src)))
	case s == Half:
		return float64(float16.Frombits(hostOrder.Uint16(src)).Float32())
	case s.IsSigned():
		return float64(s.Int(src))
	}
	return float64(s.Uint(src))
}

// Convert returns the values in src, which are of type from, as type to.
func Convert(to, from Scalar, src []byte) ([]byte, error) {
	if to == from {
		return src, nil
	}
	count := len(src) / from.Size()
	dst := make([]byte, count*to.Size())
	if to == Float && from == Double && narrow(dst, src) {
		return dst, nil
	}
	for i := range count {
		if err := to.Put(dst[i*to.Size():], from, src[i*from.Size():]); err != nil {
			return nil, fmt.Errorf("index %d: %w", i, err)
		}
	}
	return dst, nil
}

// narrow is the usual conversion, doubles to floats, made quick. It gives up at an overflow.
func narrow(dst, src []byte) bool {
	for ; len(src) >= 8 && len(dst) >= 4; dst, src = dst[4:], src[8:] {
		value := math.Float64frombits(binary.NativeEndian.Uint64(src))
		if math.Abs(value) > math.MaxFloat32 && !math.IsInf(value, 0) {
			return false
		}
		binary.NativeEndian.PutUint32(dst, math.Float32bits(float32(value)))
	}
	return true
}

// roundToOdd narrows value so that rounding it again, to half, gives the nearest half.
func roundToOdd(value float64) float32 {
	rounded := float32(value)
	bits := math.Float32bits(rounded)
	switch {
	case float64(rounded) == value || bits&1 == 1 || math.IsNaN(value):
		return rounded
	case math.Abs(float64(rounded)) > math.Abs(value):
		return math.Float32frombits(bits - 1)
	}
	return math.Float32frombits(bits + 1)
}

func formatNumber(value float64) string {
	if magnitude := math.Abs(value); magnitude >= 1 && magnitude < 1e21 {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}
