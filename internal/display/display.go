// Package display spells figures and users' text for a terminal.
package display

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Figure writes a positive number to four significant digits, without an exponent.
func Figure(value float64) string {
	const mostDecimals = 9
	decimals := 3 - int(math.Floor(math.Log10(max(value, 1e-9))))
	return strconv.FormatFloat(value, 'f', min(max(decimals, 0), mostDecimals), 64)
}

// InUnit scales nanoseconds to the largest unit that leaves at least 1.
func InUnit(nanoseconds float64) (float64, string) {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if nanoseconds < 999.95 {
			return nanoseconds, unit
		}
		nanoseconds /= 1000
	}
	return nanoseconds, "s"
}

// Duration writes nanoseconds with their unit.
func Duration(nanoseconds float64) string {
	value, unit := InUnit(nanoseconds)
	return Figure(value) + " " + unit
}

// Printable spells out the characters of text that would move or restyle a terminal's cursor.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// Bytes writes an amount of memory with its unit.
func Bytes(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for bytes >= 1024 && len(units) > 1 {
		bytes, units = bytes/1024, units[1:]
	}
	return fmt.Sprintf("%.4g %s", bytes, units[0])
}

// Size spells a size as in "16x8".
func Size(size []int) string {
	parts := make([]string, len(size))
	for i, n := range size {
		parts[i] = strconv.Itoa(n)
	}
	return strings.Join(parts, "x")
}
