package chart

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// anchor is the part of a text that lies at its point, in halves of its length.
type anchor int

const (
	start anchor = iota
	middle
	end
)

// label is one line of text, centred on its point from top to bottom.
type label struct {
	text    string
	at      point
	size    float64
	anchor  anchor
	upright bool // read from the bottom up
	paint   paint
	uncut   string // the whole text, if it did not fit
}

func (l label) baseline() float64 { return l.at.y + 0.36*l.size }

// legible replaces what one line of XML cannot hold.
func legible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r) && unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || r == 0xfffe || r == 0xffff:
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// within makes a user's text legible, and shrinks and then cuts it to a length.
func (l label) within(length float64) label {
	const smallest, mostRunes = 0.75, 1000
	whole := legible(l.text)
	l.text = whole
	runes := []rune(whole)
	if len(runes) > mostRunes {
		runes = runes[:mostRunes]
	} else if needed := textLength(whole, l.size); needed*smallest <= length {
		l.size *= min(1, length/max(needed, 1))
		return l
	}
	l.size *= smallest
	kept := 0
	for used := textLength("…", l.size); kept < len(runes); kept++ {
		if used += textLength(string(runes[kept]), l.size); used > length {
			break
		}
	}
	l.text, l.uncut = string(runes[:kept])+"…", whole
	return l
}

// textLength allows for the wider fonts that a browser may choose.
func textLength(text string, size float64) (length float64) {
	const allowance = 1.16
	for _, r := range norm.NFC.String(text) {
		length += builtinAdvance(r)
	}
	return length * size * allowance
}
