package rewrite

import (
	"slices"

	"kiln/internal/variant"
)

// Shapes lists the shapes worth timing, the likeliest first.
func (l language) Shapes(spec *variant.Spec) (shapes []variant.Shape) {
	if !spec.Regroupable() {
		return []variant.Shape{{}}
	}
	looping := false
	attempt(func() { looping = newWriter(spec).looping })
	var size [3]int
	for axis, ids := range spec.Box() {
		size[axis] = int(ids.Hi - ids.Lo + 1)
	}
	add := func(width, threads int, items [3]int) {
		shape := l.arrange(size, width, threads, items)
		if !slices.Contains(shapes, shape) {
			shapes = append(shapes, shape)
		}
	}
	_ = looping
	add(32, 128, [3]int{1, 1, 1})
	return shapes
}

// arrange returns a shape with groups of about some width and number of threads, but no larger than a range needs.
func (l language) arrange(size [3]int, width, threads int, items [3]int) (shape variant.Shape) {
	const warp, deepestGroup = 32, 64
	var across [3]int
	for axis := range size {
		shape.Items[axis] = min(items[axis], size[axis])
		across[axis] = (size[axis]-1)/shape.Items[axis] + 1
	}
	// Every multiprocessor should have a group.
	for threads > warp && count(across) < threads*l.units*3/4 {
		threads /= 2
	}
	shape.Local = [3]int{1, 1, 1}
	for _, limit := range [][3]int{{width, 1, 1}, {width, threads, deepestGroup}, {threads, threads, deepestGroup}} {
		for axis := range size {
			for count(shape.Local) < threads && shape.Local[axis] < min(limit[axis], across[axis]) {
				shape.Local[axis] *= 2
			}
		}
	}
	return shape
}
