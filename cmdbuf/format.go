package cmdbuf

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"kiln/internal/compute"
	"kiln/internal/driver"
)

const mostPrinted = 40

// String shows the mode and a table of the commands with their frozen sizes.
func (b *CommandBuffer) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "CommandBuffer (mode %s, commands: %d", b.mode, len(b.ops))
	if b.Released() {
		text.WriteString(", released")
	}
	text.WriteString(")\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(index any, cells ...string) {
		_, _ = fmt.Fprintf(table, "  %v\t%s\n", index, strings.Join(cells, "\t"))
	}
	if len(b.ops) > 0 {
		row("#", "command", "global", "local")
	}
	for i, op := range b.ops[:min(len(b.ops), mostPrinted)] {
		if op.Call == nil {
			row(i, op.String(), "-", "-")
		} else {
			row(i, op.Call.Kernel.Name, compute.FormatSize(op.Call.Range.Globals()), op.LocalText())
		}
	}
	_ = table.Flush() // a strings.Builder takes every write
	if len(b.ops) > mostPrinted {
		fmt.Fprintf(&text, "  … and %d more", len(b.ops)-mostPrinted)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// DOT returns a Graphviz graph of the commands, with an edge for each hazard.
func (b *CommandBuffer) DOT() (string, error) {
	if b.Released() {
		return "", errReleased
	}
	var text strings.Builder
	text.WriteString("digraph commands {\n  node [shape=box];\n")
	var commands []driver.Command
	var owners []int
	for i, op := range b.ops {
		fmt.Fprintf(&text, "  n%d [label=\"%d: %s\"];\n", i, i, dotEscaper.Replace(op.String()))
		commands = append(commands, op.Commands...)
		owners = append(owners, slices.Repeat([]int{i}, len(op.Commands))...)
	}
	drawn := map[[2]int]bool{}
	for command, earlier := range Hazards(commands, barriers(b.ops)) {
		for _, before := range earlier {
			if edge := [2]int{owners[before], owners[command]}; edge[0] != edge[1] && !drawn[edge] {
				drawn[edge] = true
				fmt.Fprintf(&text, "  n%d -> n%d;\n", edge[0], edge[1])
			}
		}
	}
	return text.String() + "}\n", nil
}
