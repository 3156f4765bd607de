package bindings

import (
	"fmt"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/driver"
)

func (api *deviceAPI) wrapImage(m *compute.Image) *goja.Object {
	return api.wrap(lazily(&api.classes.image, api.imageClass), m)
}

func (api *deviceAPI) newImage(d *compute.Device, c call) goja.Value {
	c.atMost(1, "options")
	given := c.options(c.Argument(0), "width", "height", "depth", "layers", "buffer", "order", "type", "data")
	side := func(name string) int {
		size := option(given, name, c.count, 0)
		c.expect(size > 0 || given[name] == nil, name, "at least 1", given[name])
		return size
	}
	if _, isBuffer := as[*compute.Buffer](given["buffer"]); isBuffer {
		c.fail("an image has its own memory; write buffer: true, and pass the buffer to copy as data")
	}
	format := compute.ImageFormat{
		ImageShape: driver.ImageShape{
			Width: c.count("width", given["width"]), Height: side("height"), Depth: side("depth"), Layers: side("layers"),
			Buffer: option(given, "buffer", c.boolean, false),
		},
		Order: option(given, "order", c.text, "rgba"), ChannelType: option(given, "type", c.text, "float"),
	}
	m, err := c.imageHolding(d, format, given["data"])
	c.check(err)
	return api.wrapImage(m)
}

func (c call) imageHolding(d *compute.Device, format compute.ImageFormat, pixels goja.Value) (*compute.Image, error) {
	source, isBuffer := as[*compute.Buffer](pixels)
	if pixels != nil && !isBuffer {
		scalar, err := format.ChannelScalar()
		c.check(err)
		data, _ := c.data(scalar.Type(), pixels)
		return d.NewImageWith(format, func(m *compute.Image) error { return m.Write(data) })
	}
	m, err := d.NewImage(format)
	if err == nil && isBuffer {
		err = m.CopyFrom(source) // in program order, so a recording records it
	}
	return m, err
}

func (api *deviceAPI) imageClass() *class {
	return newClass(api.engine, classSpec[*compute.Image]{
		name:     "Image",
		describe: func(m *compute.Image) string { return "Image " + m.String() + releasedNote(m.Released()) },
		properties: []property[*compute.Image]{
			{"width", func(m *compute.Image) any { return m.Width }},
			{"height", func(m *compute.Image) any { return max(1, m.Height) }},
			{"depth", func(m *compute.Image) any { return max(1, m.Depth) }},
			{"layers", func(m *compute.Image) any { return max(1, m.Layers) }},
			{"kind", func(m *compute.Image) any { return m.Kind() }},
			{"order", func(m *compute.Image) any { return m.Order }},
			{"type", func(m *compute.Image) any { return m.ChannelType }},
			{"channels", func(m *compute.Image) any { return m.Channels }},
			{"bytes", func(m *compute.Image) any { return m.Bytes() }},
			{"device", func(m *compute.Image) any { return api.wrapDevice(api.Workspace.SlotOf(m.Device())) }},
		},
		methods: map[string]func(*compute.Image, call) goja.Value{
			"read":  func(m *compute.Image, c call) goja.Value { return c.read(m.Scalar.Type(), m.Bytes(), m.Read) },
			"write": writeImage, "fill": fillImage, "copy": copyImage, "release": release[*compute.Image],
		},
	})
}

func writeImage(m *compute.Image, c call) goja.Value {
	c.atMost(1, "data")
	data, _ := c.data(m.Scalar.Type(), c.Argument(0))
	c.check(m.Write(data))
	return c.This
}

func fillImage(m *compute.Image, c call) goja.Value {
	c.atMost(1, "value")
	pixel := m.Scalar.Type()
	if m.Channels > 1 {
		pixel = cltype.Builtin(fmt.Sprintf("%s%d", m.Scalar, m.Channels))
	}
	c.check(m.Fill(c.element(pixel, c.Argument(0))))
	return c.This
}

func copyImage(m *compute.Image, c call) goja.Value {
	c.atMost(1, "source")
	if source, isImage := as[*compute.Image](c.Argument(0)); isImage {
		c.check(m.Copy(source))
	} else {
		c.check(m.CopyFrom(c.buffer("the source, unless it is an image,", c.Argument(0))))
	}
	return c.This
}

func (api *deviceAPI) newSampler(d *compute.Device, c call) goja.Value {
	c.atMost(1, "options")
	given := c.options(c.Argument(0), "normalized", "addressing", "filter")
	sampler, err := d.Sampler(compute.SamplerOptions{
		Normalized: option(given, "normalized", c.boolean, false),
		Addressing: option(given, "addressing", c.text, "clampToEdge"),
		Filter:     option(given, "filter", c.text, "nearest"),
	})
	c.check(err)
	return api.wrap(lazily(&api.classes.sampler, api.samplerClass), sampler)
}

func (api *deviceAPI) samplerClass() *class {
	return newClass(api.engine, classSpec[*compute.Sampler]{
		name: "Sampler",
		describe: func(s *compute.Sampler) string {
			return fmt.Sprintf("Sampler (%s, %s, normalized: %t)", s.Filter, s.Addressing, s.Normalized)
		},
		properties: []property[*compute.Sampler]{
			{"normalized", func(s *compute.Sampler) any { return s.Normalized }},
			{"addressing", func(s *compute.Sampler) any { return s.Addressing }},
			{"filter", func(s *compute.Sampler) any { return s.Filter }},
		},
	})
}
