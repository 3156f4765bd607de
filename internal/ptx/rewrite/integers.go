package rewrite

import (
	"math"
	"math/bits"
	"slices"
	"strings"
)

// arities holds the number of inputs of each operation on integers and predicates that is followed.
var arities = map[string]int{
	"mov": 1, "cvta": 1, "cvt": 1, "neg": 1, "not": 1, "abs": 1, "add": 2, "sub": 2, "mul": 2, "mul24": 2, "div": 2, "rem": 2, "shl": 2, "shr": 2,
	"and": 2, "or": 2, "xor": 2, "min": 2, "max": 2, "setp": 2, "mad": 3, "mad24": 3, "selp": 3,
}

// relations holds the comparisons of integers as forms of "equal" and "less".
var relations = map[string]struct{ less, swapped, negated bool }{
	"eq": {}, "ne": {negated: true}, "lt": {less: true}, "ge": {true, false, true}, "gt": {true, true, false}, "le": {true, true, true},
}

// isFollowed reports whether an instruction has one of the usual forms, which simplify and describe know.
func (in *instruction) isFollowed() bool {
	others := len(in.modifiers) - len(in.types)
	if among(in.operation, "mul mad mul24 mad24") && (in.has("lo") || in.has("wide")) || in.operation == "setp" || in.operation == "cvta" && in.has("global") {
		others--
	}
	return in.plain && !in.ordered && len(in.inputs) == arities[in.operation] && len(in.types) > 0 &&
		(others == 0 || others == 1 && in.has("to") && in.has("global")) && (!in.isFloat() || among(in.operation, "mov selp"))
}

// secondBits returns the width of the second input.
func (in *instruction) secondBits() int {
	if in.operation == "shr" {
		return 32
	}
	return in.types[0].bits
}

func hasData(v value) bool { return v.any(func(s *symbol) bool { return s.role == data }) }

// simplify returns an instruction's result if that needs no instruction of its own.
func (w *worker) simplify(in *instruction, inputs []value) (value, bool) {
	if !in.isFollowed() {
		return value{}, false
	}
	t, resultBits := in.types[0], w.registers[in.results[0]].bits
	a, b, signed := inputs[0], inputs[len(inputs)-1], t.kind == 's'
	if (t.bits == 1 || in.operation == "setp") != (resultBits == 1) {
		return value{}, false
	}
	switch in.operation {
	case "mov", "cvta":
		// A float literal of another width is converted.
		return a, in.inputs[0].kind != literal || t.kind != 'f' || len(in.inputs[0].text) == 2+t.bits/4
	case "selp":
		if !b.isConstant() {
			return value{}, false
		}
		return w.settle(inputs[1-b.offset&1], resultBits, in.isFloat()), true
	case "cvt":
		from := in.types[len(in.types)-1]
		return w.extend(w.extend(a, from.bits, from.kind == 's', max(t.bits, 16)), t.bits, signed, resultBits), from.bits > 1 && t.bits > 1
	case "setp":
		relation, ok := relations[in.modifiers[0]]
		if !ok || t.bits < 16 {
			return value{}, false
		} else if relation.swapped {
			a, b = b, a
		}
		return w.compare(&test{a: a, b: b, bits: t.bits, signed: signed, less: relation.less, negated: relation.negated}), true
	case "and", "or", "xor", "not":
		return w.logic(in.operation, a.wrapped(t.bits), b.wrapped(t.bits), t.bits)
	}
	if t.bits == 1 {
		return value{}, false
	}
	switch in.operation {
	case "neg":
		return a.times(-1), true
	case "add":
		return sum(a, b, 1)
	case "sub":
		return sum(a, b, -1)
	case "mul", "mad", "mul24", "mad24":
		return w.multiply(in, inputs)
	case "shl":
		return a.times(1 << (b.offset & 63)), b.isConstant() && 0 <= b.offset && b.offset < int64(t.bits)
	}
	if in.operation == "shr" && t.bits == 64 && uint32(a.offset) == 0 && b.isConstant() && uint64(b.offset) <= 32 {
		// Compilers extend the lower half of a register by shifting it up and down.
		if lower, ok := divide(a, anything, 1<<32); ok {
			return w.extend(lower, 32, signed, 64).times(1 << (32 - b.offset)), true
		}
	}
	a, left, ok := w.fit(a, t.bits, signed)
	b, right, alsoOK := w.fit(b, in.secondBits(), signed)
	if !ok || !alsoOK {
		return value{}, false
	}
	switch divisor := divisorOf(in, b); {
	case in.operation == "abs":
		return a, left.Lo >= 0
	case among(in.operation, "min max"):
		if (left.Hi <= right.Lo) == (in.operation == "max") {
			a = b
		}
		return a, left.Hi <= right.Lo || right.Hi <= left.Lo
	case divisor > 0 && (left.Lo >= 0 || in.operation == "shr"):
		quotient, ok := divide(a, left, divisor)
		if !ok && in.operation != "shr" && left.Hi <= math.MaxInt32 && divisor <= math.MaxInt32 {
			made := w.quotient(a, divisor, 32)
			if quotient, ok = made.value(), true; in.operation == "rem" {
				return w.compute(32, between(0, divisor-1), "mov.b32 #, %s /* to %d */", w.register(a.plus(quotient, -divisor), 32), divisor-1).value(), true
			}
		}
		if in.operation == "rem" {
			return a.plus(quotient, -divisor), ok
		}
		return quotient, ok
	}
	return value{}, false
}

