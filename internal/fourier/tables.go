package fourier

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/cmplx"
)

// Table names an array of complex constants. The zero Table is none.
type Table struct {
	Kind          TableKind
	Order, Length int
	Radices       Radices
}

// Radices are the stages of a transform within a group. Unused ones are 0.
type Radices [8]uint8

// TableKind says what a table holds.
type TableKind uint8

// The kinds of table.
const (
	// Twiddles has, for each of Radices, the factors of its inputs from the second on, and then its own roots of unity.
	Twiddles TableKind = iota + 1
	// Roots has the roots of unity of Order; see Shift.
	Roots
	// Chirp has Length elements: exp(-iπk²/Order) at k and at Length-k, for k below Order.
	Chirp
	// Filter is the inverse transform of the Chirp, and has no Bytes.
	Filter
)

// Shift is 0 if a table of Roots has them all. A longer one has the first 1<<Shift, each less 1 to keep
// its precision, and then every 1<<Shift-th, so that a root is a product of two entries.
func (t Table) Shift() int {
	if t.Order <= 1<<15 {
		return 0
	}
	return bits.Len(uint(t.Order)) / 2
}

// Bytes computes a table, as float2 or double2.
func (t Table) Bytes(double bool) []byte {
	var data []byte
	add := func(z complex128) {
		for _, part := range [2]float64{real(z), imag(z)} {
			if double {
				data = binary.NativeEndian.AppendUint64(data, math.Float64bits(part))
			} else {
				data = binary.NativeEndian.AppendUint32(data, math.Float32bits(float32(part)))
			}
		}
	}
	switch t.Kind {
	case Twiddles:
		done := 1
		for _, radix := range t.Radices.list() {
			for i := done; i < done*radix; i++ {
				add(root(i/done*(i%done), done*radix))
			}
			for k := range radix {
				add(root(k, radix))
			}
			done *= radix
		}
	case Roots:
		step := 1 << t.Shift()
		for k := 0; k < step && step > 1; k++ {
			half := imag(root(k, 2*t.Order))
			add(complex(-2*half*half, imag(root(k, t.Order))))
		}
		for k := 0; k < t.Order; k += step {
			add(root(k, t.Order))
		}
	case Chirp:
		size := Device{Double: double}.ComplexSize()
		data = make([]byte, 0, t.Length*size)
		for k := range t.Order {
			add(root(k*k, 2*t.Order))
		}
		data = data[:cap(data)]
		for k := 1; k < t.Order; k++ {
			copy(data[(t.Length-k)*size:], data[k*size:][:size])
		}
	}
	return data
}

func (r Radices) list() (radices []int) {
	for _, radix := range r {
		if radix > 0 {
			radices = append(radices, int(radix))
		}
	}
	return radices
}

func toRadices(list []int) (r Radices) {
	count := 0
	for _, radix := range list {
		if radix > 1 {
			r[count] = uint8(radix)
			count++
		}
	}
	return r
}

// root is exp(-2πik/n). Whole quarter turns are taken out in integers, which keeps the angle small and exact.
func root(k, n int) complex128 {
	k %= n
	quarters := (8*k + n) / (2 * n)
	return cmplx.Rect(1, -math.Pi/2*float64(4*k-quarters*n)/float64(n)) * [...]complex128{1, -1i, -1, 1i, 1}[quarters]
}
