package report

import (
	"slices"
	"strings"

	"kiln/internal/bench"
)

// barChart compares times. Each cluster has a scale of its own.
type barChart struct {
	Title    string
	Clusters []cluster
}

type cluster struct {
	Title string
	Bars  []bar
}

type bar struct {
	Label, Text string
	// Class picks the colour.
	Class string
	time  bench.Estimate
	// The bar's length and the error bar's place, in percent.
	Length, ErrorStart, ErrorLength float64
}

func newBar(label, class string, time bench.Estimate, remark string) bar {
	return bar{Label: label, Class: class, time: time, Text: strings.TrimSuffix(timeWithSpread(time)+" · "+remark, " · ")}
}

func newCluster(title string, bars []bar) cluster {
	longest := 0.0
	for _, b := range bars {
		longest = max(longest, b.time.High)
	}
	percent := func(time float64) float64 { return round(100 * time / longest) }
	for i := range bars {
		b := &bars[i]
		b.Length, b.ErrorStart, b.ErrorLength = percent(b.time.Median), percent(b.time.Low), percent(b.time.High-b.time.Low)
	}
	return cluster{Title: title, Bars: bars}
}

// comparisonBars sets variants side by side. Without variants it shows all cases, unless another chart does.
func comparisonBars(results []*bench.Result, charted bool) []barChart {
	groups := bench.Groups(results)
	if len(groups) < len(results) {
		charts := []barChart{
			variantBars("Device time", groups, func(r *bench.Result) *bench.Timing { return r.Device }),
			variantBars("Host submission time", groups, func(r *bench.Result) *bench.Timing { return r.Host }),
		}
		return slices.DeleteFunc(charts, func(c barChart) bool { return len(c.Clusters) == 0 })
	}
	if charted {
		return nil
	}
	var bars []bar
	for _, r := range results {
		bars = append(bars, newBar(label(r), seriesClass(0), r.Time().Estimate, ""))
	}
	return []barChart{{Title: timeName(results), Clusters: []cluster{newCluster("", bars)}}}
}

func variantBars(title string, groups [][]*bench.Result, timing func(*bench.Result) *bench.Timing) barChart {
	chart := barChart{Title: title}
	for _, group := range groups {
		var bars []bar
		for i, r := range group {
			if t := timing(r); t != nil {
				bars = append(bars, newBar(r.Variant, seriesClass(i), t.Estimate, ratio(t)))
			}
		}
		if bars != nil {
			chart.Clusters = append(chart.Clusters, newCluster(strings.Join(axisLabels(group[0]), ", "), bars))
		}
	}
	return chart
}

func baselineBars(results []*bench.Result) []barChart {
	chart := barChart{Title: "Against the baseline"}
	for _, r := range results {
		if c := r.Baseline; c != nil {
			chart.Clusters = append(chart.Clusters, newCluster(label(r), []bar{
				newBar("baseline", "skipped", c.Estimate, ""),
				newBar("now", string(c.Verdict), r.Time().Estimate, change(c)),
			}))
		}
	}
	if chart.Clusters == nil {
		return nil
	}
	return []barChart{chart}
}
