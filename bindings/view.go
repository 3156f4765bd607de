package bindings

import (
	"fmt"
	"math"
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/strided"
)

// whole returns an integer of either sign.
func (c call) whole(what string, v goja.Value) int {
	if !goja.IsNumber(v) || v.ToFloat() != math.Trunc(v.ToFloat()) || math.Abs(v.ToFloat()) > cltype.MaxSafeInteger {
		c.check(c.engine.mismatch(what, "a whole number", v))
	}
	return int(v.ToInteger())
}

// wholes takes integers given one by one, or in one array.
func (c call) wholes(what string) []int {
	values := c.Arguments
	if list, length := asList(c.Argument(0)); list != nil && len(values) == 1 {
		values = nil
		for i := range min(length, compute.MaxDimensions+1) {
			values = append(values, itemOf(list, i))
		}
	}
	numbers := make([]int, len(values))
	for i, v := range values {
		numbers[i] = c.whole(what, v)
	}
	return numbers
}

func (api *deviceAPI) reshape(b *compute.Buffer, c call) goja.Value {
	if len(c.Arguments) == 0 {
		c.fail("give the new shape, such as [-1, 3]")
	}
	return api.wrapBuffer(c.made(b.Reshape(c.wholes("a size")...)))
}

func (api *deviceAPI) permute(b *compute.Buffer, c call) goja.Value {
	return api.wrapBuffer(c.made(b.Permute(c.wholes("an axis")...)))
}

func (api *deviceAPI) slice(b *compute.Buffer, c call) goja.Value {
	if len(c.Arguments) > len(b.Shape) {
		c.fail("it takes one argument for each axis, but got %d for shape %s; a range is an array, as in slice([begin, end])", len(c.Arguments), strided.Format(b.Shape))
	}
	cuts := make([]compute.Cut, len(c.Arguments))
	for axis, v := range c.Arguments {
		cuts[axis] = c.cut(axis, b.Shape, v)
	}
	return api.wrapBuffer(c.made(b.Slice(cuts...)))
}

// cut reads what slice takes of an axis, by NumPy's rules.
func (c call) cut(axis int, shape []int, v goja.Value) compute.Cut {
	size := shape[axis]
	list, length := asList(v)
	switch {
	case goja.IsNull(v):
		return compute.Cut{Count: size, Step: 1}
	case goja.IsNumber(v):
		index := c.whole("an index", v)
		if index < -size || index >= size {
			c.fail("index %d is not within axis %d of shape %s", index, axis, strided.Format(shape))
		}
		return compute.Cut{Begin: (index + size) % size, Count: 1, Drop: true}
	case list == nil || length < 1 || length > 3:
		c.check(c.engine.mismatch(fmt.Sprint("axis ", axis), "an index, [begin, end, step?] or null", v))
	}
	step := 1
	if given := itemOf(list, 2); !absent(given) {
		if step = c.whole("a step", given); step == 0 {
			c.fail("the step along axis %d is 0", axis)
		}
	}
	// Going backwards, a range starts at the last element and ends before the first.
	first, last, sign := 0, size, 1
	if step < 0 {
		first, last, sign = size-1, -1, -1
	}
	bound := func(what string, given goja.Value, fallback int) int {
		if absent(given) {
			return fallback
		}
		at := c.whole(what, given)
		if at < 0 {
			at += size
		}
		return max(min(first, last), min(at, max(first, last)))
	}
	begin, end := bound("begin", itemOf(list, 0), first), bound("end", itemOf(list, 1), last)
	return compute.Cut{Begin: begin, Count: max(0, (end-begin+step-sign)/step), Step: step}
}

func (a *arrayModule) contiguous(c call) goja.Value {
	c.atMost(1, "x")
	x := c.buffer("x", c.Argument(0))
	return a.wrapBuffer(c.made(a.on(x.Device()).Contiguous(x)))
}

// checkCopiedShape refuses another shape of the same rank. Rows are measured in bytes, as a vector may be copied to its lanes.
func checkCopiedShape(to, from *compute.Buffer) error {
	last := len(to.Shape) - 1
	if last < 1 || len(from.Shape) != len(to.Shape) || !from.Type.Suits(to.Type) ||
		slices.Equal(to.Shape[:last], from.Shape[:last]) && to.Shape[last]*to.Type.Size == from.Shape[last]*from.Type.Size {
		return nil
	}
	return fmt.Errorf("the source has shape %s, but the destination has shape %s; make them agree with slice(), permute() or reshape()",
		strided.Format(from.Shape), strided.Format(to.Shape))
}

// checkWrittenShape refuses nested data of the buffer's rank in another shape, except whole rows at an offset.
func checkWrittenShape(b *compute.Buffer, shape []int, offset int, hasOffset bool) error {
	if len(shape) < 2 || len(shape) != len(b.Shape) || slices.Equal(shape, b.Shape) {
		return nil
	}
	if hasOffset && slices.Equal(shape[1:], b.Shape[1:]) && (b.Length == 0 || offset%(b.Length/b.Shape[0]) == 0) {
		return nil
	}
	return fmt.Errorf("the data has shape %s, but the buffer has shape %s; choose a part of the buffer with slice()", strided.Format(shape), strided.Format(b.Shape))
}
