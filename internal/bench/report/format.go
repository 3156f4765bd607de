// Package report writes benchmark results as a terminal table, CSV, Go benchmark lines and a web page.
package report

import (
	"fmt"
	"math"
	"strconv"

	"kiln/internal/bench"
	"kiln/internal/chart"
	"kiln/internal/display"
)

func spread(e bench.Estimate) string {
	switch percent := 100 * e.Spread(); {
	case percent >= 99.5:
		return "±>99%"
	case percent >= 9.95:
		return fmt.Sprintf("±%.0f%%", percent)
	default:
		return fmt.Sprintf("±%.1f%%", percent)
	}
}

// ratio words a variant's time over the first variant's.
func ratio(t *bench.Timing) string {
	switch {
	case t == nil || t.Ratio == nil:
		return ""
	case t.Ratio.Covers(1):
		return fmt.Sprintf("~%s× %5s", display.Figure(t.Ratio.Median), spread(*t.Ratio))
	}
	return fmt.Sprintf("%s× %5s", display.Figure(t.Ratio.Median), spread(*t.Ratio))
}

func change(c *bench.Comparison) string {
	switch {
	case c == nil:
		return ""
	case c.Verdict == bench.Same:
		return fmt.Sprintf("~%+.1f%%", 100*c.Change)
	}
	return fmt.Sprintf("%+.1f%% %s", 100*c.Change, c.Verdict)
}

// Summary counts a run's outcomes in a sentence.
func Summary(t bench.Tally) string {
	text := fmt.Sprintf("%d measured", t.Measured)
	if t.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", t.Skipped)
	}
	if t.Failed > 0 {
		text += fmt.Sprintf(", %d failed", t.Failed)
	}
	if t.Compared > 0 {
		text += fmt.Sprintf("; against the baseline %d slower, %d faster, %d unchanged", t.Slower, t.Faster, t.Compared-t.Slower-t.Faster)
		if t.Compared < t.Measured {
			text += fmt.Sprintf(", %d new", t.Measured-t.Compared)
		}
	}
	return text
}

// Conditions names the device, driver and replay mode of a run.
func Conditions(run *bench.Results) string {
	text := fmt.Sprintf("%s, driver %s, replay mode %s", run.Device, run.Device.DriverVersion, run.Replay)
	if run.Traced {
		text += ", slowed by tracing"
	}
	return text
}

// benchmarks gathers the results that share a name, a cache state and the names of their axes.
func benchmarks(results []*bench.Result) [][]*bench.Result {
	return bench.GroupBy(results, func(r *bench.Result) string {
		parts := []string{r.Name, string(r.Cache)}
		for _, axis := range r.Axes {
			parts = append(parts, axis.Name)
		}
		return fmt.Sprintf("%q", parts)
	})
}

// round keeps the digits of a coordinate that can be seen.
func round(value float64) float64 { return math.Round(100*value) / 100 }

// axisTick writes a large power of two as one.
func axisTick(value float64) string {
	if fraction, exponent := math.Frexp(value); fraction == 0.5 && value > 1e4 {
		return chart.Power(2, exponent-1)
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}

func title(c bench.Case) string {
	if c.Cache == bench.Cold {
		return c.Name + " (cold cache)"
	}
	return c.Name
}
