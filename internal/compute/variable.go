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
		b.Type, b.Shape = p.elementsOf(v.Type)
		b.Length = v.Size / b.Type.Size
		return b, nil
	}
	return nil, nil
}

// elementsOf returns the type and shape of a buffer that holds a variable. What Kiln has no type for is bytes.
func (p *Program) elementsOf(t *driver.Type) (elem *cltype.Type, shape []int) {
	for ; t.Elem != nil; t = t.Elem {
		shape = append(shape, t.Len)
	}
	elem, count := compile.BuiltinOf(t)
	if elem == nil {
		if elem, _ = p.built.TypeOf(t); elem == nil {
			elem, count = cltype.UChar.Type(), t.Size
		}
	}
	if count > 1 || shape == nil {
		shape = append(shape, count)
	}
	return elem, shape
}
