package chart

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kiln/internal/cltype"
	"kiln/internal/imageio"
)

func tickTexts(s scale, length float64) (texts []string) {
	s.to = length
	for _, t := range s.ticks(28, func(string) float64 { return 14 }) {
		texts = append(texts, t.text)
	}
	return texts
}

func TestTickLabels(t *testing.T) {
	for _, test := range []struct {
		low, high float64
		log       bool
		want      string
	}{
		{0, 1, false, "0.0 0.2 0.4 0.6 0.8 1.0"},
		{-30, 70, false, "−20 0 20 40 60"},
		{0.1, 0.35, false, "0.10 0.15 0.20 0.25 0.30 0.35"},
		{-1e-7, 1e-7, false, "−1.0×10⁻⁷ −0.5×10⁻⁷ 0 0.5×10⁻⁷ 1.0×10⁻⁷"},
		{0, 4e9, false, "0 1×10⁹ 2×10⁹ 3×10⁹ 4×10⁹"},
		{1e9, 1e9 + 3, false, "1000000000 1000000001 1000000002 1000000003"},
		{0, 0, false, "−1.0 −0.5 0.0 0.5 1.0"},
		{1, 100, true, "1 2 5 10 20 50 100"},
		{1e-8, 1e-5, true, "10⁻⁸ 10⁻⁷ 10⁻⁶ 10⁻⁵"},
		{1e-300, 1e300, true, "10⁻³⁰⁰ 10⁻²⁰⁰ 10⁻¹⁰⁰ 10⁰ 10¹⁰⁰ 10²⁰⁰ 10³⁰⁰"},
		{2, 3, true, "2.0 2.2 2.4 2.6 2.8 3.0"},
	} {
		if got := strings.Join(tickTexts(newScale(Axis{Log: test.log}, test.low, test.high, 0), 250), " "); got != test.want {
			t.Errorf("%v: got %s", test, got)
		}
	}
}

// reading is the number that a person takes a tick's label for.
func reading(text string) float64 {
	text = regexp.MustCompile("10(["+raised+"])").ReplaceAllString(text, "×10$1")
	text = strings.NewReplacer("××10", "e", "×10", "1e", "−", "-").Replace(text)
	value, _ := strconv.ParseFloat(strings.Map(func(r rune) rune {
		if index := slices.Index([]rune(raised), r); index >= 0 {
			return rune("-0123456789"[index])
		}
		return r
	}, text), 64)
	return value
}

func anyFloat() *rapid.Generator[float64] {
	return rapid.OneOf(rapid.Float64(), rapid.Float64Range(-10, 10), rapid.SampledFrom([]float64{
		0, 1, 1 + 0x1p-52, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64, 1e-310, 1e16, 1e16 + 2,
	}))
}

func TestAnyScaleHasTrueTicksAndShowsItsValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			a, b := anyFloat().Draw(t, "a"), anyFloat().Draw(t, "b")
			s := newScale(Axis{Log: min(a, b) > 0 && rapid.Bool().Draw(t, "log")}, min(a, b), max(a, b), 0.05)
			s.to = 500
			ticks := s.ticks(28, func(string) float64 { return 14 })
			if len(ticks) == 0 && max(a, b) > 1e-300 || !s.shows(s.pixel(a)) || !s.shows(s.pixel(b)) {
				t.Fatalf("%d ticks; the values are at %g and %g", len(ticks), s.pixel(a), s.pixel(b))
			}
			for i, tick := range ticks {
				if reading(tick.text) != tick.value || i > 0 && tick.at < ticks[i-1].at+14 {
					t.Fatalf("tick %d of %v", i, ticks)
				}
			}
		}
	})
}

func line(ys ...float64) Series { return Series{Y: cltype.Doubles(ys), Style: Line} }

