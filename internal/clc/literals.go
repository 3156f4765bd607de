package clc

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// literal reads a number, a character or one of the constants that every compiler defines. It is nil for anything else.
func literal(text string) *Expr {
	switch {
	case isIdentifier(text):
		return constantNamed(text)
	case text[0] == '\'':
		if len(text) == 3 {
			return &Expr{Type: Int, Value: int64(text[1]), Exact: true}
		}
		return &Expr{Type: Int}
	}
	text = strings.ToLower(text)
	hex := strings.HasPrefix(text, "0x")
	if hex && strings.Contains(text, "p") || !hex && strings.ContainsAny(text, ".e") {
		digits := strings.TrimRight(text, "fh")
		value, err := strconv.ParseFloat(digits, 64)
		return &Expr{Type: map[string]*Type{"": Double, "f": Float, "h": Half}[text[len(digits):]], Real: value, Exact: err == nil}
	}
	digits := strings.TrimRight(text, "ul")
	n, err := strconv.ParseUint(digits, 0, 64)
	suffix := text[len(digits):]
	if err != nil || strings.Count(suffix, "l") > 1 {
		return nil
	}
	long, unsigned, decimal := strings.Contains(suffix, "l"), strings.Contains(suffix, "u"), text[0] != '0'
	e := &Expr{Type: Ulong, Value: int64(n), Exact: n <= math.MaxInt64}
	switch {
	case !long && !unsigned && n <= math.MaxInt32:
		e.Type = Int
	case !long && (unsigned || !decimal) && n <= math.MaxUint32:
		e.Type = Uint
	case !unsigned && n <= math.MaxInt64:
		e.Type = Long
	}
	return e
}

// isConstant reports whether every compiler defines a name as a constant.
func isConstant(name string) bool {
	return name != "true" && name != "false" && constantNamed(name) != nil
}

func constantNamed(name string) *Expr {
	exactly := func(t *Type, n int64) *Expr { return &Expr{Type: t, Value: n, Exact: true} }
	family, rest, _ := strings.Cut(name, "_")
	among := func(name, list string) bool { return slices.Contains(strings.Fields(list), name) }
	real := map[string]*Type{"FLT": Float, "DBL": Double}[family]
	switch {
	case name == "true":
		return exactly(Int, 1)
	case name == "false", name == "NULL":
		return exactly(Int, 0)
	case name == "INT_MAX":
		return exactly(Int, math.MaxInt32)
	case name == "INT_MIN":
		return exactly(Int, math.MinInt32)
	case among(name, "MAXFLOAT HUGE_VALF INFINITY NAN"):
		return &Expr{Type: Float}
	case real != nil && among(rest, "MAX MIN EPSILON"):
		return &Expr{Type: real}
	case family == "M" && among(strings.TrimSuffix(rest, "_F"), "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2"):
		if strings.HasSuffix(rest, "_F") {
			return &Expr{Type: Float}
		}
		return &Expr{Type: Double}
	case name == "HUGE_VAL":
		return &Expr{Type: Double}
	case name == "UINT_MAX":
		return &Expr{Type: Uint}
	case among(name, "LONG_MAX LONG_MIN"):
		return &Expr{Type: Long}
	case name == "ULONG_MAX":
		return &Expr{Type: Ulong}
	case among(name, "CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX"),
		real != nil && among(rest, "DIG MANT_DIG MAX_EXP MIN_EXP MAX_10_EXP MIN_10_EXP"),
		family == "CLK", strings.HasPrefix(name, "memory_order_"), strings.HasPrefix(name, "memory_scope_"):
		return &Expr{Type: Int}
	}
	return nil
}
