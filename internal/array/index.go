package array

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/strided"
)

// checkMovable fails unless the elements of x, of any type, can be moved around without looking at them.
func (l *Library) checkMovable(x *compute.Buffer) error {
	if x.PaddedLanes && x.HasPadding() {
		return paddingError(x)
	}
	return x.UsableOn(l.device)
}

// unitOf is the widest plain type in which elements can be moved.
func unitOf(t *cltype.Type) *cltype.Type {
	if t.Align >= 16 {
		return cltype.Builtin("uint4")
	}
	return unsigned(t.Align).Type()
}

// indexed is x as index.cl sees it: outer by n by inner units.
type indexed struct {
	block
	// elements is x in that shape or, if there is no such view, a copy.
	elements *compute.Buffer
}

// indexedAt takes x, whose shape is given as a block, apart into units.
func (t *temporaries) indexedAt(x *compute.Buffer, b block, unit *cltype.Type) indexed {
	if x = t.reshaped(x, b.outer, b.n, b.inner, 1); t.err != nil {
		return indexed{}
	}
	b.inner *= x.Type.Size / unit.Size
	return indexed{b, t.reshaped(t.keep(x.As(unit)), b.outer, b.n, b.inner)}
}

// viewArgs returns x and VIEW_PARAMS.
func (x indexed) viewArgs(index cltype.Scalar) (span *compute.Buffer, args []any) {
	span, start := x.elements.Span()
	args = []any{start}
	for _, step := range x.elements.Strides() {
		args = append(args, wrapped(step, index))
	}
	return span, args
}

// wrapped turns a negative step into the unsigned number that a kernel adds to the same effect.
func wrapped(step int, index cltype.Scalar) uint64 {
	return uint64(step) & (math.MaxUint64 >> (64 - 8*index.Size()))
}

// indexType is the type in which a kernel counts up to some numbers of elements, and a little further.
func indexType(counts ...int) cltype.Scalar {
	if slices.Max(counts) > math.MaxInt32 {
		return cltype.ULong
	}
	return cltype.UInt
}

func (x indexed) reach() int {
	span, _ := x.elements.Span()
	return max(span.Length, x.elements.Length)
}

func (l *Library) indexTile() int {
	if l.serial() {
		return 8192
	}
	return 4 * l.group
}

// chosen checks indices into an axis of x or, without one, into all its elements. It returns the shape of what they choose.
func (l *Library) chosen(x, indices *compute.Buffer, axis *int) (b block, shape []int, err error) {
	if err := l.checkMovable(x); err != nil {
		return b, nil, err
	}
	if err := l.checkNumbers(indices); err != nil {
		return b, nil, fmt.Errorf("the indices: %w", err)
	}
	if indices.Type.Scalar.IsFloat() {
		return b, nil, fmt.Errorf(`the indices must be integers, not %s; make them with gpu.from(list, "int"), or convert them with int() in a formula`, indices.Type.Name)
	}
	b, shape = block{1, x.Length, 1}, indices.Shape
	if axis != nil {
		at, err := findAxis(*axis, x.Shape)
		if err != nil {
			return b, nil, err
		}
		b, shape = blockAt(x.Shape, at), slices.Concat(x.Shape[:at], indices.Shape, x.Shape[at+1:])
	}
	if b.n == 0 && indices.Length > 0 {
		return b, nil, errors.New("every index is out of range, because there are no elements to choose from")
	}
	return b, shape, nil
}

// Take returns the parts of x that indices name along an axis or, without one, among all its elements.
// A negative index counts from the end. The result is in out if that is not nil.
func (l *Library) Take(x, indices *compute.Buffer, axis *int, out *compute.Buffer) (*compute.Buffer, error) {
	b, shape, err := l.chosen(x, indices, axis)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkSameType(out, x.Type), checkShape(out, shape)); err != nil {
		return nil, err
	}
	o := output{given: out, elem: x.Type, shape: shape, inputs: []*compute.Buffer{x, indices}}
	return l.produce("take", o, func(out *compute.Buffer) error {
		var held temporaries
		defer held.release()
		unit := unitOf(x.Type)
		from, to, list := held.indexedAt(x, b, unit), held.keep(out.As(unit)), held.contiguous(indices)
		if held.err != nil {
			return held.err
		}
		index := indexType(from.reach(), to.Length)
		k, err := l.kernel(variant{name: "take", types: [4]cltype.Scalar{list.Type.Scalar, index}, sizes: [2]int{unit.Size}}, func(s *source) {
			s.define("T", unit.Name, "GIVEN", list.Type.Name, "INDEX", index, "TILE", l.indexTile())
			s.include("index", "take")
		})
		if err != nil {
			return err
		}
		span, view := from.viewArgs(index)
		return l.device.Guarded(explainIndex, func(alarm *compute.Buffer) error {
			return l.run(k, pieces(to.Length, l.indexTile()), slices.Concat([]any{to, span, list, alarm}, view, []any{from.n, list.Length, from.inner, to.Length})...)
		})
	})
}

// explainIndex reads the alarm that index.cl sets.
func explainIndex(alarm [compute.AlarmWords]uint64) error {
	var index any = alarm[1]
	if alarm[2] != 0 {
		index = int64(alarm[1])
	}
	return fmt.Errorf("index %d is out of range for %d elements", index, alarm[3])
}

func checkSameType(out *compute.Buffer, t *cltype.Type) error {
	if out != nil && out.Type != t {
		return fmt.Errorf("the result is %s, but out is %s", t.Name, out.Type.Name)
	}
	return nil
}

// broadcastError says that values do not fit where indices point.
func broadcastError(values, shape []int) error {
	return fmt.Errorf("the values have shape %s, which does not broadcast to the shape %s that the indices choose", strided.Format(values), strided.Format(shape))
}
