package array

import (
	"kiln/internal/cltype"
	"kiln/internal/compute"
)

func (r *reduction) skipsPadding() bool { return r.x.HasPadding() || r.y != nil && r.y.HasPadding() }

// terms is the number of elements that count.
func (r *reduction) terms() int { return r.x.Length - bit(r.skipsPadding())*r.x.Length/4 }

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

// reduce issues passes over a contiguous buffer until one number is left, in out.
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

// reduceTiles issues one pass, which leaves a result for each tile.
func (l *Library) reduceTiles(r reduction, tile int, out *compute.Buffer, last bool) error {
	k, err := l.kernel(variant{
		name: string(r.kind), formula: r.custom, sizes: [2]int{tile, bit(r.skipsPadding()) + 2*bit(r.wide)}, flags: [3]bool{r.partial, last, r.initial != nil},
		types: [4]cltype.Scalar{r.element, scalarOf(r.y, cltype.None), r.total, out.Type.Scalar},
	}, func(s *source) {
		s.define("TILE", tile, "OUT", out.Type.Name, "ORDERED", r.custom != nil || l.serial() && r.wide)
		r.defineCombine(s)
		r.defineTerm(s)
		if last && (r.initial != nil || r.findsIndex() || out.Type != r.partialType()) {
			r.defineStore(s, out.Type.Scalar)
		} else {
			s.define("FINISH(total)", "total", "STORE(i, total)", "out[i] = total")
		}
		s.include("reduce")
	})
	if err != nil {
		return err
	}
	x := r.x
	if r.findsIndex() && !r.partial {
		if x, err = l.asBits(x); err != nil {
			return err
		}
	}
	call := k.NewCall()
	defer call.Done()
	call.Range, call.Tile = compute.Range1(out.Length*l.group), tile*bit(!r.skipsPadding())
	return call.Run(out, x, orNull(r.y), r.terms(), r.initialBytes())
}

func (r *reduction) defineTerm(s *source) {
	t, total := r.readType(), r.partialType().Scalar
	if r.skipsPadding() {
		s.define("TERM(i)", "ELEMENT((i) + (i) / 3)")
	} else {
		s.define("TERM", "ELEMENT")
	}
	switch {
	case r.partial:
		s.define("X", r.x.Type.Name, "Y", "X", "ELEMENT(i)", "x[i]")
	case r.y != nil:
		s.define("X", t, "Y", r.y.Type.Name, "ELEMENT(i)", load("x", "i", t, total)+" * "+load("y", "i", r.y.Type.Scalar, total))
	default:
		s.define("X", t, "Y", "X", "ELEMENT(i)", "TERM_OF("+load("x", "i", t, t)+", i)")
	}
}
