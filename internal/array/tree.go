package array

import (
	"cmp"
	"fmt"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/formula"
)

// reduction is a buffer on its way to one number. Each pass leaves a partial result for each tile.
type reduction struct {
	kind   Reduction
	custom *formula.Formula // in place of kind
	x, y   *compute.Buffer  // y is set for products
	total  cltype.Scalar
	// initial is the result for no elements, and a custom reduction's first operand.
	initial *Value
	// partial is set when x is an earlier pass's output.
	partial bool
}

func (r *reduction) findsIndex() bool { return r.kind == Argmin || r.kind == Argmax }

func (r *reduction) skipsPadding() bool { return r.x.HasPadding() || r.y != nil && r.y.HasPadding() }

// terms is the number of elements that count.
func (r *reduction) terms() int { return r.x.Length - bit(r.skipsPadding())*r.x.Length/4 }

// partialType is what a pass accumulates. An index travels behind its element's rank.
func (r *reduction) partialType() *cltype.Type {
	switch {
	case r.findsIndex():
		return cltype.Builtin("ulong2")
	case r.kind == Sum:
		return formula.Wrapping(r.total).Type()
	}
	return r.total.Type()
}

func (l *Library) reductionTile(r *reduction) int {
	switch {
	case l.serial():
		return 4096
	case r.custom != nil:
		// Each work-item reads a run of its own, which must be short for the cache to serve it.
		return 8 * l.group
	}
	return 32 * l.group
}

// reduce issues passes until one number is left, in out.
func (l *Library) reduce(r reduction, out *compute.Buffer) error {
	tile := l.reductionTile(&r)
	if r.terms() <= tile {
		return l.reduceTiles(r, tile, out, true)
	}
	partials, err := l.device.NewScratch(r.partialType(), pieces(r.terms(), tile))
	if err != nil {
		return err
	}
	defer partials.Release()
	if err := l.reduceTiles(r, tile, partials, false); err != nil {
		return err
	}
	r.x, r.y, r.partial = partials, nil, true
	return l.reduce(r, out)
}

// reduceTiles issues one pass.
func (l *Library) reduceTiles(r reduction, tile int, out *compute.Buffer, last bool) error {
	seeded := last && r.custom != nil && r.initial != nil
	k, err := l.kernel(variant{
		name: string(r.kind), formula: r.custom, sizes: [2]int{tile, bit(r.skipsPadding())}, flags: [3]bool{r.partial, last, seeded},
		types: [4]cltype.Scalar{r.x.Type.Scalar, scalarOf(r.y, cltype.None), r.total, out.Type.Scalar},
	}, func(s *source) {
		s.define("TILE", tile, "ACC", r.partialType().Name, "OUT", out.Type.Name, "Y", scalarOf(r.y, r.x.Type.Scalar))
		r.defineTerm(s)
		r.defineCombine(s, l.serial())
		r.defineStore(s, out.Type.Scalar, last, seeded)
		s.include("reduce")
	})
	if err != nil {
		return err
	}
	x, initial := r.x, make([]byte, r.partialType().Size)
	if seeded {
		copy(initial, r.initial.Bytes[:])
	}
	if r.findsIndex() && !r.partial {
		if x, err = l.asBits(x); err != nil {
			return err
		}
	}
	call := k.NewCall()
	defer call.Done()
	call.Range, call.Tile = compute.Range1(out.Length*l.group), tile*bit(!r.skipsPadding())
	return call.Run(out, x, orNull(r.y), r.terms(), initial)
}

func (r *reduction) defineTerm(s *source) {
	t, total := r.x.Type.Scalar, r.partialType().Scalar
	if r.skipsPadding() {
		s.define("TERM(i)", "ELEMENT((i) + (i) / 3)")
	} else {
		s.define("TERM", "ELEMENT")
	}
	switch {
	case r.partial:
		s.define("X", r.x.Type.Name, "ELEMENT(i)", "x[i]")
	case r.findsIndex():
		defineOrder(s, t, r.kind == Argmin)
		s.define("X", "KEY", "ELEMENT(i)", "(ulong2)(rank_of(x[i]), i)")
	case r.y != nil:
		s.define("X", t, "ELEMENT(i)", load("x", "i", t, total)+" * "+load("y", "i", r.y.Type.Scalar, total))
	default:
		s.define("X", t, "ELEMENT(i)", load("x", "i", t, total))
	}
}

func (r *reduction) defineCombine(s *source, serial bool) {
	combine := map[Reduction]string{Sum: "a + b", Min: "LESSER(a, b)", Max: "GREATER(a, b)"}[r.kind]
	if r.custom != nil {
		s.WriteString(r.custom.Define("custom"))
		combine = "custom(0, a, b)"
	}
	s.define("COMBINE", cmp.Or(combine, "b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a"))
	s.define("ORDERED", r.custom != nil || serial && r.findsIndex())
}

func (r *reduction) defineStore(s *source, out cltype.Scalar, last, seeded bool) {
	finish, write := "total", "out[i] = total"
	if seeded {
		finish = "combine(initial, total)"
	}
	if result := "total"; last && (r.findsIndex() || out != r.partialType().Scalar) {
		if r.findsIndex() {
			result = "total.y"
		}
		write = store("out", "i", out, fmt.Sprintf("(%s)%s", r.total, result), r.total)
	}
	s.define("FINISH(total)", finish, "STORE(i, total)", write)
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
