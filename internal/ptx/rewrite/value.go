package rewrite

import (
	"math"
	"slices"
	"strconv"

	"kiln/internal/variant"
)

type interval = variant.Interval

var anything = interval{Lo: math.MinInt64, Hi: math.MaxInt64}

func between(lo, hi int64) interval { return interval{Lo: lo, Hi: hi} }

func hull(a, b interval) interval { return between(min(a.Lo, b.Lo), max(a.Hi, b.Hi)) }

func inside(a, b interval) bool { return b.Lo <= a.Lo && a.Hi <= b.Hi }

// limits returns what an integer type holds, as far as an int64 does.
func limits(bits int, signed bool) interval {
	if signed {
		return between(-1<<(bits-1), 1<<(bits-1)-1)
	}
	return between(0, 1<<min(bits, 63)-1)
}

type role uint8

const (
	data role = iota
	// index is for the ids of work-items and groups, whose ranges narrow at branches.
	index
	counter
	pointer
)

// symbol is a register of the code being written. It stands for the integer
// that its bits spell, with a sign if its span has negative numbers.
type symbol struct {
	name  string
	age   int // its place in the order of making
	bits  int
	span  interval
	align int64 // a power of two that divides it
	role  role
	// dynamic says that the assembler knows no more of it than in the kernel as written.
	dynamic bool
	// fragile says that the assembler might cancel or merge the operation that made it with a further one.
	fragile bool
	// test is what a predicate means, if that is known.
	test *test
	// extends is set if the symbol has the same lowest bits as some value.
	extends *extension
	// whole is set for a local id that was derived from a global one: it is whole, less size times group.
	whole *wholeID
}

type extension struct {
	value
	bits int
}

type wholeID struct {
	value
	group *symbol
	size  int64
}

type term struct {
	*symbol
	times int64
}

// value is a sum of terms, oldest symbol first, and an offset. A register's bits are the
// lowest bits of its value. Floats and predicates are constants or single symbols.
type value struct {
	terms  []term
	offset int64
}

func constant(n int64) value { return value{offset: n} }

func (s *symbol) value() value { return value{terms: []term{{s, 1}}} }

func (v value) isConstant() bool { return len(v.terms) == 0 }

// single returns the symbol that is all of the value, or nil.
func (v value) single() *symbol {
	if len(v.terms) == 1 && v.terms[0].times == 1 && v.offset == 0 {
		return v.terms[0].symbol
	}
	return nil
}

func (v value) equals(w value) bool { return v.offset == w.offset && slices.Equal(v.terms, w.terms) }

func (v value) any(is func(*symbol) bool) bool {
	return slices.ContainsFunc(v.terms, func(t term) bool { return is(t.symbol) })
}

func (v value) isDynamic() bool { return v.any(func(s *symbol) bool { return s.dynamic }) }

func (v value) isFragile() bool { return v.single() != nil && v.single().fragile }

func (v value) olderThan(age int) bool { return !v.any(func(s *symbol) bool { return s.age >= age }) }

func (v value) shifted(by int64) value { return value{v.terms, v.offset + by} }

func (v value) times(n int64) value { return value{}.plus(v, n) }

// plus returns v + n*w.
func (v value) plus(w value, n int64) value {
	sum := value{slices.Clone(v.terms), v.offset + n*w.offset}
	for _, t := range w.terms {
		at, found := slices.BinarySearchFunc(sum.terms, t.age, func(t term, age int) int { return t.age - age })
		if !found {
			sum.terms = slices.Insert(sum.terms, at, term{t.symbol, 0})
		}
		if sum.terms[at].times += n * t.times; sum.terms[at].times == 0 {
			sum.terms = slices.Delete(sum.terms, at, at+1)
		}
	}
	return sum
}

// wrapped returns the simplest value that has the same lowest bits.
func (v value) wrapped(bits int) value {
	if bits == 1 {
		return value{v.terms, v.offset & 1}
	}
	wrap := func(n int64) int64 { return n << (64 - bits) >> (64 - bits) }
	result := constant(wrap(v.offset))
	for _, t := range v.terms {
		if wrap(t.times) != 0 {
			result.terms = append(result.terms, term{t.symbol, wrap(t.times)})
		}
	}
	for _, t := range result.terms {
		if from := t.extends; from != nil && bits <= from.bits {
			return result.plus(t.value(), -t.times).plus(from.value, t.times).wrapped(bits)
		}
		if id := t.whole; id != nil && slices.Contains(result.terms, term{id.group, t.times * id.size}) {
			return result.plus(t.value(), -t.times).plus(id.group.value(), -t.times*id.size).plus(id.value, t.times).wrapped(bits)
		}
	}
	return result
}

// alignment returns a power of two that divides the sum of the terms.
func (v value) alignment() int64 {
	all := int64(1) << 62
	for _, t := range v.terms {
		all |= t.times * t.align
	}
	return all & -all
}

// key is the same for equal values.
func (v value) key() string {
	text := strconv.AppendInt(nil, v.offset, 10)
	for _, t := range v.terms {
		text = append(strconv.AppendInt(append(text, '+'), t.times, 10), t.name...)
	}
	return string(text)
}

// ranges holds the symbols of which more is known, on some path, than their spans. It is copied to be changed.
type ranges map[*symbol]interval

func (r ranges) of(s *symbol) interval {
	if narrowed, ok := r[s]; ok {
		return narrowed
	}
	return s.span
}

// bounds returns the least and greatest that a value can be, and false if they may not fit an int64.
func (r ranges) bounds(v value) (interval, bool) {
	total, size := between(v.offset, v.offset), math.Abs(float64(v.offset))
	for _, t := range v.terms {
		span := r.of(t.symbol)
		lo, hi := span.Lo*t.times, span.Hi*t.times
		total = between(total.Lo+min(lo, hi), total.Hi+max(lo, hi))
		size += max(-float64(span.Lo), float64(span.Hi)) * math.Abs(float64(t.times))
	}
	return total, size < 1<<63-1<<20
}

// fit returns the number that a value's lowest bits spell, with its bounds. It fails if that may wrap around.
func (r ranges) fit(v value, bits int, signed bool) (value, interval, bool) {
	v = v.wrapped(bits)
	for _, shift := range []int64{0, 1 << bits, -1 << bits} {
		if span, ok := r.bounds(v.shifted(shift)); ok && inside(span, limits(bits, signed)) {
			return v.shifted(shift), span, true
		}
	}
	return v, anything, false
}
