package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"kiln/internal/bench"
	"kiln/internal/display"
)

// maxHeatSide is the most rows or columns that can still be read.
const maxHeatSide = 64

// heatSteps are the slowdowns against the best cell at which the colour changes.
var heatSteps = []float64{1.05, 1.2, 1.5, 2, 3, 5, 10}

type heatMap struct {
	Title, XName, YName string
	Columns             []string
	Rows                []heatRow
	Steps               []float64
}

type heatRow struct {
	Label string
	Cells []heatCell // zero where nothing was measured
}

type heatCell struct {
	Text, Tip string
	Level     int
	Best      bool
}

// plane places cases in two dimensions.
type plane struct {
	axes         []int
	xName, yName string
	place        func(*bench.Result) (x, y float64, ok bool)
	// isShape is set where the two are the sides of one thing, such as a local size.
	isShape bool
}

// findPlane takes an axis of sizes such as 16x8, else numeric axes whose names end in x and y, else the last two numeric ones.
func findPlane(results []*bench.Result, numeric []int) (plane, bool) {
	axes := results[0].Axes
	for i, axis := range axes {
		place := func(r *bench.Result) (x, y float64, ok bool) {
			if sizes, _ := bench.ParseSizes(r.Axes[i].Value); len(sizes) == 2 {
				return float64(sizes[0]), float64(sizes[1]), true
			}
			return 0, 0, false
		}
		if p := (plane{[]int{i}, axis.Name + " x", axis.Name + " y", place, true}); p.suits(results) {
			return p, true
		}
	}
	if len(numeric) < 2 {
		return plane{}, false
	}
	endingIn := func(letter string) int {
		return slices.IndexFunc(numeric, func(i int) bool { return strings.HasSuffix(strings.ToLower(axes[i].Name), letter) })
	}
	x, y, isShape := endingIn("x"), endingIn("y"), true
	if x < 0 || y < 0 {
		x, y, isShape = len(numeric)-1, len(numeric)-2, false
	}
	x, y = numeric[x], numeric[y]
	place := func(r *bench.Result) (float64, float64, bool) { return axisNumber(r, x), axisNumber(r, y), true }
	p := plane{[]int{x, y}, axes[x].Name, axes[y].Name, place, isShape}
	return p, p.suits(results)
}

// sides returns the distinct coordinates in order.
func (p plane) sides(results []*bench.Result) (xs, ys []float64) {
	for _, r := range results {
		if x, y, ok := p.place(r); ok {
			xs, ys = append(xs, x), append(ys, y)
		}
	}
	slices.Sort(xs)
	slices.Sort(ys)
	return slices.Compact(xs), slices.Compact(ys)
}

func (p plane) suits(results []*bench.Result) bool {
	xs, ys := p.sides(results)
	return min(len(xs), len(ys)) >= 2 && len(xs)+len(ys) > 4 && max(len(xs), len(ys)) <= maxHeatSide
}

// heatMaps draws a map for each variant and each setting of the other axes.
func heatMaps(results []*bench.Result, p plane) (maps []heatMap) {
	placed := slices.DeleteFunc(slices.Clone(results), func(r *bench.Result) bool {
		_, _, ok := p.place(r)
		return !ok
	})
	for _, part := range bench.GroupBy(placed, func(r *bench.Result) string { return label(r, p.axes...) }) {
		maps = append(maps, newHeatMap(part, p))
	}
	return maps
}

func newHeatMap(results []*bench.Result, p plane) heatMap {
	xs, ys := p.sides(results)
	m := heatMap{Title: timeName(results), XName: p.xName, YName: p.yName, Steps: heatSteps}
	if rest := label(results[0], p.axes...); rest != "" {
		m.Title += ": " + rest
	}
	for _, x := range xs {
		m.Columns = append(m.Columns, axisTick(x))
	}
	for _, y := range ys {
		m.Rows = append(m.Rows, heatRow{Label: axisTick(y), Cells: make([]heatCell, len(xs))})
	}
	// Cells that do different amounts of work are compared by their rates.
	cost := func(r *bench.Result) float64 { return r.Time().Median / cmp.Or(r.Flops, r.Bytes, 1) }
	best := math.Inf(1)
	for _, r := range results {
		best = min(best, cost(r))
	}
	for _, r := range results {
		x, y, _ := p.place(r)
		slowdown := cost(r) / best
		level, _ := slices.BinarySearch(heatSteps, slowdown)
		m.Rows[slices.Index(ys, y)].Cells[slices.Index(xs, x)] = heatCell{
			Text: display.Duration(r.Time().Median), Level: level, Best: slowdown == 1,
			Tip: fmt.Sprintf("%s: %s, %.2f× the best", label(r), timeWithSpread(r.Time().Estimate), slowdown),
		}
	}
	return m
}
