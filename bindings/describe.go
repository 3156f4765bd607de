package bindings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"

	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/inspect"
)

const (
	// edgeElements is how many elements are shown at each end of a long buffer.
	edgeElements = 4
	// A larger element is not fetched to be shown, and an element shows at most mostScalars of its numbers.
	largestShown, mostScalars = 1 << 20, 256
)

func describeDevice(d *device) string {
	open, err := d.Device()
	if err != nil {
		return "Device (" + err.Error() + ")"
	}
	info := open.Info()
	return fmt.Sprintf("Device %s (%s, %s, %d compute units, %.1f GiB)", info.Name, info.Type, info.Platform, info.ComputeUnits, float64(info.Memory)/(1<<30))
}

func bufferTitle(b *compute.Buffer) string {
	return "Buffer " + b.Type.Name + strings.ReplaceAll(fmt.Sprint(b.Shape), " ", ", ")
}

func canShow(b *compute.Buffer) bool {
	return !b.Released() && !b.Device().Recording() && b.Type.Size <= largestShown
}

// GridOf returns the elements of a buffer that has any to show, and nil for anything else.
func (e *engine) GridOf(object *goja.Object) *inspect.Grid {
	const windowBytes = 4096
	b, ok := as[*compute.Buffer](object)
	if !ok || !canShow(b) || b.Length == 0 || len(b.Shape) == 0 {
		return nil
	}
	var window []byte
	start, size := 0, b.Type.Size
	return &inspect.Grid{Title: bufferTitle(b), Shape: b.Shape, Cell: func(index int) (string, error) {
		if index < start || (index-start)*size >= len(window) {
			start, window = index, make([]byte, min(max(windowBytes/size, 1), b.Length-index)*size)
			if err := b.ReadValues(window, index*size); err != nil {
				return "", err
			}
		}
		return formatElement(b.Type, window[(index-start)*size:]), nil
	}}
}

// Explain returns the class of one of Kiln's objects and, for a kernel, how to call it by a name.
func (e *engine) Explain(object *goja.Object, name string) (class, text string) {
	w := e.wrapperOf(object)
	if w == nil {
		return "", ""
	}
	k, isKernel := w.value.(*compute.Kernel)
	if !isKernel {
		return w.class.name, ""
	}
	names, lines := []string{"range"}, []string{"  range: n, [x, y], [x, y, z] or {global, local, offset}"}
	for i, p := range k.Params {
		names, lines = append(names, p.Name), append(lines, "  "+p.Name+": "+k.Wants(i))
	}
	return w.class.name, fmt.Sprintf("%s\n\nCall it as %s(%s)\n%s", describeKernel(k), name, strings.Join(names, ", "), strings.Join(lines, "\n"))
}

// describeBuffer gives one line, whatever the shape.
func describeBuffer(b *compute.Buffer) string {
	head := bufferTitle(b)
	if !canShow(b) {
		return head + releasedNote(b.Released())
	}
	spans := [][2]int{{0, b.Length}}
	if b.Length > 2*edgeElements {
		spans = [][2]int{{0, edgeElements}, {b.Length - edgeElements, edgeElements}}
	}
	var parts []string
	for _, span := range spans {
		data := make([]byte, span[1]*b.Type.Size)
		if err := b.ReadValues(data, span[0]*b.Type.Size); err != nil {
			return head + " (" + err.Error() + ")"
		}
		if len(parts) > 0 {
			parts = append(parts, "…")
		}
		for element := range slices.Chunk(data, b.Type.Size) {
			parts = append(parts, formatElement(b.Type, element))
		}
	}
	return head + " [" + strings.Join(parts, ", ") + "]"
}

func releasedNote(released bool) string {
	if released {
		return " (released)"
	}
	return ""
}

func formatElement(t *cltype.Type, data []byte) string {
	return (&formatter{left: mostScalars}).value(t, data)
}

// formatter spells a value until it has shown enough numbers.
type formatter struct{ left int }

func (f *formatter) value(t *cltype.Type, data []byte) string {
	switch {
	case t.Lanes > 1:
		return f.list(t.Scalar.Type(), t.Lanes, data)
	case t.Elem != nil:
		return f.list(t.Elem, t.Len, data)
	case t.Scalar != cltype.None:
		f.left--
		return formatScalar(t.Scalar, data)
	}
	return "{" + f.join(len(t.Fields), mostScalars, func(i int) string {
		field := t.Fields[i]
		return field.Name + ": " + f.value(field.Type, data[field.Offset:])
	}) + "}"
}

func (f *formatter) list(elem *cltype.Type, count int, data []byte) string {
	const mostItems = 16
	return "[" + f.join(count, mostItems, func(i int) string { return f.value(elem, data[i*elem.Size:]) }) + "]"
}

func (f *formatter) join(count, most int, item func(int) string) string {
	var parts []string
	for i := 0; i < min(count, most) && f.left > 0; i++ {
		parts = append(parts, item(i))
	}
	if len(parts) < count {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

func formatScalar(scalar cltype.Scalar, data []byte) string {
	switch {
	case scalar == cltype.Double:
		return strconv.FormatFloat(scalar.Float(data), 'g', -1, 64)
	case scalar.IsFloat():
		return strconv.FormatFloat(scalar.Float(data), 'g', -1, 32)
	case scalar.IsSigned():
		return strconv.FormatInt(scalar.Int(data), 10)
	}
	return strconv.FormatUint(scalar.Uint(data), 10)
}

func describeStructType(t *cltype.Type) string {
	var text strings.Builder
	fmt.Fprintf(&text, "StructType (%d bytes, aligned to %d)", t.Size, t.Align)
	for _, field := range t.Fields {
		fmt.Fprintf(&text, "\n  %4d  %s %s", field.Offset, field.Type.Name, field.Name)
	}
	return text.String()
}

func describeProgram(p *program) string {
	lines := []string{"Program"}
	for _, k := range p.Kernels {
		lines = append(lines, k.Signature())
	}
	for _, name := range p.VariableNames() {
		lines = append(lines, "variable "+name)
	}
	return strings.Join(lines, "\n  ")
}

func describeKernel(k *compute.Kernel) string {
	info := k.Info
	text := fmt.Sprintf("Kernel %s\n  max work-group size %d, preferred multiple %d", k.Signature(), info.MaxWorkGroupSize, info.PreferredMultiple)
	if info.RequiredSize != [3]int{} {
		text += ", required size " + compute.FormatSize(info.RequiredSize[:])
	}
	if info.LocalMemory > 0 {
		text += fmt.Sprintf(", %d bytes of local memory", info.LocalMemory)
	}
	if info.Fallback != "" {
		text += "\n  runs through OpenCL: " + info.Fallback
	}
	return text
}
