// Package imageio turns PNG and JPEG files into arrays of channels and back.
package imageio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"

	"github.com/disintegration/imaging"

	"kiln/internal/cltype"
)

// MaxPixels bounds a picture that is loaded or saved.
const MaxPixels = 1 << 28

// Pixels is a picture as rows from the top. Colour is never multiplied by alpha.
type Pixels struct {
	Width, Height int
	Scalar        cltype.Scalar
	// Order names a pixel's scalars: r, g, b, a, "l" for the only channel, "x" for one that is unused.
	Order string
	Data  []byte
}

// OrderOf returns the order of a scalar or vector type, or "" if it cannot be a pixel.
func OrderOf(t *cltype.Type) string { return map[int]string{1: "l", 3: "rgbx", 4: "rgba"}[t.Lanes] }

// Decode reads a picture as elements of t. A nil t means uchar4, or ushort4 for a 16-bit file.
// Integer types span their whole range, and floating types 0 to 1.
func Decode(data []byte, t *cltype.Type) (Pixels, *cltype.Type, error) {
	if t != nil && (OrderOf(t) == "" || !t.Scalar.IsFloat() && t.Scalar != cltype.UChar && t.Scalar != cltype.UShort) {
		return Pixels{}, nil, fmt.Errorf("a pixel is 1, 3 or 4 of uchar, ushort, half, float or double, not %s", t.Name)
	}
	picture, err := decodeFile(data)
	if err != nil {
		return Pixels{}, nil, err
	}
	pixels := straighten(picture)
	if t == nil {
		t = cltype.Builtin(pixels.Scalar.String() + "4")
	}
	return pixels.convert(t.Scalar, OrderOf(t)), t, nil
}

func decodeFile(data []byte) (image.Image, error) {
	var config image.Config
	var err error
	var decode func([]byte) (image.Image, error)
	var pixelsPerByte int // the most that the format can pack
	switch {
	case bytes.HasPrefix(data, []byte("\x89PNG")):
		decode = func(data []byte) (image.Image, error) { return png.Decode(bytes.NewReader(data)) }
		if config, err = png.DecodeConfig(bytes.NewReader(data)); err == nil {
			pixelsPerByte = densestPNG(data)
		}
	case bytes.HasPrefix(data, []byte(jpegStart)):
		decode = decodeJPEG
		config, err = jpeg.DecodeConfig(bytes.NewReader(data))
		pixelsPerByte = 8 * 8 * 8 // each block of 8x8 takes a bit
	default:
		return nil, errors.New("it is neither a PNG nor a JPEG file")
	}
	if err != nil {
		return nil, fmt.Errorf("the picture cannot be read: %w", err)
	}
	if config.Width*config.Height/pixelsPerByte > len(data) {
		return nil, fmt.Errorf("the header claims %dx%d pixels, more than %d bytes can hold", config.Width, config.Height, len(data))
	}
	if err := CheckSize(config.Width, config.Height); err != nil {
		return nil, err
	}
	picture, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("the picture cannot be read: %w", err)
	}
	return picture, nil
}

// densestPNG takes the bits of a pixel from a valid header. Deflate packs at most 1032 bytes in one.
func densestPNG(data []byte) int {
	const depthAt, colorTypeAt = 24, 25
	channels := max(1, map[byte]int{2: 3, 4: 2, 6: 4}[data[colorTypeAt]])
	return 1032 * 8 / (max(1, int(data[depthAt])) * channels)
}

// CheckSize fails for a picture that is empty or past the limit.
func CheckSize(width, height int) error {
	if width < 1 || height < 1 || width > MaxPixels/height {
		return fmt.Errorf("a picture has from 1 to %d pixels, not %dx%d", MaxPixels, width, height)
	}
	return nil
}

// straighten returns RGBA at the file's own depth.
func straighten(picture image.Image) Pixels {
	size := picture.Bounds().Size()
	p := Pixels{Width: size.X, Height: size.Y, Scalar: cltype.UChar, Order: "rgba"}
	switch picture := picture.(type) {
	case *image.NRGBA:
		p.Data = picture.Pix
	case *image.RGBA: // only opaque files decode to this
		p.Data = picture.Pix
	case *image.NRGBA64:
		p.Scalar, p.Data = cltype.UShort, swapShorts(picture.Pix)
	case *image.RGBA64:
		p.Scalar, p.Data = cltype.UShort, swapShorts(picture.Pix)
	case *image.Gray16:
		p.Scalar, p.Order, p.Data = cltype.UShort, "l", swapShorts(picture.Pix)
	default:
		p.Data = imaging.Clone(picture).Pix
	}
	return p
}

// swapShorts turns big-endian shorts into the host's, or back, in place.
func swapShorts(data []byte) []byte {
	for i := 0; i < len(data); i += 2 {
		binary.NativeEndian.PutUint16(data[i:], binary.BigEndian.Uint16(data[i:]))
	}
	return data
}
