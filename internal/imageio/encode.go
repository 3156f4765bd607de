package imageio

import (
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/disintegration/imaging"

	"kiln/internal/cltype"
	"kiln/internal/hostmem"
)

// DefaultQuality is that of a JPEG file when none is given.
const DefaultQuality = 90

// Style says how to save a picture.
type Style struct {
	Quality int // of a JPEG file, from 1 to 100
	// Colormap and Range turn a single channel into a map. Without them only uchar and ushort stay grey.
	Colormap string
	Range    *[2]float64 // the values at the ends of the map; nil for the least and greatest finite ones
	Scale    int         // how many pixels wide each element is drawn; 0 is 1
	seen     *[2]float64 // if set, the range of earlier frames, which this one widens and uses
}

// Encode writes a picture in the format that the file name's extension says.
func Encode(w io.Writer, name string, p Pixels, style Style) error {
	extension := strings.ToLower(filepath.Ext(name))
	if !slices.Contains([]string{".png", ".jpg", ".jpeg"}, extension) {
		return errors.New("the name must end in .png, .jpg or .jpeg")
	}
	if style.Quality < 1 || style.Quality > 100 {
		return fmt.Errorf("quality is from 1 to 100, not %d", style.Quality)
	}
	picture, err := p.picture(style)
	if err != nil {
		return err
	}
	if extension == ".png" {
		return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, picture)
	}
	if _, isGray := picture.(*image.Gray); !isGray {
		// JPEG has no alpha. Passed as RGBA, the colours are kept instead of being darkened by it.
		picture = (*image.RGBA)(imaging.Clone(picture))
	}
	return jpeg.Encode(w, picture, &jpeg.Options{Quality: style.Quality})
}

func (p Pixels) picture(style Style) (image.Image, error) {
	p, err := p.enlarged(max(style.Scale, 1))
	if err != nil {
		return nil, err
	}
	bounds := image.Rect(0, 0, p.Width, p.Height)
	mapped := style.Colormap != "" || style.Range != nil
	switch single := len(p.Order) == 1; {
	case single && !mapped && p.Scalar == cltype.UChar:
		return &image.Gray{Pix: p.Data, Stride: p.Width, Rect: bounds}, nil
	case single && !mapped && p.Scalar == cltype.UShort:
		return &image.Gray16{Pix: swapShorts(slices.Clone(p.Data)), Stride: 2 * p.Width, Rect: bounds}, nil
	case single:
		return p.heatMap(style)
	case mapped:
		return nil, errors.New("colormap and range need a picture with one channel")
	case p.Scalar == cltype.UShort:
		data := slices.Clone(p.convert(cltype.UShort, "rgba").Data)
		return &image.NRGBA64{Pix: swapShorts(data), Stride: 8 * p.Width, Rect: bounds}, nil
	case p.Scalar == cltype.UChar || p.Scalar.IsFloat():
		return &image.NRGBA{Pix: p.convert(cltype.UChar, "rgba").Data, Stride: 4 * p.Width, Rect: bounds}, nil
	}
	return nil, fmt.Errorf("colour channels are uchar, ushort, or floating point from 0 to 1, not %s", p.Scalar)
}

// enlarged turns each pixel into a square of them.
func (p Pixels) enlarged(scale int) (Pixels, error) {
	const largest = 1 << 14 // past which even one pixel gives too many
	if scale > largest {
		return p, fmt.Errorf("scale is at most %d, not %d", largest, scale)
	}
	big := p
	big.Width, big.Height = p.Width*scale, p.Height*scale
	if err := CheckSize(big.Width, big.Height); err != nil || scale == 1 {
		return p, err
	}
	size := p.pixelSize()
	if err := hostmem.Check(big.Width * big.Height * size); err != nil {
		return p, err
	}
	big.Data = make([]byte, 0, big.Width*big.Height*size)
	for row := range slices.Chunk(p.Data, p.Width*size) {
		start := len(big.Data)
		for pixel := range slices.Chunk(row, size) {
			for range scale {
				big.Data = append(big.Data, pixel...)
			}
		}
		for wide := big.Data[start:]; len(big.Data) < start+scale*len(wide); {
			big.Data = append(big.Data, wide...)
		}
	}
	return big, nil
}
