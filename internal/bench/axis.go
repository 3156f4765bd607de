package bench

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"kiln/internal/spell"
)

// Axis is a parameter that a benchmark is repeated over.
type Axis struct {
	Name   string
	Values []Value
}

// Value is one setting of an axis.
type Value struct {
	// Label stands for the value in results and on the command line.
	Label string
	// Data is a float64, *big.Int, []int, string or bool, or nil for anything else.
	Data any
	// Declared is the script's own value. It is nil for one from the command line.
	Declared any
}

// NewValue labels a float64, *big.Int, []int, string or bool.
func NewValue(data any) Value {
	value := Value{Label: fmt.Sprint(data), Data: data}
	switch data := data.(type) {
	case float64:
		if data == math.Trunc(data) && math.Abs(data) < 1e21 {
			value.Label = strconv.FormatFloat(data, 'f', 0, 64)
		}
	case []int:
		value.Label = strings.ReplaceAll(strings.Trim(value.Label, "[]"), " ", "x")
	}
	return value
}

func (a Axis) labels() []string {
	labels := make([]string, len(a.Values))
	for i, value := range a.Values {
		labels[i] = value.Label
	}
	return labels
}

func (a Axis) check() error {
	if err := checkLabels("axis", []string{a.Name}); err != nil {
		return err
	}
	if len(a.Values) == 0 {
		return fmt.Errorf("axis %q has no values", a.Name)
	}
	if err := checkLabels("the value", a.labels()); err != nil {
		return fmt.Errorf("axis %q: %w", a.Name, err)
	}
	return nil
}

// Override replaces the values of every axis with its name.
type Override struct {
	Name  string
	Texts []string
}

// ParseOverride reads NAME=VALUE,VALUE.
func ParseOverride(text string) (Override, error) {
	name, list, _ := strings.Cut(text, "=")
	override := Override{Name: strings.TrimSpace(name)}
	for item := range strings.SplitSeq(list, ",") {
		override.Texts = append(override.Texts, strings.TrimSpace(item))
	}
	if override.Name == "" || slices.Contains(override.Texts, "") {
		return Override{}, errors.New("an axis is written as NAME=VALUE,VALUE, such as n=1000,2^20")
	}
	return override, nil
}

// with returns the axis with other values.
func (a Axis) with(texts []string) (Axis, error) {
	changed := Axis{Name: a.Name}
	for _, text := range texts {
		value, err := a.parse(text)
		if err != nil {
			return Axis{}, err
		}
		changed.Values = append(changed.Values, value)
	}
	return changed, changed.check()
}

// parse reads text as a declared value, or else as a new one of a type that the axis has.
func (a Axis) parse(text string) (Value, error) {
	if i := slices.IndexFunc(a.Values, func(v Value) bool { return v.Label == text }); i >= 0 {
		return a.Values[i], nil
	}
	if number, ok := ParseNumber(text); ok && has[float64](a) {
		return NewValue(number), nil
	}
	if integer, ok := new(big.Int).SetString(text, 10); ok && has[*big.Int](a) {
		return NewValue(integer), nil
	}
	if sizes, ok := ParseSizes(text); ok && has[[]int](a) {
		return NewValue(sizes), nil
	}
	switch {
	case has[bool](a) && (text == "true" || text == "false"):
		return NewValue(text == "true"), nil
	case has[string](a):
		return NewValue(text), nil
	case has[float64](a):
		return Value{}, fmt.Errorf("axis %q takes numbers such as 1000, 1e6 or 2^20, not %.40q", a.Name, text)
	case has[[]int](a):
		return Value{}, fmt.Errorf("axis %q takes sizes such as 16x16, not %.40q", a.Name, text)
	}
	return Value{}, spell.Unknown(fmt.Sprintf("value of axis %q,", a.Name), text, a.labels())
}

func has[T any](a Axis) bool {
	return slices.ContainsFunc(a.Values, func(v Value) bool {
		_, ok := v.Data.(T)
		return ok
	})
}

// ParseNumber reads a finite decimal number or a power such as 2^20.
func ParseNumber(text string) (float64, bool) {
	baseText, exponentText, isPower := strings.Cut(text, "^")
	number, err := strconv.ParseFloat(baseText, 64)
	if err == nil && isPower {
		var exponent int
		exponent, err = strconv.Atoi(exponentText)
		number = math.Copysign(math.Pow(math.Abs(number), float64(exponent)), number)
	}
	return number, err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}

// ParseSizes reads whole numbers joined by x.
func ParseSizes(text string) (sizes []int, ok bool) {
	for part := range strings.SplitSeq(text, "x") {
		size, err := strconv.ParseUint(part, 10, 53)
		if err != nil {
			return nil, false
		}
		sizes = append(sizes, int(size))
	}
	return sizes, true
}
