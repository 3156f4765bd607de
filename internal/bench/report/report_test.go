package report

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"kiln/internal/bench"
)

// measured is a result whose every sample is the given time.
func measured(name, variant string, nanoseconds float64, axes ...string) *bench.Result {
	timing := func(time float64) *bench.Timing { return &bench.Timing{Samples: slices.Repeat([]float64{time}, 20)} }
	r := &bench.Result{
		Case: bench.Case{Name: name, Variant: variant, Cache: bench.Warm}, Status: bench.StatusOK,
		Batch: 1, Settled: true, Bytes: 4000, Device: timing(nanoseconds), Host: timing(500),
	}
	for pair := range slices.Chunk(axes, 2) {
		r.Axes = append(r.Axes, bench.Coordinate{Name: pair[0], Value: pair[1]})
	}
	return r
}

// stored passes results through their stored form, which derives their figures.
func stored(t *testing.T, results ...*bench.Result) *bench.Results {
	t.Helper()
	var text bytes.Buffer
	run := &bench.Results{Format: "kiln-bench", Version: 1, CopyBandwidth: 8, Results: results}
	if err := run.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	run, err := bench.Parse(text.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func written(t *testing.T, write func(io.Writer, *bench.Results) error, run *bench.Results) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, run); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func tables(w io.Writer, run *bench.Results) error {
	Terminal{Out: w}.Tables(run.Results)
	return nil
}

func TestTable(t *testing.T) {
	wrong := measured("saxpy", "wrong", 1, "n", "1000")
	wrong.Status, wrong.Reason = bench.StatusFailed, "verify returned false"
	got := written(t, tables, stored(t, measured("saxpy", "plain", 2000, "n", "1000"), measured("saxpy", "融合\x1b", 1000, "n", "1000"), wrong))
	want := `
saxpy
  n     variant           device          ratio            host          ratio   GB/s  of copy  samples
  1000  plain     2.000 µs ±0.0%                 500.0 ns ±0.0%                 2.000      25%       20
  1000  融合\x1b  1.000 µs ±0.0%  0.5000× ±0.0%  500.0 ns ±0.0%  ~1.000× ±0.0%  4.000      50%       20
  1000  wrong     failed: verify returned false
`
	if got != want {
		t.Errorf("got%swant%s", got, want)
	}
}

func TestCSVKeepsNamesAsText(t *testing.T) {
	run := stored(t, measured("=SUM(A1)", "@x", 2000, "name", "-1.5"), measured("a,\"b\"\nc", "\t+1", 1000, "=n", "-1+2"))
	rows, err := csv.NewReader(strings.NewReader(written(t, CSV, run))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]string{
		{"name", "variant", "axis_name", "axis_=n", "cache", "status", "device_ns"},
		{"'=SUM(A1)", "'@x", "-1.5", "", "warm", "ok", "2000"},
		{"a,\"b\"\nc", "'\t+1", "", "'-1+2", "warm", "ok", "1000"},
	} {
		if got := rows[i][:len(want)]; !slices.Equal(got, want) {
			t.Errorf("row %d starts with %q, want %q", i, got, want)
		}
	}
}

// goResults reads Go benchmark lines as benchstat does, and returns the seconds by name.
func goResults(t *testing.T, text string) map[string][]float64 {
	t.Helper()
	results, reader := map[string][]float64{}, benchfmt.NewReader(strings.NewReader(text), "results")
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Fatal(record)
		case *benchfmt.Result:
			seconds, _ := record.Value("sec/op")
			results[record.Name.String()] = append(results[record.Name.String()], seconds)
		}
	}
	return results
}

func TestGoLinesKeepCasesApart(t *testing.T) {
	run := stored(t, measured("a b", "", 1000), measured("a_b", "", 2000), measured("x\nBenchmarkForged 1 1 ns/op", "v/w", 3000, "k=", "é 1"))
	run.Device.Name = "gpu\nBenchmarkForged 1 1 ns/op"
	got := goResults(t, written(t, GoLines, run))
	want := map[string]float64{"A_b": 1e-6, "A_b#01": 2e-6, "X_BenchmarkForged_1_1_ns_op/k_=é_1/variant=v_w": 3e-6}
	for name, seconds := range want {
		if len(got) != len(want) || len(got[name]) != 10 || math.Abs(got[name][0]/seconds-1) > 1e-9 {
			t.Fatalf("%s is missing or wrong in %v", name, got)
		}
	}
}

