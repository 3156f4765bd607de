package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kiln/internal/bench"
	"kiln/internal/display"
)

// The plotting area inside a chart of 560 by 320, as page.html draws it.
const (
	plotLeft, plotRight = 70, 540
	plotTop, plotBottom = 14, 272
	plotMargin          = 12
	tickSpacing         = 44
	// colors is the number of series classes in page.html.
	colors = 8
)

type curveChart struct {
	Title, XName   string
	XTicks, YTicks []tick
	Series         []series
}

type tick struct {
	At    float64
	Label string
}

type series struct {
	Label, Class, Path string
	Points             []point
}

type point struct {
	X, Y, YLow, YHigh float64
	Tip               string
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
	var xs, ys []float64
	for _, r := range slices.Concat(lines...) {
		xs, ys = append(xs, axisNumber(r, axis)), append(ys, m.of(r).Low, m.of(r).High)
	}
	xScale, yScale := newScale(xs, plotLeft+plotMargin, plotRight-plotMargin), newScale(ys, plotBottom, plotTop)
	chart := curveChart{Title: m.name, XName: lines[0][0].Axes[axis].Name}
	for _, y := range yScale.widen() {
		chart.YTicks = append(chart.YTicks, tick{yScale.pixel(y), m.format(y)})
	}
	slices.Sort(xs)
	for _, x := range xs {
		if last := len(chart.XTicks) - 1; last < 0 || xScale.pixel(x) >= chart.XTicks[last].At+tickSpacing {
			chart.XTicks = append(chart.XTicks, tick{xScale.pixel(x), axisTick(x)})
		}
	}
	for i, line := range lines {
		s := series{Label: label(line[0], axis), Class: seriesClass(i)}
		var path strings.Builder
		for _, r := range line {
			e := m.of(r)
			p := point{
				X: xScale.pixel(axisNumber(r, axis)), Y: yScale.pixel(e.Median), YLow: yScale.pixel(e.Low), YHigh: yScale.pixel(e.High),
				Tip: label(r) + ": " + m.format(e.Median) + " " + spread(e),
			}
			s.Points = append(s.Points, p)
			fmt.Fprintf(&path, "%g,%g ", p.X, p.Y)
		}
		s.Path = path.String()
		chart.Series = append(chart.Series, s)
	}
	return chart
}
