package strided

import (
	"cmp"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// View says where a walk's elements lie in one buffer.
type View struct {
	Start   int
	Strides []int
}

// Walk is the elements of a shape, in several views at once.
type Walk struct {
	Shape []int
	Views []View
}

// Count is the number of elements.
func (w Walk) Count() int {
	count := 1
	for _, size := range w.Shape {
		count *= size
	}
	return count
}

// Simplified pairs the same elements in the fewest axes, and in the order of the first view's memory.
func (w Walk) Simplified() Walk {
	order, leading := make([]int, len(w.Shape)), w.Views[0].Strides
	for axis := range order {
		order[axis] = axis
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(abs(leading[b]), abs(leading[a])) })
	return w.Permuted(order).merged()
}

// Permuted returns the walk with the axes that order lists.
func (w Walk) Permuted(order []int) Walk {
	permuted := Walk{Pick(w.Shape, order), slices.Clone(w.Views)}
	for i, view := range w.Views {
		permuted.Views[i].Strides = Pick(view.Strides, order)
	}
	return permuted
}

// Pick returns the values at some axes.
func Pick(values, axes []int) []int {
	picked := make([]int, len(axes))
	for i, axis := range axes {
		picked[i] = values[axis]
	}
	return picked
}

// merged drops axes of one element, and joins neighbours that every view crosses in even steps.
func (w Walk) merged() Walk {
	var kept, sizes []int
	for axis, size := range w.Shape {
		last := len(kept) - 1
		uneven := func(v View) bool { return v.Strides[kept[last]] != size*v.Strides[axis] }
		switch {
		case size == 1:
		case last < 0 || slices.ContainsFunc(w.Views, uneven):
			kept, sizes = append(kept, axis), append(sizes, size)
		default:
			kept[last], sizes[last] = axis, sizes[last]*size
		}
	}
	return Walk{sizes, w.Permuted(kept).Views}
}

// maxReach bounds the count and the offsets of one launch, which kernels work out in 32 bits.
const maxReach = 1 << 30

// Pieces divides the walk into parts that one launch can take.
func (w Walk) Pieces() []Walk { return w.within(maxReach) }

func (w Walk) within(limit int) []Walk {
	axis := -1
	if w.Count() > limit {
		axis = slices.IndexFunc(w.Shape, func(size int) bool { return size > 1 })
	}
	for _, view := range w.Views {
		if low, high := Reach(w.Shape, view.Strides); axis < 0 && high-low > limit {
			axis = 0
			for a, size := range w.Shape {
				if (size-1)*abs(view.Strides[a]) > (w.Shape[axis]-1)*abs(view.Strides[axis]) {
					axis = a
				}
			}
		}
	}
	if axis < 0 {
		return []Walk{w}
	}
	first, second := Walk{slices.Clone(w.Shape), w.Views}, Walk{slices.Clone(w.Shape), slices.Clone(w.Views)}
	first.Shape[axis] /= 2
	second.Shape[axis] -= first.Shape[axis]
	for i, view := range w.Views {
		second.Views[i].Start += first.Shape[axis] * view.Strides[axis]
	}
	return append(first.within(limit), second.within(limit)...)
}

func abs(n int) int { return max(n, -n) }

// Form is all that a kernel's code needs to know of a walk. The rest is in its arguments.
type Form struct{ Views, Axes int }

// Form returns the form that serves the walk and its pieces. Nearly all walks have the smallest.
func (w Walk) Form() Form {
	form := Form{len(w.Views), 4}
	for form.Axes < len(w.Shape) {
		form.Axes *= 2
	}
	return form
}

// ChunkBytes is the size of each argument that carries a part of a walk.
const ChunkBytes = 64

// Chunks is the number of those arguments. A struct would take one, but a second build to learn its layout.
func (f Form) Chunks() int {
	words := 2*f.Views + 2 + f.Views + (f.Axes-1)*(3+f.Views)
	return (4*words + ChunkBytes - 1) / ChunkBytes
}

//go:embed walk.cl
var walkSource string

// Source returns walk.cl for the form. GROUP and LOCATED must be defined before it.
func (f Form) Source() string {
	names := make([]string, f.Chunks())
	for i := range names {
		names[i] = fmt.Sprint("chunk", i)
	}
	return fmt.Sprintf("#define VIEWS %d\n#define INNER_AXES %d\n#define CHUNK_COUNT %d\n#define CHUNKS %s\n#define WALK_PARAMS uint16 %s\n%s",
		f.Views, f.Axes-1, len(names), strings.Join(names, ", "), strings.Join(names, ", uint16 "), walkSource)
}

// Encode returns the chunks of one of a walk's pieces, end to end, as walk.cl's Walk lays them out.
func (f Form) Encode(w Walk) []byte {
	data := make([]byte, 0, f.Chunks()*ChunkBytes)
	put := func(words ...int) {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint32(data, uint32(word))
		}
	}
	putStrides := func(axis int) {
		for _, view := range w.Views {
			if axis < 0 {
				put(0)
			} else {
				put(view.Strides[axis])
			}
		}
	}
	for _, view := range w.Views {
		put(view.Start, view.Start>>32)
	}
	// There is always a row, and an axis outside it. Either may have one element.
	outer := min(0, len(w.Shape)-2)
	put(w.Count(), len(w.Shape)-1-outer)
	putStrides(outer)
	for axis := len(w.Shape) - 1; axis > outer; axis-- {
		size := 1
		if axis >= 0 {
			size = w.Shape[axis]
		}
		// Granlund and Montgomery's division by a constant.
		shift := bits.Len(uint(size - 1))
		put(size, (1<<shift-size)<<32/size+1, shift)
		putStrides(axis)
	}
	return data[:cap(data)]
}
