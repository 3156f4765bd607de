package compute

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kiln/internal/cltype"
	"kiln/internal/driver"
	"kiln/internal/spell"
)

var channelOrders = map[string]struct {
	code     uint32
	channels int
}{
	"r": {0x10B0, 1}, "a": {0x10B1, 1}, "rg": {0x10B2, 2}, "ra": {0x10B3, 2}, "rgba": {0x10B5, 4},
	"bgra": {0x10B6, 4}, "argb": {0x10B7, 4}, "intensity": {0x10B8, 1}, "luminance": {0x10B9, 1},
}

var channelTypes = map[string]struct {
	code   uint32
	scalar cltype.Scalar
}{
	"snorm8": {0x10D0, cltype.Char}, "snorm16": {0x10D1, cltype.Short},
	"unorm8": {0x10D2, cltype.UChar}, "unorm16": {0x10D3, cltype.UShort},
	"char": {0x10D7, cltype.Char}, "short": {0x10D8, cltype.Short}, "int": {0x10D9, cltype.Int},
	"uchar": {0x10DA, cltype.UChar}, "ushort": {0x10DB, cltype.UShort}, "uint": {0x10DC, cltype.UInt},
	"half": {0x10DD, cltype.Half}, "float": {0x10DE, cltype.Float},
}

// ImageFormat describes an image.
type ImageFormat struct {
	driver.ImageShape
	Order       string // such as "rgba"
	ChannelType string // such as "unorm8" or "float"
}

// Image is an image of any form. Its pixels come and go as tightly packed rows.
type Image struct {
	ImageFormat
	Channels int
	Scalar   cltype.Scalar // how a channel is stored

	// pixels carries the image's storage and lifetime. It is never used as a buffer.
	pixels Buffer
}

// NewImage returns a zero-filled image.
func (d *Device) NewImage(format ImageFormat) (*Image, error) {
	return d.NewImageWith(format, func(m *Image) error { return m.Fill(make([]byte, m.Channels*m.Scalar.Size())) })
}

// NewImageWith returns an image whose pixels set gives at once, also while recording.
func (d *Device) NewImageWith(format ImageFormat, set func(*Image) error) (*Image, error) {
	format.Order = strings.ToLower(format.Order)
	order, err := lookUp("channel order", format.Order, channelOrders)
	if err != nil {
		return nil, err
	}
	channel, err := lookUp("channel type", format.ChannelType, channelTypes)
	if err != nil {
		return nil, err
	}
	if err := d.checkImageSize(format); err != nil {
		return nil, err
	}
	if err := d.Heap.Tidy(); err != nil {
		return nil, err
	}
	image := &Image{ImageFormat: format, Channels: order.channels, Scalar: channel.scalar}
	length := order.channels
	for _, side := range format.Sides() {
		length *= side
	}
	bytes := length * channel.scalar.Size()
	layout := driver.ImageLayout{ImageShape: format.ImageShape, Order: order.code, ChannelType: channel.code, Bytes: bytes}
	block, err := d.Heap.NewImage(layout, bytes)
	if err != nil {
		return nil, fmt.Errorf("an image of order %q and type %q on %s: %w", format.Order, format.ChannelType, d.info.Name, err)
	}
	image.pixels = Buffer{Type: channel.scalar.Type(), Length: length, device: d, block: block, lease: d.Heap.Lease(1, block.Drop)}
	if err := d.Unrecorded(func() error { return set(image) }); err != nil {
		image.Release()
		return nil, err
	}
	return image, nil
}

func (d *Device) checkImageSize(format ImageFormat) error {
	size := format.Sides()
	limit := slices.Clone(d.info.MaxImage2D[:min(len(size), 2)])
	switch {
	case format.Buffer && len(size) > 1:
		return errors.New("an image1d_buffer_t has only a width")
	case format.Depth > 0 && format.Height == 0:
		return errors.New("a 3D image needs a height")
	case format.Depth > 0 && format.Layers > 0:
		return errors.New("an image has a depth or layers, not both: OpenCL has no arrays of 3D images")
	case format.Buffer:
		limit = []int{d.info.MaxImageBuffer}
	case format.Depth > 0:
		limit = d.info.MaxImage3D[:]
	case format.Layers > 0:
		limit = append(limit[:len(size)-1], d.info.MaxImageLayers)
	}
	if slices.Contains(limit, 0) {
		return fmt.Errorf("%s has no support for %s", d.info.Name, format.Kind())
	}
	for i := range size {
		if size[i] < 1 || size[i] > limit[i] {
			return fmt.Errorf("an image of %s is outside the device's limits: at least 1 and at most %s", FormatSize(size), FormatSize(limit))
		}
	}
	return nil
}

func lookUp[V any](what, name string, table map[string]V) (V, error) {
	value, known := table[name]
	if !known {
		return value, spell.Unknown(what, name, slices.Sorted(maps.Keys(table)))
	}
	return value, nil
}

// Device returns the image's device.
func (m *Image) Device() *Device { return m.pixels.device }

// Bytes is the size of the packed pixels.
func (m *Image) Bytes() int { return m.pixels.Bytes() }

// Release ends the use of the image. Recordings and pending work keep it as long as they need it.
func (m *Image) Release() { m.pixels.Release() }

// Released reports whether Release was called.
func (m *Image) Released() bool { return m.pixels.Released() }

var errImageReleased = errors.New("the image has been released")

// ChannelScalar returns how a channel is stored.
func (f ImageFormat) ChannelScalar() (cltype.Scalar, error) {
	channel, err := lookUp("channel type", f.ChannelType, channelTypes)
	return channel.scalar, err
}

func (f ImageFormat) String() string {
	size := FormatSize(f.Sides())
	if kind := f.Kind(); kind != "image2d_t" && kind != "image3d_t" {
		size += " " + kind
	}
	return fmt.Sprintf("%s %s %s", size, f.Order, f.ChannelType)
}
