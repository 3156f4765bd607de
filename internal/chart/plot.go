package chart

import (
	"fmt"
	"image/color"
	"math"

	"kiln/internal/cltype"
)

// MaxSeries is the most series in one plot.
const MaxSeries = 1024

// Style says how the points of a series are shown.
type Style int

// Styles can be combined.
const (
	Line Style = 1 << iota
	Dots
)

// Series is one line or cloud of points.
type Series struct {
	Name  string
	X     *cltype.Values // nil for 0, 1, 2 and so on
	Y     cltype.Values
	Style Style
	Color color.NRGBA // transparent for the next of SeriesColor
	// Details, if set, has an entry for each of a few points.
	Details []Detail
}

// Detail is a point's error bar, and what an SVG shows when it is pointed at.
type Detail struct {
	Low, High float64
	Tip       string
}

// Plot shows series against two axes.
type Plot struct {
	Figure
	Series []Series
}

// span is the least and greatest of some values.
type span struct{ low, high float64 }

// survey finds the extent of the points that have a place, and counts the others.
type survey struct {
	x, y                   span
	notFinite, notPositive int
}

func (v *survey) add(s *Series, xFloor, yFloor float64) {
	s.each(func(xs, ys []float64) {
		x, y := v.x, v.y
		for i, px := range xs {
			py := ys[i]
			switch {
			case px >= x.low && py >= y.low && py <= y.high && px <= x.high:
			case px-px != 0 || py-py != 0:
				v.notFinite++
			case px <= xFloor || py <= yFloor:
				v.notPositive++
			default:
				x, y = x.with(px), y.with(py)
			}
		}
		v.x, v.y = x, y
	})
	for _, d := range s.Details {
		v.y = v.y.with(d.Low).with(d.High)
	}
}

func (s span) with(value float64) span {
	if value < s.low {
		s.low = value
	}
	if value > s.high {
		s.high = value
	}
	return s
}

// each passes the points to visit in pieces, which it may change.
func (s *Series) each(visit func(xs, ys []float64)) {
	var room []float64
	s.Y.Each(0, s.Y.Count, func(at int, ys []float64) {
		if room == nil {
			room = make([]float64, len(ys))
		}
		xs := room[:len(ys)]
		if s.X != nil {
			s.X.Read(xs, at)
		} else {
			for i := range xs {
				xs[i] = float64(at + i)
			}
		}
		visit(xs, ys)
	})
}

func (p Plot) checkSeries() error {
	if len(p.Series) > MaxSeries {
		return fmt.Errorf("%d series are past the limit of %d", len(p.Series), MaxSeries)
	}
	for _, s := range p.Series {
		if name := "y"; s.X != nil && s.X.Count != s.Y.Count {
			if s.Name != "" {
				name = fmt.Sprintf("%.80q", s.Name)
			}
			return fmt.Errorf("x has %d values, but %s has %d", s.X.Count, name, s.Y.Count)
		}
	}
	return p.check()
}

func (p Plot) draw(open func(width, height int) canvas) error {
	const xMargin, yMargin = 0.025, 0.05
	if err := p.checkSeries(); err != nil {
		return err
	}
	none := span{math.Inf(1), math.Inf(-1)}
	found, byIndex := survey{x: none, y: none}, p.X.Range == nil
	for i := range p.Series {
		found.add(&p.Series[i], p.X.floor(), p.Y.floor())
		byIndex = byIndex && p.Series[i].X == nil
	}
	l := newLayout(p.Figure, newScale(p.X, found.x.low, found.x.high, xMargin), newScale(p.Y, found.y.low, found.y.high, yMargin))
	l.x.whole = byIndex
	if left := counted([]int{found.notFinite, found.notPositive}, "NaN or infinite", "zero or negative on a log scale"); left != "" {
		l.note = "Points left out: " + left
	}
	key := newLegend(l, p.Series)
	l.placeRows(key.height(), 0)
	l.placeColumns(l.units(2*margin), 0)

	c := l.begin(open)
	l.drawGrid(c)
	if found.x == none {
		l.centred(c, "no points", l.area.centre().y, textSize, faint)
	}
	for i := range p.Series {
		p.Series[i].draw(c, l, p.Series[i].paint(i))
	}
	l.drawAxes(c)
	key.draw(c)
	return nil
}

func (s *Series) paint(index int) paint {
	if s.Color.A == 0 {
		return paint{color: SeriesColor(index)}
	}
	return paint{color: s.Color}
}

const (
	lineWidth = 1.8
	dotRadius = 3.5
)

func (s *Series) draw(c canvas, l *layout, p paint) {
	const smallestRadius, roomyCount = 1.4, 150
	lines, dots := newStrokes(l.area), newCloud(l.area)
	pen := tracer{lines: lines}
	if s.Style == Line {
		pen.alone = dots
	}
	s.each(func(xs, ys []float64) {
		l.x.place(xs)
		l.y.place(ys)
		if s.Style&Line != 0 {
			pen.follow(xs, ys)
		}
		if s.Style&Dots != 0 {
			for i, x := range xs {
				dots.add(point{x, ys[i]})
			}
		}
	})
	pen.lift()
	var tips []string
	for i, d := range s.Details {
		if len(dots.centres) == len(s.Details) {
			x := dots.centres[i].x
			lines.add(point{x, l.y.pixel(d.Low)}, point{x, l.y.pixel(d.High)})
			tips = append(tips, d.Tip)
		}
	}
	lines.draw(c, lineWidth*l.unit, p)
	radius := clamp(dotRadius*math.Pow(roomyCount/float64(max(len(dots.centres), 1)), 0.25), smallestRadius, dotRadius)
	dots.draw(c, tips, radius*l.unit, l.units(2), p)
}
