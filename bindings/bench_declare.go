package bindings

import (
	"errors"
	"fmt"
	"time"

	"github.com/dop251/goja"

	"kiln/internal/bench"
	"kiln/internal/compute"
)

// declaration is the script's side of a benchmark.
type declaration struct {
	api           *deviceAPI
	axes          []bench.Axis
	variants      map[string]goja.Callable
	setup, verify goja.Callable
	// Each is a number, a function or nil.
	bytes, flops goja.Value
}

// readBenchmark reads the arguments of bench().
func readBenchmark(api *deviceAPI, c call) *bench.Benchmark {
	c.atMost(3, "name, fn, options?")
	b := &bench.Benchmark{Name: c.text("the name", c.Argument(0))}
	given := c.options(c.Argument(2), "axes", "setup", "bytes", "flops", "verify", "cache", "minTime", "maxTime", "optimize")
	d := &declaration{
		api: api, axes: option(given, "axes", c.axes, nil), variants: map[string]goja.Callable{},
		setup: option(given, "setup", c.synchronous, nil), verify: option(given, "verify", c.synchronous, nil),
		bytes: option(given, "bytes", c.amountOrFunction, nil), flops: option(given, "flops", c.amountOrFunction, nil),
	}
	b.Axes, b.Setup, b.Variants = d.axes, d.newState, []string{""}
	timed := []goja.Value{c.Argument(1)}
	if asRecord(c.Argument(1)) != nil {
		b.Variants, timed = c.fields("the variants", c.Argument(1))
	}
	for i, name := range b.Variants {
		what := "fn"
		if name != "" {
			what = fmt.Sprintf("variant %.40q", name)
		}
		d.variants[name] = c.synchronous(what, timed[i])
	}
	b.Optimize = option(given, "optimize", c.boolean, false)
	b.Settings = bench.Settings{
		Cache:   option(given, "cache", c.cacheState, ""),
		MinTime: option(given, "minTime", c.seconds, 0), MaxTime: option(given, "maxTime", c.seconds, 0),
	}
	c.check(b.Check())
	return b
}

func (c call) cacheState(what string, v goja.Value) bench.Cache {
	cache, err := bench.ParseCache(c.text(what, v))
	c.check(err)
	return cache
}

func (c call) seconds(what string, v goja.Value) time.Duration {
	limit, err := bench.Seconds(what, c.number(what, v))
	c.check(err)
	return limit
}

func (c call) amountOrFunction(what string, v goja.Value) goja.Value {
	if _, callable := goja.AssertFunction(v); !callable {
		_, err := readAmount(c.engine, what, v)
		c.check(err)
	}
	return v
}

func readAmount(e *engine, what string, v goja.Value) (float64, error) {
	if count, ok := toCount(v); ok {
		return float64(count), nil
	}
	if goja.IsNumber(v) && bench.IsAmount(v.ToFloat()) {
		return v.ToFloat(), nil
	}
	return 0, e.mismatch(what, "a number from 0 to 1e30, or a function that returns one", v)
}

func (c call) axes(what string, v goja.Value) (axes []bench.Axis) {
	names, lists := c.fields(what, v)
	for i, name := range names {
		axis := bench.Axis{Name: name}
		for _, item := range c.list(fmt.Sprintf("axis %.40q", name), lists[i], bench.MaxCases) {
			value := c.axisValue(item)
			value.Declared = item
			axis.Values = append(axis.Values, value)
		}
		axes = append(axes, axis)
	}
	return axes
}

// axisValue labels any value: a function or a kernel by its name, and an object by its JSON.
func (c call) axisValue(v goja.Value) bench.Value {
	object, isObject := v.(*goja.Object)
	switch {
	case goja.IsNumber(v):
		return bench.NewValue(v.ToFloat())
	case goja.IsString(v), goja.IsBigInt(v), isBoolean(v):
		return bench.NewValue(v.Export())
	case !isObject:
		return bench.Value{Label: v.String()}
	}
	if sizes := sizeList(v); sizes != nil {
		return bench.NewValue(sizes)
	}
	if name := object.Get("name"); goja.IsString(name) {
		return bench.Value{Label: name.String()}
	}
	text, err := object.MarshalJSON()
	c.check(err)
	return bench.Value{Label: string(text)}
}

// sizeList returns the items of an array that could be a shape or a range, or nil.
func sizeList(v goja.Value) (sizes []int) {
	list, length := asList(v)
	if length > compute.MaxDimensions {
		return nil
	}
	for i := range length {
		size, ok := toCount(itemOf(list, i))
		if !ok {
			return nil
		}
		sizes = append(sizes, size)
	}
	return sizes
}

func (d *declaration) newState(point []bench.Value) (*bench.State, error) {
	var fields record
	for i, value := range point {
		if value.Declared != nil {
			value.Data = value.Declared
		}
		fields = append(fields, d.axes[i].Name, value.Data)
	}
	s := &benchState{declaration: d, point: d.api.toValue(fields)}
	s.value = s.point
	if d.setup != nil {
		made, err := d.setup(goja.Undefined(), s.point)
		if err != nil {
			return nil, err
		}
		if !goja.IsUndefined(made) {
			s.value = made
		}
	}
	state := &bench.State{Call: s.timedCall, Work: s.work}
	if d.verify != nil {
		state.Verify = s.check
	}
	return state, nil
}

// benchState is what setup returned, with the axis values that it was given.
type benchState struct {
	*declaration
	value, point goja.Value
}

func (s *benchState) timedCall(variant string) func() error {
	function, args, first := s.variants[variant], []goja.Value{s.value, s.point}, true
	timed := func() error {
		_, err := function(goja.Undefined(), args...)
		return err
	}
	return func() error {
		if first {
			first = false
			return noneOn(s.api.Workspace.Others(), timed)
		}
		return timed()
	}
}

// noneOn fails if issue gives work to one of the devices, where no clock would see it.
func noneOn(devices []*compute.Device, issue func() error) error {
	if len(devices) == 0 {
		return issue()
	}
	elapsed, err := devices[0].Time(func() error { return noneOn(devices[1:], issue) })
	if err == nil && elapsed > 0 {
		err = fmt.Errorf("fn issues work on %s, but only the default device is timed; choose that with --device", devices[0].Info().Name)
	}
	return err
}

func (s *benchState) ask(function goja.Callable, variant string) (goja.Value, error) {
	return function(goja.Undefined(), s.value, s.point, s.api.rt.ToValue(variant))
}

func (s *benchState) check(variant string) error {
	verdict, err := s.ask(s.verify, variant)
	if err == nil && isBoolean(verdict) && !verdict.ToBoolean() {
		return errors.New("verify returned false")
	}
	return err
}

func (s *benchState) work(variant string) (bytes, flops float64, err error) {
	if bytes, err = s.count("bytes", s.bytes, variant); err == nil {
		flops, err = s.count("flops", s.flops, variant)
	}
	return bytes, flops, err
}

func (s *benchState) count(what string, given goja.Value, variant string) (amount float64, err error) {
	if given == nil {
		return 0, nil
	}
	if function, callable := goja.AssertFunction(given); callable {
		if given, err = s.ask(function, variant); err != nil {
			return 0, err
		}
	}
	return readAmount(s.api.engine, what, given)
}
