package formula

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"kiln/internal/cltype"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	numberToken
	nameToken
	holeToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string
	at   int // in the source
	hole int
}

// holeMark stands for an interpolated value in messages.
const holeMark = "${…}"

// tokenPattern has a group for a number, a name and a symbol. A number takes
// all letters that follow it, so that "2x" is refused as a whole.
var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(0[xX]\w*|\.?\d(?:[eE][-+]|[\w.])*)|([A-Za-z_][\w.]*)|` +
		`(===|!==|\*\*|//|<<|>>|<=|>=|==|!=|&&|\|\||\+\+|--|[-+*/%<>&|^~!?:(),]))`)
})

// source is a formula's text, with a mark for each interpolated value.
type source string

// errorAt quotes the text around a place and points at it.
func (s source) errorAt(at int, format string, args ...any) error {
	const context = 60
	oneLine := func(text source) []rune { return []rune(strings.Map(blankControl, string(text))) }
	before, after := oneLine(s[:at]), oneLine(s[at:])
	before, after = before[max(0, len(before)-context):], after[:min(len(after), context)]
	return fmt.Errorf("%w\n  %s%s\n  %*s^", fmt.Errorf(format, args...), string(before), string(after), len(before), "")
}

func blankControl(r rune) rune { return max(r, ' ') }

// lex splits the text between interpolated values into tokens.
func lex(parts []string) (source, []token, error) {
	text := source(strings.Join(parts, holeMark))
	var tokens []token
	end := 0
	for index, rest := range parts {
		if index > 0 {
			tokens = append(tokens, token{holeToken, holeMark, end, index - 1})
			end += len(holeMark)
		}
		end += len(rest)
		for rest = strings.TrimSpace(rest); rest != ""; rest = strings.TrimSpace(rest) {
			at := strings.LastIndex(string(text[:end]), rest)
			match := tokenPattern().FindStringSubmatch(rest)
			if match == nil {
				char, _ := utf8.DecodeRuneInString(rest)
				return text, nil, text.errorAt(at, "unexpected %q%s", char, characterHints[char])
			}
			kind := symbolToken
			if match[1] != "" {
				kind = numberToken
			} else if match[2] != "" {
				kind = nameToken
			}
			tokens = append(tokens, token{kind: kind, text: match[0], at: at})
			rest = rest[len(match[0]):]
		}
	}
	return text, append(tokens, token{at: end}), nil
}

var characterHints = map[rune]string{
	'[': "; a buffer stands for its element i, and slice() shifts it",
	'=': "; compare with ==, and store with expr.into(out)",
}

// Number is a whole number or a floating-point one.
type Number struct {
	// Value is the number, rounded if it is a whole one past 2^53.
	Value float64
	// Magnitude is set in such a number, and is exact.
	Magnitude uint64
	// IsBigInt marks an operand that is an integer by its type, not by chance.
	IsBigInt bool
}

// Type is the number's type as an operand.
func (n Number) Type() Type {
	switch {
	case n.IsBigInt:
		return WholeNumber
	case n.IsWhole():
		return WholeReal
	}
	return Real
}

// Whole returns the number with that sign and magnitude.
func Whole(negative bool, magnitude uint64) Number {
	n := Number{Value: float64(magnitude), IsBigInt: true}
	if magnitude > cltype.MaxSafeInteger {
		n.Magnitude = magnitude
	}
	if negative {
		n.Value = -n.Value
	}
	return n
}

// IsWhole reports whether the number is known to be exactly an integer.
func (n Number) IsWhole() bool {
	return n.Magnitude != 0 || n.Value == math.Trunc(n.Value) && math.Abs(n.Value) <= cltype.MaxSafeInteger
}

// Put stores the number as a t. It fails where a kernel argument would.
func (n Number) Put(dst []byte, t cltype.Scalar) error {
	switch {
	case n.Magnitude == 0 || t.IsFloat():
		return t.PutFloat(dst, n.Value)
	case n.Value > 0:
		return t.PutUint(dst, n.Magnitude)
	case n.Magnitude > 1<<63:
		return t.RangeError(fmt.Sprint("-", n.Magnitude))
	}
	return t.PutInt(dst, -int64(n.Magnitude))
}

var integerSuffixes = map[string]Type{
	"": WholeNumber, "u": Of(cltype.UInt), "l": Of(cltype.Long), "ul": Of(cltype.ULong),
}

// parseNumber reads a literal of OpenCL C, less the octal and hexadecimal floating ones.
func parseNumber(text string) (n Number, t Type, ok bool) {
	text = strings.ToLower(text)
	digits, isHex := strings.CutPrefix(text, "0x")
	if !isHex && strings.ContainsAny(text, ".ef") {
		digits, isFloat := strings.CutSuffix(text, "f")
		value, err := strconv.ParseFloat(digits, 64)
		if t = Fraction; isFloat {
			t = Of(cltype.Float)
		}
		return Number{Value: value}, t, err == nil
	}
	bare, base := strings.TrimRight(digits, "ul"), 10
	if isHex {
		base = 16
	}
	t, known := integerSuffixes[digits[len(bare):]]
	magnitude, err := strconv.ParseUint(bare, base, 64)
	looksOctal := !isHex && len(bare) > 1 && bare[0] == '0'
	return Whole(false, magnitude), t, known && err == nil && !looksOctal
}
