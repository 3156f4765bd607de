package array

import (
	"cmp"
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/strided"
)

// A tile of a mask has as many words of 32 marks as a GPU's group has work-items.
const (
	markWords = wideGroup
	markTile  = 32 * markWords
)

// marks is a mask as select.cl keeps it.
type marks struct {
	words, places *compute.Buffer
	length, count int
}

// Nonzero returns the indices of the elements that are not zero, counted row after row. It waits for their number.
func (l *Library) Nonzero(mask *compute.Buffer) (*compute.Buffer, error) {
	var held temporaries
	defer held.release()
	m, err := l.mark(&held, mask)
	if err != nil {
		return nil, err
	}
	return l.compact(m, nil, IndexType(m.length))
}

// Filter returns the parts of x where a mask is not zero, and waits for their number.
// The mask has the sizes of x's axes from axis on, or of the first few of those, which become one.
func (l *Library) Filter(x, mask *compute.Buffer, axis int) (_ *compute.Buffer, err error) {
	if err := l.checkMovable(x); err != nil {
		return nil, err
	}
	if axis != 0 {
		if axis, err = findAxis(axis, x.Shape); err != nil {
			return nil, err
		}
	}
	end := axis + len(mask.Shape)
	if end > len(x.Shape) || !slices.Equal(mask.Shape, x.Shape[axis:end]) {
		return nil, fmt.Errorf("the mask has shape %s, which does not match shape %s from axis %d", strided.Format(mask.Shape), strided.Format(x.Shape), axis)
	}
	var held temporaries
	defer held.release()
	m, err := l.mark(&held, mask)
	if err != nil {
		return nil, err
	}
	if len(mask.Shape) == len(x.Shape) && x.Type.Size == unitOf(x.Type).Size {
		if x = held.contiguous(x); held.err != nil {
			return nil, held.err
		}
		return l.compact(m, x, x.Type)
	}
	indices := held.keep(l.compact(m, nil, IndexType(m.length)))
	if x = held.reshaped(x, slices.Replace(slices.Clone(x.Shape), axis, end, mask.Length)...); held.err != nil {
		return nil, held.err
	}
	return l.Take(x, indices, &axis, nil)
}

func (l *Library) mark(held *temporaries, mask *compute.Buffer) (m marks, err error) {
	if err := l.checkNumbers(mask); err != nil {
		return m, fmt.Errorf("the mask: %w", err)
	}
	if l.device.Recording() {
		return m, fmt.Errorf("it cannot be recorded, because its result's length depends on the data; a formula such as %s keeps the shape", "expr`${mask} ? ${x} : 0`")
	}
	if m.length = mask.Length; m.length == 0 {
		return m, nil
	}
	t, place, tiles := mask.Type.Scalar, countType(m.length), pieces(m.length, markTile)
	key := variant{name: "mark", types: [4]cltype.Scalar{unsigned(t.Size()), place}, flags: [3]bool{t.IsFloat()}}
	k, err := l.kernel(key, func(s *source) {
		// The sign of a floating-point zero is shifted out.
		s.define("MASK", unsigned(t.Size()), "MARKED(e)", fmt.Sprintf("((MASK)(e << %d) != 0)", bit(t.IsFloat())), "PLACE", place, "WORDS", markWords)
		l.defineSums(s, cltype.UInt)
		s.include("select")
	})
	if err != nil {
		return m, err
	}
	bits := held.contiguous(held.keep(l.asBits(mask)))
	m.words, m.places = held.scratch(l.device, cltype.Builtin("uint2"), tiles*markWords), held.scratch(l.device, place.Type(), tiles+1)
	if held.err != nil {
		return m, held.err
	}
	if err := l.run(k, tiles, m.words, m.places, bits, m.length); err != nil {
		return m, err
	}
	if err := l.scan(m.places, m.places, true); err != nil {
		return m, err
	}
	var total [8]byte
	err = m.places.Read(total[:place.Size()], tiles*place.Size())
	m.count = int(place.Uint(total[:]))
	return m, err
}

// compact returns the marked elements of a contiguous x or, if that is nil, their indices.
func (l *Library) compact(m marks, x *compute.Buffer, elem *cltype.Type) (*compute.Buffer, error) {
	return l.produce("filter", output{elem: elem, shape: []int{m.count}}, func(out *compute.Buffer) error {
		unit, tile, items := unitOf(elem), markTile, 8
		if !l.serial() {
			tile = items * l.group
		}
		key := variant{name: "compact", types: [4]cltype.Scalar{m.places.Type.Scalar}, sizes: [2]int{unit.Size}, flags: [3]bool{x == nil}}
		k, err := l.kernel(key, func(s *source) {
			selected := "x[i]"
			if x == nil {
				selected = "(T)(i)"
			}
			s.define("T", unit.Name, "PLACE", m.places.Type.Name, "WORDS", markWords, "ITEMS", items, "SELECTED(i)", selected)
			s.include("select")
		})
		to, toErr := out.As(unit)
		if err = cmp.Or(err, toErr); err == nil && x != nil {
			x, err = x.As(unit)
		}
		if err != nil {
			return err
		}
		return l.run(k, pieces(m.length, tile), to, orNull(x), m.words, m.places, m.length)
	})
}
