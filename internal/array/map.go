package array

import (
	"fmt"
	"strings"

	"kiln/internal/formula"
)

// mapShape returns how many elements each work-item takes, and how many of them it holds at a time.
func (l *Library) mapShape(b *batch) (items, held int) {
	const (
		serialItems = 4096
		// A GPU needs some bytes in flight for each work-item to hide its memory's latency.
		bytesInFlight = 16
		// Past these, other work hides it, and copies of the code only slow the build.
		manyOperations, manySlots = 48, 8
	)
	operations, inexact, widest := 0, 0, 1
	for _, s := range b.steps {
		operations, inexact = operations+s.formula.Operations, inexact+s.formula.Inexact
	}
	for _, s := range b.slots {
		widest = max(widest, s.Type.Size)
	}
	switch {
	case l.serial() && inexact > 0:
		return serialItems, formula.Lanes
	case l.serial():
		return serialItems, 1
	case operations > manyOperations || len(b.slots) > manySlots:
		return 1, 1
	}
	return bytesInFlight / widest, bytesInFlight / widest
}

// mapCode is the parts of map.cl that depend on the batch. Slot N is the pointer bN, and vN holds its elements.
type mapCode struct {
	params, declare, load, compute, store strings.Builder
	// inLanes is set if each formula is called once for all held elements.
	inLanes bool
	numbers int
}

func (b *batch) defineMap(s *source, inLanes bool) {
	code := mapCode{inLanes: inLanes}
	for i, slot := range b.slots {
		code.addSlot(i, slot, slot.Length != b.length())
	}
	names, wiring := map[string]string{}, b.wiring
	for _, step := range b.steps {
		f := step.formula
		if names[f.Code] == "" {
			names[f.Code] = fmt.Sprint("formula", len(names))
			if inLanes {
				s.WriteString(f.DefineLanes(names[f.Code]))
			} else {
				s.WriteString(f.Define(names[f.Code]))
			}
		}
		code.addCall(names[f.Code], f, wiring)
		wiring = wiring[len(f.Params)+1:]
	}
	s.define("PARAMS", &code.params, "DECLARE", &code.declare, "LOAD", &code.load, "COMPUTE", &code.compute, "STORE", &code.store)
}

func (c *mapCode) addSlot(n int, slot slot, isScalar bool) {
	t, pointer, value, index := slot.Type.Scalar, fmt.Sprint("b", n), fmt.Sprintf("v%d[k]", n), "i"
	fmt.Fprintf(&c.declare, "%s v%d[HELD]; ", formula.Computed(t), n)
	if isScalar {
		index = "0"
	}
	if slot.loaded {
		fmt.Fprintf(&c.load, "%s = %s; ", value, load(pointer, index, t, t))
	}
	if !slot.written {
		fmt.Fprintf(&c.params, "global const %s *restrict %s, ", t, pointer)
		return
	}
	fmt.Fprintf(&c.params, "global %s *restrict %s, ", t, pointer)
	if t.IsFloat() {
		// Which NaN an operation gives depends on how it was compiled, so only one is ever stored.
		value = fmt.Sprintf("(%s == %[1]s ? %[1]s : NAN)", value)
	}
	fmt.Fprintf(&c.store, "%s; ", store(pointer, "i", t, value, t))
}

func (c *mapCode) addCall(name string, f *formula.Formula, wiring []int) {
	var args strings.Builder
	for i, param := range f.Params {
		if wiring[i] < 0 {
			fmt.Fprintf(&args, ", %s", c.addNumber(param.String()))
		} else if fmt.Fprintf(&args, ", v%d", wiring[i]); !c.inLanes {
			args.WriteString("[k]")
		}
	}
	if out := wiring[len(f.Params)]; c.inLanes {
		fmt.Fprintf(&c.compute, "%s(v%d, indices%s); ", name, out, &args)
	} else {
		fmt.Fprintf(&c.compute, "v%d[k] = %s(i%s); ", out, name, &args)
	}
}

// addNumber adds a parameter, and returns what to pass to a formula for it.
func (c *mapCode) addNumber(t string) string {
	name := fmt.Sprint("number", c.numbers)
	c.numbers++
	fmt.Fprintf(&c.params, "%s %s, ", t, name)
	if !c.inLanes {
		return name
	}
	fmt.Fprintf(&c.declare, "%s %s_lanes[HELD]; ", t, name)
	fmt.Fprintf(&c.load, "%s_lanes[k] = %[1]s; ", name)
	return name + "_lanes"
}
