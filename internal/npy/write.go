package npy

import (
	"fmt"
	"io"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/spell"
)

// Array is something to save.
type Array struct {
	Type  *cltype.Type
	Shape []int
	// Dtype may be "bool" for uchar, or "complex" for float2 and double2.
	Dtype string
	// Read fills into with the bytes from an offset on.
	Read func(into []byte, offset int) error
}

// Write saves an array. Lanes become a last dimension and structs become records, without padding.
func Write(w io.Writer, a Array) error {
	held, stored := layoutOf(a.Type, false), layoutOf(a.Type, true)
	descr, shape, err := a.describe(stored)
	if err != nil {
		return err
	}
	pack, err := newConverter(stored, held)
	if err != nil {
		return err
	}
	if _, err := w.Write(encodeHeader(descr, shape)); err != nil {
		return err
	}
	count := product(a.Shape)
	perPiece := min(count, max(1, chunkBytes/held.size))
	raw := make([]byte, perPiece*held.size)
	var packed []byte
	if !sameBytes(stored, held) {
		packed = make([]byte, perPiece*stored.size)
	}
	for first := 0; first < count; first += perPiece {
		n := min(perPiece, count-first)
		data := raw[:n*held.size]
		err := a.Read(data, first*held.size)
		if err == nil && packed != nil {
			err = pack(run{dst: packed, src: data, dstStep: stored.size, srcStep: held.size, count: n})
			data = packed[:n*stored.size]
		}
		if err == nil {
			_, err = w.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *Array) describe(stored *layout) (descr string, shape []int, err error) {
	order, _ := byteOrders()
	switch name := a.Type.Name; {
	case a.Dtype == "":
		lengths, inner := stored.dimensions()
		return formatDescr(inner), slices.Concat(a.Shape, lengths), nil
	case a.Dtype == "bool" && name == "uchar":
		return "'|b1'", a.Shape, nil
	case a.Dtype == "complex" && (name == "float2" || name == "double2"):
		return fmt.Sprintf("'%sc%d'", order, stored.size), a.Shape, nil
	case a.Dtype == "bool" || a.Dtype == "complex":
		return "", nil, fmt.Errorf("%s cannot be saved as %s: bool needs uchar, and complex needs float2 or double2", name, a.Dtype)
	}
	return "", nil, spell.Unknown("dtype", a.Dtype, []string{"bool", "complex"})
}
