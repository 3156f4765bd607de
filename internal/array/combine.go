package array

import (
	"fmt"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// reduction is a buffer on its way to fewer numbers. Each pass but the last leaves partial results.
type reduction struct {
	kind   Reduction
	custom *formula.Formula
	x, y   *compute.Buffer // y is set for products
	// element is the type of the first pass's x, and total that in which the result is computed.
	element, total cltype.Scalar
	// initial is a custom reduction's first operand, or what a mean or a variance is divided by.
	initial *Value
	// partial is set when x is an earlier pass's output.
	partial bool
	// wide is set if an element's rank and its index do not fit 64 bits together.
	wide bool
}

func (r *reduction) findsIndex() bool { return r.kind == Argmin || r.kind == Argmax }

func (r *reduction) findsSpread() bool { return r.kind == Variance || r.kind == Std }

func (r *reduction) resultType() cltype.Scalar {
	if r.kind == Min || r.kind == Max || r.kind == Custom {
		return r.element
	}
	return r.total
}

// partialType is what a pass accumulates. An index travels behind its element's rank, inverted so that the first is greatest.
func (r *reduction) partialType() *cltype.Type {
	switch {
	case r.findsIndex() && r.wide:
		return cltype.Builtin("ulong2")
	case r.findsIndex():
		return cltype.ULong.Type()
	case r.findsSpread():
		return cltype.Builtin(r.total.String() + "4")
	case r.kind == Sum:
		return formula.Wrapping(r.total).Type()
	}
	return r.total.Type()
}

// initialBytes is the kernels' parameter initial.
func (r *reduction) initialBytes() []byte {
	initial := make([]byte, r.partialType().Size)
	if r.initial != nil {
		copy(initial, r.initial.Bytes[:])
	}
	return initial
}

// readType is the type as which the first pass reads x. Ranks are made from bits.
func (r *reduction) readType() cltype.Scalar {
	if r.findsIndex() {
		return unsigned(r.element.Size())
	}
	return r.element
}

// defineCombine defines ACC and combine, and TERM_OF(e, k), which makes an ACC of the kth element.
func (r *reduction) defineCombine(s *source) {
	acc, term, combine := r.partialType(), "", "a + b"
	s.define("ACC", acc.Name)
	switch {
	case r.custom != nil:
		s.WriteString(r.custom.Define("custom"))
		combine = "custom(0, a, b)"
	case r.kind == Min:
		combine = "LESSER(a, b)"
	case r.kind == Max:
		combine = "GREATER(a, b)"
	case r.findsSpread():
		s.define("REAL", r.total)
		s.include("moments")
		term, combine = "moments_of(e)", "merge_moments(a, b)"
	case r.findsIndex():
		defineOrder(s, r.element, r.kind == Argmin)
		if term, combine = "((ulong)rank_of(e) << 32 | ~(uint)(k))", "a > b ? a : b"; r.wide {
			term, combine = "(ulong2)(rank_of(e), ~(ulong)(k))", "b.x > a.x || (b.x == a.x && b.y > a.y) ? b : a"
		}
	}
	if term == "" {
		term = formula.Convert("(e)", r.element, acc.Scalar)
	}
	s.define("TERM_OF(e, k)", term)
	fmt.Fprintf(s, "INLINE ACC combine(ACC a, ACC b) { return %s; }\n", combine)
}

// defineStore defines OUT, FINISH and STORE for the last pass.
func (r *reduction) defineStore(s *source, out cltype.Scalar) {
	finish, result := "total", "total"
	switch {
	case r.custom != nil && r.initial != nil:
		finish = "combine(initial, total)"
	case r.kind == Mean:
		finish = fmt.Sprintf("DIV(%s, total, initial)", r.total)
	case r.findsSpread():
		if result = fmt.Sprintf("DIV(%s, total.z, initial.x)", r.total); r.kind == Std {
			result = fmt.Sprintf("SQRT(%s, %s)", r.total, result)
		}
	case r.findsIndex() && r.wide:
		result = "~total.y"
	case r.findsIndex():
		result = "~(uint)total"
	}
	s.define("OUT", out, "FINISH(total)", finish, "STORE(i, total)", store("out", "i", out, fmt.Sprintf("(%s)%s", r.total, result), r.total))
}

// defineOrder defines KEY and rank_of for elements of type t. It returns a key of the highest rank.
func defineOrder(s *source, t cltype.Scalar, descending bool) (last string) {
	width, sign := 8*t.Size(), uint64(0)
	if t.IsFloat() || t.IsSigned() {
		sign = 1 << (width - 1)
	}
	s.define("KEY", unsigned(t.Size()), "SIGN", fmt.Sprintf("(KEY)%#xul", sign), "DESCENDING", descending)
	if t.IsFloat() {
		s.define("INFINITE", fmt.Sprintf("(KEY)%#xul", sign-1<<(precision(t)-1)))
	}
	s.include("order")
	if descending && !t.IsFloat() {
		return "SIGN"
	}
	return "(KEY)~SIGN"
}
