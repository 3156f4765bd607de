package inspect

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

const (
	lineWidth = 80
	indent    = "  "
	// gridItemWidth is the widest item that is laid out in columns.
	gridItemWidth = 24
)

// style is the parameter of a terminal's "select graphic rendition" sequence.
type style string

const (
	bold    style = "1"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
	grey    style = "90"
)

func (p *printer) paint(with style, text string) string {
	if !p.color {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

// width returns the columns that text takes on a terminal.
func width(text string) int {
	total := 0
	for text != "" {
		var plain string
		plain, text, _ = strings.Cut(text, "\x1b[")
		total += runewidth.StringWidth(plain)
		_, text, _ = strings.Cut(text, "m")
	}
	return total
}

func isMultiline(text string) bool { return strings.Contains(text, "\n") }

// enclose puts items between brackets: on one line if they fit, else in a grid or one to a line.
func (p *printer) enclose(prefix, opening string, items []string, closing string) string {
	if prefix != "" {
		prefix += " "
	}
	if len(items) == 0 {
		return prefix + opening + closing
	}
	room := lineWidth - len(indent)*len(p.parents)
	if !slices.ContainsFunc(items, isMultiline) {
		if line := prefix + opening + " " + strings.Join(items, ", ") + " " + closing; width(line) <= room {
			return line
		}
		if opening == "[" {
			items = grid(items, room)
		}
	}
	body := strings.ReplaceAll(strings.Join(items, ",\n"), "\n", "\n"+indent)
	return prefix + opening + "\n" + indent + body + "\n" + closing
}

// grid joins short items into rows of aligned columns.
func grid(items []string, room int) []string {
	var tail []string
	if last := len(items) - 1; strings.HasPrefix(items[last], "... ") {
		items, tail = items[:last], items[last:]
	}
	widest := 0
	for _, item := range items {
		widest = max(widest, width(item))
	}
	columns := 1
	if widest <= gridItemWidth {
		columns = max(room/(widest+len(", ")), 1)
	}
	var rows []string
	for row := range slices.Chunk(items, columns) {
		for i := 0; columns > 1 && i < len(row); i++ {
			row[i] = strings.Repeat(" ", widest-width(row[i])) + row[i]
		}
		rows = append(rows, strings.Join(row, ", "))
	}
	return append(rows, tail...)
}

// quote writes a string as JavaScript source, with no control character left to act on a terminal.
func quote(text string) string {
	mark := '\''
	if strings.ContainsRune(text, '\'') && !strings.ContainsRune(text, '"') {
		mark = '"'
	}
	var out strings.Builder
	out.WriteRune(mark)
	for _, r := range text {
		switch {
		case r == mark || r == '\\':
			out.WriteString(`\` + string(r))
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteString(`\t`)
		case r == '\r':
			out.WriteString(`\r`)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02X`, r)
		default:
			out.WriteRune(r)
		}
	}
	out.WriteRune(mark)
	return out.String()
}

// IsNamePart reports whether r may be part of a JavaScript identifier.
func IsNamePart(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

// IsIdentifier reports whether name can follow a dot.
func IsIdentifier(name string) bool {
	for i, r := range name {
		if !IsNamePart(r) || i == 0 && unicode.IsDigit(r) {
			return false
		}
	}
	return name != ""
}
