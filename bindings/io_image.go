package bindings

import (
	"io"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/driver"
	"kiln/internal/imageio"
)

func (m ioModule) loadImage(c call) goja.Value {
	c.atMost(2, "path, options?")
	path, given := m.path(c), c.options(c.Argument(1), "type", "image", "device")
	wanted, asImage := option(given, "type", c.elementType, nil), option(given, "image", c.boolean, false)
	if asImage && wanted != nil && (wanted.Lanes == 3 || wanted.Scalar == cltype.Double) {
		c.fail("an image has 1 or 4 channels of uchar, ushort, half or float, not %s", wanted.Name)
	}
	d := m.deviceOrDefault(c, given)
	pixels, t, err := imageio.Decode(m.readWhole(c, path), wanted)
	c.checkFile(path, err)
	if !asImage {
		return m.wrapBuffer(c.made(d.BufferFrom(t, pixels.Data, pixels.Height, pixels.Width)))
	}
	image, err := d.NewImage(compute.ImageFormat{
		ImageShape: driver.ImageShape{Width: pixels.Width, Height: pixels.Height},
		Order:      map[int]string{1: "r", 4: "rgba"}[t.Lanes],
		ChannelType: map[cltype.Scalar]string{
			cltype.UChar: "unorm8", cltype.UShort: "unorm16", cltype.Half: "half", cltype.Float: "float",
		}[t.Scalar],
	})
	c.checkFile(path, err)
	c.check(d.Unrecorded(func() error { return image.Write(pixels.Data) }))
	return m.wrapImage(image)
}

func (m ioModule) saveImage(c call) goja.Value {
	c.atMost(3, "path, picture, options?")
	path, given := m.path(c), c.options(c.Argument(2), "colormap", "range", "quality", "scale")
	style, pixels := c.pictureStyle(given), c.pixels(c.Argument(1))
	return m.save(c, path, func(w io.Writer) error { return imageio.Encode(w, path, pixels, style) })
}

func (c call) pictureStyle(given options) imageio.Style {
	return imageio.Style{
		Quality:  option(given, "quality", c.count, imageio.DefaultQuality),
		Colormap: option(given, "colormap", c.text, ""),
		Range:    option(given, "range", c.interval, nil),
		Scale:    option(given, "scale", c.positiveCount, 0),
	}
}

func (c call) pixels(picture goja.Value) imageio.Pixels {
	if image, isImage := as[*compute.Image](picture); isImage {
		return c.imagePixels(image)
	}
	return c.bufferPixels(c.buffer("the picture, unless it is an image,", picture))
}

func (c call) imagePixels(m *compute.Image) imageio.Pixels {
	sides := append(m.Sides(), 1, 1) // the layers of a 1D array are its rows
	if sides[2] > 1 {
		c.fail("a 3D image or an array of 2D ones is not a picture; copy it to a buffer and save a slice of that")
	}
	order := m.Order
	switch {
	case m.Channels == 1:
		order = "l"
	case order == "ra":
		order = "la"
	}
	return imageio.Pixels{Width: sides[0], Height: sides[1], Scalar: m.Scalar, Order: order, Data: c.imageBytes(m)}
}

func (c call) bufferPixels(b *compute.Buffer) imageio.Pixels {
	var order string
	switch {
	case len(b.Shape) == 2:
		order = imageio.OrderOf(b.Type)
	case len(b.Shape) == 3 && b.Type.Lanes == 1:
		order = map[int]string{1: "l", 2: "la", 3: "rgb", 4: "rgba"}[b.Shape[2]]
	}
	if order == "" {
		c.fail("a picture is [height, width] of a scalar or of a vector of 3 or 4, or [height, width, channels]; "+
			"this is %v of %s (see reshape)", b.Shape, b.Type.Name)
	}
	c.check(imageio.CheckSize(b.Shape[1], b.Shape[0]))
	return imageio.Pixels{Width: b.Shape[1], Height: b.Shape[0], Scalar: b.Type.Scalar, Order: order, Data: c.bufferBytes(b)}
}
