package rewrite

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"kiln/internal/variant"
)

// This file writes the loops by which a variant's work-items cover those of its steps.

func extent(ids variant.Interval) int { return int(ids.Hi - ids.Lo + 1) }

func pieces(n, size int) int { return (n + size - 1) / size }

// counter returns the narrowest type for numbers up to limit. With an int, the compiler sees that a kernel's own int cannot wrap.
func counter(limit int64) string {
	if limit < math.MaxInt32 {
		return "int"
	}
	return "long"
}

// firstOf writes where a work-item starts among tiles, in a way that shows the compiler its bounds.
func firstOf(t string, axis, tiles, tile, local int) string {
	if tile == local && local > 1 {
		return fmt.Sprintf("(%s)get_global_id(%d)", t, axis) // the form that drivers know best
	}
	text := fmt.Sprintf("(%s)(get_group_id(%d) & %d) * %d", t, axis, 1<<bits.Len(uint(tiles-1))-1, tile)
	if local > 1 {
		text += fmt.Sprintf(" + (%s)get_local_id(%d)", t, axis)
	}
	return text
}

// stretch declares name_first and name_count for a work-item's share of ids, and returns the start of a loop that declares name.
func (w *writer) stretch(name string, axis int, ids variant.Interval, tile, local int) string {
	t, items := counter(ids.Hi+int64(tile+local)), pieces(tile, local)
	w.print("const %s %s_first = %d + %s;\n", t, name, ids.Lo, firstOf(t, axis, pieces(extent(ids), tile), tile, local))
	count := fmt.Sprint(items)
	if extent(ids)%tile != 0 {
		// Not min, with which PoCL 7.1 can run a loop twice over.
		count = fmt.Sprintf("%s_first + %d <= %d ? %d : (%d - %[1]s_first) / %[6]d", name, (items-1)*local, ids.Hi, items, ids.Hi+int64(local), local)
	}
	if w.print("const %s %s_count = %s;\n", t, name, count); items == 1 {
		return fmt.Sprintf("if (%s_count > 0) {\nconst %s %[1]s = %[1]s_first;\n", name, t)
	}
	return fmt.Sprintf("for (%s %s_n = 0; %[2]s_n < %[2]s_count; %[2]s_n++) {\nconst %[1]s %[2]s = %[2]s_first + %[2]s_n * %[3]d;\n", t, name, local)
}

// regrouped writes a kernel whose work-items each take their shape's share of the box.
func (w *writer) regrouped() {
	w.head(required(w.shape.Local))
	w.out.WriteString(declareZero)
	var loops [3]string
	for axis, span := range w.Box() {
		local := w.shape.Local[axis]
		loops[axis] = w.stretch(ids[axis], axis, span, local*w.shape.Items[axis], local)
	}
	w.print("%s%s", loops[2], loops[1])
	if w.Repeats {
		w.print("for (uint %spass = 0; %[1]spass < %[1]spasses; %[1]spass++)\n", own)
	}
	w.print("{\n")
	w.phases(w.steps, loops[0])
	w.print("}}}}\n")
}

// tile writes the part of a kernel in which a group runs its tile of the steps before a tail.
func (w *writer) tile(local int) {
	if w.Tile%local != 0 {
		refuse("their ranges differ")
	}
	var loop string
	box := w.Box()
	if all := extent(box[0]) * extent(box[1]) * extent(box[2]); all == extent(box[0]) {
		w.print("const long %s = %d, %s = %d;\n", ids[1], box[1].Lo, ids[2], box[2].Lo)
		w.shape.Local[0], loop = local, w.stretch(ids[0], 0, box[0], w.Tile, local)
	} else {
		item, stride := own+"item", 1
		loop = w.stretch(item, 0, variant.Interval{Hi: int64(all - 1)}, w.Tile, local)
		for axis, span := range box {
			loop += fmt.Sprintf("const %s %s = %d + (%[1]s)(%[4]s / %d %% %d);\n", counter(span.Hi), ids[axis], span.Lo, item, stride, extent(span))
			stride *= extent(span)
		}
	}
	w.phases(w.steps[:len(w.steps)-1], loop)
	if local > 1 {
		w.print("barrier(CLK_GLOBAL_MEM_FENCE);\n")
	}
}

// phases runs steps in as few loops as it can. loop starts one, and declares the ids that are missing.
func (w *writer) phases(steps []*step, loop string) {
	const maxTogether = 16 // more only slow the compiler down
	unrelated := w.Repeats && (w.leaks(steps...) || steps[0].habits.reordersSums)
	for len(steps) > 0 {
		n := 1
		for n < min(len(steps), maxTogether) && !w.leaks(steps[n-1]) && !steps[n-1].inLockstep && !steps[n].inLockstep {
			n++
		}
		if unrelated {
			w.out.WriteString(renewZero)
		}
		w.phase(steps[:n], loop, unrelated)
		steps, unrelated = steps[n:], unrelated || w.leaks(steps[:n]...)
	}
}

// takesRows reports whether each work-item has a stretch of neighbours to itself.
func (w *writer) takesRows() bool { return w.shape.Local[0] == 1 }

func (w *writer) phase(steps []*step, loop string, unrelated bool) {
	call := func(s *step, name string, first ...string) string {
		return fmt.Sprintf("%s%s(%s);\n", s.prefix, name, strings.Join(append(first, w.arguments(s, unrelated)...), ", "))
	}
	covered := w.Box()
	if x := ids[0]; w.takesRows() {
		active := nobody
		for _, s := range steps {
			active = active.Hull(s.active)
		}
		from, to := x+"_first", x+"_first + "+x+"_count"
		if active[0] != covered[0] {
			from = fmt.Sprintf("(%s > %d ? %[1]s : %[2]d)", from, active[0].Lo)
			to = fmt.Sprintf("(%s < %d ? %[1]s : %[2]d)", to, active[0].Hi+1)
		}
		covered[0] = active[0]
		if w.print("if (%s)\n", inside(active, covered)); steps[0].inLockstep {
			w.print("if (%s < %s) %s", from, to, call(steps[0], lockstepName, zero, from, ids[1], ids[2], to+" - "+from))
			return
		}
		covered, loop = active, fmt.Sprintf("for (%s %s = %s; %[2]s < %[4]s; %[2]s++) {\n", counter(w.Box()[0].Hi+1), x, from, to)
	}
	w.out.WriteString(loop)
	for _, s := range steps {
		w.print("if (%s) %s", inside(s.active, covered), call(s, s.function.Symbol.Name, s.context(false)))
	}
	w.print("}\n")
}

// inside writes the condition that the current work-item, which is in outer, is in box.
func inside(box, outer variant.Box) string {
	condition := fmt.Sprint(!box.Empty())
	for axis, all := range outer {
		if box[axis].Lo > all.Lo {
			condition += fmt.Sprintf(" && %s >= %d", ids[axis], box[axis].Lo)
		}
		if box[axis].Hi < all.Hi {
			condition += fmt.Sprintf(" && %s <= %d", ids[axis], box[axis].Hi)
		}
	}
	return condition
}
