package cmdbuf

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"kiln/internal/compute"
	"kiln/internal/plan"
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
	for i, label := range b.labels(mostPrinted) {
		if command := b.commands[i]; command.Call == nil {
			row(i, label+command.String(), "-", "-")
		} else {
			row(i, label+command.Call.Kernel.Name, compute.FormatSize(command.Call.Range.Globals()), command.LocalText())
		}
	}
	_ = table.Flush() // a strings.Builder takes every write
	if len(b.commands) > mostPrinted {
		fmt.Fprintf(&text, "  … and %d more", len(b.commands)-mostPrinted)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// labels returns what to put before each of the first commands, to show the loops and branches that it is in.
func (b *CommandBuffer) labels(most int) []string {
	labels := make([]string, min(len(b.commands), most))
	for i := range labels {
		if c := b.commands[i].Node.Control; c != nil {
			for inner := i + 1; inner <= min(i+c.Body+c.Otherwise, len(labels)-1); inner++ {
				if labels[inner] += "  "; inner > i+c.Body {
					labels[inner] += "else "
				}
			}
		}
	}
	return labels
}

var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// DOT returns a Graphviz graph of the commands, with an edge for each hazard and a cluster for each body.
func (b *CommandBuffer) DOT() (string, error) {
	if b.Released() {
		return "", errReleased
	}
	var text strings.Builder
	text.WriteString("digraph commands {\n  node [shape=box];\n")
	b.writeNodes(&text, 0, len(b.commands))
	for _, edge := range plan.Edges(b.nodes()) {
		fmt.Fprintf(&text, "  n%d -> n%d;\n", edge[0], edge[1])
	}
	return text.String() + "}\n", nil
}

func (b *CommandBuffer) writeNodes(text *strings.Builder, first, end int) {
	for i := first; i < end; i++ {
		command := b.commands[i]
		fmt.Fprintf(text, "  n%d [label=\"%d: %s\"];\n", i, i, dotEscaper.Replace(command.String()))
		c, head := command.Node.Control, i
		if c == nil {
			continue
		}
		for way, length := range []int{c.Body, c.Otherwise} {
			if length > 0 {
				fmt.Fprintf(text, "  subgraph cluster_%d_%d {\n  label=\"%d: %s\";\n", head, way, head, []string{command.Kind, "else"}[way])
				b.writeNodes(text, i+1, i+1+length)
				fmt.Fprintf(text, "  }\n  n%d -> n%d [style=dashed];\n", head, i+1)
			}
			i += length
		}
	}
}