// sum returns a + sign*b. Sums of data are left as the compiler arranged them.
func sum(a, b value, sign int64) (value, bool) { return a.plus(b, sign), !hasData(a) || !hasData(b) }

func (w *worker) multiply(in *instruction, inputs []value) (value, bool) {
	t, factors := in.types[0], slices.Clone(inputs[:2])
	if factors[0].isConstant() {
		slices.Reverse(factors)
	}
	if !factors[1].isConstant() {
		return value{}, false
	}
	for i, factor := range factors {
		if in.has("wide") {
			factors[i] = w.extend(factor, t.bits, t.kind == 's', min(2*t.bits, 64))
		} else if _, span, _ := w.fit(factor, t.bits, t.kind == 's'); strings.HasSuffix(in.operation, "24") && !inside(span, limits(24, t.kind == 's')) {
			return value{}, false
		}
	}
	product := factors[0].times(factors[1].offset)
	if len(inputs) == 3 {
		return sum(product, inputs[2], 1)
	}
	return product, true
}

// divisorOf returns the constant by which an instruction divides, or 0.
func divisorOf(in *instruction, v value) int64 {
	switch {
	case !v.isConstant() || v.offset < 0:
	case in.operation == "shr" && v.offset < int64(min(in.types[0].bits, 62)):
		return 1 << v.offset
	case among(in.operation, "div rem"):
		return v.offset
	}
	return 0
}

func floorDivide(a, positive int64) int64 {
	if a%positive < 0 {
		return a/positive - 1
	}
	return a / positive
}

// divide returns a quotient, rounded down, if it is a sum of terms too.
func divide(v value, span interval, by int64) (value, bool) {
	if least := floorDivide(span.Lo, by); least == floorDivide(span.Hi, by) {
		return constant(least), true
	}
	quotient := constant(floorDivide(v.offset, by))
	for _, t := range v.terms {
		if t.times%by != 0 {
			return value{}, false
		}
		quotient.terms = append(quotient.terms, term{t.symbol, t.times / by})
	}
	return quotient, true
}

// quotient divides a value that is not negative. The assembler does so slowly, even by a constant.
func (s *state) quotient(v value, by int64, width int) *symbol {
	_, span, _ := s.fit(v, width, true)
	span, name, shift := between(span.Lo/by, span.Hi/by), s.register(v, width), bits.Len64(uint64(by-1))
	switch {
	case by == 1<<shift:
		return s.compute(width, span, "shr.u%d #, %s, %d", width, name, shift)
	case width == 32:
		// The reciprocal, rounded up to 32 bits, is exact enough for a dividend of 31.
		high := s.compute(32, anything, "mul.hi.u32 #, %s, %d", name, 1<<(31+shift)/by+1)
		return s.compute(32, span, "shr.u32 #, %s, %d", high.name, shift-1)
	}
	return s.compute(width, span, "div.u%d #, %s, %d", width, name, by)
}

