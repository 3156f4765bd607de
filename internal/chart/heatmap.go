package chart

import (
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"

	"kiln/internal/cltype"
	"kiln/internal/imageio"
)

// HeatMap shows a matrix in colours. The ranges of X and Y are the coordinates of its edges, by default its indices.
type HeatMap struct {
	Figure
	Rows, Columns int
	Values        cltype.Values
	Colors        Axis
	Colormap      string
	Scale         float64 // pixels for each cell; 0 to fit
	Upwards       bool    // the first row is at the bottom
	// Like, unless zero, is the size of an earlier frame. The chart keeps it, whatever room its words now take.
	Like image.Point
}

func (h HeatMap) checkMap() error {
	switch longest := float64(max(h.Rows, h.Columns)); {
	case h.Rows == 0 || h.Columns == 0:
		return fmt.Errorf("a heat map needs at least one value, but the shape is [%d, %d]", h.Rows, h.Columns)
	case h.Scale != 0 && (h.Width != 0 || h.Height != 0):
		return errors.New("scale decides the size, so it cannot go with width or height")
	case !(h.Scale >= 0 && h.Scale*longest <= maxSide):
		return fmt.Errorf("scale is above 0 and gives at most %d pixels a side, so at most %.4g here, not %g", maxSide, maxSide/longest, h.Scale)
	}
	return errors.Join(h.check(), h.Colors.check("range"))
}

// areaSize keeps cells square, unless that would leave a sliver. It is zero where the chart's own size is given.
func (h HeatMap) areaSize() (width, height float64) {
	const widest, tallest, narrowest = 768, 576, 160
	columns, rows := float64(h.Columns), float64(h.Rows)
	switch fit := min(widest/columns, tallest/rows); {
	case h.Width != 0 || h.Height != 0:
		return 0, 0
	case h.Scale != 0:
		return max(math.Round(columns*h.Scale), 1), max(math.Round(rows*h.Scale), 1)
	case fit >= 1:
		return max(columns*math.Floor(fit), narrowest), max(rows*math.Floor(fit), narrowest)
	default:
		return max(math.Round(columns*fit), narrowest), max(math.Round(rows*fit), narrowest)
	}
}

func edgeScale(a Axis, cells int) scale {
	s := newScale(a, -0.5, float64(cells)-0.5, 0)
	s.whole = a.Range == nil
	return s
}

// survey returns the scale of the colours, and words for the values that are not on it.
func (h HeatMap) survey() (colors scale, note string) {
	found, floor := span{math.Inf(1), math.Inf(-1)}, h.Colors.floor()
	var notNumbers, infinite, notPositive int
	h.Values.Each(0, h.Values.Count, func(_ int, piece []float64) {
		seen := found
		for _, value := range piece {
			switch {
			case value >= seen.low && value <= seen.high:
			case math.IsNaN(value):
				notNumbers++
			case value <= floor && h.Colors.Log:
				notPositive++
			case math.IsInf(value, 0):
				infinite++
			default:
				seen = seen.with(value)
			}
		}
		found = seen
	})
	if h.Colormap == "diverging" && found.low < 0 && found.high > 0 {
		found = found.with(-found.low).with(-found.high)
	}
	note = counted([]int{notNumbers, notPositive, infinite}, "NaN", "zero or negative on a log scale", "infinite")
	if note != "" {
		note = "Values off the scale: " + note
	}
	return newScale(h.Colors, found.low, found.high, 0), note
}

func (h HeatMap) draw(open func(width, height int) canvas) error {
	const barWidth = 18
	palette, err := imageio.Colormap(h.Colormap)
	if err = errors.Join(err, h.checkMap()); err != nil {
		return err
	}
	l := newLayout(h.Figure, edgeScale(h.X, h.Columns), edgeScale(h.Y, h.Rows))
	colors, note := h.survey()
	l.note, l.downwards = note, !h.Upwards
	width, height := h.areaSize()
	l.unit = max(l.unit, min(width/defaultWidth, height/defaultHeight))
	if h.Like.X >= minWidth && h.Like.Y >= minHeight && width > 0 {
		l.width, l.height, width, height = float64(h.Like.X), float64(h.Like.Y), 0, 0
	}
	l.placeRows(0, height)
	colors.from, colors.to = l.area.bottom, l.area.top
	ticks := l.verticalTicks(&colors)
	l.placeColumns(l.units(margin)+l.units(barWidth)+l.sideFor(&colors, ticks), width)

	c := l.begin(open)
	c.picture(point{l.area.left, l.area.top}, colored(h.shades(&colors, l.area), l.area, palette))
	l.drawAxes(c)
	bar := l.area
	bar.left = l.area.right + l.units(margin)
	bar.right = bar.left + l.units(barWidth)
	ramp := make([]byte, int(bar.width()*bar.height()))
	for i := range ramp {
		row := float64(i/int(bar.width())) + 0.5
		ramp[i] = byte(math.Round((imageio.Levels - 1) * (1 - row/bar.height())))
	}
	c.picture(point{bar.left, bar.top}, colored(ramp, bar, palette))
	l.outline(c, bar)
	l.drawSide(c, &colors, ticks, bar.right, 1)
	return nil
}

// cellsAt returns the cells along one side that a pixel shows: the nearest, or all that it covers.
func cellsAt(pixel, pixels, cells int) (first, end int) {
	if cells <= pixels {
		first = (2*pixel + 1) * cells / (2 * pixels)
		return first, first + 1
	}
	return pixel * cells / pixels, (pixel + 1) * cells / pixels
}

// shades returns each pixel's index in the colour map. Cells that share a pixel give their mean, which keeps any NaN in sight.
func (h HeatMap) shades(colors *scale, area box) []byte {
	width, height := int(area.width()), int(area.height())
	shades, means := make([]byte, width*height), make([]float64, width)
	cells, down := make([]float64, h.Columns), make([]float64, h.Columns)
	for y, done := 0, -1; y < height; y++ {
		if first, end := cellsAt(y, height, h.Rows); first != done {
			clear(down)
			for row, weight := first, 1/float64(end-first); row < end; row++ {
				h.Values.Read(cells, row*h.Columns)
				for i, value := range cells {
					if colors.Log {
						value = colors.transform(value)
					}
					down[i] += value * weight
				}
			}
			for x := range means {
				left, right := cellsAt(x, width, h.Columns)
				means[x] = mean(down[left:right])
			}
			done = first
		}
		row := y
		if h.Upwards {
			row = height - 1 - y
		}
		imageio.Shade(shades[row*width:], means, colors.low, colors.high)
	}
	return shades
}

// mean divides first, so that it cannot overflow.
func mean(values []float64) (sum float64) {
	weight := 1 / float64(len(values))
	for _, value := range values {
		sum += value * weight
	}
	return sum
}

func colored(shades []byte, area box, palette color.Palette) *image.NRGBA {
	var table [imageio.Levels + 1][4]byte
	for i, entry := range palette {
		c := color.NRGBAModel.Convert(entry).(color.NRGBA)
		table[i] = [4]byte{c.R, c.G, c.B, c.A}
	}
	picture := image.NewNRGBA(image.Rect(0, 0, int(area.width()), int(area.height())))
	for i, shade := range shades {
		*(*[4]byte)(picture.Pix[4*i:]) = table[shade]
	}
	return picture
}
