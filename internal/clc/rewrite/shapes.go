package rewrite

import (
	"slices"

	"kiln/internal/variant"
)

var single = [3]int{1, 1, 1}

func (l language) Shapes(spec *variant.Spec) []variant.Shape {
	if !spec.Regroupable() {
		return []variant.Shape{{}}
	}
	if l.info.Type == "cpu" {
		return slices.Compact(l.forCPU(spec))
	}
	return slices.Compact(l.forGPU(spec))
}

// forCPU gives each group one work-item, whose loops the compiler turns into vector code.
func (l language) forCPU(spec *variant.Spec) []variant.Shape {
	const (
		// A tile stays in the first cache from step to step, and is worth the start of a group.
		tileItems = 2048
		// Enough lanes to fill several vectors, or to overlap the latency of scalar operations.
		wideLanes, narrowLanes = 64, 8
		groupsPerCore          = 8
	)
	box := spec.Box()
	width := extent(box[0])
	row := func(items int) variant.Shape {
		return variant.Shape{Local: single, Items: [3]int{min(items, width), 1, 1}}
	}
	loops, lockstep, scattered := traitsOf(spec)
	share := pieces(width*extent(box[1])*extent(box[2]), groupsPerCore*max(l.info.ComputeUnits, 1))
	inLanes := variant.Shape{Local: [3]int{min(maxLanes, l.info.MaxWorkItemSizes[0]), 1, 1}, Items: single}
	switch {
	case loops && l.info.VectorizesItems:
		return []variant.Shape{inLanes, row(narrowLanes)}
	case lockstep && scattered:
		return []variant.Shape{row(narrowLanes), row(4)}
	case lockstep:
		return []variant.Shape{row(min(max(share*groupsPerCore/2, wideLanes), maxLanes)), row(wideLanes)}
	case loops:
		return []variant.Shape{row(min(max(share/groupsPerCore, 1), wideLanes))}
	}
	shape := row(tileItems)
	shape.Items[1] = min(tileItems/shape.Items[0], extent(box[1]))
	shape.Items[2] = min(tileItems/shape.Items[0]/shape.Items[1], extent(box[2]))
	if l.info.VectorizesItems && width >= maxLanes {
		return []variant.Shape{shape, inLanes}
	}
	return []variant.Shape{shape}
}

// traitsOf reports whether any step has loops, can run them in lockstep, and then reads far apart.
func traitsOf(spec *variant.Spec) (loops, lockstep, scattered bool) {
	defer catch(new(error)) // Write meets the same obstacle
	for i := range spec.Steps {
		s := newSpeller(&spec.Steps[i], true)
		loops, lockstep, scattered = loops || s.loops, lockstep || s.lockstep(spec.Params, 1) != "", scattered || s.scattered
	}
	return loops, lockstep, scattered
}

// forGPU tries the launch's own groups, then two items for each work-item, then plain rows.
func (l language) forGPU(spec *variant.Spec) []variant.Shape {
	const usualGroup, usualWidth = 256, 32
	box, group := spec.Box(), min(usualGroup, l.info.MaxWorkGroupSize, l.info.MaxWorkItemSizes[0])
	rows, twice := [3]int{group, 1, 1}, [3]int{2, 1, 1}
	if extent(box[1]) > 1 {
		rows[0] = min(usualWidth, group)
		rows[1], twice = min(group/rows[0], l.info.MaxWorkItemSizes[1]), [3]int{1, 2, 1}
	}
	local := spec.Steps[0].Range.Local
	if local[0]*local[1]*local[2] < usualWidth {
		local = rows
	}
	return []variant.Shape{{Local: local, Items: single}, {Local: rows, Items: single}, {Local: local, Items: twice}}
}
