package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"

	"kiln/internal/bench"
	"kiln/internal/chart"
	"kiln/internal/cltype"
	"kiln/internal/display"
)

const (
	curvesWidth, curvesHeight = 560, 320
	// legendRow is added for each series, so that the longest names all find room.
	legendRow = 20
	// colors is the number of series that one chart shows.
	colors = 8
)

type curveChart struct {
	Title string
	plot  chart.Plot
}

// SVG is for the page. The chart has escaped all text.
func (c curveChart) SVG() (template.HTML, error) {
	svg, err := chart.SVG(c.plot)
	return template.HTML(svg), err
}

// measure is what a chart shows on its y axis.
type measure struct {
	name   string
	of     func(*bench.Result) bench.Estimate
	format func(float64) string
}

func seriesClass(index int) string { return fmt.Sprintf("series%d", index%colors) }

func timeTick(nanoseconds float64) string {
	if nanoseconds == 0 {
		return "0"
	}
	value, unit := display.InUnit(nanoseconds)
	return fmt.Sprintf("%.4g %s", value, unit)
}

func measures(results []*bench.Result) []measure {
	all := []measure{{timeName(results), func(r *bench.Result) bench.Estimate { return r.Time().Estimate }, timeTick}}
	addRate := func(name string, work func(*bench.Result) float64) {
		if slices.ContainsFunc(results, func(r *bench.Result) bool { return work(r) == 0 }) {
			return
		}
		all = append(all, measure{name, func(r *bench.Result) bench.Estimate {
			time := r.Time()
			return bench.Estimate{Median: work(r) / time.Median, Low: work(r) / time.High, High: work(r) / time.Low}
		}, func(rate float64) string { return fmt.Sprintf("%.5g", rate) }})
	}
	addRate("GB/s", func(r *bench.Result) float64 { return r.Bytes })
	addRate("GFLOP/s", func(r *bench.Result) float64 { return r.Flops })
	return all
}

// curves plots time and rates along an axis, with a line for each variant and each setting of the other axes.
func curves(results []*bench.Result, axis int) (charts []curveChart) {
	sorted := slices.Clone(results)
	slices.SortStableFunc(sorted, func(a, b *bench.Result) int { return cmp.Compare(axisNumber(a, axis), axisNumber(b, axis)) })
	for lines := range slices.Chunk(bench.GroupBy(sorted, func(r *bench.Result) string { return label(r, axis) }), colors) {
		for _, m := range measures(results) {
			charts = append(charts, newCurveChart(lines, axis, m))
		}
	}
	return charts
}

func newCurveChart(lines [][]*bench.Result, axis int, m measure) curveChart {
	plot := chart.Plot{Figure: chart.Figure{Width: curvesWidth, Height: curvesHeight + legendRow*len(lines)}}
	var allX, allY []float64
	for _, line := range lines {
		s := chart.Series{Name: label(line[0], axis), Style: chart.Line | chart.Dots}
		var xs, ys []float64
		for _, r := range line {
			e := m.of(r)
			xs, ys, allY = append(xs, axisNumber(r, axis)), append(ys, e.Median), append(allY, e.Low, e.High)
			s.Details = append(s.Details, chart.Detail{Low: e.Low, High: e.High, Tip: label(r) + ": " + m.format(e.Median) + " " + spread(e)})
		}
		s.X, s.Y = new(cltype.Doubles(xs)), cltype.Doubles(ys)
		plot.Series, allX = append(plot.Series, s), append(allX, xs...)
	}
	slices.Sort(allX)
	plot.X = chart.Axis{Label: lines[0][0].Axes[axis].Name, Log: wantsLog(allX), Ticks: allX, Format: axisTick}
	plot.Y = chart.Axis{Log: wantsLog(allY), FromZero: true, Format: m.format}
	return curveChart{m.name, plot}
}

// wantsLog is for positive values that span more than a factor of eight.
func wantsLog(values []float64) bool {
	return slices.Min(values) > 0 && slices.Max(values) > 8*slices.Min(values)
}
