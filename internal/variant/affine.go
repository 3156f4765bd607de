package variant

import "math"

// Interval is the integers from Lo to Hi, both included. It is empty if Lo is past Hi.
type Interval struct{ Lo, Hi int64 }

func (a Interval) hull(b Interval) Interval { return Interval{min(a.Lo, b.Lo), max(a.Hi, b.Hi)} }

// Box is a set of work-items, by their global ids.
type Box [3]Interval

// Empty reports whether the box holds no work-item.
func (b Box) Empty() bool { return b[0].Lo > b[0].Hi || b[1].Lo > b[1].Hi || b[2].Lo > b[2].Hi }

// Hull returns the smallest box that holds both.
func (b Box) Hull(other Box) Box {
	switch {
	case b.Empty():
		return other
	case other.Empty():
		return b
	}
	return Box{b[0].hull(other[0]), b[1].hull(other[1]), b[2].hull(other[2])}
}

// Box returns the work-items of a range that is not the zero Range.
func (r Range) Box() (box Box) {
	for axis := range box {
		box[axis] = Interval{int64(r.Offset[axis]), int64(r.Offset[axis] + r.Global[axis] - 1)}
	}
	return box
}

// Value is what is known of an integer that a work-item computes: it is Item times the global
// ids, plus Group times the group ids, plus some number in Rest. The arithmetic is that of
// mathematics, and Fit says whether a machine's agrees. The zero Value is unknown.
type Value struct {
	Known       bool
	Item, Group [3]int64
	Rest        Interval
}

// largest keeps sums of a few products far from overflowing.
const largest = 1 << 58

// Constant returns a value that is n for every work-item.
func Constant(n int64) Value { return Between(n, n) }

// Between returns a value of which only the bounds are known.
func Between(lo, hi int64) Value { return Value{Known: true, Rest: Interval{lo, hi}}.checked() }

// GlobalID returns the value of get_global_id.
func (r Range) GlobalID(axis int) (v Value) {
	v.Known, v.Item[axis] = r.Dims > 0, 1
	return v.checked()
}

// GroupID returns the value of get_group_id.
func (r Range) GroupID(axis int) (v Value) {
	v.Known, v.Group[axis] = r.Dims > 0, 1
	return v.checked()
}

// LocalID returns the value of get_local_id, in a form from which a kernel's own sum gives the global id.
func (r Range) LocalID(axis int) Value {
	first := r.GroupID(axis).Scale(int64(r.Local[axis])).Add(Constant(int64(r.Offset[axis])))
	return r.GlobalID(axis).Sub(first)
}

func (v Value) checked() Value {
	for _, n := range [...]int64{v.Rest.Lo, v.Rest.Hi, v.Item[0], v.Item[1], v.Item[2], v.Group[0], v.Group[1], v.Group[2]} {
		v.Known = v.Known && -largest <= n && n <= largest
	}
	if !v.Known {
		return Value{}
	}
	return v
}

// product saturates just past what checked allows.
func product(a, b int64) int64 {
	if exact := float64(a) * float64(b); math.Abs(exact) > 2*largest {
		return int64(math.Copysign(2*largest, exact))
	}
	return a * b
}

func (a Interval) scale(by int64) Interval {
	lo, hi := product(a.Lo, by), product(a.Hi, by)
	return Interval{min(lo, hi), max(lo, hi)}
}

// Uniform reports whether the value is known and has no term in an id.
func (v Value) Uniform() bool { return v.Known && v.Item == [3]int64{} && v.Group == [3]int64{} }

// Constant returns the value if it is one number.
func (v Value) Constant() (int64, bool) { return v.Rest.Lo, v.Uniform() && v.Rest.Lo == v.Rest.Hi }

// Add returns v + w.
func (v Value) Add(w Value) Value {
	v.Known, v.Rest = v.Known && w.Known, Interval{v.Rest.Lo + w.Rest.Lo, v.Rest.Hi + w.Rest.Hi}
	for axis := range v.Item {
		v.Item[axis] += w.Item[axis]
		v.Group[axis] += w.Group[axis]
	}
	return v.checked()
}

// Sub returns v - w.
func (v Value) Sub(w Value) Value { return v.Add(w.Scale(-1)) }

// Scale returns v * by.
func (v Value) Scale(by int64) Value {
	v.Rest = v.Rest.scale(by)
	for axis := range v.Item {
		v.Item[axis], v.Group[axis] = product(v.Item[axis], by), product(v.Group[axis], by)
	}
	return v.checked()
}

// Mul returns v * w, which is known if either is a constant.
func (v Value) Mul(w Value) Value {
	if n, ok := w.Constant(); ok {
		return v.Scale(n)
	}
	if n, ok := v.Constant(); ok {
		return w.Scale(n)
	}
	return Value{}
}

// Join returns a value that holds wherever v or w does.
func (v Value) Join(w Value) Value {
	if !v.Known || !w.Known || v.Item != w.Item || v.Group != w.Group {
		return Value{}
	}
	v.Rest = v.Rest.hull(w.Rest)
	return v
}

// Bounds returns the least and the greatest that v can be for the work-items of r in box.
func (v Value) Bounds(r Range, box Box) (Interval, bool) {
	total := Value{Known: v.Known, Rest: v.Rest}
	add := func(span Interval, by int64) {
		span = span.scale(by)
		total = total.Add(Between(span.Lo, span.Hi))
	}
	for axis, ids := range box {
		item, group := v.Item[axis], v.Group[axis]
		if group == 0 {
			add(ids, item)
			continue
		}
		// An id is its group's first plus a local id, which is tighter where the two terms cancel.
		size, offset := int64(r.Local[axis]), int64(r.Offset[axis])
		add(Interval{offset, offset + size - 1}, item)
		add(Interval{(ids.Lo - offset) / size, (ids.Hi - offset) / size}, group+product(item, size))
	}
	return total.Rest, total.Known
}

// Fit returns v if an integer type holds it for all work-items of r in box, and else the unknown value.
func (v Value) Fit(bits int, signed bool, r Range, box Box) Value {
	limit := Interval{0, 1<<min(bits, 62) - 1}
	if signed {
		limit = Interval{-1 << (bits - 1), 1<<(bits-1) - 1}
	}
	if bounds, ok := v.Bounds(r, box); ok && limit.Lo <= bounds.Lo && bounds.Hi <= limit.Hi {
		return v
	}
	return Value{}
}

// WhereNegative returns a part of the box that has every work-item for which v may be below zero.
func (b Box) WhereNegative(v Value) Box {
	if !v.Known || v.Group != [3]int64{} {
		return b
	}
	for axis, factor := range v.Item {
		others := v
		others.Item[axis] = 0
		if rest, ok := others.Bounds(Range{}, b); !ok {
			continue
		} else if room := -1 - rest.Lo; factor > 0 {
			b[axis].Hi = min(b[axis].Hi, floorDivide(room, factor))
		} else if factor < 0 {
			b[axis].Lo = max(b[axis].Lo, -floorDivide(room, -factor))
		} else if room < 0 {
			b[axis].Hi = b[axis].Lo - 1
		}
		if b.Empty() {
			break
		}
	}
	return b
}

func floorDivide(a, positive int64) int64 {
	if a < 0 {
		a -= positive - 1
	}
	return a / positive
}