func painted(t rapid.TB, c Chart) *image.NRGBA {
	t.Helper()
	picture, _, err := Raster(c)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// texts parses a chart's SVG, and returns what its text elements say.
func texts(t rapid.TB, c Chart) (all []string, file []byte) {
	t.Helper()
	file, err := SVG(c)
	var parsed struct {
		Texts []string `xml:"text"`
	}
	if err == nil {
		err = xml.Unmarshal(file, &parsed)
	}
	if err != nil || regexp.MustCompile(`="[^"d]*(NaN|Inf)`).Match(file) {
		t.Fatalf("%v in %s", err, file)
	}
	return parsed.Texts, file
}

func TestAnyDataAndTextCanBeDrawn(t *testing.T) {
	value := rapid.OneOf(anyFloat(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		axis := func() Axis {
			a := Axis{Label: rapid.String().Draw(t, "label"), Log: rapid.Bool().Draw(t, "log")}
			if ends := [2]float64{anyFloat().Draw(t, "low"), anyFloat().Draw(t, "high")}; ends[0] < ends[1] && ends[0] > a.floor() {
				a.Range = &ends
			}
			return a
		}
		values := func() cltype.Values { return cltype.Doubles(rapid.SliceOfN(value, 6, 6).Draw(t, "values")) }
		figure := Figure{Title: rapid.String().Draw(t, "title"), X: axis(), Y: axis(), Width: minWidth, Height: minHeight}
		plot := Plot{figure, []Series{{Name: figure.Title, X: new(values()), Y: values(), Style: Style(rapid.IntRange(1, 3).Draw(t, "style"))}}}
		figure.X.Log, figure.Y.Log = false, false
		for _, c := range []Chart{plot, HeatMap{Figure: figure, Rows: 2, Columns: 3, Values: values(), Colors: axis()}} {
			texts(t, c)
			painted(t, c)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	const markup = `"'</text><script>融合 é & ]]>`
	s := line(1, 2)
	s.Name = markup + "3"
	all, file := texts(t, Plot{Figure{Title: markup + "\x00\n0", X: Axis{Label: markup + "1"}, Y: Axis{Label: markup + "2"}}, []Series{s}})
	for _, end := range []string{"\ufffd 0", "1", "2", "3"} {
		if !slices.Contains(all, markup+end) || bytes.Contains(file, []byte("<script")) {
			t.Errorf("%q is not among %q", markup+end, all)
		}
	}
	if _, missing, _ := Raster(Plot{Figure: Figure{Title: "aé\U0010fffdΩЖ"}}); string(missing) != "\U0010fffd" {
		t.Errorf("%q are missing", missing)
	}
}

func TestPointsWithoutAPlaceLeaveCountedGaps(t *testing.T) {
	all, file := texts(t, Plot{Figure{Y: Axis{Log: true}}, []Series{line(1, 2, math.NaN(), 3, 0, -1, 4, 5, math.Inf(1))}})
	if !slices.Contains(all, "Points left out: 2 NaN or infinite, 2 zero or negative on a log scale") {
		t.Error(all)
	}
	if lines, dots := bytes.Count(file, []byte("<polyline")), bytes.Count(file, []byte("<circle")); lines != 2 || dots != 1 {
		t.Errorf("%d lines and %d dots", lines, dots)
	}
}

func TestLegendCountsWhatItHasNoRoomFor(t *testing.T) {
	plot := Plot{Figure: Figure{Width: minWidth, Height: minHeight}}
	for i := range 10 {
		s := line(1, 2)
		s.Name = "a rather long name " + strconv.Itoa(i)
		plot.Series = append(plot.Series, s)
	}
	if all, _ := texts(t, plot); !slices.Contains(all, "and 8 more") {
		t.Error(all)
	}
}

func TestThinningKeepsEachColumnsExtremes(t *testing.T) {
	random, area := rand.New(rand.NewPCG(1, 2)), box{0, 0, 100, 100}
	var xs, ys []float64
	for i := range 50_000 {
		xs, ys = append(xs, float64(i)/500), append(ys, 50+10*random.NormFloat64())
	}
	pen := tracer{lines: newStrokes(area)}
	pen.follow(xs, ys)
	pen.lift()
	kept := pen.lines.lines[0]
	if len(kept) > 400 || !slices.IsSortedFunc(kept, func(a, b point) int { return int(1000 * (a.x - b.x)) }) {
		t.Fatalf("%d points, or out of order", len(kept))
	}
	for column := range slices.Chunk(ys, 500) {
		for _, y := range []float64{column[0], slices.Min(column), slices.Max(column), column[499]} {
			if !slices.ContainsFunc(kept, func(p point) bool { return p.y == y }) {
				t.Fatalf("%g is lost", y)
			}
		}
	}
}

// isMarked tells a series' colour from the greys around it.
func isMarked(c color.NRGBA) bool { return int(c.B)-int(c.R) > 60 }

// A circle, walked in long strides so that nothing can be thinned, and one point far outside it.
func TestCrowdsBecomePixelsAndKeepAnOutlier(t *testing.T) {
	var xs, ys []float64
	for i := range 200_000 {
		xs, ys = append(xs, math.Cos(float64(i)/10)), append(ys, math.Sin(float64(i)/10))
	}
	xs, ys = append(xs, math.NaN(), 3), append(ys, 0, 0)
	for _, style := range []Style{Line, Dots} {
		plot := Plot{Figure{X: Axis{Range: &[2]float64{-4, 4}}}, []Series{{X: new(cltype.Doubles(xs)), Y: cltype.Doubles(ys), Style: style}}}
		if _, file := texts(t, plot); len(file) > 100_000 || !bytes.Contains(file, []byte("<image")) {
			t.Errorf("the SVG has %d bytes", len(file))
		}
		picture, left, right := painted(t, plot), 0, 0
		var runs []int // where marks begin in the row of y = 0
		const middleRow = 279
		for x := 1; x < defaultWidth; x++ {
			marked := func(x int) bool {
				return slices.ContainsFunc([]int{-1, 0, 1}, func(dy int) bool { return isMarked(picture.NRGBAAt(x, middleRow+dy)) })
			}
			if marked(x) && !marked(x-1) {
				runs = append(runs, x)
			}
		}
		if len(runs) == 3 {
			left, right = runs[1]-runs[0], runs[2]-runs[1]
		}
		if left < 200 || right < left-5 || right > left+5 {
			t.Errorf("style %d: marks at %v, not at -1, 1 and 3", style, runs)
		}
	}
}

func TestHeatMapShowsCellsAndKeepsOneNaNInSight(t *testing.T) {
	palette, _ := imageio.Colormap("gray")
	shades := func(h HeatMap, width, height float64) []byte {
		colors, _ := h.survey()
		return h.shades(&colors, box{0, 0, width, height})
	}
	small := HeatMap{Rows: 2, Columns: 2, Values: cltype.Doubles([]float64{1, 100, 0, 10}), Colors: Axis{Log: true}, Upwards: true}
	if got := shades(small, 4, 2); !slices.Equal(got, []byte{255, 255, 127, 127, 0, 0, 254, 254}) {
		t.Error(got)
	}
	large := HeatMap{Rows: 2, Columns: 6, Values: cltype.Doubles([]float64{0, 0, 4, 4, 1, 1, 0, 4, 4, 4, 1, math.NaN()})}
	if got := shades(large, 3, 1); !slices.Equal(got, []byte{64, 254, 255}) {
		t.Error(got)
	}
	large.Colormap, large.Scale = "gray", 10
	picture, count := painted(t, large), 0
	for pixel := range slices.Chunk(picture.Pix, 4) {
		if (color.NRGBA{pixel[0], pixel[1], pixel[2], pixel[3]}) == palette[imageio.Levels] {
			count++
		}
	}
	if count != 100 {
		t.Errorf("the NaN has %d pixels", count)
	}
	decoded, err := png.Decode(bytes.NewReader(imageio.PNG(picture)))
	if err != nil || !bytes.Equal(decoded.(*image.NRGBA).Pix, picture.Pix) {
		t.Errorf("the PNG differs: %v", err)
	}
}

func BenchmarkPlot(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]float64, 10_000_001)
	for i := range noise {
		noise[i] = random.NormFloat64()
	}
	xs, ys := cltype.Doubles(noise[1:]), cltype.Doubles(noise[:len(noise)-1])
	for name, c := range map[string]Chart{
		"short":   Plot{Series: []Series{line(noise[:100]...)}},
		"line":    Plot{Series: []Series{{Y: ys, Style: Line}}},
		"scatter": Plot{Series: []Series{{X: &xs, Y: ys, Style: Dots}}},
		"tangle":  Plot{Series: []Series{{X: &xs, Y: ys, Style: Line}}},
		"heat":    HeatMap{Rows: 2500, Columns: 4000, Values: ys},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				imageio.PNG(painted(b, c))
			}
		})
	}
}
