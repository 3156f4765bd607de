package rewrite

import (
	"slices"

	"kiln/internal/variant"
)

// Shapes lists the shapes worth timing, the likeliest first. It leaves out those that cannot be written or are written alike.
func (l language) Shapes(spec *variant.Spec) (shapes []variant.Shape) {
	var w *writer
	if attempt(func() { w = newWriter(spec) }) != "" {
		return nil
	}
	written := map[string]bool{"": true}
	for _, shape := range w.candidates(l.units) {
		text, fresh := "", *w
		if attempt(func() { text = fresh.write(shape, l.units) }); !written[text] {
			shapes, written[text] = append(shapes, shape), true
		}
	}
	return shapes
}

// Past sparse threads for each multiprocessor, they cannot all have the most registers. Past crowded, they have few.
const (
	sparse  = 256
	crowded = 1024
)

// effort returns how to unroll, and whether the assembler should spend registers without regard to other groups.
// The fewer threads there are to hide the latency of memory, the more each must load at once.
func (w *writer) effort(shape variant.Shape, units int) (u unrolling, greedy bool) {
	launched := w.spec.Range(shape)
	switch threads := count(launched.Global); {
	case launched.Dims > 0 && threads <= sparse*units:
		u.inFlight, greedy = 256, true
	case w.looping && count(shape.Items) >= 16:
		u.inFlight, greedy = 64, true
	case launched.Dims > 0 && threads <= crowded*units:
		u.inFlight = 32
	default:
		u.inFlight = 16
	}
	u.inFull, u.inFlight, u.pastBarriers = 1024<<min(2*shape.Depth, 2), u.inFlight<<shape.Depth, shape.Depth > 0
	return u, greedy || shape.Depth > 1
}

func (w *writer) size() (size [3]int) {
	for axis, ids := range w.spec.Box() {
		size[axis] = int(ids.Hi - ids.Lo + 1)
	}
	return size
}

// candidates holds what was found to pay on an H100.
func (w *writer) candidates(units int) (shapes []variant.Shape) {
	if !w.spec.Regroupable() {
		if w.spec.Tile > 0 {
			return []variant.Shape{{}}
		}
		return []variant.Shape{{}, {Depth: 1}, {Depth: 2}}
	}
	size := w.size()
	total, flat := count(size), count(size) == size[0]
	// add takes a group's width and threads, and the work-items of a thread along x and y, if that leaves enough threads.
	add := func(width, threads, x, y int) {
		if x*y == 1 || total/(x*y) >= sparse*units/2 && x <= size[0] && y <= size[1] {
			shapes = append(shapes, arrange(size, width, threads, [3]int{x, y, 1}))
		}
	}
	own := w.spec.Steps[0].Range.Local[0]
	switch across := w.itemsInVector(); {
	case w.looping && total <= sparse*units:
		// Each scheduler should have a warp, even one that is mostly empty.
		add(32, min(max(total/(4*units), 8), 128), 1, 1)
		add(32, 32, 1, 1)
		add(own, 128, 1, 1)
	case w.looping && flat:
		add(128, 128, 1, 1)
		add(256, 256, 1, 1)
		add(128, 128, 4, 1)
		shapes = append(shapes, variant.Shape{Local: shapes[0].Local, Items: shapes[0].Items, Depth: 2})
	case w.looping:
		add(16, 128, 4, 4)
		add(32, 128, 1, 1)
		// Edges are slow, since their work-items run one after another.
		if w.core != w.spec.Box() || size[0]%4 != 0 || size[1]%4 != 0 {
			slices.Reverse(shapes)
		}
		add(4, 128, 4, 4)
		add(16, 128, 4, 8)
		add(32, 128, 1, 4)
		add(8, 128, 2, 2)
	case flat:
		add(256, 256, across, 1)
		add(256, 256, 1, 1)
		add(256, 256, 4, 1)
	default:
		add(own, 256, 1, 1)
		if across > 1 {
			add(32, 128, across, 1)
			slices.Reverse(shapes)
		}
		add(32, 128, 4, 2)
		add(128, 128, 1, 4)
		add(8, 128, 4, 4)
	}
	return shapes
}

// itemsInVector returns how many neighbouring work-items make up the widest access between them.
func (w *writer) itemsInVector() int {
	const most = 8
	widest := int64(widestAccess / most)
	for _, p := range w.spec.Params {
		if p.Writes && p.Cell == nil || p.Touches() && p.Align < widestAccess {
			return 1
		} else if p.Cell != nil {
			widest = max(widest, p.Cell.Stride[0], -p.Cell.Stride[0])
		}
	}
	return max(int(widestAccess/widest), 1)
}

// arrange returns a shape with groups of about some width and number of threads, but no larger than a range needs.
func arrange(size [3]int, width, threads int, items [3]int) variant.Shape {
	const deepestGroup = 64
	shape := variant.Shape{Local: [3]int{1, 1, 1}, Items: items}
	for _, limit := range [][3]int{{width, threads, deepestGroup}, {threads, 1, 1}} {
		for axis := range size {
			for count(shape.Local) < threads && shape.Local[axis] < limit[axis] && shape.Local[axis]*items[axis] < size[axis] {
				shape.Local[axis] *= 2
			}
		}
	}
	return shape
}
