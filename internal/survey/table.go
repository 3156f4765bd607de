package survey

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"kiln/internal/compute"
	"kiln/internal/display"
	"kiln/internal/driver"
)

const unknown = "-"

var limitNames = map[driver.Limit]string{
	driver.ByRegisters: "registers", driver.ByLocalMemory: "local memory", driver.ByGroupSize: "group size", driver.ByRange: "range",
}

// String lays out a table of the kernels, and then the remarks, the warnings and any assembly.
func (p *Program) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s on %s\n\n", display.Printable(p.Name), p.Device)
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "KERNEL\tREGISTERS\tPRIVATE\tSPILLS\tLOCAL MEMORY\tGLOBAL\tLOCAL\tOCCUPANCY\tLIMITED BY")
	for _, k := range p.Kernels {
		occupancy, limit := unknown, unknown
		if o := k.Occupancy; o != nil {
			occupancy, limit = fmt.Sprintf("%.3g%%", 100*o.Fraction), cmp.Or(limitNames[o.Limit], "nothing")
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d B\t%s\t%s\t%s\t%s\n", display.Printable(k.Name), figure(k.Registers, ""),
			figure(k.PrivateMemory, " B"), figure(k.Spills, " B"), k.LocalMemory, size(k.Global), size(k.Local), occupancy, limit)
	}
	_ = table.Flush() // a string takes every write
	if p.Kernels[0].Registers == nil {
		out.WriteString("This driver does not tell registers or occupancy.\n")
	}
	for _, k := range p.Kernels {
		if len(k.Remarks) > 0 {
			fmt.Fprintf(&out, "\n%s\n", display.Printable(k.Name))
		}
		for _, remark := range k.Remarks {
			fmt.Fprintf(&out, "  %s\n", display.Printable(remark))
		}
	}
	if len(p.Warnings) > 0 {
		fmt.Fprintf(&out, "\n%s\n", strings.Join(p.Warnings, "\n"))
	}
	for _, k := range p.Kernels {
		if k.Assembly != "" {
			fmt.Fprintf(&out, "\n// %s\n%s", display.Printable(k.Signature), k.Assembly)
		}
	}
	return out.String()
}

func figure(value *int, unit string) string {
	if value == nil {
		return unknown
	}
	return fmt.Sprint(*value, unit)
}

func size(sides []int) string {
	if sides == nil {
		return unknown
	}
	return compute.FormatSize(sides)
}
