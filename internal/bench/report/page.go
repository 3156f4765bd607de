package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"kiln/internal/bench"
	"kiln/internal/chart"
	"kiln/internal/display"
)

//go:embed page.html
var pageSource string

type page struct {
	Run                 *bench.Results
	Conditions, Summary string
	Passed              bool
	Legend, Colors      []string
	Sections            []section
}

// section shows one benchmark.
type section struct {
	Title    string
	Curves   []curveChart
	HeatMaps []heatMap
	Bars     []barChart
	Table    grid
}

// HTML writes a page that needs no script and no other file.
func HTML(w io.Writer, run *bench.Results) error {
	layout, err := template.New("page").Parse(pageSource)
	if err != nil {
		return err
	}
	tally := run.Tally()
	p := page{Run: run, Conditions: Conditions(run), Summary: Summary(tally), Passed: tally.Passed(), Legend: legend(run)}
	for i := range colors {
		p.Colors = append(p.Colors, chart.Hex(chart.SeriesColor(i)))
	}
	for _, benchmark := range benchmarks(run.Results) {
		p.Sections = append(p.Sections, newSection(benchmark))
	}
	return layout.Execute(w, p)
}

func newSection(all []*bench.Result) section {
	s := section{Title: title(all[0].Case), Table: newGrid(all)}
	results := slices.DeleteFunc(slices.Clone(all), func(r *bench.Result) bool { return r.Status != bench.StatusOK })
	if len(results) == 0 {
		return s
	}
	numeric := numericAxes(results)
	if plane, ok := findPlane(results, numeric); ok {
		s.HeatMaps = heatMaps(results, plane)
		if plane.isShape {
			numeric = slices.DeleteFunc(numeric, func(axis int) bool { return slices.Contains(plane.axes, axis) })
		}
	}
	if axis, ok := scalingAxis(results, numeric); ok {
		s.Curves = curves(results, axis)
	}
	s.Bars = slices.Concat(comparisonBars(results, len(s.Curves)+len(s.HeatMaps) > 0), baselineBars(results))
	return s
}

// numericAxes returns the positions of the axes that take several values, all of them numbers.
func numericAxes(results []*bench.Result) (positions []int) {
	for i, first := range results[0].Axes {
		varies := slices.ContainsFunc(results, func(r *bench.Result) bool { return r.Axes[i].Value != first.Value })
		hasText := slices.ContainsFunc(results, func(r *bench.Result) bool {
			value, ok := bench.ParseNumber(r.Axes[i].Value)
			return !ok || !bench.IsAmount(max(value, -value))
		})
		if varies && !hasText {
			positions = append(positions, i)
		}
	}
	return positions
}

// scalingAxis picks the numeric axis with the most values. Two that lie close together show no scaling.
func scalingAxis(results []*bench.Result, numeric []int) (best int, ok bool) {
	most := 0
	for _, axis := range numeric {
		var values []float64
		for _, r := range results {
			values = append(values, axisNumber(r, axis))
		}
		slices.Sort(values)
		values = slices.Compact(values)
		if spreads := len(values) > 2 || values[0] > 0 && values[len(values)-1] >= 2*values[0]; spreads && len(values) > most {
			best, most = axis, len(values)
		}
	}
	return best, most > 0
}

func axisNumber(r *bench.Result, axis int) float64 {
	value, _ := bench.ParseNumber(r.Axes[axis].Value)
	return value
}

// axisLabels names a case by its axes, less those at the given positions.
func axisLabels(r *bench.Result, without ...int) (labels []string) {
	for i, axis := range r.Axes {
		if !slices.Contains(without, i) {
			labels = append(labels, axis.String())
		}
	}
	return labels
}

// label names a case within its benchmark, less the axes at the given positions.
func label(r *bench.Result, without ...int) string {
	labels := axisLabels(r, without...)
	if r.Variant != "" {
		labels = append(labels, r.Variant)
	}
	return strings.Join(labels, ", ")
}

func timeWithSpread(e bench.Estimate) string { return display.Duration(e.Median) + " " + spread(e) }

// timeName says whose time Result.Time gives.
func timeName(results []*bench.Result) string {
	if slices.ContainsFunc(results, func(r *bench.Result) bool { return r.Device != nil }) {
		return "Device time"
	}
	return "Host time"
}