func TestGoLinesKeepANumberAfterADash(t *testing.T) {
	run := stored(t, measured("tile-8", "", 1), measured("tile-8-1", "", 1), measured("a", "radix-16", 1), measured("b", "", 1, "shift", "-8"))
	var got []string
	for name := range goResults(t, written(t, GoLines, run)) {
		base, parts := benchfmt.Name(name).Parts()
		parts = slices.DeleteFunc(parts, func(part []byte) bool { return part[0] == '-' }) // the processor count
		got = append(got, string(base)+string(bytes.Join(parts, nil)))
	}
	if slices.Sort(got); !slices.Equal(got, []string{"A/variant=radix-16", "B/shift=-8", "Tile-8", "Tile-8-1"}) {
		t.Error(got)
	}
}

func sweep(axes func(x, y int) []string) (results []*bench.Result) {
	for _, x := range []int{4, 8, 16} {
		for _, y := range []int{1, 2} {
			results = append(results, measured("sweep", "", float64(1000*x/y), axes(x, y)...))
		}
	}
	return results
}

func TestChartsSuitTheAxes(t *testing.T) {
	for name, test := range map[string]struct {
		results            []*bench.Result
		curves, maps, bars int
	}{
		"one case":  {[]*bench.Result{measured("a", "", 1)}, 0, 0, 1},
		"variants":  {[]*bench.Result{measured("a", "x", 1), measured("a", "y", 2)}, 0, 0, 2},
		"sizes":     {sweep(func(x, y int) []string { return []string{"local", fmt.Sprintf("%dx%d", x, y)} }), 0, 1, 0},
		"two sides": {sweep(func(x, y int) []string { return []string{"lx", fmt.Sprint(x), "ly", fmt.Sprint(y)} }), 0, 1, 0},
		"scaling":   {sweep(func(x, y int) []string { return []string{"n", fmt.Sprint(x), "type", fmt.Sprint("float", y)} }), 2, 0, 0},
	} {
		s := newSection(stored(t, test.results...).Results)
		if len(s.Curves) != test.curves || len(s.HeatMaps) != test.maps || len(s.Bars) != test.bars {
			t.Errorf("%s: %d curves, %d heat maps and %d bar charts", name, len(s.Curves), len(s.HeatMaps), len(s.Bars))
		}
		for _, m := range s.HeatMaps {
			if best, worst := m.Rows[1].Cells[0], m.Rows[0].Cells[2]; !best.Best || best.Text != "2.000 µs" || worst.Level != 6 {
				t.Errorf("%s: the corners are %+v and %+v", name, best, worst)
			}
		}
	}
}

func TestPageIsSelfContainedAndKeepsNamesAsText(t *testing.T) {
	const markup = `"'></title></style><script>alert(1)</script>`
	results := sweep(func(x, y int) []string { return []string{markup + "1", fmt.Sprint(x), markup + "2", fmt.Sprint(y)} })
	failed := measured(markup, "failed", 1)
	failed.Status, failed.Reason = bench.StatusFailed, markup
	run := stored(t, append(results, measured(markup, markup, 1), measured(markup, "b", 2), failed)...)
	run.Script, run.Device.Name = markup, markup
	bench.NewBaseline(run, 0).Judge(run.Results)
	page := written(t, HTML, run)
	if found := regexp.MustCompile(`<script|src=|href=|url\(|ZgotmplZ`).FindString(page); found != "" {
		t.Errorf("the page has %s", found)
	}
	for _, part := range []string{"<polyline", `class="heat"`, `class="bars"`, "Against the baseline", "&lt;script&gt;alert(1)"} {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %s", part)
		}
	}
}

// Whatever opens as results can be compared, shown and stored again.
func FuzzResults(f *testing.F) {
	fixture, err := os.ReadFile("../testdata/version1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(fixture)
	f.Add([]byte(`{"format":"kiln-bench","version":1,"results":[{"status":"ok","batch":1,"host":{"samples":[0.01,1,1,1e30,1,1]}}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := bench.Parse(data)
		if err != nil {
			return
		}
		goResults(t, written(t, GoLines, run))
		if err := errors.Join(HTML(io.Discard, run), CSV(io.Discard, run), tables(io.Discard, run)); err != nil {
			t.Fatal(err)
		}
		if bench.NewBaseline(run, 0).Judge(run.Results); run.Tally().Slower > 0 {
			t.Error("results are slower than themselves")
		}
		again := written(t, func(w io.Writer, run *bench.Results) error { return run.WriteJSON(w) }, run)
		if _, err := bench.Parse([]byte(again)); err != nil {
			t.Error(err)
		}
	})
}
