package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"kiln/internal/bench"
)

var csvFigures = []string{
	"device_ns", "device_low_ns", "device_high_ns", "device_ratio",
	"host_ns", "host_low_ns", "host_high_ns", "host_ratio",
	"gb_per_s", "copy_share", "gflop_per_s", "samples", "batch", "settled",
	"baseline_ns", "change", "p", "verdict",
}

// CSV writes a row for each case, with a column for each axis.
func CSV(w io.Writer, run *bench.Results) error {
	header, axisColumns := []string{"name", "variant"}, map[string]int{}
	for _, r := range run.Results {
		for _, axis := range r.Axes {
			if _, known := axisColumns[axis.Name]; !known {
				axisColumns[axis.Name], header = len(header), append(header, "axis_"+axis.Name)
			}
		}
	}
	out := csv.NewWriter(w)
	// A write error sticks, and Error returns it.
	_ = out.Write(slices.Concat(header, []string{"cache", "status"}, csvFigures, []string{"device", "driver", "reason"}))
	for _, r := range run.Results {
		labels := make([]string, len(header))
		labels[0], labels[1] = inert(r.Name), inert(r.Variant)
		for _, axis := range r.Axes {
			labels[axisColumns[axis.Name]] = inert(axis.Value)
		}
		conditions := []string{inert(run.Device.Name), inert(run.Device.DriverVersion), inert(r.Reason)}
		_ = out.Write(slices.Concat(labels, []string{inert(string(r.Cache)), string(r.Status)}, figureCells(r), conditions))
	}
	out.Flush()
	return out.Error()
}

func figureCells(r *bench.Result) []string {
	if r.Status != bench.StatusOK {
		return make([]string, len(csvFigures))
	}
	comparison := make([]string, 4)
	if c := r.Baseline; c != nil {
		comparison = []string{number(c.Median), number(c.Change), number(c.P), string(c.Verdict)}
	}
	rest := []string{
		numberIfKnown(r.GBPerSecond), numberIfKnown(r.CopyShare), numberIfKnown(r.GFLOPPerSecond),
		strconv.Itoa(len(r.Host.Samples)), strconv.Itoa(r.Batch), strconv.FormatBool(r.Settled),
	}
	return slices.Concat(timingCells(r.Device), timingCells(r.Host), rest, comparison)
}

func timingCells(t *bench.Timing) []string {
	if t == nil {
		return make([]string, 4)
	}
	cells := []string{number(t.Median), number(t.Low), number(t.High), ""}
	if t.Ratio != nil {
		cells[3] = number(t.Ratio.Median)
	}
	return cells
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 10, 64) }

func numberIfKnown(value float64) string {
	if value == 0 {
		return ""
	}
	return number(value)
}

// inert keeps a spreadsheet from running text as a formula. A negative number stays a number.
func inert(text string) string {
	_, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && strings.Trim(text, "0123456789.e+-") == ""
	if !isNumber && strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
