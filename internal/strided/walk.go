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
	order, leading := inOrder(len(w.Shape)), w.Views[0].Strides
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(abs(leading[b]), abs(leading[a])) })
	return w.merging(order)
}

func inOrder(count int) []int {
	axes := make([]int, count)
	for axis := range axes {
		axes[axis] = axis
	}
	return axes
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
func (w Walk) merged() Walk { return w.merging(inOrder(len(w.Shape))) }

// merging is merged for the axes in another order, which it overwrites.
func (w Walk) merging(order []int) Walk {
	// One allocation holds the sizes and all strides, as this is on the path of every small formula.
	kept, numbers := order[:0], make([]int, 0, len(order)*(1+len(w.Views)))
	for _, axis := range order {
		last, size := len(kept)-1, w.Shape[axis]
		uneven := func(v View) bool { return v.Strides[kept[last]] != size*v.Strides[axis] }
		switch {
		case size == 1:
		case last < 0 || slices.ContainsFunc(w.Views, uneven):
			kept, numbers = append(kept, axis), append(numbers, size)
		default:
			kept[last], numbers[last] = axis, numbers[last]*size
		}
	}
	merged := Walk{slices.Clip(numbers), slices.Clone(w.Views)}
	for i, view := range w.Views {
		for _, axis := range kept {
			numbers = append(numbers, view.Strides[axis])
		}
		merged.Views[i].Strides = slices.Clip(numbers[len(numbers)-len(kept):])
	}
	return merged
}

func abs(n int) int { return max(n, -n) }
