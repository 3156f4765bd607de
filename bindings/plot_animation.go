package bindings

import (
	"errors"
	"fmt"

	"github.com/dop251/goja"

	"kiln/internal/chart"
	"kiln/internal/imageio"
)

// movie is a script's animation.
type movie struct {
	*imageio.Animation
	path  string
	style imageio.Style
}

func (m *plotModule) animation(c call) goja.Value {
	const defaultFPS = 25
	c.atMost(2, "path, options?")
	path, given := m.path(c), c.options(c.Argument(1), "fps", "loop", "colormap", "range", "scale")
	style := c.pictureStyle(given)
	_, err := imageio.Colormap(style.Colormap)
	c.check(errors.Join(err, imageio.CheckRange("range", style.Range)))
	playback := imageio.Playback{FPS: option(given, "fps", c.number, defaultFPS), Loop: option(given, "loop", c.boolean, true)}
	a, err := imageio.NewAnimation(path, playback, func(start []byte) (imageio.GrowingFile, error) { return m.Files.Begin(path, start) })
	c.checkFile(path, err)
	return m.wrap(lazily(&m.animations, m.animationClass), &movie{a, path, style})
}

func (m *plotModule) animationClass() *class {
	class := newClass(m.engine, classSpec[*movie]{
		name: "Animation",
		properties: []property[*movie]{
			{"path", func(a *movie) any { return a.path }},
			{"frames", func(a *movie) any { return a.Frames }},
		},
		methods: map[string]func(*movie, call) goja.Value{
			"add": func(a *movie, c call) goja.Value {
				c.atMost(1, "picture")
				c.checkFile(a.path, a.AddPixels(c.pixels(c.Argument(0)), a.style))
				return c.This
			},
			"addPlot": func(a *movie, c call) goja.Value {
				c.atMost(1, "options")
				return m.addChart(c, a, c.plot(c.Argument(0), chart.Line))
			},
			"addHeatmap": func(a *movie, c call) goja.Value {
				c.atMost(2, "matrix, options?")
				defaults := chart.HeatMap{Colormap: a.style.Colormap, Colors: chart.Axis{Range: a.style.Range}, Scale: float64(a.style.Scale)}
				return m.addChart(c, a, c.heatMap(c.Argument(0), c.Argument(1), defaults))
			},
			"close": func(a *movie, c call) goja.Value {
				c.atMost(0, "")
				c.checkFile(a.path, a.close())
				return goja.Undefined()
			},
		},
		describe: func(a *movie) string { return fmt.Sprintf("Animation(%q, frames: %d)", a.path, a.Frames) },
	})
	m.throw(class.prototype.SetSymbol(m.dispose, m.function("close", func(c call) goja.Value {
		// Throwing would hide the error that came before the first frame.
		a := receiver[*movie](c, class.name)
		if err := a.close(); errors.Is(err, errNoFrames) {
			_, _ = fmt.Fprintf(m.Stderr, "kiln: %s: %v\n", a.path, err)
		} else {
			c.checkFile(a.path, err)
		}
		return goja.Undefined()
	})))
	return class
}

var errNoFrames = errors.New("no frame was added, so nothing was saved")

func (a *movie) close() error {
	if !a.Closed && a.Frames == 0 {
		return errors.Join(errNoFrames, a.Close())
	}
	return a.Close()
}

func (m *plotModule) addChart(c call, a *movie, drawing chart.Chart) goja.Value {
	if h, isMap := drawing.(chart.HeatMap); isMap {
		h.Like = a.Size()
		drawing = h
	}
	picture, missing, err := chart.Raster(drawing)
	c.checkFile(a.path, err)
	m.warnOfBoxes(a.path, missing)
	c.checkFile(a.path, a.Add(picture))
	return c.This
}
