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

// ImageFormat describes an image. Depth is 0 for a 2D image.
type ImageFormat struct {
	Width, Height, Depth int
	Order                string // such as "rgba"
	ChannelType          string // such as "unorm8" or "float"
}

// Image is a 2D or 3D image. Its pixels come and go as tightly packed rows.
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
	length := format.Width * format.Height * max(1, format.Depth) * order.channels
	bytes := length * channel.scalar.Size()
	layout := driver.ImageLayout{Width: format.Width, Height: format.Height, Depth: format.Depth, Order: order.code, ChannelType: channel.code}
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
	size, limit := []int{format.Width, format.Height}, d.info.MaxImage2D[:]
	if format.Depth != 0 {
		size, limit = append(size, format.Depth), d.info.MaxImage3D[:]
	}
	if limit[0] == 0 {
		return fmt.Errorf("%s has no support for %dD images", d.info.Name, len(size))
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
	size := []int{f.Width, f.Height}
	if f.Depth > 0 {
		size = append(size, f.Depth)
	}
	return fmt.Sprintf("%s %s %s", FormatSize(size), f.Order, f.ChannelType)
}
