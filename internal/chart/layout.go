package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
)

// The size of a chart, in pixels.
const (
	defaultWidth, defaultHeight = 960, 600
	minWidth, minHeight         = 200, 150
	maxSide                     = 8192
)

// Lengths in a chart of the default size.
const (
	textSize, titleSize, noteSize = 14, 18, 12
	margin, gap, tickLength       = 14, 8, 5
	lineHeight, smallestArea      = 22, 16
)

// Figure is what all charts have.
type Figure struct {
	Title         string
	X, Y          Axis
	Width, Height int // 0 for the default
}

func (f Figure) check() error {
	if f.Width != 0 && f.Width < minWidth || f.Height != 0 && f.Height < minHeight || max(f.Width, f.Height) > maxSide {
		return fmt.Errorf("width is from %d and height from %d, both to %d pixels", minWidth, minHeight, maxSide)
	}
	return errors.Join(f.X.check("xrange"), f.Y.check("yrange"))
}

// layout surrounds the area of the data with axes and words.
type layout struct {
	title, note    string
	width, height  float64
	unit           float64 // how much larger text and lines are than in a chart of the default size
	area           box
	x, y           scale
	xTicks, yTicks []tick
	downwards      bool // y grows from the top
}

func newLayout(f Figure, x, y scale) *layout {
	const smallestUnit = 0.86
	l := &layout{title: f.Title, x: x, y: y}
	l.width = float64(cmp.Or(f.Width, min(f.Height*defaultWidth/defaultHeight, maxSide), defaultWidth))
	l.height = float64(cmp.Or(f.Height, max(int(l.width)*defaultHeight/defaultWidth, minHeight)))
	l.unit = max(min(l.width/defaultWidth, l.height/defaultHeight), smallestUnit)
	return l
}

// units returns a length at this chart's size, in whole pixels.
func (l *layout) units(length float64) float64 { return math.Round(length * l.unit) }

// lineFor returns the room that a line of text needs.
func (l *layout) lineFor(text string) float64 {
	if text == "" {
		return 0
	}
	return l.units(lineHeight)
}

// placeRows sets the area's top and bottom, leaving room above it. If the area's height is given, the chart's follows.
func (l *layout) placeRows(above, areaHeight float64) {
	l.area.top = l.units(margin) + math.Round(1.4*l.lineFor(l.title)) + above
	below := l.units(tickLength+lineHeight+gap) + l.lineFor(l.x.Label) + l.lineFor(l.note)
	if areaHeight > 0 {
		l.height = l.area.top + areaHeight + below
	} else {
		areaHeight = max(l.height-l.area.top-below, smallestArea)
	}
	l.area.bottom = l.area.top + areaHeight
	if l.y.from, l.y.to = l.area.bottom, l.area.top; l.downwards {
		l.y.from, l.y.to = l.y.to, l.y.from
	}
	l.yTicks = l.verticalTicks(&l.y)
}

func (l *layout) verticalTicks(s *scale) []tick {
	return s.ticks(l.units(2*textSize), func(string) float64 { return l.units(textSize) })
}

func (l *layout) tickTextLength(text string) float64 { return textLength(text, l.units(textSize)) }

// sideFor returns the width of a vertical axis. Short labels all get the same, so that an animation stands still.
func (l *layout) sideFor(s *scale, ticks []tick) float64 {
	widest := l.tickTextLength("−0.00")
	for _, t := range ticks {
		widest = max(widest, l.tickTextLength(t.text))
	}
	return l.units(tickLength+gap/2+margin) + math.Ceil(widest) + l.lineFor(s.Label)
}

// placeColumns is placeRows for the sides, and comes after it.
func (l *layout) placeColumns(right, areaWidth float64) {
	l.area.left = l.sideFor(&l.y, l.yTicks)
	if areaWidth > 0 {
		l.width = l.area.left + areaWidth + right
	} else {
		areaWidth = max(l.width-l.area.left-right, smallestArea)
	}
	l.area.right = l.area.left + areaWidth
	l.x.from, l.x.to = l.area.left, l.area.right
	l.xTicks = l.x.ticks(l.units(3*textSize), l.tickTextLength)
}

