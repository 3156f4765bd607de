package imageio

import (
	"fmt"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/plot/palette/moreland"

	"kiln/internal/spell"
)

// levels leaves one entry of a palette for NaN.
const levels = 255

// notANumber is a green that no map has.
var notANumber = color.NRGBA{G: math.MaxUint8, A: math.MaxUint8}

func (p Pixels) heatMap(style Style) (image.Image, error) {
	colors, err := colormap(style.Colormap)
	if err != nil {
		return nil, err
	}
	var low, high float64
	if style.Range == nil {
		low, high = p.finiteRange()
	} else if low, high = style.Range[0], style.Range[1]; !(low < high) || math.IsInf(low, 0) || math.IsInf(high, 0) {
		return nil, fmt.Errorf("range is two finite numbers, the lower first, not [%g, %g]", low, high)
	}
	picture := image.NewPaletted(image.Rect(0, 0, p.Width, p.Height), append(colors, notANumber))
	size := p.Scalar.Size()
	inParallel(len(picture.Pix), func(from, to int) {
		for i := from; i < to; i++ {
			if value := p.Scalar.Float(p.Data[i*size:]); math.IsNaN(value) {
				picture.Pix[i] = levels
			} else {
				// Halving first keeps the widest ranges from overflowing.
				picture.Pix[i] = byte(quantize((value/2-low/2)/(high/2-low/2), levels-1))
			}
		}
	})
	return picture, nil
}

func (p Pixels) finiteRange() (low, high float64) {
	low, high = math.MaxFloat64, -math.MaxFloat64
	for at, size := 0, p.Scalar.Size(); at < len(p.Data); at += size {
		if value := p.Scalar.Float(p.Data[at:]); math.Abs(value) <= math.MaxFloat64 {
			low, high = min(low, value), max(high, value)
		}
	}
	if low > high {
		return 0, 1
	}
	return low, high
}

func colormap(name string) (color.Palette, error) {
	switch name {
	case "", "heat":
		return moreland.ExtendedBlackBody().Palette(levels).Colors(), nil
	case "diverging":
		return moreland.SmoothBlueRed().Palette(levels).Colors(), nil
	case "gray":
		grays := make(color.Palette, levels)
		for i := range grays {
			grays[i] = color.Gray{Y: byte(quantize(float64(i)/(levels-1), math.MaxUint8))}
		}
		return grays, nil
	}
	return nil, spell.Unknown("colormap", name, []string{"heat", "diverging", "gray"})
}
