package bindings

import (
	"math"
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/hostmem"
)

func isVector(shape []int) bool {
	return len(slices.DeleteFunc(slices.Clone(shape), func(size int) bool { return size == 1 })) <= 1
}

func (c call) vector(what string, v goja.Value) cltype.Values {
	values, shape := c.plotted(what, v)
	if !isVector(shape) {
		c.fail("%s has shape %v, but must be a vector; slice(null, 0) gives a matrix's first column", what, shape)
	}
	return values
}

// plotted reads a buffer of scalars, an image of one channel, a typed array, an array, or an array of rows.
func (c call) plotted(what string, v goja.Value) (values cltype.Values, shape []int) {
	if b, isBuffer := as[*compute.Buffer](v); isBuffer {
		if b.Type.Lanes > 1 {
			c.fail("%s holds %s, not single numbers; pick a lane with a formula, or view the lanes with as(\"%s\")", what, b.Type.Name, b.Type.Scalar)
		} else if b.Type.Scalar == cltype.None {
			c.fail("%s holds %s, not single numbers; pick a field with read().map(…)", what, b.Type.Name)
		}
		return cltype.ValuesIn(b.Type.Scalar, c.bufferBytes(b)), b.Shape
	}
	if image, isImage := as[*compute.Image](v); isImage {
		p := c.imagePixels(image)
		if p.Order != "l" {
			c.fail("%s is an image with several channels, which saveImage can show", what)
		}
		return cltype.ValuesIn(p.Scalar, p.Data), []int{p.Height, p.Width}
	}
	data, scalar, _, err := c.engine.memoryOf(v)
	c.check(err)
	if scalar != cltype.None {
		values = cltype.ValuesIn(scalar, data)
		return values, []int{values.Count}
	}
	list, length := asList(v)
	c.expect(list != nil, what, "a buffer, a typed array or an array", v)
	firstRow, columns := asList(itemOf(list, 0))
	if firstRow == nil {
		return cltype.Doubles(c.appendNumbers(c.roomFor(length, 1), what, list, length)), []int{length}
	}
	all := c.roomFor(length, columns)
	for i := range length {
		row, count := asList(itemOf(list, i))
		c.expect(row != nil && count == columns, "each row of "+what, "an array as long as the first", itemOf(list, i))
		all = c.appendNumbers(all, what, row, columns)
	}
	return cltype.Doubles(all), []int{length, columns}
}

func (c call) roomFor(rows, columns int) []float64 {
	c.check(hostmem.Check(int(min(float64(rows)*float64(columns)*8, 1<<62))))
	return make([]float64, 0, rows*columns)
}

// appendNumbers takes null for a missing value.
func (c call) appendNumbers(all []float64, what string, list *goja.Object, length int) []float64 {
	for i := range length {
		switch item := itemOf(list, i); {
		case goja.IsNumber(item):
			all = append(all, item.ToFloat())
		case goja.IsBigInt(item):
			value, _ := bigIntOf(item).Float64()
			all = append(all, value)
		case goja.IsNull(item):
			all = append(all, math.NaN())
		default:
			c.fail("%s must hold numbers, but item %d is %s", what, i, c.engine.kindOf(item))
		}
	}
	return all
}
