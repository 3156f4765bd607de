package rewrite

import (
	"fmt"
	"slices"
	"strings"
)

// worker runs instructions for one lane.
type worker struct {
	*state
	*lane
	own []value
}

func (w *worker) read(o operand) value {
	switch o.kind {
	case inRegister:
		return w.own[o.index]
	case special:
		return w.ids.special(w.state, o)
	case ofVariable:
		return w.arrays[o.index]
	}
	return constant(o.number)
}

func (w *worker) write(in *instruction, i int, v value) {
	r := &w.registers[in.results[i]]
	if v = v.wrapped(r.bits); len(r.definitions) > 1 && !in.ordered {
		v = w.settle(v, r.bits, r.float)
	}
	w.own[in.results[i]] = v
}

func (w *worker) execute(in *instruction) {
	inputs := make([]value, len(in.inputs))
	for i, o := range in.inputs {
		inputs[i] = w.read(o)
	}
	switch result, ok := w.simplify(in, inputs); {
	case ok:
		w.write(in, 0, result)
	case in.space != "":
		w.access(in, inputs)
	default:
		w.keep(in, in.opcode(), inputs, "")
	}
}

// keep writes an instruction as it is, but for the address of a memory access.
func (w *worker) keep(in *instruction, opcode string, inputs []value, address string) {
	if among(in.operation, syncOperations+" "+warpOperations) {
		w.epoch++
		w.barriers++
	}
	dynamic, names := true, slices.Repeat([]any{"#"}, len(in.results))
	for i, o := range in.inputs {
		v, bits := inputs[i], w.bitsOf(o)
		switch {
		case i == 0 && address != "":
			names = append(names, address)
			continue
		case o.kind == literal:
			names = append(names, o.text)
			continue
		case v.isFragile() && !w.isFixed(o) && (in.ordered && in.space == "" || w.scales(in)):
			v = w.hide(v, bits)
		case w.isFixed(o) || v.isDynamic():
		case bits > 1 && (in.isFloat() && in.operation != "mov" || in.operation == "st" || i == 1 && w.mayDivideByZero(in, v)):
			v = w.hide(v, bits)
		default:
			dynamic = false
		}
		names = append(names, w.register(v, bits))
	}
	var widths []int
	for _, r := range in.results {
		widths = append(widths, w.registers[r].bits)
	}
	text := opcode + " " + fmt.Sprintf(strings.ReplaceAll(in.layout, "#", "%s"), names...)
	results, isNew := w.operate(text, in.ordered || in.space != "", widths...)
	for i, result := range results {
		if isNew {
			// The assembler can see through a work-item's own arrays.
			result.dynamic = in.space != "local" && (dynamic || in.operation == "selp" && in.isFloat()) && !w.registers[in.results[i]].fixed
			result.fragile = in.isFloat() && result.bits > 1 && in.space == "" && !in.ordered && !among(in.operation, "add sub mul fma selp")
			w.describe(result, in, inputs)
		}
		w.write(in, i, result.value())
	}
}

func (k *kernel) bitsOf(o operand) int {
	switch o.kind {
	case inRegister:
		return k.registers[o.index].bits
	case ofVariable:
		return 64
	}
	return 32
}

func (w *worker) mayDivideByZero(in *instruction, divisor value) bool {
	if !among(in.operation, "div rem") {
		return false
	}
	_, span, _ := w.fit(divisor, in.types[0].bits, true)
	return span.Lo <= 0 && span.Hi >= 0
}

func truth(holds bool) value {
	if holds {
		return constant(1)
	}
	return constant(0)
}

// meaning returns a predicate's test, or nil.
func meaning(predicate value) *test {
	if s := predicate.single(); s != nil {
		return s.test
	}
	return nil
}

// compare returns the predicate for a comparison.
func (s *state) compare(t *test) value {
	if outcome, known := s.decide(t); known {
		return truth(outcome)
	}
	relation := map[[2]bool]string{{false, false}: "eq", {false, true}: "ne", {true, false}: "lt", {true, true}: "ge"}[[2]bool{t.less, t.negated}]
	result := s.compute(1, anything, "setp.%s.%s%d #, %s, %s", relation, signLetter(t.signed), t.bits, s.register(t.a, t.bits), s.register(t.b, t.bits))
	result.test = t
	return result.value()
}
