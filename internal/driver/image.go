package driver

// ImageShape is the form and size of an image. A side that it lacks is 0.
type ImageShape struct {
	Width, Height, Depth int
	// Layers makes a 1D or 2D image an array.
	Layers int
	// Buffer makes a 1D image one that is stored as a buffer is.
	Buffer bool
}

// Kind returns the image's type in OpenCL C.
func (s ImageShape) Kind() string {
	switch {
	case s.Buffer:
		return "image1d_buffer_t"
	case s.Depth > 0:
		return "image3d_t"
	case s.Height > 0 && s.Layers > 0:
		return "image2d_array_t"
	case s.Height > 0:
		return "image2d_t"
	case s.Layers > 0:
		return "image1d_array_t"
	}
	return "image1d_t"
}

// Sides returns the sizes that the image has, in the order of a kernel's coordinates.
func (s ImageShape) Sides() []int {
	sides := []int{s.Width}
	for _, side := range []int{s.Height, s.Depth, s.Layers} {
		if side > 0 {
			sides = append(sides, side)
		}
	}
	return sides
}

// ImageLayout describes an image.
type ImageLayout struct {
	ImageShape
	// Order and ChannelType are cl_channel_order and cl_channel_type values.
	Order, ChannelType uint32
	// Bytes is the size of the packed pixels.
	Bytes int
}
