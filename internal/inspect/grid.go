package inspect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// Grid is a value whose elements lie along axes, and are fetched only when they are shown.
type Grid struct {
	Title string
	Shape []int
	// Cell spells an element, counted row after row.
	Cell func(index int) (string, error)
}

func (in *Inspector) gridOf(value goja.Value) *Grid {
	if object, isObject := value.(*goja.Object); isObject && in.GridOf != nil {
		return in.GridOf(object)
	}
	return nil
}

// gridLimits holds the longest axis that is shown whole. Of a longer one, edge elements are shown at each end.
type gridLimits struct{ columns, rows, planes, edge, cells int }

var (
	usualGrid = gridLimits{columns: 12, rows: 20, planes: 6, edge: 3, cells: 1000}
	fullGrid  = gridLimits{columns: 1000, rows: maxTableRows, planes: maxTableRows, edge: 500, cells: fullItems}
)

const (
	elided   = -1
	ellipsis = "…"
)

// shown lists the positions along an axis that are shown, with elided for the gap.
func shown(size, whole, edge int) (positions []int) {
	for i := 0; i < size; i++ {
		if size > whole && i == edge {
			positions, i = append(positions, elided), size-edge
		}
		positions = append(positions, i)
	}
	return positions
}

// gridPrinter writes nested lists with a row on each line. Cells are padded once all are known.
type gridPrinter struct {
	*Grid
	gridLimits
	// texts come before the cells, one each, and end after the last.
	texts, values []string
	columnOf      []int
	text          strings.Builder
}

func (g *Grid) render(limits gridLimits) string {
	p := &gridPrinter{Grid: g, gridLimits: limits}
	if err := p.axis(0, 0); err != nil {
		return g.Title + " (" + err.Error() + ")"
	}
	widths := map[int]int{}
	for i, value := range p.values {
		widths[p.columnOf[i]] = max(widths[p.columnOf[i]], width(value))
	}
	var out strings.Builder
	out.WriteString(g.Title + "\n")
	for i, value := range p.values {
		out.WriteString(p.texts[i] + strings.Repeat(" ", widths[p.columnOf[i]]-width(value)) + value)
	}
	return out.String() + p.text.String()
}

func (p *gridPrinter) axis(axis, first int) (err error) {
	inside := len(p.Shape) - 1 - axis
	whole := []int{p.columns, p.rows, p.planes}[min(inside, 2)]
	if len(p.Shape) == 1 {
		whole = p.cells
	}
	p.text.WriteString("[")
	defer p.text.WriteString("]")
	for column, at := range shown(p.Shape[axis], whole, p.edge) {
		if column > 0 {
			p.text.WriteString("," + strings.Repeat("\n", min(inside, 2)) + strings.Repeat(" ", 1+axis*min(inside, 1)))
		}
		switch index := first*p.Shape[axis] + at; {
		case inside > 0 && len(p.values) >= p.cells:
			p.text.WriteString(ellipsis)
			return nil
		case at == elided:
			p.text.WriteString(ellipsis)
		case inside > 0:
			err = p.axis(axis+1, index)
		default:
			var value string
			value, err = p.Cell(index)
			p.texts, p.values, p.columnOf = append(p.texts, p.text.String()), append(p.values, value), append(p.columnOf, column)
			p.text.Reset()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// table has a line for each row. Without names, it has all columns that fit.
func (g *Grid) table(names []string) string {
	leading, length := g.Shape, 1
	if len(g.Shape) > 1 {
		leading, length = g.Shape[:len(g.Shape)-1], g.Shape[len(g.Shape)-1]
	}
	columns, heading, rows := shown(length, fullGrid.columns, fullGrid.edge), []string{"(index)"}, 1
	if names != nil {
		columns = slices.DeleteFunc(numbers(names), func(column int) bool { return column < 0 || column >= length })
	}
	for _, column := range columns {
		if heading = append(heading, strconv.Itoa(column)); column == elided {
			heading[len(heading)-1] = ellipsis
		}
	}
	if len(g.Shape) == 1 && len(columns) == 1 {
		heading[1] = valuesColumn
	}
	for _, size := range leading {
		rows *= size
	}
	lines := [][]string{heading}
	for row := range min(rows, maxTableRows, fullItems/max(len(columns), 1)) {
		line := []string{position(row, leading)}
		for _, column := range columns {
			value, err := ellipsis, error(nil)
			if column != elided {
				value, err = g.Cell(row*length + column)
			}
			if line = append(line, value); err != nil {
				return g.Title + " (" + err.Error() + ")"
			}
		}
		lines = append(lines, line)
	}
	return drawCut(lines, rows-(len(lines)-1))
}

// numbers reads each name as a column's number, or as -1.
func numbers(names []string) (columns []int) {
	for _, name := range names {
		column, err := strconv.Atoi(name)
		if err != nil {
			column = -1
		}
		columns = append(columns, column)
	}
	return columns
}

// position spells the index along each axis.
func position(index int, shape []int) string {
	parts := make([]string, len(shape))
	for axis, size := range slices.Backward(shape) {
		parts[axis], index = fmt.Sprint(index%size), index/size
	}
	return strings.Join(parts, ", ")
}
