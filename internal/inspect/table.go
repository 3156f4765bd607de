package inspect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// maxTableRows is where a table is cut.
const maxTableRows = 100_000

const valuesColumn = "Values"

// field is a named part of a table, or of one of its rows.
type field struct {
	name string
	property
}

// Table renders the argument of console.table. Without columns, it shows all that the rows have.
func (in *Inspector) Table(data goja.Value, columns []string) string {
	if grid := in.gridOf(data); grid != nil {
		return grid.table(columns)
	}
	rows, omitted, ok := in.fields(data)
	if !ok {
		return in.plain(data, false)
	}
	cell := &printer{Inspector: in, limits: limits{depth: 0, items: 3}}
	position := map[string]int{}
	for i, name := range columns {
		position[name] = i + 1
	}
	lines := [][]string{append([]string{"(index)"}, columns...)}
	for _, row := range rows {
		cells, _, ok := in.fields(row.value)
		if !ok {
			cells = []field{{valuesColumn, row.property}}
		}
		line := []string{row.name}
		for _, found := range cells {
			if position[found.name] == 0 {
				if columns != nil {
					continue
				}
				position[found.name] = len(lines[0])
				lines[0] = append(lines[0], found.name)
			}
			line = append(line, make([]string, len(lines[0])-len(line))...)
			line[position[found.name]] = cell.property(found.property)
		}
		lines = append(lines, line)
	}
	return drawCut(lines, omitted)
}

func drawCut(lines [][]string, omitted int) string {
	if omitted > 0 {
		return draw(lines) + "\n" + more(omitted)
	}
	return draw(lines)
}

// fields takes a list, a collection or a plain object apart.
func (in *Inspector) fields(value goja.Value) (fields []field, omitted int, ok bool) {
	object, _ := value.(*goja.Object)
	if object = target(object); object == nil || object.ClassName() != "Object" && object.ClassName() != "Array" &&
		object.ClassName() != "Map" && object.ClassName() != "Set" {
		return nil, 0, false
	}
	if length, isList := in.length(object); isList {
		for i := range min(length, maxTableRows) {
			fields = append(fields, field{strconv.Itoa(i), in.own(object, in.js.ToValue(i))})
		}
		return fields, length - len(fields), true
	}
	if pairs, isMap, ok := in.entries(object); ok {
		for i, pair := range pairs {
			name := strconv.Itoa(i)
			if isMap {
				name = in.plain(pair[0], false)
			}
			fields = append(fields, field{name, property{value: pair[1]}})
		}
		return fields, 0, true
	}
	for _, key := range object.Keys() {
		found := in.own(object, in.js.ToValue(key))
		if value := in.Peek(object, key); value != nil {
			found = property{value: value}
		}
		fields = append(fields, field{key, found})
	}
	return fields, 0, true
}

// draw boxes lines of cells, of which the first is the heading and the longest.
func draw(lines [][]string) string {
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			if isMultiline(cell) {
				line[i] = strings.Join(strings.Fields(cell), " ")
			}
			widths[i] = max(widths[i], width(line[i]))
		}
	}
	bars := make([]string, len(widths))
	for i, columnWidth := range widths {
		bars[i] = strings.Repeat("─", columnWidth+2)
	}
	out := []string{"┌" + strings.Join(bars, "┬") + "┐"}
	for _, line := range lines {
		line = append(line, make([]string, len(widths)-len(line))...)
		for i, cell := range line {
			line[i] = cell + strings.Repeat(" ", widths[i]-width(cell))
		}
		out = append(out, "│ "+strings.Join(line, " │ ")+" │")
	}
	out = slices.Insert(out, 2, "├"+strings.Join(bars, "┼")+"┤")
	return strings.Join(append(out, "└"+strings.Join(bars, "┴")+"┘"), "\n")
}
