package array

import (
	"fmt"
	"slices"

	"kiln/internal/compute"
	"kiln/internal/strided"
)

// findAxis checks an axis, which counts from the end if it is negative.
func findAxis(axis int, shape []int) (int, error) {
	if rank := len(shape); axis >= -rank && axis < rank {
		return (axis + rank) % rank, nil
	}
	return 0, fmt.Errorf("there is no axis %d in shape %s", axis, strided.Format(shape))
}

// markAxes says for each axis whether it is among those given, where nil stands for all.
func markAxes(axes, shape []int) ([]bool, error) {
	marked := slices.Repeat([]bool{axes == nil}, len(shape))
	for _, given := range axes {
		axis, err := findAxis(given, shape)
		if err != nil {
			return nil, err
		}
		if marked[axis] {
			return nil, fmt.Errorf("%s names axis %d twice", strided.Format(axes), axis)
		}
		marked[axis] = true
	}
	return marked, nil
}

// block is a shape as seen from one axis: what comes before it, the axis, and what comes after.
type block struct{ outer, n, inner int }

func blockAt(shape []int, axis int) block {
	return block{countOf(shape[:axis]), shape[axis], countOf(shape[axis+1:])}
}

func countOf(shape []int) int { return strided.Walk{Shape: shape}.Count() }

// checkShape fails if out has another shape than the result. It may be flat, or have more or fewer axes of one element.
func checkShape(out *compute.Buffer, shape []int) error {
	if out == nil {
		return nil
	}
	long := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 })
	}
	has, wanted := out.Shape, shape
	if len(has) != len(wanted) {
		has, wanted = long(has), long(wanted)
	}
	if len(has) > 1 && len(wanted) > 1 && !slices.Equal(has, wanted) {
		return fmt.Errorf("the result has shape %s, but out has shape %s", strided.Format(shape), strided.Format(out.Shape))
	}
	return nil
}
