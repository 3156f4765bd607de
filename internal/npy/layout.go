package npy

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
)

// layout is how one element is stored, in a file or on a device: as a scalar, an array or a record.
type layout struct {
	size int

	scalar  cltype.Scalar
	swapped bool // not in host byte order

	elem    *layout
	length  int
	complex bool

	fields []field

	// foreign says why these bytes, such as text, have no OpenCL C type. They can only be passed over.
	foreign error
}

type field struct {
	name   string
	offset int
	layout *layout
}

func scalarLayout(scalar cltype.Scalar) *layout { return &layout{size: scalar.Size(), scalar: scalar} }

func arrayLayout(elem *layout, length int) *layout {
	return &layout{size: elem.size * length, elem: elem, length: length}
}

// layoutOf returns t's layout on a device, or with packed, the same without padding.
func layoutOf(t *cltype.Type, packed bool) *layout {
	l := &layout{}
	switch {
	case t.Elem != nil:
		l = arrayLayout(layoutOf(t.Elem, packed), t.Len)
	case t.Lanes > 1:
		l = arrayLayout(scalarLayout(t.Scalar), t.Lanes)
	case t.Scalar != cltype.None:
		l = scalarLayout(t.Scalar)
	}
	for _, f := range t.Fields {
		member := field{name: f.Name, offset: f.Offset, layout: layoutOf(f.Type, packed)}
		if packed {
			member.offset = l.size
		}
		l.size += member.layout.size
		l.fields = append(l.fields, member)
	}
	if !packed {
		l.size = t.Size
	}
	return l
}

// naturalType is the OpenCL C type that holds the same values.
func (l *layout) naturalType() (*cltype.Type, error) {
	switch {
	case l.foreign != nil:
		return nil, l.foreign
	case l.complex:
		return cltype.Builtin(l.elem.scalar.String() + "2"), nil
	case l.elem != nil:
		elem, err := l.elem.naturalType()
		if err != nil {
			return nil, err
		}
		return cltype.ArrayOf(elem, l.length)
	case l.scalar != cltype.None:
		return l.scalar.Type(), nil
	}
	fields := make([]cltype.Field, len(l.fields))
	for i, f := range l.fields {
		t, err := f.layout.naturalType()
		if err != nil {
			return nil, fmt.Errorf("field %.40s: %w", f.name, err)
		}
		fields[i] = cltype.Field{Name: f.name, Type: t}
	}
	return cltype.Struct(fields, false)
}

// dimensions splits nested arrays into their lengths and their innermost element.
func (l *layout) dimensions() ([]int, *layout) {
	var lengths []int
	for ; l.elem != nil; l = l.elem {
		lengths = append(lengths, l.length)
	}
	return lengths, l
}

func (l *layout) String() string {
	lengths, inner := l.dimensions()
	name := "a record"
	if inner.scalar != cltype.None {
		name = inner.scalar.String()
	}
	for _, length := range lengths {
		name += fmt.Sprintf("[%d]", length)
	}
	return name
}

// sameBytes reports whether elements can be copied from one layout to the other as they are.
func sameBytes(a, b *layout) bool {
	return a.size == b.size && a.scalar == b.scalar && a.swapped == b.swapped && a.length == b.length &&
		(a.elem == nil || sameBytes(a.elem, b.elem)) &&
		slices.EqualFunc(a.fields, b.fields, func(f, g field) bool {
			return f.name == g.name && f.offset == g.offset && sameBytes(f.layout, g.layout)
		})
}
