package chart

import (
	"math"
)

// tracer thins a line. Of the points that follow each other in one column of pixels,
// the first, the highest, the lowest and the last look like all of them.
type tracer struct {
	lines *strokes
	alone *cloud // if set, takes the points that have no neighbour to be joined to

	count        int // of points since the last gap
	column       int
	top, bottom  point
	last         point
	bottomIsLast bool
	drawn        point // where the line ends so far
	moved        bool  // since the last gap
}

func (t *tracer) follow(xs, ys []float64) {
	for i, x := range xs {
		at := point{x, ys[i]}
		switch column := int(x); {
		case math.IsNaN(x + at.y):
			t.lift()
			continue
		case t.count == 0:
			t.column, t.top, t.bottom, t.drawn = column, at, at, at
		case column != t.column:
			t.finishColumn()
			t.lineTo(at)
			t.column, t.top, t.bottom = column, at, at
		case at.y < t.top.y:
			t.top, t.bottomIsLast = at, false
		case at.y > t.bottom.y:
			t.bottom, t.bottomIsLast = at, true
		}
		t.last = at
		t.count++
	}
}

func (t *tracer) finishColumn() {
	if t.bottomIsLast {
		t.lineTo(t.top)
		t.lineTo(t.bottom)
	} else {
		t.lineTo(t.bottom)
		t.lineTo(t.top)
	}
	t.lineTo(t.last)
}

func (t *tracer) lineTo(at point) {
	if at != t.drawn {
		t.lines.add(t.drawn, at)
		t.drawn, t.moved = at, true
	}
}

// lift ends the line.
func (t *tracer) lift() {
	if t.count == 0 {
		return
	}
	if t.finishColumn(); !t.moved && t.alone != nil {
		t.alone.add(t.last)
	}
	t.count, t.moved = 0, false
}

// strokes gathers segments as lines, or once there are too many for a small file, as pixels.
type strokes struct {
	area     box
	lines    [][]point
	segments int
	dense    *grid
}

func newStrokes(area box) *strokes { return &strokes{area: area} }

func (s *strokes) add(a, b point) {
	const segmentsPerColumn = 8 // twice what a line needs whose x only grows
	a, b, visible := s.area.clip(a, b)
	switch last := len(s.lines) - 1; {
	case !visible:
		return
	case s.dense != nil:
		s.dense.mark(a, b)
		return
	case last >= 0 && s.lines[last][len(s.lines[last])-1] == a:
		s.lines[last] = append(s.lines[last], b)
	default:
		s.lines = append(s.lines, []point{a, b})
	}
	if s.segments++; s.segments > segmentsPerColumn*int(s.area.width()) {
		s.dense = newGrid(s.area)
		for _, line := range s.lines {
			for i := 1; i < len(line); i++ {
				s.dense.mark(line[i-1], line[i])
			}
		}
	}
}

func (s *strokes) draw(c canvas, width float64, p paint) {
	if s.dense != nil {
		c.picture(point{s.area.left, s.area.top}, layer(s.area, p, s.dense.opacities()))
	} else if s.lines != nil {
		c.stroke(s.lines, width, p)
	}
}

// clip returns the part of a segment that lies in the box.
func (b box) clip(from, to point) (a, z point, visible bool) {
	if b.contains(from) && b.contains(to) {
		return from, to, true
	}
	enter, leave, dx, dy := 0.0, 1.0, to.x-from.x, to.y-from.y
	for _, edge := range [...]struct{ outwards, room float64 }{
		{-dx, from.x - b.left}, {dx, b.right - from.x}, {-dy, from.y - b.top}, {dy, b.bottom - from.y},
	} {
		switch {
		case edge.outwards < 0:
			enter = max(enter, edge.room/edge.outwards)
		case edge.outwards > 0:
			leave = min(leave, edge.room/edge.outwards)
		case edge.room < -slack:
			return from, to, false
		}
	}
	at := func(share float64, end point) point {
		if b.contains(end) {
			return end
		}
		return point{clamp(from.x+share*dx, b.left, b.right), clamp(from.y+share*dy, b.top, b.bottom)}
	}
	return at(enter, from), at(leave, to), enter <= leave
}
