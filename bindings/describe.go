package bindings

import (
	"fmt"
	"strconv"
	"strings"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

// edgeElements is how many elements are shown at each end of a long buffer.
const edgeElements = 4

func (h *Host) describeDevice(d *device) string {
	open, err := h.connect(d)
	if err != nil {
		return "Device (" + err.Error() + ")"
	}
	info := open.Info()
	return fmt.Sprintf("Device %s (%s, %s, %d compute units, %.1f GiB)", info.Name, info.Type, info.Platform, info.ComputeUnits, float64(info.Memory)/(1<<30))
}

func describeBuffer(b *compute.Buffer) string {
	shape := strings.ReplaceAll(fmt.Sprint(b.Shape), " ", ", ")
	head := "Buffer " + b.Type.Name + shape
	if b.Released() || b.Device().Recording() {
		return head + releasedNote(b.Released())
	}
	spans := [][2]int{{0, b.Length}}
	if b.Length > 2*edgeElements {
		spans = [][2]int{{0, edgeElements}, {b.Length - edgeElements, edgeElements}}
	}
	var parts []string
	for _, span := range spans {
		data := make([]byte, span[1]*b.Type.Size)
		if err := b.Read(data, span[0]*b.Type.Size); err != nil {
			return head + " (" + err.Error() + ")"
		}
		parts = append(parts, formatElements(b.Type, span[1], data))
	}
	return head + " [" + strings.Join(parts, ", …, ") + "]"
}

func releasedNote(released bool) string {
	if released {
		return " (released)"
	}
	return ""
}

func formatElements(t *cltype.Type, count int, data []byte) string {
	const most = 16
	var parts []string
	for i := range min(count, most) {
		parts = append(parts, formatElement(t, data[i*t.Size:]))
	}
	if count > most {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

func formatElement(t *cltype.Type, data []byte) string {
	switch {
	case t.Lanes > 1:
		return "[" + formatElements(t.Scalar.Type(), t.Lanes, data) + "]"
	case t.Elem != nil:
		return "[" + formatElements(t.Elem, t.Len, data) + "]"
	case t.Scalar == cltype.Double:
		return strconv.FormatFloat(t.Scalar.Float(data), 'g', -1, 64)
	case t.Scalar.IsFloat():
		return strconv.FormatFloat(t.Scalar.Float(data), 'g', -1, 32)
	case t.Scalar.IsSigned():
		return strconv.FormatInt(t.Scalar.Int(data), 10)
	case t.Scalar != cltype.None:
		return strconv.FormatUint(t.Scalar.Uint(data), 10)
	}
	var fields []string
	for _, field := range t.Fields {
		fields = append(fields, field.Name+": "+formatElement(field.Type, data[field.Offset:]))
	}
	return "{" + strings.Join(fields, ", ") + "}"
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
