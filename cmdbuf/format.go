package cmdbuf

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"kiln/internal/compute"
	"kiln/internal/trace"
)

const mostPrinted = 40

// String shows the mode and a table of the commands with their frozen sizes.
func (b *CommandBuffer) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "CommandBuffer (mode %s, commands: %d", b.mode, len(b.commands))
	if b.Released() {
		text.WriteString(", released")
	}
	text.WriteString(")\n")
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(index any, cells ...string) {
		_, _ = fmt.Fprintf(table, "  %v\t%s\n", index, strings.Join(cells, "\t"))
	}
	if len(b.commands) > 0 {
		row("#", "command", "global", "local")
	}
	for i, command := range b.commands[:min(len(b.commands), mostPrinted)] {
		if command.Call == nil {
			row(i, command.String(), "-", "-")
		} else {
			row(i, command.Call.Kernel.Name, compute.FormatSize(command.Call.Range.Globals()), command.LocalText())
		}
	}
	_ = table.Flush() // a strings.Builder takes every write
	if len(b.commands) > mostPrinted {
		fmt.Fprintf(&text, "  … and %d more", len(b.commands)-mostPrinted)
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
	for i, command := range b.commands {
		fmt.Fprintf(&text, "  n%d [label=\"%d: %s\"];\n", i, i, dotEscaper.Replace(command.String()))
	}
	for _, edge := range b.asWritten().Edges() {
		fmt.Fprintf(&text, "  n%d -> n%d;\n", edge[0], edge[1])
	}
	return text.String() + "}\n", nil
}

func (b *CommandBuffer) describeRun(times int) (string, trace.Args) {
	const mostListed = 100
	var listed []string
	for _, command := range b.commands[:min(len(b.commands), mostListed)] {
		listed = append(listed, command.String())
	}
	return fmt.Sprintf("replay ×%d", times), trace.Args{"mode": b.mode, "times": times, "count": len(b.commands), "commands": listed}
}
