package strided

import (
	"cmp"
	"slices"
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

func abs(n int) int { return max(n, -n) }
