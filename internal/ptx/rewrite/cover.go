package rewrite

import (
	"math"

	"kiln/internal/variant"
)

// within splits off the path on which the work-items from first to last all lie in a box.
func (s *state) within(box variant.Box, first, last [3]value) (in *state, out []*state) {
	for axis, ids := range box {
		for _, t := range []test{{a: first[axis], b: constant(ids.Lo), negated: true}, {a: last[axis], b: constant(ids.Hi + 1)}} {
			if s == nil {
				return nil, out
			}
			span, _ := s.bounds(t.a)
			t.less, t.signed, t.bits = true, true, bitsFor(max(span.Hi, t.b.offset))
			var outside *state
			s, outside = s.split(s.compare(&t))
			out = append(out, outside)
		}
	}
	return s, out
}

// cover runs the body for the block of neighbouring work-items that falls to a thread. Where the whole
// block passes the guards they run in step, with no tests. At the edges they run one after another.
func (w *writer) cover(s *state, thread [3]value, items [3]int) *state {
	var first, last [3]value
	for axis, ids := range w.spec.Box() {
		first[axis] = thread[axis].times(int64(items[axis])).shifted(ids.Lo)
		last[axis] = first[axis].shifted(int64(items[axis] - 1))
	}
	if count(items) == 1 {
		return w.coverOne(s, first)
	}
	inner, edges := s.within(w.core, first, last)
	if inner != nil {
		var all []ids
		for i := range count(items) {
			all = append(all, ids{global: &[3]value{
				first[0].shifted(int64(i % items[0])), first[1].shifted(int64(i / items[0] % items[1])), first[2].shifted(int64(i / items[0] / items[1])),
			}})
		}
		inner = w.runBody(inner, all)
	}
	edge := join(nil, edges...)
	if edge != nil {
		edge, edges = edge.within(w.active, last, first)
	}
	if edge != nil {
		edge = edge.repeat(constant(int64(count(items))), func(s *state, i value) *state {
			item := s.unravel(i, items, int64(count(items)))
			for axis := range item {
				item[axis] = item[axis].plus(first[axis], 1)
				span, _ := s.bounds(item[axis])
				item[axis] = s.newID(item[axis].shifted(-span.Lo), span.Hi-span.Lo).shifted(span.Lo)
			}
			return w.coverOne(s, item)
		})
	}
	return join(nil, append(edges, inner, edge)...)
}

// unravel turns a position below total, counted along the rows of a block, into ids. The last that is not always 0 may pass the block's end.
func (s *state) unravel(position value, size [3]int, total int64) (item [3]value) {
	for axis, length := range size {
		if axis == 2 || size[axis+1] == 1 && size[2] == 1 {
			item[axis] = position
			break
		}
		if length > 1 {
			total = (total-1)/int64(length) + 1
			quotient, remainder := s.divideID(position, int64(length), total-1)
			position, item[axis] = quotient.value(), remainder.value()
		}
	}
	return item
}

func (w *writer) coverOne(s *state, item [3]value) *state {
	s, idle := s.within(w.active, item, item)
	if s != nil {
		s = w.runBody(s, []ids{{global: &item}})
	}
	return join(nil, append(idle, s)...)
}

// runBody takes work-items through the steps. If there are several, every step's range has them all.
func (w *writer) runBody(s *state, items []ids) *state {
	steps := func(s *state, _ value) *state {
		for i, step := range w.spec.Body() {
			in, out := s.within(step.Range.Box(), *items[0].global, *items[0].global)
			if in != nil {
				in = w.runStep(in, i, items)
			}
			s = join(nil, append(out, in)...)
		}
		return s
	}
	var skipped *state
	if w.spec.Repeats {
		times := s.compute(32, between(0, math.MaxUint32), "ld.param.u32 #, [repeats]").value()
		skipped, s = s.split(s.compare(&test{a: times, bits: 32}))
		s = s.repeat(times, steps)
	} else {
		s = steps(s, value{})
	}
	s.finish()
	return join(nil, s, skipped)
}

// coverTile runs the body for the work-items whose results the group's tail reads.
func (w *writer) coverTile(s *state, tail variant.Range) *state {
	size := w.size()
	tile, threads, items := w.spec.Tile, tail.Local[0], 4
	if tile%(threads*items) != 0 || size[0]%items != 0 && size[0] != count(size) {
		items = 1
	}
	if tile%threads != 0 || count(tail.Global) != tail.Global[0] || w.spec.Repeats {
		refuse("its reduction has an unusual shape")
	}
	size[0] = (size[0] + items - 1) / items
	launched := ids{Range: tail}
	local, group := launched.place(s, 0)
	total := launched.groups(0) * int64(tile/items)
	s = s.repeat(constant(int64(tile/items/threads)), func(s *state, i value) *state {
		position := s.newID(local.plus(group, int64(tile/items)).plus(i, int64(threads)), total-1)
		return w.cover(s, s.unravel(position, size, total), [3]int{items, 1, 1})
	})
	s.finish()
	s.emit("bar.sync 0;")
	s.epoch++
	return s
}
