package opencl

// #include "cl.h"
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"kiln/internal/driver"
)

// NewImage returns an image, or an error wrapping ErrUnsupported for a format that the device lacks.
func (d *Device) NewImage(layout driver.ImageLayout) (driver.Memory, error) {
	format := C.kiln_cl_image_format{
		image_channel_order:     C.uint32_t(layout.Order),
		image_channel_data_type: C.uint32_t(layout.ChannelType),
	}
	shape := C.kiln_cl_image_desc{
		image_type:   C.CL_MEM_OBJECT_IMAGE2D,
		image_width:  C.size_t(layout.Width),
		image_height: C.size_t(layout.Height),
		image_depth:  C.size_t(layout.Depth),
	}
	if layout.Depth > 0 {
		shape.image_type = C.CL_MEM_OBJECT_IMAGE3D
	}
	// Not every driver checks the format itself.
	formats, err := enumerate[C.kiln_cl_image_format](
		&d.cl.getSupportedImageFormats, d.context, C.CL_MEM_READ_WRITE, uintptr(shape.image_type))
	if err != nil {
		return nil, err
	}
	if !slices.Contains(formats, format) {
		return nil, fmt.Errorf("this image format is %w by %s", driver.ErrUnsupported, d.info.Name)
	}
	image, err := d.cl.createImage.create(
		d.context, C.CL_MEM_READ_WRITE, uintptr(unsafe.Pointer(&format)), uintptr(unsafe.Pointer(&shape)), 0)
	if err != nil {
		return nil, allocationError(err)
	}
	m := &memory{device: d, handle: image, extent: [3]int{layout.Width, layout.Height, max(layout.Depth, 1)}}
	if err := m.commit(); err != nil {
		return nil, allocationError(err)
	}
	return m, nil
}

type sampler struct {
	device *Device
	handle handle
}

// Release frees the sampler.
func (s *sampler) Release() { s.device.cl.releaseSampler.release(s.handle) }

// NewSampler returns a sampler.
func (d *Device) NewSampler(options driver.SamplerOptions) (driver.Sampler, error) {
	var normalized uintptr
	if options.Normalized {
		normalized = C.CL_TRUE
	}
	created, err := d.cl.createSampler.create(d.context, normalized, uintptr(options.Addressing), uintptr(options.Filter))
	if err != nil {
		return nil, err
	}
	return &sampler{d, created}, nil
}
