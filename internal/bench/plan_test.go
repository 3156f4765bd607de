package bench

import (
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func axisOf(name string, data ...any) Axis {
	axis := Axis{Name: name}
	for _, item := range data {
		axis.Values = append(axis.Values, NewValue(item))
	}
	return axis
}

func declared() []*Benchmark {
	return []*Benchmark{
		{Name: "a*(b", Variants: []string{""}},
		{Name: "saxpy", Variants: []string{"plain", "fused"}, Axes: []Axis{axisOf("n", 8.0, 1e6), axisOf("type", "float")}},
	}
}

func planned(t *testing.T, selection Selection) (ids []string) {
	t.Helper()
	groups, err := Plan(declared(), selection)
	if err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		for _, c := range group.Cases {
			ids = append(ids, c.ID())
		}
	}
	return ids
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestFilter(t *testing.T) {
	saxpy := []string{
		"saxpy/n=8/type=float/plain", "saxpy/n=8/type=float/fused",
		"saxpy/n=1000000/type=float/plain", "saxpy/n=1000000/type=float/fused",
	}
	for filter, want := range map[string][]string{
		"":        append([]string{"a*(b"}, saxpy...),
		"^saxpy$": saxpy,
		"a*(b":    {"a*(b"},
		"n=8/":    saxpy[:2],
		"fused$":  {saxpy[1], saxpy[3]},
	} {
		if got := planned(t, Selection{Filter: filter}); !slices.Equal(got, want) {
			t.Errorf("filter %q keeps %q, want %q", filter, got, want)
		}
	}
	_, err := Plan(declared(), Selection{Filter: "dot"})
	wantError(t, err, `no benchmark matches "dot"`)
}

func TestOverridesAddUp(t *testing.T) {
	overrides := []Override{{"n", []string{"2^4"}}, {"type", []string{"half"}}, {"n", []string{"3"}}}
	got := planned(t, Selection{Filter: "plain", Overrides: overrides})
	if want := []string{"saxpy/n=16/type=half/plain", "saxpy/n=3/type=half/plain"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOverrideTakesTheAxisType(t *testing.T) {
	for _, test := range []struct {
		axis Axis
		text string
		want any
	}{
		{axisOf("a", 1.0), "1e3", 1000.0},
		{axisOf("a", 1.0), "-2^2", -4.0},
		{axisOf("a", "x"), "007", "007"},
		{axisOf("a", true), "false", false},
		{axisOf("a", big.NewInt(1)), "9007199254740993", big.NewInt(1<<53 + 1)},
		{axisOf("a", []int{1, 1}), "16x8", []int{16, 8}},
		{axisOf("a", "driver", 64.0), "32", 32.0},
		{axisOf("a", "driver", []int{8, 8}), "4x4", []int{4, 4}},
	} {
		if got, err := test.axis.parse(test.text); err != nil || !reflect.DeepEqual(got.Data, test.want) {
			t.Errorf("%q is read as %#v (%v), want %#v", test.text, got.Data, err, test.want)
		}
	}
}

func TestBadOverrides(t *testing.T) {
	for text, want := range map[string]string{
		"n":         "NAME=VALUE",
		"n=1,,2":    "NAME=VALUE",
		"n=lots":    "takes numbers",
		"n=NaN":     "takes numbers",
		"n=9^999":   "takes numbers",
		"n=4,2^2":   `"4" is given twice`,
		"typ=float": `did you mean "type"`,
	} {
		override, err := ParseOverride(text)
		if err == nil {
			_, err = Plan(declared(), Selection{Overrides: []Override{override}})
		}
		wantError(t, err, want)
	}
}

func TestTooManyCasesAreRefusedBeforeTheyAreListed(t *testing.T) {
	wide := Axis{Name: "a", Values: make([]Value, MaxCases)}
	_, err := Plan([]*Benchmark{{Name: "b", Variants: []string{""}, Axes: slices.Repeat([]Axis{wide}, MaxAxes)}}, Selection{})
	wantError(t, err, "limit of 10000 cases")
}

func TestOneNameTwiceIsRefused(t *testing.T) {
	_, err := Plan(append(declared(), declared()[0]), Selection{})
	wantError(t, err, "declared twice")
}

func TestTimeLimitsStayInOrder(t *testing.T) {
	if got := (Settings{MaxTime: time.Millisecond}).or(Defaults); got.MinTime != time.Millisecond {
		t.Errorf("a short limit leaves the minimum at %v", got.MinTime)
	}
	if got := (Settings{MinTime: time.Minute}).or(Defaults); got.MinTime != time.Minute || got.MaxTime != time.Minute {
		t.Errorf("a long minimum gives %+v", got)
	}
}

func FuzzOverride(f *testing.F) {
	for _, seed := range []string{"n=1,2^20", "n=16x16", " n = -0.5 , true"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		override, err := ParseOverride(text)
		if err != nil {
			return
		}
		axis := axisOf("n", 1.0, []int{2, 2}, true)
		changed, err := axis.with(override.Texts)
		if err != nil {
			return
		}
		if again, err := axis.with(changed.labels()); err != nil || !slices.Equal(again.labels(), changed.labels()) {
			t.Errorf("labels %q are read back as %q (%v)", changed.labels(), again.labels(), err)
		}
	})
}
