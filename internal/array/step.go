package array

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
	"kiln/internal/plan"
)

// step is one expression to store in a buffer.
type step struct {
	library  *Library
	formula  *formula.Formula
	operands []Operand
	out      *compute.Buffer
}

// wiring says which of a kernel's pointers serves each buffer of a step. One that occurs twice is passed once.
type wiring struct {
	slots []slot
	// of has the slot of each operand (-1 for a number) and then that of out.
	of []int
}

// slot is a buffer that a step uses.
type slot struct {
	*compute.Buffer
	loaded, written bool
	// isScalar marks one element that stands for all.
	isScalar bool
}

// overlaps reports whether writing one element of out may change what another reads.
func (s *step) overlaps() bool {
	return slices.ContainsFunc(s.operands, func(o Operand) bool {
		return o.Buffer != nil && o.Buffer.Region().Overlaps(s.out.Region()) && !o.Buffer.SameElements(s.out)
	})
}

func (s *step) issue() error {
	switch {
	case s.out.Length == 0:
		return nil
	case s.overlaps():
		return s.library.viaScratch(s.out, func(scratch *compute.Buffer) error {
			return (&step{s.library, s.formula, s.operands, scratch}).issue()
		})
	}
	w := &s.library.wiring
	defer w.reset()
	for _, operand := range s.operands {
		if operand.Buffer == nil {
			w.of = append(w.of, -1)
		} else {
			w.wire(operand.Buffer, s.out.Length).loaded = true
		}
	}
	w.wire(s.out, s.out.Length).written = true
	return s.launch(w)
}

func (w *wiring) reset() {
	clear(w.slots)
	w.slots, w.of = w.slots[:0], w.of[:0]
}

func (w *wiring) wire(buffer *compute.Buffer, length int) *slot {
	index := slices.IndexFunc(w.slots, func(s slot) bool { return s.SameElements(buffer) })
	if index < 0 {
		index, w.slots = len(w.slots), append(w.slots, slot{Buffer: buffer, isScalar: buffer.Length != length})
	}
	w.of = append(w.of, index)
	return &w.slots[index]
}

// mapKernel is a step's kernel and the elements that each of its groups covers.
type mapKernel struct {
	*compute.Kernel
	tile int
	// plain is the same work with a work-item for each element, or "" if that could give other bytes.
	plain string
}

// launch issues the step. Its arguments are the slots, the numbers and the length.
func (s *step) launch(w *wiring) error {
	k, err := s.library.mapKernel(s.formula, w)
	if err != nil {
		return err
	}
	call := k.NewCall()
	defer call.Done()
	call.Range = compute.Range1(pieces(s.out.Length, k.tile) * s.library.group)
	for i := range w.slots {
		if err := call.Set(i, w.slots[i].Buffer); err != nil {
			return err
		}
	}
	next, numbers := len(w.slots), func(operand int) formula.Number { return s.operands[operand].Number }
	for i, operand := range s.operands {
		if operand.Buffer != nil {
			continue
		}
		if err := s.formula.PutNumber(call.Value(next), i, numbers); err != nil {
			return fmt.Errorf("value %d: %w", i+1, err)
		}
		next++
	}
	if err := cltype.ULong.PutInt(call.Value(next), int64(s.out.Length)); err != nil {
		return err
	}
	if k.plain != "" && s.library.device.Recording() {
		call.Element = &plan.Element{Source: k.plain, Length: s.out.Length}
		for i := range next {
			if i < len(w.slots) {
				call.Element.Args = append(call.Element.Args, plan.PointerArg(w.slots[i].Region()))
			} else {
				call.Element.Args = append(call.Element.Args, plan.ValueArg(slices.Clone(call.Value(i))))
			}
		}
	}
	return call.Launch()
}

func (l *Library) mapKernel(f *formula.Formula, w *wiring) (*mapKernel, error) {
	key := append(append(l.key[:0], f.Code...), 0, byte(len(w.slots)))
	for _, s := range w.slots {
		key = append(key, byte(s.Type.Scalar), byte(bit(s.isScalar)))
	}
	for _, index := range w.of {
		key = append(key, byte(index))
	}
	l.key = key
	if k := l.maps[string(key)]; k != nil {
		return k, nil
	}
	items, held := l.mapShape(f, w)
	code := newMapCode(f, w, l.serial() && held > 1)
	built, err := l.build(func(s *source) {
		s.WriteString(code.definition)
		s.define("ITEMS", items, "HELD", held,
			"PARAMS", &code.params, "DECLARE", &code.declare, "LOAD", &code.load, "COMPUTE", &code.compute, "STORE", &code.store)
		s.include("map")
	})
	if err != nil {
		return nil, err
	}
	k := &mapKernel{Kernel: built, tile: l.group * items}
	// A CPU's compiler may call another version of an inexact function when it vectorizes differently, or fold
	// it on the host. PTX has one version of each, and formulas hide their inexact functions' arguments from it.
	if f.Inexact == 0 || l.quirks.InlinePTX {
		k.plain = code.plain()
	}
	l.maps.put(string(key), k)
	return k, nil
}
