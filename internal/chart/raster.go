package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/vector"
)

// Raster returns a chart's pixels, and the characters that no font has.
func Raster(c Chart) (picture *image.NRGBA, missing []rune, err error) {
	var r raster
	err = c.draw(func(width, height int) canvas {
		r.RGBA = image.NewRGBA(image.Rect(0, 0, width, height))
		r.cover = image.NewAlpha(r.Rect)
		return &r
	})
	slices.Sort(r.missing)
	// The two layouts agree on opaque pixels.
	return (*image.NRGBA)(r.RGBA), slices.Compact(r.missing), err
}

type raster struct {
	*image.RGBA
	// cover gathers the shapes of one call, so that their edges do not darken where they meet.
	cover   *image.Alpha
	covered image.Rectangle
	missing []rune
}

func (b box) pixels() image.Rectangle {
	return image.Rect(int(math.Round(b.left)), int(math.Round(b.top)), int(math.Round(b.right)), int(math.Round(b.bottom)))
}

func (r *raster) fill(area box, p paint) {
	draw.Draw(r.RGBA, area.pixels(), image.NewUniform(p.color), image.Point{}, draw.Src)
}

func (r *raster) picture(corner point, pixels *image.NRGBA) {
	draw.Draw(r.RGBA, pixels.Rect.Add(image.Pt(int(corner.x), int(corner.y))), pixels, image.Point{}, draw.Over)
}

func (r *raster) stroke(lines [][]point, width float64, p paint) {
	for _, line := range lines {
		for i := 1; i < len(line); i++ {
			r.capsule(line[i-1], line[i], width/2)
		}
	}
	r.paintCover(p.color)
}

func (r *raster) dots(centres []point, _ []string, radius float64, p paint) {
	for _, at := range centres {
		r.capsule(at, at, radius)
	}
	r.paintCover(p.color)
}

// capsule covers what lies within radius of a segment.
func (r *raster) capsule(a, b point, radius float64) {
	reach := radius + 0.5 // where a pixel's centre stops being touched
	if a.y > b.y {
		a, b = b, a
	}
	bounds := box{min(a.x, b.x) - reach, a.y - reach, max(a.x, b.x) + reach, b.y + reach}.pixels().Intersect(r.Rect)
	r.covered = r.covered.Union(bounds)
	dx, dy := b.x-a.x, b.y-a.y
	perLength := 1 / max(dx*dx+dy*dy, 1e-12)
	slope, halfRun := 0.0, math.Abs(dx)+reach // a row meets the shape within halfRun of the segment's line
	if dy > 1 {
		slope, halfRun = dx/dy, reach*math.Sqrt(dx*dx+dy*dy)/dy
	}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		py, row := float64(y)+0.5-a.y, r.cover.Pix[y*r.cover.Stride:]
		centre := a.x + slope*py
		for x, last := max(bounds.Min.X, int(centre-halfRun+0.5)), min(bounds.Max.X, int(centre+halfRun+0.5)); x < last; x++ {
			if row[x] == math.MaxUint8 {
				continue
			}
			px := float64(x) + 0.5 - a.x
			along := clamp((px*dx+py*dy)*perLength, 0, 1)
			offX, offY := px-along*dx, py-along*dy
			row[x] = max(row[x], byte(math.MaxUint8*clamp(reach-math.Sqrt(offX*offX+offY*offY), 0, 1)))
		}
	}
}

// clamp is quicker than min and max, which must look out for NaN.
func clamp(value, low, high float64) float64 {
	if value < low {
		return low
	}
	if value > high {
		return high
	}
	return value
}

func (r *raster) paintCover(c color.NRGBA) {
	draw.DrawMask(r.RGBA, r.covered, image.NewUniform(c), image.Point{}, r.cover, r.covered.Min, draw.Over)
	clear(r.cover.Pix[r.covered.Min.Y*r.cover.Stride : r.covered.Max.Y*r.cover.Stride])
	r.covered = image.Rectangle{}
}

func (r *raster) text(l label) {
	glyphs, missing := glyphsOf(l.text)
	r.missing = append(r.missing, missing...)
	length := 0.0
	for _, g := range glyphs {
		length += g.advance * l.size
	}
	// The pen moves along the text, from the label's point. A baseline on a whole pixel keeps letters sharp.
	at, pen, baseline := point{math.Round(l.at.x), math.Round(l.at.y)}, -math.Round(length*float64(l.anchor)/2), math.Round(l.baseline()-l.at.y)
	place := func(along, down float64) point {
		if l.upright {
			return point{at.x + down, at.y - along}
		}
		return point{at.x + along, at.y + down}
	}
	first, last := place(pen-l.size, -2*l.size), place(pen+length+l.size, 2*l.size)
	bounds := box{first.x, first.y, last.x, last.y}.pixels().Intersect(r.Rect)
	outline := vector.NewRasterizer(bounds.Dx(), bounds.Dy())
	for _, g := range glyphs {
		for _, segment := range g.outline {
			var x, y [3]float32
			for i, arg := range segment.Args {
				p := place(pen+l.size*ems(arg.X), baseline+l.size*ems(arg.Y))
				x[i], y[i] = float32(p.x)-float32(bounds.Min.X), float32(p.y)-float32(bounds.Min.Y)
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				outline.MoveTo(x[0], y[0])
			case sfnt.SegmentOpLineTo:
				outline.LineTo(x[0], y[0])
			case sfnt.SegmentOpQuadTo:
				outline.QuadTo(x[0], y[0], x[1], y[1])
			case sfnt.SegmentOpCubeTo:
				outline.CubeTo(x[0], y[0], x[1], y[1], x[2], y[2])
			}
		}
		pen += g.advance * l.size
	}
	outline.Draw(r.RGBA, bounds, image.NewUniform(l.paint.color), image.Point{})
}