func (w *worker) logic(operation string, a, b value, width int) (value, bool) {
	if a.isConstant() {
		a, b = b, a
	}
	ones := constant(-1).wrapped(width).offset
	// The bits below aligned are those of the offset.
	aligned, mask := a.alignment(), b.offset
	switch {
	case operation == "not":
		return a.times(-1).shifted(-1), width > 1 || a.isConstant()
	case a.isConstant():
		return constant(map[string]int64{"and": a.offset & mask, "or": a.offset | mask, "xor": a.offset ^ mask}[operation]), true
	case !b.isConstant():
		for _, pair := range [][2]value{{a, b}, {b, a}} {
			zeros := pair[0].alignment() | pair[0].offset
			if _, span, ok := w.fit(pair[1], width, false); ok && operation != "and" && width > 1 && span.Hi < zeros&-zeros {
				return sum(a, b, 1)
			}
		}
		return value{}, false
	case mask == 0 && operation != "and", mask == ones && operation == "and":
		return a, true
	case mask == ones && operation == "or":
		return b, true
	case 0 <= mask && mask < aligned && operation == "and":
		return constant(a.offset & mask), true
	case 0 <= mask && mask < aligned && operation == "or":
		return value{a.terms, a.offset | mask}, true
	case operation == "and" && width == 64 && mask == math.MaxUint32:
		return w.extend(a, 32, false, 64), true
	case operation == "and" && width > 1:
		// A run of ones may cover all the bits that the terms can change.
		low := mask & -mask
		_, span, ok := w.fit(a, width, false)
		covers := mask+low == 0 || ok && mask > 0 && (mask+low)&mask == 0 && span.Hi < mask+low
		return value{a.terms, a.offset &^ (low - 1)}, covers && 0 < low && low <= aligned
	}
	return value{}, false
}

// describe notes what is known of the result of an instruction that had to be kept.
func (w *worker) describe(result *symbol, in *instruction, inputs []value) {
	if !in.isFollowed() || in.isFloat() {
		return
	}
	t, a, b := in.types[0], inputs[0], inputs[min(1, len(inputs)-1)]
	if result.bits == 1 {
		switch in.operation {
		case "not":
			result.test = meaning(a).not()
		case "and":
			result.test = &test{both: []*test{meaning(a), meaning(b)}}
		case "or":
			result.test = &test{both: []*test{meaning(a).not(), meaning(b).not()}, negated: true}
		}
		return
	}
	signed := t.kind == 's'
	_, left, leftFits := w.fit(a, t.bits, signed)
	b, right, rightFits := w.fit(b, in.secondBits(), signed)
	if !leftFits && t.bits < 64 {
		left, leftFits = limits(t.bits, signed), true
	}
	span, small := anything, leftFits && rightFits && inside(hull(left, right), limits(32, true))
	switch divisor := divisorOf(in, b); {
	case in.operation == "and" && rightFits:
		span = between(0, right.Hi)
	case among(in.operation, "or xor") && small && !signed:
		span = limits(bits.Len64(uint64(left.Hi|right.Hi)), false)
	case in.operation == "selp" && small:
		span = hull(left, right)
	case in.operation == "min" && small:
		span = between(min(left.Lo, right.Lo), min(left.Hi, right.Hi))
	case in.operation == "max" && small:
		span = between(max(left.Lo, right.Lo), max(left.Hi, right.Hi))
	case in.operation == "add" && small:
		span = between(left.Lo+right.Lo, left.Hi+right.Hi)
	case in.operation == "mul" && small && left.Lo >= 0 && right.Lo >= 0:
		span = between(left.Lo*right.Lo, left.Hi*right.Hi)
	case divisor > 0 && leftFits && in.operation == "rem" && left.Lo >= 0:
		span = between(0, divisor-1)
	case divisor > 0 && leftFits && (left.Lo >= 0 || in.operation == "shr"):
		span = between(floorDivide(left.Lo, divisor), floorDivide(left.Hi, divisor))
	}
	if inside(span, limits(result.bits, true)) || inside(span, limits(result.bits, false)) {
		result.span = span
	}
}
