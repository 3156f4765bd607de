package report

import (
	"fmt"
	"slices"
	"strconv"

	"kiln/internal/bench"
	"kiln/internal/display"
)

// grid is one benchmark's table, for the terminal or the page.
type grid struct {
	Headings []string
	// Labels counts the leading columns that name a case. The rest hold figures.
	Labels int
	Rows   []row
}

type row struct {
	Cells []string
	// Note takes the place of the figures of a case that has none.
	Note string
	// Mood is "failed", "skipped", "slower", "faster", or empty.
	Mood string
}

type column struct {
	heading string
	cell    func(*bench.Result) string
}

func figureColumns() []column {
	timed := func(t *bench.Timing) string {
		if t == nil {
			return ""
		}
		return fmt.Sprintf("%s %5s", display.Duration(t.Median), spread(t.Estimate))
	}
	ifKnown := func(value float64, text string) string {
		if value == 0 {
			return ""
		}
		return text
	}
	return []column{
		{"device", func(r *bench.Result) string { return timed(r.Device) }},
		{"ratio", func(r *bench.Result) string { return ratio(r.Device) }},
		{"host", func(r *bench.Result) string { return timed(r.Host) }},
		{"ratio", func(r *bench.Result) string { return ratio(r.Host) }},
		{"GB/s", func(r *bench.Result) string { return ifKnown(r.Bytes, display.Figure(r.GBPerSecond)) }},
		{"of copy", func(r *bench.Result) string { return ifKnown(r.CopyShare, fmt.Sprintf("%.0f%%", 100*r.CopyShare)) }},
		{"GFLOP/s", func(r *bench.Result) string { return ifKnown(r.Flops, display.Figure(r.GFLOPPerSecond)) }},
		{"samples", sampleCount},
		{"change", func(r *bench.Result) string { return change(r.Baseline) }},
	}
}

func sampleCount(r *bench.Result) string {
	if r.Settled {
		return strconv.Itoa(len(r.Host.Samples))
	}
	return "*" + strconv.Itoa(len(r.Host.Samples))
}

// newGrid lays out one of the lists that benchmarks returns, without the columns that would be empty.
func newGrid(results []*bench.Result) grid {
	var columns []column
	for i, axis := range results[0].Axes {
		columns = append(columns, column{axis.Name, func(r *bench.Result) string { return r.Axes[i].Value }})
	}
	if slices.ContainsFunc(results, func(r *bench.Result) bool { return r.Variant != "" }) {
		columns = append(columns, column{"variant", func(r *bench.Result) string { return r.Variant }})
	}
	g := grid{Labels: len(columns)}
	for _, c := range figureColumns() {
		if slices.ContainsFunc(results, func(r *bench.Result) bool { return r.Status == bench.StatusOK && c.cell(r) != "" }) {
			columns = append(columns, c)
		}
	}
	for _, c := range columns {
		g.Headings = append(g.Headings, c.heading)
	}
	for _, r := range results {
		line, shown := row{}, columns
		if r.Status != bench.StatusOK {
			line, shown = row{Note: string(r.Status) + ": " + r.Reason, Mood: string(r.Status)}, columns[:g.Labels]
		} else if r.Baseline != nil && r.Baseline.Verdict != bench.Same {
			line.Mood = string(r.Baseline.Verdict)
		}
		for _, c := range shown {
			line.Cells = append(line.Cells, c.cell(r))
		}
		g.Rows = append(g.Rows, line)
	}
	return g
}

// legend explains the marks and the derived columns that a run's tables have.
func legend(run *bench.Results) (lines []string) {
	some := func(test func(*bench.Result) bool) bool {
		return slices.ContainsFunc(run.Results, func(r *bench.Result) bool { return r.Status == bench.StatusOK && test(r) })
	}
	add := func(needed bool, line string) {
		if needed {
			lines = append(lines, line)
		}
	}
	add(some(func(*bench.Result) bool { return true }), "Times are medians for one call, ± a 95% confidence interval.")
	add(some(func(r *bench.Result) bool { return r.Host.Ratio != nil }), "A ratio is a variant's time over the first variant's; ~ marks one within the noise.")
	add(some(func(r *bench.Result) bool { return r.Baseline != nil }), "A change marked ~ is not significantly past the threshold.")
	add(some(func(r *bench.Result) bool { return !r.Settled }), "* The time limit came before the noise settled.")
	add(run.CopyBandwidth > 0, "A copy on this device reads plus writes "+display.Figure(run.CopyBandwidth)+" GB/s.")
	return lines
}
