// Package strided is the arithmetic of views: strides, broadcasting, and the
// walk by which a kernel visits several views in step. Strides count elements.
package strided

import (
	"slices"
	"strconv"
	"strings"
)

// Dense returns the strides of elements that lie row after row, without gaps.
func Dense(shape []int) []int {
	strides, step := make([]int, len(shape)), 1
	for axis, size := range slices.Backward(shape) {
		strides[axis], step = step, step*size
	}
	return strides
}

// IsDense reports whether strides reach the same elements as Dense(shape), in the same order.
func IsDense(shape, strides []int) bool {
	step := 1
	for axis, size := range slices.Backward(shape) {
		if size != 1 && strides[axis] != step {
			return slices.Contains(shape, 0)
		}
		step *= size
	}
	return true
}

// Reach returns how far below and above its first element a view's others lie: low <= 0 <= high.
func Reach(shape, strides []int) (low, high int) {
	for axis, size := range shape {
		far := (size - 1) * strides[axis]
		low, high = low+min(far, 0), high+max(far, 0)
	}
	return low, high
}

// Broadcast returns the shape in which two shapes meet by NumPy's rules, if they do.
func Broadcast(a, b []int) (shape []int, fits bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	shape = slices.Clone(a)
	for axis, size := range b {
		switch met := &shape[len(a)-len(b)+axis]; {
		case *met == 1:
			*met = size
		case size != 1 && size != *met:
			return nil, false
		}
	}
	return shape, true
}

// Fills reports whether a shape broadcasts to a target. As in NumPy's assignments, it may have more axes if they have one element.
func Fills(shape, target []int) bool {
	for axis, size := range shape {
		if at := len(target) - len(shape) + axis; size != 1 && (at < 0 || target[at] != size) {
			return false
		}
	}
	return true
}

// Stretch returns the strides that repeat a view over a target that its shape Fills.
func Stretch(shape, strides, target []int) []int {
	stretched := make([]int, len(target))
	for axis, size := range shape {
		if size != 1 {
			stretched[len(target)-len(shape)+axis] = strides[axis]
		}
	}
	return stretched
}

// Reshape returns the strides that give a view's elements, in their order, another shape, if there are any.
// The shapes have the same number of elements, which is not 0.
func Reshape(shape, strides, target []int) (reshaped []int, possible bool) {
	runs := Walk{Shape: shape, Views: []View{{Strides: strides}}}.merged()
	reshaped = make([]int, len(target))
	// Each run of evenly spaced elements must be divided among whole axes of the target.
	run, left, step := len(runs.Shape), 1, 1
	for axis, size := range slices.Backward(target) {
		if left == 1 && size != 1 {
			run--
			left, step = runs.Shape[run], runs.Views[0].Strides[run]
		}
		if left%size != 0 {
			return nil, false
		}
		reshaped[axis], left, step = step, left/size, step*size
	}
	return reshaped, true
}

// Format spells a shape as a script would write it.
func Format(shape []int) string {
	sizes := make([]string, len(shape))
	for axis, size := range shape {
		sizes[axis] = strconv.Itoa(size)
	}
	return "[" + strings.Join(sizes, ", ") + "]"
}
