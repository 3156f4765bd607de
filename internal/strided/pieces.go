package strided

import "slices"

// maxReach bounds the count and the offsets of one launch, which kernels work out in 32 bits.
const maxReach = 1 << 30

// tile is a patch of elements that a cache holds while it is crossed both ways. Its width runs along the walk's rows.
type tile struct{ width, height int }

// Pieces divides a simplified walk into parts that one launch can take, each of which suits its Form.
// serial says that a work-item takes a row at a time, where else a group's work-items take neighbouring elements.
func (w Walk) Pieces(serial bool) (pieces []Walk) {
	for _, part := range w.arranged(serial) {
		if part.Count() > 0 {
			pieces = append(pieces, part.within(maxReach)...)
		}
	}
	return pieces
}

// arranged orders a large walk so that each cache line is used up while it is at hand. What is left at the edges comes apart.
func (w Walk) arranged(serial bool) []Walk {
	const worthwhile, shortRow, stretch = 1 << 16, 24, 256
	row := len(w.Shape) - 1
	if row < 1 || w.Count() < worthwhile || len(w.Shape)+2 > w.Form().Axes {
		return []Walk{w}
	}
	switch crossing, repeating := w.crossing(), w.repeating(); {
	case serial && w.Shape[row] < shortRow && w.Shape[row-1] >= stretch:
		// Starting a row costs more than its few elements, so go down the columns, a stretch at a time.
		whole, rest := w.cut(row-1, w.Shape[row-1]/stretch*stretch)
		return []Walk{whole.folded(row-1, stretch), rest}
	case crossing >= 0 && serial:
		return w.tiled(crossing, tile{16, 128})
	case crossing >= 0:
		return w.tiled(crossing, tile{8, 32})
	case repeating >= 0:
		return w.tiled(repeating, tile{8192, w.Shape[repeating]})
	}
	return []Walk{w}
}

// crossing returns an axis along which a view's elements lie closer than along the rows, or -1.
func (w Walk) crossing() int {
	row := len(w.Shape) - 1
	for _, view := range w.Views[1:] {
		closest := row
		for axis, stride := range view.Strides {
			if stride != 0 && abs(stride) < abs(view.Strides[closest]) {
				closest = axis
			}
		}
		if closest != row {
			return closest
		}
	}
	return -1
}

// repeating returns an axis along which a view repeats a row that is too long for a cache, or -1.
func (w Walk) repeating() int {
	const long = 1 << 20
	row := len(w.Shape) - 1
	for _, view := range w.Views[1:] {
		if axis := slices.Index(view.Strides, 0); axis >= 0 && view.Strides[row] != 0 && w.Shape[row] >= long {
			return axis
		}
	}
	return -1
}

// tiled goes tile by tile over the rows and another axis.
func (w Walk) tiled(column int, t tile) []Walk {
	row, width, height := len(w.Shape)-1, t.width, t.height
	if w.Shape[column] < 2*height {
		height = w.Shape[column]
		for 2*width*height <= t.width*t.height && 4*width <= w.Shape[row] {
			width *= 2
		}
	}
	if w.Shape[row] < 2*width {
		width = w.Shape[row]
	}
	left, right := w.cut(row, w.Shape[row]/width*width)
	whole, bottom := left.cut(column, w.Shape[column]/height*height)
	return []Walk{whole.folded(column, height).folded(row, width).merged(), right, bottom}
}

// cut returns the elements before a place on an axis, and the rest.
func (w Walk) cut(axis, at int) (first, second Walk) {
	first, second = Walk{slices.Clone(w.Shape), w.Views}, Walk{slices.Clone(w.Shape), slices.Clone(w.Views)}
	first.Shape[axis], second.Shape[axis] = at, w.Shape[axis]-at
	for i, view := range w.Views {
		second.Views[i].Start += at * view.Strides[axis]
	}
	return first, second
}

// folded has an axis step over stretches of a size, and adds a last axis that runs along each.
func (w Walk) folded(axis, size int) Walk {
	folded := Walk{append(slices.Clone(w.Shape), size), slices.Clone(w.Views)}
	folded.Shape[axis] /= size
	for i, view := range w.Views {
		folded.Views[i].Strides = append(slices.Clone(view.Strides), view.Strides[axis])
		folded.Views[i].Strides[axis] *= size
	}
	return folded
}

func (w Walk) within(limit int) []Walk {
	axis := -1
	if w.Count() > limit {
		axis = slices.IndexFunc(w.Shape, func(size int) bool { return size > 1 })
	}
	for _, view := range w.Views {
		if low, high := Reach(w.Shape, view.Strides); axis < 0 && high-low > limit {
			axis = 0
			for a, size := range w.Shape {
				if (size-1)*abs(view.Strides[a]) > (w.Shape[axis]-1)*abs(view.Strides[axis]) {
					axis = a
				}
			}
		}
	}
	if axis < 0 {
		return []Walk{w}
	}
	first, second := w.cut(axis, w.Shape[axis]/2)
	return append(first.within(limit), second.within(limit)...)
}
