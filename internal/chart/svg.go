package chart

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"image"
	"image/color"
	"math"
	"strconv"

	"kiln/internal/imageio"
)

// SVG returns an svg element, which is a whole file and can also stand in a web page.
func SVG(c Chart) ([]byte, error) {
	var s svg
	err := c.draw(func(width, height int) canvas {
		s.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
			`font-family="Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif">`+"\n", width, height)
		return &s
	})
	s.printf("</svg>\n")
	return s.Bytes(), err
}

type svg struct{ bytes.Buffer }

func (s *svg) printf(format string, args ...any) { _, _ = fmt.Fprintf(s, format, args...) }

// Hex writes a colour as CSS does.
func Hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func (p paint) as(property string) string {
	attributes := fmt.Sprintf(`%s="%s"`, property, Hex(p.color))
	if p.class != "" {
		attributes += ` class="` + p.class + `"`
	}
	return attributes
}

// short keeps the digits of a coordinate that can be seen.
func short(value float64) string { return strconv.FormatFloat(math.Round(100*value)/100, 'f', -1, 64) }

func (s *svg) fill(area box, p paint) {
	s.printf(`<rect x="%s" y="%s" width="%s" height="%s" %s/>`+"\n",
		short(area.left), short(area.top), short(area.width()), short(area.height()), p.as("fill"))
}

func (s *svg) stroke(lines [][]point, width float64, p paint) {
	s.printf(`<g fill="none" %s stroke-width="%s" stroke-linecap="round" stroke-linejoin="round">`+"\n", p.as("stroke"), short(width))
	for _, line := range lines {
		s.WriteString(`<polyline points="`)
		for i, at := range line {
			if i > 0 {
				s.WriteByte(' ')
			}
			s.WriteString(short(at.x) + "," + short(at.y))
		}
		s.WriteString("\"/>\n")
	}
	s.WriteString("</g>\n")
}

func (s *svg) dots(centres []point, tips []string, radius float64, p paint) {
	s.printf("<g %s>\n", p.as("fill"))
	for i, at := range centres {
		s.printf(`<circle cx="%s" cy="%s" r="%s"`, short(at.x), short(at.y), short(radius))
		if tips == nil {
			s.WriteString("/>\n")
		} else {
			s.printf(">%s</circle>\n", tip(tips[i]))
		}
	}
	s.WriteString("</g>\n")
}

func tip(text string) string { return "<title>" + html.EscapeString(legible(text)) + "</title>" }

func (s *svg) text(l label) {
	x, y := short(l.at.x), short(l.baseline())
	s.printf(`<text x="%s" y="%s" font-size="%s" text-anchor="%s" %s`, x, y, short(l.size),
		map[anchor]string{start: "start", middle: "middle", end: "end"}[l.anchor], l.paint.as("fill"))
	if l.upright {
		s.printf(` transform="rotate(-90 %s %s)"`, x, short(l.at.y))
	}
	s.WriteString(">" + html.EscapeString(l.text))
	if l.uncut != "" {
		s.WriteString(tip(l.uncut))
	}
	s.WriteString("</text>\n")
}

func (s *svg) picture(corner point, pixels *image.NRGBA) {
	s.printf(`<image x="%s" y="%s" width="%d" height="%d" href="data:image/png;base64,%s"/>`+"\n",
		short(corner.x), short(corner.y), pixels.Rect.Dx(), pixels.Rect.Dy(), base64.StdEncoding.EncodeToString(imageio.PNG(pixels)))
}