func (l *layout) begin(open func(width, height int) canvas) canvas {
	c := open(int(l.width), int(l.height))
	c.fill(box{0, 0, l.width, l.height}, paper)
	return c
}

// across and down return a thin line on whole pixels, kept within the area's outline.
func (l *layout) across(y, left, right float64) box {
	y = clamp(math.Floor(y), l.area.top-1, l.area.bottom) - math.Floor(l.units(1)/2)
	return box{left, y, right, y + l.units(1)}
}

func (l *layout) down(x, top, bottom float64) box {
	x = clamp(math.Floor(x), l.area.left-1, l.area.right) - math.Floor(l.units(1)/2)
	return box{x, top, x + l.units(1), bottom}
}

func (l *layout) drawGrid(c canvas) {
	for _, x := range l.x.minorTicks(l.unit) {
		c.fill(l.down(x, l.area.top, l.area.bottom), minorRule)
	}
	for _, y := range l.y.minorTicks(l.unit) {
		c.fill(l.across(y, l.area.left, l.area.right), minorRule)
	}
	for _, t := range l.xTicks {
		c.fill(l.down(t.at, l.area.top, l.area.bottom), rule)
	}
	for _, t := range l.yTicks {
		c.fill(l.across(t.at, l.area.left, l.area.right), rule)
	}
}

func (l *layout) outline(c canvas, b box) {
	w := l.units(1)
	c.fill(box{b.left - w, b.top - w, b.right + w, b.top}, faint)
	c.fill(box{b.left - w, b.bottom, b.right + w, b.bottom + w}, faint)
	c.fill(box{b.left - w, b.top, b.left, b.bottom}, faint)
	c.fill(box{b.right, b.top, b.right + w, b.bottom}, faint)
}

// drawSide draws a vertical axis at x, on its left if outwards is -1 and on its right if it is 1.
func (l *layout) drawSide(c canvas, s *scale, ticks []tick, x, outwards float64) {
	size, tip := l.units(textSize), x+outwards*l.units(tickLength)
	for _, t := range ticks {
		c.fill(l.across(t.at, min(x, tip), max(x, tip)), faint)
		c.text(label{text: t.text, at: point{tip + outwards*l.units(gap/2), t.at}, size: size, anchor: middle - anchor(outwards), paint: faint})
	}
	if s.Label != "" {
		at := point{x + outwards*(l.sideFor(s, ticks)-l.units(margin)-size/2), l.area.centre().y}
		c.text(label{text: s.Label, at: at, size: size, anchor: middle, upright: true, paint: ink}.within(2 * min(at.y, l.height-at.y)))
	}
}

// centred writes a line over or under the area's middle, or as near to it as the line fits.
func (l *layout) centred(c canvas, text string, y, size float64, p paint) {
	if text == "" {
		return
	}
	line := label{text: text, size: l.units(size), anchor: middle, paint: p}.within(l.width - l.units(gap))
	half := textLength(line.text, line.size) / 2
	line.at = point{clamp(l.area.centre().x, half, l.width-half), y}
	c.text(line)
}

func (l *layout) drawAxes(c canvas) {
	l.outline(c, l.area)
	l.drawSide(c, &l.y, l.yTicks, l.area.left, -1)
	tip := l.area.bottom + l.units(tickLength)
	y := tip + l.units(lineHeight)/2
	for _, t := range l.xTicks {
		c.fill(l.down(t.at, l.area.bottom, tip), faint)
		l.drawTickText(c, t, y)
	}
	y += l.lineFor(l.x.Label)
	l.centred(c, l.x.Label, y, textSize, ink)
	l.centred(c, l.note, y+l.lineFor(l.note), noteSize, faint)
	l.centred(c, l.title, l.units(margin+titleSize/2), titleSize, ink)
}

func (l *layout) drawTickText(c canvas, t tick, y float64) {
	half := l.tickTextLength(t.text) / 2
	c.text(label{text: t.text, at: point{clamp(t.at, half, l.width-half), y}, size: l.units(textSize), anchor: middle, paint: faint})
}

// counted words the counts that are not zero, such as "3 NaN, 1 infinite".
func counted(counts []int, kinds ...string) string {
	var parts []string
	for i, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", kinds[i]))
		}
	}
	return strings.Join(parts, ", ")
}
