package bindings

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"

	"github.com/dop251/goja"

	"kiln/internal/chart"
	"kiln/internal/cltype"
	"kiln/internal/files"
	"kiln/internal/spell"
)

// plotModule is kiln/plot.
type plotModule struct {
	ioModule
	animations *class
	warned     map[rune]bool
}

func (m *plotModule) exports() *goja.Object {
	m.warned = map[rune]bool{}
	return m.define(m.rt.NewObject(), functions{
		"plot": func(c call) goja.Value {
			c.atMost(2, "path, options")
			return m.saveChart(c, m.path(c), c.plot(c.Argument(1), chart.Line))
		},
		"scatter": func(c call) goja.Value {
			c.atMost(2, "path, options")
			return m.saveChart(c, m.path(c), c.plot(c.Argument(1), chart.Dots))
		},
		"heatmap": func(c call) goja.Value {
			c.atMost(3, "path, matrix, options?")
			return m.saveChart(c, m.path(c), c.heatMap(c.Argument(1), c.Argument(2), chart.HeatMap{}))
		},
		"animation": m.animation,
	})
}

func (m *plotModule) saveChart(c call, path string, drawing chart.Chart) goja.Value {
	file, missing, err := chart.Encode(path, drawing)
	c.checkFile(path, err)
	m.warnOfBoxes(path, missing)
	return m.save(c, path, files.Bytes(file))
}

// warnOfBoxes tells once of each character that no font has. Throwing would lose the picture.
func (m *plotModule) warnOfBoxes(path string, missing []rune) {
	if missing = slices.DeleteFunc(missing, func(r rune) bool { return m.warned[r] }); len(missing) == 0 {
		return
	}
	for _, r := range missing {
		m.warned[r] = true
	}
	_, _ = fmt.Fprintf(m.Stderr, "kiln: %s shows boxes for %.40q, which no installed font has; install one that does, or save as SVG\n", path, string(missing))
}

func figureOptions(more ...string) []string {
	return append(more, "title", "xlabel", "ylabel", "xrange", "yrange", "width", "height")
}

func (c call) figure(given options) chart.Figure {
	axis := func(name string) chart.Axis {
		return chart.Axis{Label: option(given, name+"label", c.text, ""), Range: option(given, name+"range", c.interval, nil)}
	}
	return chart.Figure{
		Title: option(given, "title", c.text, ""), X: axis("x"), Y: axis("y"),
		Width: option(given, "width", c.positiveCount, 0), Height: option(given, "height", c.positiveCount, 0),
	}
}

func (c call) positiveCount(what string, v goja.Value) int {
	n, ok := toCount(v)
	c.expect(ok && n > 0, what, "a whole number from 1 up", v)
	return n
}

// oneOf reads a word as its index among the known ones.
func (c call) oneOf(known ...string) func(what string, v goja.Value) int {
	return func(what string, v goja.Value) int {
		index := slices.Index(known, c.text(what, v))
		if index < 0 {
			c.check(typeError{spell.Unknown(what, v.String(), known)})
		}
		return index
	}
}

func (c call) plotStyle(what string, v goja.Value) chart.Style {
	return []chart.Style{chart.Line, chart.Dots, chart.Line | chart.Dots}[c.oneOf("line", "scatter", "both")(what, v)]
}

func (c call) color(what string, v goja.Value) color.NRGBA {
	text := c.text(what, v)
	c.expect(len(text) == len("#rrggbb") && text[0] == '#', what, `a string such as "#2f7ed8"`, v)
	hex, err := strconv.ParseUint(text[1:], 16, 32)
	c.expect(err == nil, what, `a string such as "#2f7ed8"`, v)
	return chart.RGB(uint32(hex))
}

