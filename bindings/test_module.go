package bindings

import (
	"fmt"
	"math"
	"slices"

	"github.com/dop251/goja"

	"kiln/internal/compare"
	"kiln/internal/inspect"
	"kiln/internal/workspace"
)

// testModule is the half of kiln/test that compares numbers, and through which `kiln test` finds the tests.
type testModule struct {
	*engine
	workspace *workspace.Workspace
	// whenIdle is to be called if the script runs out of things to wait for.
	whenIdle goja.Callable
}

func (m *testModule) exports() *goja.Object {
	tests, driven := m.rt.NewArray(), false
	var inspector *inspect.Inspector
	inspector = inspect.New(m.rt, func(object *goja.Object) (string, bool) {
		if object.ClassName() == "Error" {
			return inspector.Headline(object), true
		}
		return m.Describe(object)
	})
	module := m.define(m.rt.NewObject(), functions{
		"drive": func(call) goja.Value {
			driven = true
			return tests
		},
		"isDriven": func(call) goja.Value { return m.rt.ToValue(driven) },
		"show":     func(c call) goja.Value { return m.rt.ToValue(inspector.Inspect(c.Argument(0), false)) },
		"whenIdle": func(c call) goja.Value {
			m.whenIdle, _ = goja.AssertFunction(c.Argument(0))
			return goja.Undefined()
		},
		"sync": func(call) goja.Value {
			m.throw(m.workspace.Sync())
			return goja.Undefined()
		},
		// These two are named for the errors that they throw.
		"assertEqual": func(c call) goja.Value { return c.differences(compare.Tolerance{EqualNaN: true}, false) },
		"assertClose": func(c call) goja.Value { return c.differences(c.tolerance(c.Argument(2)), true) },
	})
	m.throw(module.Set("tests", tests))
	return module
}

func (c call) tolerance(v goja.Value) compare.Tolerance {
	given := c.options(v, "rtol", "atol", "equalNaN", "message")
	bound := func(what string, v goja.Value) float64 {
		number := c.number(what, v)
		c.expect(number >= 0 && !math.IsInf(number, 0), what, "finite and not negative", v)
		return number
	}
	return compare.Tolerance{
		Relative: option(given, "rtol", bound, compare.Default.Relative),
		Absolute: option(given, "atol", bound, compare.Default.Absolute),
		EqualNaN: option(given, "equalNaN", c.boolean, false),
	}
}

// differences compares the first two arguments. It returns how they differ, ""
// if they do not, and undefined unless both are numbers or arrays of them.
// With spread, one expected number stands for an array of it.
func (c call) differences(tolerance compare.Tolerance, spread bool) goja.Value {
	actual, ok := c.numbers(c.Argument(0))
	if !ok {
		return goja.Undefined()
	}
	expected, ok := c.numbers(c.Argument(1))
	if !ok || actual.single != expected.single && (actual.single || !spread) {
		return goja.Undefined()
	}
	actual, expected = actual.withoutPadding(expected), expected.withoutPadding(actual)
	return c.engine.rt.ToValue(describeDifferences(actual, expected, tolerance))
}

func describeDifferences(actual, expected numbers, tolerance compare.Tolerance) string {
	if actual.Len() != expected.Len() && (!expected.single || actual.Len() == 0) {
		return fmt.Sprintf("got %d values, expected %d", actual.Len(), expected.Len())
	}
	if len(actual.shape) > 1 && len(actual.shape) == len(expected.shape) && !slices.Equal(actual.shape, expected.shape) {
		return fmt.Sprintf("got shape %v, expected %v", actual.shape, expected.shape)
	}
	result := compare.Compare(actual.Values, expected.Values, tolerance)
	switch {
	case result.Mismatches == 0:
		return ""
	case actual.single:
		return compare.ReportOne(actual.Values, expected.Values, tolerance)
	}
	return result.Report(actual.Values, expected.Values, tolerance, actual.shape)
}
