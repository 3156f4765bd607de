package plan

import (
	"fmt"
	"slices"

	"kiln/internal/driver"
	"kiln/internal/variant"
)

// Element is the work of a leaf written plainly, with a work-item for each element, so that it can be fused.
type Element struct {
	// Source has one kernel, from ElementKernel.
	Source string
	Args   []variant.Arg
	Length int
}

// ElementKernel spells a kernel whose body finds its element's index in i. Each of params ends in a comma.
// The range may have any shape, so that it can match a neighbour's.
func ElementKernel(params, body string) string {
	return "kernel void element(" + params + " ulong width, ulong height) {\n" +
		"  ulong i = (get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0);\n  " + body + "\n}\n"
}

// PointerArg returns an element's argument for a buffer.
func PointerArg(r driver.Region) variant.Arg {
	return variant.Arg{Arg: driver.Arg{Region: r}, Class: driver.GlobalPointer, Frozen: true, Align: alignmentOf(r)}
}

// ValueArg returns an element's argument for a number.
func ValueArg(bytes []byte) variant.Arg { return variant.Arg{Arg: driver.Arg{Value: bytes}} }

var moveSources = func() (sources [2][widestAlignment + 1]string) {
	for size, name := range map[int]string{1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "uint4"} {
		sources[0][size] = ElementKernel(fmt.Sprintf("global %s *to, global const %[1]s *from,", name), "to[i] = from[i];")
		sources[1][size] = ElementKernel(fmt.Sprintf("global %s *to, %[1]s value,", name), "to[i] = value;")
	}
	return sources
}()

// MoveElement returns the plain form of a copy or fill of elements of a size, or nil if there is none.
func MoveElement(task *driver.Task, size int) *Element {
	if size > widestAlignment || moveSources[0][size] == "" || (task.Dst.Offset|task.Dst.Size|task.Src.Offset)%size != 0 {
		return nil
	}
	element := &Element{Length: task.Dst.Size / size}
	switch task.Kind {
	case driver.Copy:
		element.Source, element.Args = moveSources[0][size], []variant.Arg{PointerArg(task.Dst), PointerArg(task.Src)}
	case driver.Fill:
		// A fill repeats one element, however long its pattern is.
		element.Source, element.Args = moveSources[1][size], []variant.Arg{PointerArg(task.Dst), ValueArg(slices.Repeat(task.Pattern, size)[:size])}
	default:
		return nil
	}
	return element
}