func (c call) plot(v goja.Value, style chart.Style) chart.Plot {
	c.expect(asRecord(v) != nil, "the options", "an object such as {x, y}", v)
	given := c.options(v, figureOptions("x", "y", "names", "log", "style", "color")...)
	p := chart.Plot{Figure: c.figure(given)}
	if log := given["log"]; isBoolean(log) {
		p.Y.Log = log.ToBoolean()
	} else if log != nil {
		c.expect(slices.Contains([]string{"x", "y", "xy"}, log.String()), "log", `true, false, "x", "y" or "xy"`, log)
		p.X.Log, p.Y.Log = log.String() != "y", log.String() != "x"
	}
	shared := c.seriesLike(chart.Series{Style: style}, given, "x")
	if asRecord(given["y"]) == nil {
		p.Series = c.seriesInColumns(shared, orUndefined(given["y"]), given["names"])
		return p
	}
	if given["names"] != nil {
		c.fail("names is for the columns of a matrix; the keys of y name these series")
	}
	names, values := c.fields("y", given["y"])
	for i, name := range names {
		s, y, what := shared, values[i], fmt.Sprintf("%.80q", name)
		if asRecord(y) != nil {
			own := c.options(y, "x", "y", "style", "color")
			s, y = c.seriesLike(shared, own, "the x of "+what), orUndefined(own["y"])
		}
		s.Name, s.Y = name, c.vector("the y of "+what, y)
		p.Series = append(p.Series, s)
	}
	return p
}

// seriesLike returns a series with the options that are given in place of its own.
func (c call) seriesLike(s chart.Series, given options, xName string) chart.Series {
	s.Style, s.Color = option(given, "style", c.plotStyle, s.Style), option(given, "color", c.color, s.Color)
	if given["x"] != nil {
		s.X = new(c.vector(xName, given["x"]))
	}
	return s
}

// seriesInColumns makes a series of each column of a matrix, or one of a vector.
func (c call) seriesInColumns(like chart.Series, y, names goja.Value) (all []chart.Series) {
	if list, _ := asList(y); list != nil {
		// In an array of rows these would be read across, which is rarely what is meant.
		first, isObject := itemOf(list, 0).(*goja.Object)
		if isObject && (plainWrapper(first) != nil || typedArrayScalar(first) != cltype.None) {
			c.fail("y is an array of buffers or typed arrays; give several series by name, as in {y: {a, b}}")
		}
	}
	values, shape := c.plotted("y", y)
	count := 1
	if len(shape) == 2 && (shape[0] != 1 || names != nil) {
		count = shape[1]
	} else if !isVector(shape) {
		c.fail("y has shape %v, but must be a vector, or a matrix with a column for each series", shape)
	}
	if count > chart.MaxSeries {
		c.fail("y has %d columns, past the limit of %d series; if its rows are the series, give y.permute(1, 0)", count, chart.MaxSeries)
	}
	for i := range count {
		s := like
		if s.Y = values; count > 1 {
			s.Name, s.Y.Count, s.Y.Step = "column "+strconv.Itoa(i), shape[0], count
			s.Y.Data = values.Data[min(i*values.Scalar.Size(), len(values.Data)):]
		}
		all = append(all, s)
	}
	if names != nil {
		given := c.list("names", names, chart.MaxSeries)
		if len(given) != count {
			c.fail("there are %d names for %d columns", len(given), count)
		}
		for i, name := range given {
			all[i].Name = c.text("each name", name)
		}
	}
	return all
}

// heatMap takes the colours of defaults unless the options give others.
func (c call) heatMap(matrix, v goja.Value, defaults chart.HeatMap) chart.HeatMap {
	given := c.options(v, figureOptions("colormap", "range", "log", "label", "scale", "origin")...)
	h := chart.HeatMap{
		Figure: c.figure(given), Colormap: option(given, "colormap", c.text, defaults.Colormap),
		Colors: chart.Axis{
			Label: option(given, "label", c.text, ""), Log: option(given, "log", c.boolean, false),
			Range: option(given, "range", c.interval, defaults.Colors.Range),
		},
		Scale: option(given, "scale", c.number, defaults.Scale), Upwards: option(given, "origin", c.oneOf("top", "bottom"), 0) == 1,
	}
	c.expect(given["scale"] == nil || h.Scale > 0, "scale", "above 0", given["scale"])
	values, shape := c.plotted("the matrix", matrix)
	if len(shape) != 2 {
		c.fail("a heat map shows [rows, columns], but the shape is %v (see reshape and slice)", shape)
	}
	h.Values, h.Rows, h.Columns = values, shape[0], shape[1]
	return h
}
