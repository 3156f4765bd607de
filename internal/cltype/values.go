package cltype

import "unsafe"

// floats is Float for many values: it fills dst from every step-th scalar of src.
func (s Scalar) floats(dst []float64, src []byte, step int) {
	switch s {
	case Float:
		widen[float32](dst, src, step)
	case Double:
		widen[float64](dst, src, step)
	case Int:
		widen[int32](dst, src, step)
	case UInt:
		widen[uint32](dst, src, step)
	case UChar:
		widen[uint8](dst, src, step)
	default:
		for i, bytes := 0, step*s.Size(); i < len(dst); i++ {
			dst[i] = s.Float(src[i*bytes:])
		}
	}
}

func widen[T float32 | float64 | int32 | uint32 | uint8](dst []float64, src []byte, step int) {
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(src))), len(src)/int(unsafe.Sizeof(T(0))))
	for i := range dst {
		dst[i] = float64(values[i*step])
	}
}

// Values are scalars in host memory, which may lie apart like a matrix's column.
type Values struct {
	Scalar Scalar
	Data   []byte
	// Step is the distance from one to the next, in scalars.
	Count, Step int
}

// ValuesIn returns all the scalars in data.
func ValuesIn(scalar Scalar, data []byte) Values {
	return Values{Scalar: scalar, Data: data, Count: len(data) / scalar.Size(), Step: 1}
}

// Doubles returns values that share the slice's memory.
func Doubles(values []float64) Values {
	return ValuesIn(Double, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*Double.Size()))
}

// Read fills dst with the values from an index on.
func (v Values) Read(dst []float64, from int) {
	v.Scalar.floats(dst, v.Data[from*v.Step*v.Scalar.Size():], v.Step)
}

// Each passes the values from one index up to another to visit, in pieces that fit the processor's cache.
func (v Values) Each(from, to int, visit func(at int, piece []float64)) {
	const pieceLength = 2048
	piece := make([]float64, min(pieceLength, to-from))
	for ; from < to; from += len(piece) {
		piece = piece[:min(len(piece), to-from)]
		v.Read(piece, from)
		visit(from, piece)
	}
}
