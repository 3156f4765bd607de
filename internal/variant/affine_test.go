package variant

import (
	"iter"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func (b Box) items() iter.Seq[[3]int64] {
	return func(yield func([3]int64) bool) {
		for x := b[0].Lo; x <= b[0].Hi; x++ {
			for y := b[1].Lo; y <= b[1].Hi; y++ {
				for z := b[2].Lo; z <= b[2].Hi; z++ {
					if !yield([3]int64{x, y, z}) {
						return
					}
				}
			}
		}
	}
}

func (a Interval) has(n int64) bool { return a.Lo <= n && n <= a.Hi }

func (b Box) has(id [3]int64) bool { return b[0].has(id[0]) && b[1].has(id[1]) && b[2].has(id[2]) }

func number(t *rapid.T, lo, hi int64) int64 { return rapid.Int64Range(lo, hi).Draw(t, "number") }

func drawRange(t *rapid.T) Range {
	r := Range{Dims: 3}
	for axis := range r.Global {
		r.Global[axis], r.Local[axis], r.Offset[axis] = int(number(t, 1, 5)), int(number(t, 1, 3)), int(number(t, 0, 2))
	}
	return r
}

func drawPart(t *rapid.T, box Box) Box {
	for axis, ids := range box {
		box[axis].Lo = number(t, ids.Lo, ids.Hi)
		box[axis].Hi = number(t, box[axis].Lo, ids.Hi)
	}
	return box
}

// term is an integer as it is analysed, and as a work-item computes it.
type term struct {
	Value
	at func(id [3]int64) int64
}

func drawTerm(t *rapid.T, r Range, depth int) term {
	axis, n, kind := int(number(t, 0, 2)), number(t, -9, 9), number(t, 0, int64(4+4*min(depth, 1)))
	size, offset := int64(r.Local[axis]), int64(r.Offset[axis])
	switch kind {
	case 0:
		return term{Constant(n), func([3]int64) int64 { return n }}
	case 1:
		return term{Between(n, n+2), func(id [3]int64) int64 { return n + (id[0]+id[1]+id[2])%3 }}
	case 2:
		return term{r.GlobalID(axis), func(id [3]int64) int64 { return id[axis] }}
	case 3:
		return term{r.GroupID(axis), func(id [3]int64) int64 { return (id[axis] - offset) / size }}
	case 4:
		return term{r.LocalID(axis), func(id [3]int64) int64 { return (id[axis] - offset) % size }}
	}
	a, b := drawTerm(t, r, depth-1), drawTerm(t, r, depth-1)
	switch kind {
	case 5:
		return term{a.Add(b.Value), func(id [3]int64) int64 { return a.at(id) + b.at(id) }}
	case 6:
		return term{a.Sub(b.Scale(n)), func(id [3]int64) int64 { return a.at(id) - n*b.at(id) }}
	case 7:
		return term{a.Mul(b.Value), func(id [3]int64) int64 { return a.at(id) * b.at(id) }}
	}
	return term{a.Join(b.Value), func(id [3]int64) int64 { return []term{a, b}[id[axis]%2].at(id) }}
}

func TestValuesHoldWhatWorkItemsCompute(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := drawRange(t)
		for range 20 {
			v, box := drawTerm(t, r, 3), drawPart(t, r.Box())
			bounds, bounded := v.Bounds(r, box)
			constant, isConstant := v.Constant()
			negative, signed, unsigned := box.WhereNegative(v.Value), v.Fit(4, true, r, box), v.Fit(4, false, r, box)
			for id := range box.items() {
				if n := v.at(id); bounded != v.Known || bounded && !bounds.has(n) || isConstant && n != constant ||
					n < 0 && !negative.has(id) || signed.Known && (n < -8 || n > 7) || unsigned.Known && (n < 0 || n > 15) {
					t.Fatalf("%+v is %d at %v: bounds %v, negative in %v, fits %v and %v", v.Value, n, id, bounds, negative, signed.Known, unsigned.Known)
				}
			}
		}
	})
}

func TestValuesLoseNothingThatKernelsNeed(t *testing.T) {
	r := Range{Dims: 1, Global: [3]int{128, 1, 1}, Local: [3]int{32, 1, 1}}
	id, box := r.GlobalID(0), r.Box()
	if own := r.GroupID(0).Scale(32).Add(r.LocalID(0)); own != id {
		t.Errorf("a kernel's own global id is %+v", own)
	}
	if bounds, _ := r.LocalID(0).Bounds(r, box); bounds != (Interval{0, 31}) {
		t.Errorf("a local id is in %v", bounds)
	}
	if guarded := box.WhereNegative(id.Sub(Constant(100))); guarded[0] != (Interval{0, 99}) {
		t.Errorf("i < 100 holds in %v", guarded)
	}
	if !id.Fit(8, true, r, box).Known || id.Add(Constant(1)).Fit(8, true, r, box).Known {
		t.Error("a char holds 127 and not 128")
	}
}

func TestWhatOverflowsIsUnknown(t *testing.T) {
	r := Range{Dims: 1, Global: [3]int{1 << 40, 1, 1}, Local: [3]int{1, 1, 1}}
	for i, v := range []Value{
		Constant(math.MinInt64), Constant(1 << 32).Scale(1 << 32), Constant(largest).Add(Constant(largest)),
		r.GlobalID(0).Scale(1 << 40).Scale(-1 << 24), r.GlobalID(0).Scale(1<<24).Fit(64, false, r, r.Box()), Range{}.GlobalID(0),
	} {
		if v != (Value{}) {
			t.Errorf("value %d is %+v", i, v)
		}
	}
}
