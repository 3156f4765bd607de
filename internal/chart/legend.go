package chart

import "fmt"

// legend names the series in rows above the area, where it hides nothing.
type legend struct {
	*layout
	rows [][]legendEntry
}

type legendEntry struct {
	name  label
	style Style
	paint paint
	width float64
}

const swatchWidth = 22

func newLegend(l *layout, all []Series) legend {
	key := legend{layout: l}
	rowWidth, mostRows := l.width-2*l.units(margin), max(1, int(l.height/3/l.units(lineHeight)))
	entry := func(text string, style Style, p paint) legendEntry {
		beside := l.units(swatchWidth + gap + margin)
		name := label{text: text, size: l.units(textSize), paint: ink}.within(rowWidth - beside)
		return legendEntry{name, style, p, beside + textLength(name.text, name.size)}
	}
	used := rowWidth
	for i, s := range all {
		if s.Name == "" {
			continue
		}
		e := entry(s.Name, s.Style, s.paint(i))
		if used += e.width; used > rowWidth {
			if len(key.rows) == mostRows {
				key.rows = append(key.rows, []legendEntry{entry(fmt.Sprintf("and %d more", len(all)-i), 0, ink)})
				break
			}
			key.rows, used = append(key.rows, nil), e.width
		}
		key.rows[len(key.rows)-1] = append(key.rows[len(key.rows)-1], e)
	}
	return key
}

func (key legend) height() float64 { return float64(len(key.rows)) * key.units(lineHeight) }

func (key legend) draw(c canvas) {
	y := key.area.top - key.height() + key.units(lineHeight/2-gap+2)
	for _, row := range key.rows {
		width := -key.units(margin)
		for _, e := range row {
			width += e.width
		}
		x := min(key.area.centre().x-width/2, key.width-key.units(margin)-width)
		for _, e := range row {
			swatch := key.units(swatchWidth)
			if e.style&Line != 0 {
				c.stroke([][]point{{{x, y}, {x + swatch, y}}}, 1.5*lineWidth*key.unit, e.paint)
			}
			if e.style&Dots != 0 {
				c.dots([]point{{x + swatch/2, y}}, nil, 1.2*dotRadius*key.unit, e.paint)
			}
			e.name.at = point{x + swatch + key.units(gap-2), y}
			c.text(e.name)
			x += e.width
		}
		y += key.units(lineHeight)
	}
}
