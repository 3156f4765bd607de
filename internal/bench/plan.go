package bench

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kiln/internal/spell"
	"kiln/internal/usage"
)

// Selection says which cases of the declared benchmarks run, and how.
type Selection struct {
	// Filter keeps the cases whose name or ID contains it or matches it as a regular expression.
	Filter    string
	Overrides []Override
	// Settings take precedence over the benchmarks' own.
	Settings Settings
}

// Group is the variants of a benchmark at one value of each axis. They are sampled in turn.
type Group struct {
	Cases []Case

	benchmark *Benchmark
	point     []Value
	settings  Settings
}

// Plan lists the selected cases in order of declaration, with the last axis varying fastest.
func Plan(benchmarks []*Benchmark, selection Selection) ([]Group, error) {
	if err := checkOverrides(benchmarks, selection.Overrides); err != nil {
		return nil, err
	}
	var groups []Group
	keep, room := matcher(selection.Filter), MaxCases
	for _, b := range benchmarks {
		axes, err := override(b.Axes, selection.Overrides)
		if err != nil {
			return nil, usage.Errorf("%s: %w", b.Name, err)
		}
		count := len(b.Variants)
		for _, axis := range axes {
			count = min(count*len(axis.Values), MaxCases+1)
		}
		if room -= count; room < 0 {
			return nil, fmt.Errorf("%s: its axes take the run past the limit of %d cases", b.Name, MaxCases)
		}
		settings := selection.Settings.or(b.Settings.or(Defaults))
		for _, point := range points(axes) {
			group := Group{benchmark: b, point: point, settings: settings}
			if group.Cases = group.selectCases(keep); len(group.Cases) > 0 {
				groups = append(groups, group)
			}
		}
	}
	if len(groups) == 0 {
		return nil, usage.Errorf("no benchmark matches %q; --list shows them all", selection.Filter)
	}
	return groups, checkDistinct(groups)
}

func (g *Group) selectCases(keep func(Case) bool) (cases []Case) {
	axes := make([]Coordinate, len(g.point))
	for i, value := range g.point {
		axes[i] = Coordinate{Name: g.benchmark.Axes[i].Name, Value: value.Label}
	}
	for _, variant := range g.benchmark.Variants {
		if c := (Case{Name: g.benchmark.Name, Axes: axes, Variant: variant, Cache: g.settings.Cache}); keep(c) {
			cases = append(cases, c)
		}
	}
	return cases
}

func matcher(filter string) func(Case) bool {
	// A name such as "a*(b" is no expression, but is still found as text.
	pattern, err := regexp.Compile(filter)
	return func(c Case) bool {
		id := c.ID()
		return strings.Contains(id, filter) || err == nil && (pattern.MatchString(c.Name) || pattern.MatchString(id))
	}
}

func checkOverrides(benchmarks []*Benchmark, overrides []Override) error {
	var known []string
	for _, b := range benchmarks {
		for _, axis := range b.Axes {
			known = append(known, axis.Name)
		}
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, o := range overrides {
		if !slices.Contains(known, o.Name) {
			return usage.Errorf("%w", spell.Unknown("axis", o.Name, known))
		}
	}
	return nil
}

func override(declared []Axis, overrides []Override) (axes []Axis, err error) {
	for _, axis := range declared {
		var texts []string
		for _, o := range overrides {
			if o.Name == axis.Name {
				texts = append(texts, o.Texts...)
			}
		}
		if texts != nil {
			if axis, err = axis.with(texts); err != nil {
				return nil, err
			}
		}
		axes = append(axes, axis)
	}
	return axes, nil
}

// points returns every combination of the axes' values.
func points(axes []Axis) [][]Value {
	all := [][]Value{nil}
	for _, axis := range axes {
		var longer [][]Value
		for _, point := range all {
			for _, value := range axis.Values {
				longer = append(longer, append(slices.Clip(point), value))
			}
		}
		all = longer
	}
	return all
}

func checkDistinct(groups []Group) error {
	seen := map[string]bool{}
	for _, group := range groups {
		key := group.Cases[0].GroupKey()
		if seen[key] {
			return errors.New(group.Cases[0].GroupID() + " is declared twice; give each benchmark its own name")
		}
		seen[key] = true
	}
	return nil
}
