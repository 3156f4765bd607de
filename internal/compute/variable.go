package compute

import (
	"errors"

	"kiln/internal/cltype"
	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/heap"
)

// VariableNames lists the program's variables that Variable gives.
func (p *Program) VariableNames() (names []string) {
	for _, v := range p.variables {
		names = append(names, v.Name)
	}
	return names
}

// Variable returns a view of the program's variable of that name, or nil. The view keeps the program alive.
func (p *Program) Variable(name string) (*Buffer, error) {
	for _, v := range p.variables {
		if v.Name != name {
			continue
		}
		if p.code.Freed() {
			return nil, errors.New("the program has been released")
		}
		b := &Buffer{device: p.device, block: heap.Borrow(p.code, v.Memory), offset: v.Offset, isView: true}
		b.lease = p.device.Heap.Lease(1, b.block.Drop)
		b.Type, b.Shape = elementsOf(v.Type)
		b.Length = v.Size / b.Type.Size
		return b, nil
	}
	return nil, nil
}

// elementsOf returns the type and shape of a buffer that holds a variable. What Kiln has no type for is bytes.
func elementsOf(t *driver.Type) (elem *cltype.Type, shape []int) {
	for ; t.Elem != nil; t = t.Elem {
		shape = append(shape, t.Len)
	}
	elem, count := compile.BuiltinOf(t)
	if elem == nil {
		if elem = layoutOf(t); elem == nil {
			elem, count = cltype.UChar.Type(), t.Size
		}
	}
	if count > 1 || shape == nil {
		shape = append(shape, count)
	}
	return elem, shape
}

// layoutOf returns nil for a type that Kiln would lay out otherwise.
func layoutOf(t *driver.Type) (result *cltype.Type) {
	builtin, count := compile.BuiltinOf(t)
	switch {
	case count > 1:
		result, _ = cltype.ArrayOf(builtin, count)
	case builtin != nil:
		result = builtin
	case t.Elem != nil:
		if elem := layoutOf(t.Elem); elem != nil {
			result, _ = cltype.ArrayOf(elem, t.Len)
		}
	default:
		result = structLike(t)
	}
	if result == nil || result.Size != t.Size {
		return nil
	}
	return result
}

func structLike(t *driver.Type) *cltype.Type {
	fields := make([]cltype.Field, len(t.Fields))
	for i, field := range t.Fields {
		if fields[i] = (cltype.Field{Name: field.Name, Type: layoutOf(field.Type)}); fields[i].Type == nil {
			return nil
		}
	}
	result, err := cltype.Struct(fields, false)
	if err != nil {
		return nil
	}
	for i, field := range result.Fields {
		if field.Offset != t.Fields[i].Offset {
			return nil
		}
	}
	return result
}
