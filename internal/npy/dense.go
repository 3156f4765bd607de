package npy

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"

	"kiln/internal/cltype"
)

// Short cuts for runs of scalars that have no gaps between them, as whole arrays do.

func ends[To, From any](r run) ([]To, []From) {
	return unsafe.Slice((*To)(unsafe.Pointer(&r.dst[0])), r.count), unsafe.Slice((*From)(unsafe.Pointer(&r.src[0])), r.count)
}

// swapDense reports false if it has no short cut for the run.
func (r run) swapDense(size int) bool {
	switch {
	case r.dstStep != size || r.srcStep != size:
		return false
	case size == 2:
		// Four at a time, then the rest.
		const low = 0x00ff00ff00ff00ff
		dst, src := ends[uint16, uint16](r)
		whole := r.count &^ 3
		for i := 0; i < 2*whole; i += 8 {
			four := binary.LittleEndian.Uint64(r.src[i:])
			binary.LittleEndian.PutUint64(r.dst[i:], four&low<<8|four>>8&low)
		}
		for i := whole; i < r.count; i++ {
			dst[i] = bits.ReverseBytes16(src[i])
		}
	case size == 4:
		dst, src := ends[uint32, uint32](r)
		for i, value := range src {
			dst[i] = bits.ReverseBytes32(value)
		}
	case size == 8:
		dst, src := ends[uint64, uint64](r)
		for i, value := range src {
			dst[i] = bits.ReverseBytes64(value)
		}
	default:
		return false
	}
	return true
}

// narrowDense turns NumPy's default types into OpenCL's. It stops at a value
// that may not fit, and returns how many it has converted.
func (r run) narrowDense(to, from cltype.Scalar) int {
	switch {
	case r.dstStep != to.Size() || r.srcStep != from.Size():
		return 0
	case to == cltype.Float && from == cltype.Double:
		dst, src := ends[float32, float64](r)
		return narrow(dst, src, math.MaxFloat32)
	case to == cltype.Int && from == cltype.Long:
		dst, src := ends[int32, int64](r)
		return narrow(dst, src, math.MaxInt32)
	}
	return 0
}

func narrow[To float32 | int32, From float64 | int64](dst []To, src []From, limit From) int {
	for i, value := range src {
		if value > limit || value < -limit {
			return i
		}
		dst[i] = To(value)
	}
	return len(src)
}
