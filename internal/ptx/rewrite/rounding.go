package rewrite

import (
	"math"
	"slices"
)

// NVIDIA's assembler may merge a product that has no rounding mode into what uses it, and round only
// once. It does so where, after unrolling loops, all the uses are sums, and either they are in the product's
// own block or a factor needs no register. It also does so where the only use multiplies by a small power
// of two. Approximate quotients end in such a product.
//
// A variant keeps each of these patterns as it is, for the assembler to treat alike, and gives every
// other operation a rounding mode, or hides a quotient, so that no new pattern arises. A kernel is refused if what happens
// depends on how the assembler cuts and joins its blocks.

func (in *instruction) isUnrounded(operations string) bool {
	return among(in.operation, operations) && in.isFloat() && in.plain && !slices.ContainsFunc(in.modifiers, func(m string) bool { return among(m, "rn rz rm rp") })
}

// isLong reports whether the assembler writes an instruction with branches, which end its block.
func (in *instruction) isLong() bool {
	if in.isFloat() {
		return among(in.operation, "div rcp sqrt rsqrt") && (in.has("f64") && !in.has("ftz") || !in.isUnrounded(in.operation))
	}
	return among(in.operation, "div rem") && !in.has("u32") || in.operation == "bfind"
}

// use is an instruction that reads a product, or a copy of it with either sign.
type use struct {
	*instruction
	at int // its place in the product's block, or -1 in another
}

// product is an unrounded product or quotient, and what becomes of it.
type product struct {
	*instruction
	home   *block
	at     int
	uses   []use
	copies []*instruction
	// unsettled says that the assembler may join its block to that of a use.
	unsettled bool
	// chosen says that it is one of several values that a later block may get.
	chosen bool
}

func (k *kernel) pinRounding() {
	// What it does with 16-bit floats, which only CUDA C computes with, has not been studied.
	if k.roundsHalves("mul") && k.roundsHalves("add sub") {
		refuse(unsureRounding)
	}
	rivals := map[*instruction][]*product{} // by the sum that they may be merged into
	for _, b := range k.blocks {
		for at, in := range b.code {
			if !in.isUnrounded("mul div rcp") {
				continue
			}
			p := &product{instruction: in, home: b, at: at}
			k.follow(p, b, at+1, []int{in.results[0]}, map[[2]int]bool{})
			if !k.mayMerge(p) {
				continue
			}
			in.ordered = true
			for _, copied := range p.copies {
				copied.ordered = true
			}
			for _, u := range p.uses {
				if u.isUnrounded("add sub") {
					u.ordered, rivals[u.instruction] = true, append(rivals[u.instruction], p)
				}
			}
		}
	}
	for _, products := range rivals {
		// Which of two is merged depends on their other uses, of which a variant may drop some.
		if len(products) > 1 && products[0] != products[1] && len(products[0].uses)+len(products[1].uses) > 2 {
			refuse(unsureRounding)
		}
	}
	for _, b := range k.blocks {
		for _, in := range b.code {
			if in.isUnrounded("add sub mul") && !in.ordered {
				in.modifiers = slices.Insert(in.modifiers, 0, "rn")
			}
		}
	}
}

// roundsHalves reports whether the kernel has some operations on 16-bit floats with no rounding mode.
func (k *kernel) roundsHalves(operations string) bool {
	return slices.ContainsFunc(k.blocks, func(b *block) bool {
		return slices.ContainsFunc(b.code, func(in *instruction) bool {
			return in.isUnrounded(operations) && !in.has("f32") && !in.has("f64")
		})
	})
}

const unsureRounding = "its rounding is up to NVIDIA's assembler"

// follow finds the uses of a product, which some registers hold at a place in a block.
func (k *kernel) follow(p *product, b *block, from int, holders []int, seen map[[2]int]bool) {
	for at := from; at < len(b.code) && len(holders) > 0; at++ {
		in := b.code[at]
		reads := slices.ContainsFunc(in.inputs, func(o operand) bool { return o.kind == inRegister && slices.Contains(holders, o.index) })
		holders = slices.DeleteFunc(holders, func(r int) bool { return slices.Contains(in.results, r) })
		switch {
		case !reads:
		case among(in.operation, "mov neg") && in.plain:
			holders, p.copies = append(holders, in.results[0]), append(p.copies, in)
		case from > 0:
			p.uses = append(p.uses, use{in, at})
		default:
			p.uses = append(p.uses, use{in, -1})
		}
	}
	for _, next := range b.next {
		for _, r := range holders {
			if key := [2]int{next.order, r}; next.live.Bit(r) == 1 && !seen[key] {
				home := p.home.loop
				seen[key], p.chosen = true, p.chosen || len(k.registers[r].definitions) > 1
				p.unsettled = p.unsettled || !home.contains(next) || home != nil && next == home.header ||
					b == p.home && len(b.next) == 1 && len(next.previous) == 1 || next.loop != home && k.mayVanish(next.loop)
				k.follow(p, next, 0, []int{r}, seen)
			}
		}
	}
}

// mayVanish reports whether the assembler might unroll a loop completely.
func (k *kernel) mayVanish(l *loop) bool {
	return !l.header.rolled && slices.ContainsFunc(l.blocks, func(b *block) bool { return len(b.next) == 2 && !k.registers[b.condition].varies })
}

// scales reports whether an instruction may multiply or divide by a power of two that a product can absorb.
func (k *kernel) scales(in *instruction) bool {
	return among(in.operation, "mul div") && in.isFloat() && in.types[0].bits == 32 && slices.ContainsFunc(in.inputs, func(o operand) bool {
		fraction, exponent := math.Frexp(math.Abs(float64(math.Float32frombits(uint32(o.number)))))
		return k.isFixed(o) && (o.kind != literal || fraction == 0.5 && -2 <= exponent && exponent <= 4)
	})
}

// isComputed reports whether an operand surely takes a register.
func (k *kernel) isComputed(o operand) bool {
	return o.kind == inRegister && !k.isFixed(o) && !slices.ContainsFunc(k.registers[o.index].definitions, func(in *instruction) bool {
		return in.space == "param" || among(in.operation, "mov neg abs") && len(k.registers[o.index].definitions) == 1
	})
}

// mayMerge reports whether a product belongs to a pattern that must be kept.
func (k *kernel) mayMerge(p *product) bool {
	sums, scalings, far, last := 0, 0, 0, p.at
	for _, u := range p.uses {
		switch {
		case u.isUnrounded("add sub"):
			sums++
		case k.scales(u.instruction) && (len(p.uses) == 1 || p.unsettled):
			scalings++
		case u.at >= 0 || !p.unsettled:
			return false
		}
		if last = max(last, u.at); u.at < 0 {
			far++
		}
	}
	if sums+scalings == 0 || p.chosen && !p.unsettled {
		return false
	}
	mayCut, cuts := false, far > 0
	for _, in := range p.home.code[p.at+1 : max(last, p.at+1)] {
		if in.isLong() {
			mayCut, cuts = true, cuts || in.isFloat() && k.isComputed(in.inputs[len(in.inputs)-1])
		}
	}
	switch {
	case !p.unsettled && !mayCut && !cuts:
		return true
	case p.unsettled || !cuts || scalings > 0 || slices.ContainsFunc(p.inputs, func(o operand) bool { return !k.isComputed(o) }):
		refuse(unsureRounding)
	}
	return false
}
