package array

import (
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// batch is steps of one length that run as one kernel, each work-item taking its elements through all of them.
type batch struct {
	steps []step
	slots []slot
	// wiring has, for each step, the slot of each operand (-1 for a number) and then that of out.
	wiring  []int
	numbers int
}

// slot is a buffer that a batch uses.
type slot struct {
	*compute.Buffer
	// loaded is set if a step reads the buffer before any writes it.
	loaded, written bool
}

// same reports whether two buffers are the same elements.
func same(a, b *compute.Buffer) bool { return a.Type == b.Type && a.Region() == b.Region() }

// clash reports whether two buffers share bytes other than element for element.
func clash(a, b *compute.Buffer) bool { return a.Region().Overlaps(b.Region()) && !same(a, b) }

func (b *batch) length() int { return b.steps[0].out.Length }

func (b *batch) reset() {
	clear(b.steps)
	clear(b.slots)
	*b = batch{steps: b.steps[:0], slots: b.slots[:0], wiring: b.wiring[:0]}
}

func (b *batch) add(s step) {
	b.steps = append(b.steps, s)
	for _, operand := range s.operands {
		if operand.Buffer == nil {
			b.wiring = append(b.wiring, -1)
			b.numbers++
		} else if read := b.wire(operand.Buffer); !read.written {
			read.loaded = true
		}
	}
	b.wire(s.out).written = true
}

func (b *batch) wire(buffer *compute.Buffer) *slot {
	index := slices.IndexFunc(b.slots, func(s slot) bool { return same(s.Buffer, buffer) })
	if index < 0 {
		index, b.slots = len(b.slots), append(b.slots, slot{Buffer: buffer})
	}
	b.wiring = append(b.wiring, index)
	return &b.slots[index]
}

// mapKernel is a batch's kernel and the elements that each of its groups covers.
type mapKernel struct {
	*compute.Kernel
	tile int
}

// launch issues a batch. Its arguments are the slots, the numbers and the length.
func (l *Library) launch(b *batch) error {
	k, err := l.mapKernel(b)
	if err != nil {
		return err
	}
	call := k.NewCall()
	defer call.Done()
	call.Range = compute.Range1(pieces(b.length(), k.tile) * l.group)
	for i := range b.slots {
		if err := call.Set(i, b.slots[i].Buffer); err != nil {
			return err
		}
	}
	next := len(b.slots)
	for _, s := range b.steps {
		numbers := func(operand int) formula.Number { return s.operands[operand].Number }
		for i, operand := range s.operands {
			if operand.Buffer != nil {
				continue
			}
			if err := s.formula.PutNumber(call.Value(next), i, numbers); err != nil {
				return fmt.Errorf("value %d: %w", i+1, err)
			}
			next++
		}
	}
	if err := cltype.ULong.PutInt(call.Value(next), int64(b.length())); err != nil {
		return err
	}
	return call.Launch()
}

func (l *Library) mapKernel(b *batch) (*mapKernel, error) {
	key := l.key[:0]
	key = append(key, byte(len(b.slots)), byte(len(b.steps)))
	for _, s := range b.slots {
		key = append(key, byte(s.Type.Scalar), byte(bit(s.Length != b.length())))
	}
	for _, s := range b.steps {
		key = append(append(key, s.formula.Code...), 0)
	}
	for _, index := range b.wiring {
		key = append(key, byte(index))
	}
	l.key = key
	if k := l.maps[string(key)]; k != nil {
		return k, nil
	}
	items, held := l.mapShape(b)
	built, err := l.build(func(s *source) {
		s.define("ITEMS", items, "HELD", held)
		b.defineMap(s, l.serial() && held > 1)
		s.include("map")
	})
	if err != nil {
		return nil, err
	}
	k := &mapKernel{built, l.group * items}
	l.maps.put(string(key), k)
	return k, nil
}
