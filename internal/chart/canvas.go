// Package chart draws plots and heat maps, as SVG or as pixels.
package chart

import (
	"errors"
	"image"
	"image/color"
	"math"
	"path/filepath"
	"strings"

	"kiln/internal/imageio"
)

// Chart is a Plot or a HeatMap.
type Chart interface {
	// draw checks and lays out the chart, and paints it on the canvas that open returns.
	draw(open func(width, height int) canvas) error
}

// Encode returns a file in the format that the name's extension says, and the characters that it could not show.
func Encode(name string, c Chart) (file []byte, missing []rune, err error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".svg":
		file, err = SVG(c)
		return file, nil, err
	case ".png":
		picture, missing, err := Raster(c)
		if err != nil {
			return nil, nil, err
		}
		return imageio.PNG(picture), missing, nil
	}
	return nil, nil, errors.New("the name must end in .png or .svg")
}

// A canvas counts pixels from its top left corner.
type canvas interface {
	fill(area box, p paint)
	stroke(lines [][]point, width float64, p paint)
	// dots shows a dot's tip, if there are any, under the pointer.
	dots(centres []point, tips []string, radius float64, p paint)
	text(l label)
	picture(corner point, pixels *image.NRGBA)
}

type point struct{ x, y float64 }

type box struct{ left, top, right, bottom float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.bottom - b.top }
func (b box) centre() point   { return point{(b.left + b.right) / 2, (b.top + b.bottom) / 2} }

// slack keeps a value at the very end of a range from being rounded out of it.
const slack = 0.001

func (b box) contains(p point) bool {
	return p.x >= b.left-slack && p.x <= b.right+slack && p.y >= b.top-slack && p.y <= b.bottom+slack
}

// paint is a colour, and the class by which a web page can change it.
type paint struct {
	color color.NRGBA
	class string
}

// RGB returns the colour 0xrrggbb.
func RGB(hex uint32) color.NRGBA {
	return color.NRGBA{R: byte(hex >> 16), G: byte(hex >> 8), B: byte(hex), A: math.MaxUint8}
}

var (
	paper     = paint{color.NRGBA{0xff, 0xff, 0xff, 0xff}, "paper"}
	ink       = paint{color.NRGBA{0x1c, 0x21, 0x28, 0xff}, "ink"}
	faint     = paint{color.NRGBA{0x4b, 0x54, 0x5e, 0xff}, "faint"}
	rule      = paint{color.NRGBA{0xdf, 0xe3, 0xe8, 0xff}, "rule"}
	minorRule = paint{color.NRGBA{0xf1, 0xf3, 0xf5, 0xff}, "minor"}
)

// SeriesColor returns the colour of the series at an index.
func SeriesColor(index int) color.NRGBA {
	first := [...]uint32{0x2f7ed8, 0xe8830c, 0x1fa37a, 0xc65fa8, 0x8b6fd6, 0xb59a00, 0x3bb3d3, 0x8a7a6d}
	if index < len(first) {
		return RGB(first[index])
	}
	// Steps of the golden angle round the colour wheel never repeat.
	hue, level := float64(index-len(first))*math.Pi*(3-math.Sqrt(5)), 85+25*float64(index%3)
	channel := func(third float64) byte { return byte(level + 80*math.Cos(hue-third*2*math.Pi/3)) }
	return color.NRGBA{R: channel(0), G: channel(1), B: channel(2), A: math.MaxUint8}
}
