package table

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"kiln/internal/cltype"
)

// notation is how a file writes its numbers.
type notation struct {
	// mark is the decimal mark, or 0 if the start of the file does not show it.
	mark byte
	// grouped says that the other mark is known to set thousands apart.
	grouped bool
	// spaced says that a plain space may do so too, since it is unlikely to stand between two numbers.
	spaced bool
}

// spelling is a number in any notation, taken apart.
type spelling struct {
	// plain has a decimal point and no groups. It is empty if the cell is no number.
	plain string
	// mark is the decimal mark that the cell has or, by its groups, implies.
	mark byte
	// grouped says that a point or comma sets thousands apart. If doubtful, as in 1,234, mark may do that instead.
	grouped, doubtful bool
}

// respell maps what typesetting and Fortran write to the usual signs, and each kind of gap between thousands to _.
func respell(r rune) rune {
	switch r {
	case '\u2212':
		return '-'
	case 'D', 'd':
		return 'e'
	case ' ', '\u00a0', '\u2009', '\u202f', '\'', '\u2019':
		return '_'
	case '_':
		return '?'
	}
	return r
}

func spellingOf(cell string) spelling {
	text := strings.Map(respell, cell)
	sign := text[:len(text)-len(strings.TrimLeft(text, "+-"))]
	whole, rest := text[len(sign):], ""
	if at := strings.IndexAny(whole, "eE"); at >= 0 {
		whole, rest = whole[:at], whole[at:]
	}
	var s spelling
	if at := strings.LastIndexAny(whole, ".,"); at >= 0 && strings.IndexByte(whole, whole[at]) == at {
		s.mark, s.doubtful = whole[at], rest == "" && inThousands(whole, whole[at])
		whole, rest = whole[:at], "."+whole[at+1:]+rest
	}
	if at := strings.IndexAny(whole, ".,_"); at >= 0 {
		gap := whole[at]
		if gap == s.mark || !inThousands(whole, gap) {
			return spelling{}
		}
		if whole, s.grouped = strings.ReplaceAll(whole, string(gap), ""), gap != '_'; s.grouped {
			s.mark = '.' + ',' - gap
		}
	}
	s.plain = sign + whole + rest
	if _, length := scan(bytesOf(s.plain), '.'); length < len(s.plain) {
		return spelling{}
	}
	return s
}

// inThousands reports whether text is groups of three digits after a first of up to three.
func inThousands(text string, gap byte) bool {
	for i := range len(text) {
		if isGap := (len(text)-i)%4 == 0; isGap && text[i] != gap || !isGap && text[i]-'0' > 9 {
			return false
		}
	}
	return len(text) > 4 && text[0] != '0' && text[0] != gap
}

// errNotation is wrapped by the error for a number that may mean two things.
var errNotation = errors.New(`write decimal: "." or decimal: ","`)

// plain returns a cell as scan reads it.
func (n notation) plain(cell string) (string, error) {
	switch s := spellingOf(cell); {
	case s.plain == "" || !n.spaced && strings.Contains(cell, " "):
		return "", errNoNumber
	case s.mark == 0 || s.mark == n.mark || n.mark == 0 && !s.doubtful:
		return s.plain, nil
	case s.doubtful && n.grouped:
		return strings.Replace(s.plain, ".", "", 1), nil
	case s.doubtful:
		return "", fmt.Errorf("the %q in %q may mark decimals or thousands; %w", string(s.mark), cell, errNotation)
	default:
		return "", fmt.Errorf("%.40q has the decimal mark %q, but the table's is %q; if all its numbers have the same, %w",
			cell, string(s.mark), string(n.mark), errNotation)
	}
}

// converter turns cells into elements.
type converter struct {
	notation
	scalar  cltype.Scalar
	missing *float64
	exact   bool
}

func (c *converter) convert(dst []byte, cell string) error {
	if number, length := scan(bytesOf(cell), c.mark); length > 0 && length == len(cell) {
		return c.store(dst, number, bytesOf(cell))
	}
	if trimmed := strings.TrimSpace(cell); len(trimmed) < len(cell) {
		return c.convert(dst, trimmed)
	}
	if value, ok := nonFinite(cell); ok {
		return c.scalar.PutFloat(dst, value)
	}
	switch {
	case !isMissing(cell):
	case c.missing != nil:
		return c.scalar.PutFloat(dst, *c.missing)
	case c.scalar.IsFloat():
		return c.scalar.PutFloat(dst, math.NaN())
	default:
		return fmt.Errorf("the cell has no value, and %s has no NaN; say what stands for it, as in missing: 0", c.scalar)
	}
	plain, err := c.plain(cell)
	if err != nil {
		return err
	}
	number, _ := scan(bytesOf(plain), '.')
	return c.store(dst, number, bytesOf(plain))
}

func (c *converter) store(dst []byte, number decimal, text []byte) error {
	if number.exponent == 0 && number.digits > 1<<53 && c.exact && wouldRound(text) {
		return fmt.Errorf(`a double would round %s; write type: "long" or "ulong" to keep it, or type: "double" to round it`, text)
	}
	return number.store(dst, c.scalar, text)
}

// wouldRound reports whether text is a 64-bit integer, such as an identifier or a time in nanoseconds, that no double equals.
func wouldRound(text []byte) bool {
	whole, err := strconv.ParseUint(string(bytes.TrimLeft(text, "+-")), 10, 64)
	return err == nil && bits.Len64(whole)-bits.TrailingZeros64(whole) > 53
}

func oneOf(cell string, words ...string) bool {
	for _, word := range words {
		if strings.EqualFold(cell, word) {
			return true
		}
	}
	return false
}

// isMissing is false for sodium.
func isMissing(cell string) bool { return oneOf(cell, "", "NA", "N/A", "#N/A", "null") && cell != "Na" }

func nonFinite(cell string) (value float64, ok bool) {
	switch {
	case oneOf(cell, "nan", "+nan", "-nan"):
		return math.NaN(), true
	case oneOf(cell, "inf", "+inf", "infinity", "+infinity"):
		return math.Inf(1), true
	}
	return math.Inf(-1), oneOf(cell, "-inf", "-infinity")
}

// kind is what a cell holds.
type kind uint8

const (
	absent kind = iota
	number
	// figure is digits that are no number, such as a date or a price, or a spreadsheet's error. It is seldom a name.
	figure
	word
)

func kindOf(cell string) kind {
	cell = strings.TrimSpace(cell)
	if _, length := scan(bytesOf(cell), '.'); length > 0 && length == len(cell) {
		return number
	}
	switch _, special := nonFinite(cell); {
	case isMissing(cell):
		return absent
	case cell[0] == guard:
		return word
	case special || spellingOf(cell).plain != "":
		return number
	case cell[0] == '#' && strings.ContainsAny(cell[len(cell)-1:], "!?") && cell == strings.ToUpper(cell),
		strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, unicode.IsLetter) && !strings.ContainsAny(cell, "[#"):
		return figure
	}
	return word
}

// bytesOf shares the string's memory, so nothing may write to the result.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// withPoint returns a plain number as strconv reads it. The result may share text's memory.
func withPoint(text []byte) string {
	if bytes.IndexByte(text, ',') >= 0 {
		return strings.Replace(string(text), ",", ".", 1)
	}
	return unsafe.String(unsafe.SliceData(text), len(text))
}
