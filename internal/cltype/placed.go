package cltype

import (
	"cmp"
	"fmt"
	"slices"
)

// Placed returns a struct as a compiler has laid it out: its fields keep their offsets.
func Placed(fields []Field, size, align int) (*Type, error) {
	t, err := Struct(slices.Clone(fields), true)
	if err != nil {
		return nil, err
	}
	byOffset := slices.SortedStableFunc(slices.Values(fields), func(a, b Field) int { return cmp.Compare(a.Offset, b.Offset) })
	for i, field := range byOffset {
		end := field.Offset + field.Type.Size
		if field.Offset < 0 || end > size {
			return nil, fmt.Errorf("field %s is not within the struct's %d bytes", field.Name, size)
		}
		if i+1 < len(byOffset) && end > byOffset[i+1].Offset {
			return nil, fmt.Errorf("fields %s and %s share their bytes, as in a union", field.Name, byOffset[i+1].Name)
		}
	}
	// An attribute on a typedef can ask for more than the elements of an array have.
	t.Fields, t.Size, t.Align = fields, size, min(max(1, align), size&-size)
	return t, t.checkLimits()
}
