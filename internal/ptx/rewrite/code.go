package rewrite

import (
	"fmt"
	"math"
	"strings"
)

// passage is a block of the code being written.
type passage struct {
	label int
	// parent is the nearest passage that lies on every path to this one.
	parent *passage
	depth  int
	lines  []any // strings and loads
	next   *passage
	// known holds the results of its operations, by their text.
	known map[string][]*symbol
	loads map[string]*load
}

// code is the body of a variant.
type code struct {
	passages []*passage
	// made counts symbols and labels, and lines the instructions, with those that were taken back.
	made, lines int
	counts      map[int]int // of registers, by their bits
}

// maxLines bounds the time that it takes to write a variant.
const maxLines = 400_000

func (c *code) newPassage(parent *passage) *passage {
	c.made++
	p := &passage{label: c.made, parent: parent, known: map[string][]*symbol{}}
	if parent != nil {
		p.depth = parent.depth + 1
	}
	c.passages = append(c.passages, p)
	return p
}

func commonParent(a, b *passage) *passage {
	for a != b {
		if a.depth < b.depth {
			a, b = b, a
		}
		a = a.parent
	}
	return a
}

var registerPrefixes = map[int]string{1: "%p", 16: "%h", 32: "%r", 64: "%d"}

func (c *code) newSymbol(bits int) *symbol {
	c.made++
	c.counts[bits]++
	return &symbol{name: fmt.Sprint(registerPrefixes[bits], c.counts[bits]), age: c.made, bits: bits, span: limits(bits, true), align: 1}
}

func typeName(bits int) string {
	if bits == 1 {
		return "pred"
	}
	return fmt.Sprint("b", bits)
}

func (s *state) emit(format string, values ...any) { s.add(fmt.Sprintf(format, values...)) }

func (s *state) add(line any) {
	if s.lines++; s.lines > maxLines {
		refuse("it is too long")
	}
	s.out.lines = append(s.out.lines, line)
}

// operate writes an instruction, whose text has a # for each result, and returns
// those. Unless it is ordered, the results of an equal one that has already run will do.
func (s *state) operate(text string, ordered bool, bits ...int) (results []*symbol, isNew bool) {
	key := fmt.Sprint(text, bits)
	for p := s.out; p != nil && !ordered; p = p.parent {
		if results = p.known[key]; results != nil {
			return results, false
		}
	}
	for _, width := range bits {
		results = append(results, s.newSymbol(width))
		text = strings.Replace(text, "#", results[len(results)-1].name, 1)
	}
	s.add(text + ";")
	if !ordered {
		s.out.known[key] = results
	}
	return results, true
}

// compute is operate for one result, which lies in a span.
func (s *state) compute(bits int, span interval, format string, values ...any) *symbol {
	results, isNew := s.operate(fmt.Sprintf(format, values...), false, bits)
	if isNew && (inside(span, limits(bits, true)) || inside(span, limits(bits, false))) {
		results[0].span = span
	}
	return results[0]
}

// register returns the name of one that holds the lowest bits of a value.
func (s *state) register(v value, bits int) string {
	compute := func(format string, values ...any) string { return s.compute(bits, anything, format, values...).name }
	if v = v.wrapped(bits); v.isConstant() {
		return compute("mov.%s #, %d", typeName(bits), v.offset)
	}
	// The oldest terms come first, so that their sum can be shared and can stay outside loops.
	sum := ""
	for _, t := range v.terms {
		wide := bits == 64 && t.bits == 32 && t.times != 1 && t.times == int64(int32(t.times)) && t.span.Hi <= math.MaxInt32
		switch {
		case wide && sum == "":
			sum = compute("mul.wide.s32 #, %s, %d", t.name, t.times)
		case wide:
			sum = compute("mad.wide.s32 #, %s, %d, %s", t.name, t.times, sum)
		case t.times == 1 && sum == "":
			sum = s.resized(t.symbol, bits)
		case t.times == 1:
			sum = compute("add.s%d #, %s, %s", bits, sum, s.resized(t.symbol, bits))
		case t.times == -1 && sum != "":
			sum = compute("sub.s%d #, %s, %s", bits, sum, s.resized(t.symbol, bits))
		case sum == "":
			sum = compute("mul.lo.s%d #, %s, %d", bits, s.resized(t.symbol, bits), t.times)
		default:
			sum = compute("mad.lo.s%d #, %s, %d, %s", bits, s.resized(t.symbol, bits), t.times, sum)
		}
	}
	if v.offset != 0 {
		sum = compute("add.s%d #, %s, %d", bits, sum, v.offset)
	}
	return sum
}

func signLetter(signed bool) string {
	if signed {
		return "s"
	}
	return "u"
}

func (s *state) resized(from *symbol, bits int) string {
	if from.bits == bits {
		return from.name
	}
	return s.compute(bits, anything, "cvt.%[1]s%[2]d.%[1]s%[3]d #, %[4]s", signLetter(from.span.Lo < 0), bits, from.bits, from.name).name
}

// extend returns the number that a value's lowest bits spell, for a register of some width.
func (s *state) extend(v value, from int, signed bool, to int) value {
	fitted, _, ok := s.fit(v, from, signed)
	if ok || to <= from {
		return fitted.wrapped(to)
	}
	result := s.compute(to, limits(from, signed), "cvt.%[1]s%[2]d.%[1]s%[3]d #, %[4]s", signLetter(signed), to, from, s.register(v, max(from, 16)))
	result.dynamic, result.extends = v.isDynamic(), &extension{fitted, from}
	return result.value()
}

// hide returns the same value, of which the assembler knows nothing. It would fold operations
// on a constant, or cancel two, and the result is not always that of running them.
func (s *state) hide(v value, bits int) value {
	if !s.writing {
		return v
	}
	bits = max(bits, 16)
	result := s.compute(bits, anything, "or.b%d #, %s, %s", bits, s.register(v, bits), s.register(s.zero, bits))
	result.dynamic = true
	return result.value()
}

// settle hides a value that goes where the assembler could not follow it in the kernel as written.
func (s *state) settle(v value, bits int, float bool) value {
	if bits > 1 && (float && !v.isDynamic() || v.isFragile()) {
		return s.hide(v, bits)
	}
	return v
}

func (c *code) length() (lines int) {
	for _, p := range c.passages {
		lines += len(p.lines)
	}
	return lines
}

// print writes the declarations and the passages.
func (c *code) print(out *strings.Builder, streaming bool) {
	for _, bits := range []int{1, 16, 32, 64} {
		fmt.Fprintf(out, ".reg .%s %s<%d>;\n", typeName(bits), registerPrefixes[bits], c.counts[bits]+1)
	}
	for i, p := range c.passages {
		fmt.Fprintf(out, "$L%d:\n", p.label)
		for _, line := range p.lines {
			if l, ok := line.(*load); ok {
				line = l.spell(streaming)
			}
			fmt.Fprintf(out, "\t%s\n", line)
		}
		if p.next == nil {
			out.WriteString("\tret;\n")
		} else if i+1 == len(c.passages) || p.next != c.passages[i+1] {
			fmt.Fprintf(out, "\tbra $L%d;\n", p.next.label)
		}
	}
}
