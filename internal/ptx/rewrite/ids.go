package rewrite

import (
	"fmt"
	"math"
	"strings"

	"kiln/internal/variant"
)

// ids is where a work-item is in the range of its original launch.
type ids struct {
	variant.Range
	// global holds the ids of one that was regrouped. Otherwise the hardware has them.
	global *[3]value
}

const (
	largestGroup = 1024
	// largestGrid is the most groups in a grid along y and z. A launch of more is cut into several.
	largestGrid = math.MaxUint16
)

func (r *ids) groups(axis int) int64 { return int64((r.Global[axis]-1)/r.Local[axis] + 1) }

// special returns one of the registers from which a kernel works out its ids; see ptx.Environment.
// With a known range they are those of a launch that is not cut.
func (r *ids) special(s *state, o operand) value {
	name, _, _ := strings.Cut(o.text, ".")
	axis := o.index % 3
	switch {
	case strings.HasPrefix(name, "%lane"):
		return s.compute(32, anything, "mov.u32 #, %s", o.text).value()
	case r.Dims == 0:
		return s.hardware(o.text, map[bool]int64{true: largestGroup, false: math.MaxInt32}[among(name, "%tid %ntid")])
	case name == "%tid" || name == "%ctaid":
		local, group := r.place(s, axis)
		return map[string]value{"%tid": local, "%ctaid": group}[name]
	case name == "%ntid":
		return constant(int64(r.Local[axis]))
	case name == "%nctaid":
		return constant(r.groups(axis))
	}
	return constant([]int64{0, int64(r.Offset[axis]), r.groups(axis), int64(r.Dims)}[o.index/3])
}

// hardware reads a special register.
func (s *state) hardware(name string, most int64) value {
	if most == 0 {
		return constant(0)
	}
	read := s.compute(32, between(0, most), "mov.u32 #, %s", name)
	read.role = index
	return read.value()
}

// place returns the local id and the group id.
func (r *ids) place(s *state, axis int) (local, group value) {
	size, last := int64(r.Local[axis]), r.groups(axis)-1
	if r.global == nil {
		group = s.hardware(fmt.Sprintf("%%ctaid.%c", 'x'+axis), last)
		if axis > 0 && last >= largestGrid {
			group = s.newID(group.plus(s.hardware(fmt.Sprintf("%%envreg%d", axis), last), 1), last)
		}
		return s.hardware(fmt.Sprintf("%%tid.%c", 'x'+axis), size-1), group
	}
	whole := r.global[axis].shifted(-int64(r.Offset[axis]))
	switch {
	case size == 1:
		return constant(0), whole
	case last == 0:
		return whole, constant(0)
	}
	quotient, remainder := s.divideID(whole, size, last)
	remainder.whole = &wholeID{whole, quotient, size}
	return remainder.value(), quotient.value()
}

// divideID divides a value that is not negative, and whose quotient is at most last.
func (s *state) divideID(v value, by, last int64) (quotient, remainder *symbol) {
	bits := bitsFor((last + 1) * by)
	// The bound is part of the text, since two launches may divide the same id alike.
	quotient = s.compute(bits, between(0, last), "mov.b%d #, %s /* to %d */", bits, s.quotient(v, by, bits).name, last)
	remainder = s.compute(bits, between(0, by-1), "mov.b%d #, %s /* to %d */", bits, s.register(v.plus(quotient.value(), -by), bits), by-1)
	quotient.role, remainder.role = index, index
	return quotient, remainder
}
func bitsFor(most int64) int {
	if most <= math.MaxInt32 {
		return 32
	}
	return 64
}

// newID returns a symbol of its own for a value from 0 to most, so that guards can narrow it.
func (s *state) newID(v value, most int64) value {
	if most == 0 {
		return constant(0)
	}
	bits := bitsFor(most)
	made, _ := s.operate(fmt.Sprintf("mov.b%d #, %s", bits, s.register(v, bits)), true, bits)
	made[0].span, made[0].role = between(0, most), index
	return made[0].value()
}
