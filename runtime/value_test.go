package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"kiln/runtime"
)

const saxpySource = "const { saxpy } = gpu.compile(`kernel void saxpy(global float *y, global const float *x, float a) {" +
	" size_t i = get_global_id(0); y[i] += a * x[i]; }`);"

func TestGoValuesInScripts(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	for _, c := range []struct {
		value any
		want  string
	}{
		{[]float32{1.5}, "Float32Array(1) [ 1.5 ]"},
		{[]byte(nil), "Uint8Array(0) []"},
		{[]int64{-1}, "BigInt64Array(1) [ -1n ]"},
		{[]int{4, 2}, "[ 4, 2 ]"},
		{uint64(math.MaxUint64), "18446744073709551615n"},
		{1<<53 + 1, "9007199254740993n"},
		{map[string]any{"a": []any{[]uint16{1}, nil}}, "{ a: [ Uint16Array(1) [ 1 ], null ] }"},
	} {
		if err := vm.Set("x", c.value); err != nil {
			t.Fatal(err)
		}
		if got := eval(t, vm, "x").String(); got != c.want {
			t.Errorf("%#v is %s, want %s", c.value, got, c.want)
		}
	}
}

func TestSlicesShareMemory(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	data := []float32{1, 2, 3, 4}
	result, err := eval(t, vm, "(a) => { a[0] = 9; return a.subarray(1); }").Call(t.Context(), data[1:])
	var view []float32
	if err := errors.Join(err, result.To(&view)); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(data, []float32{1, 9, 3, 4}) || len(view) != 2 || &view[0] != &data[2] {
		t.Errorf("data is %v and the view %v", data, view)
	}
}

type Extent struct{ Low, High int }

type summary struct {
	*Extent
	Mean   float64
	Count  int
	Spread float64 `json:"std_dev"`
	URL    string
	Shape  [2]int
	Bins   map[int]float32
	Next   *summary
}

func TestToFillsStructs(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	if err := vm.Set("wrapped", &summary{Count: 4}); err != nil {
		t.Fatal(err)
	}
	for code, want := range map[string]summary{
		"({ mean: 1.5 })": {Mean: 1.5},
		"({ Mean: 1.5, std_dev: 2, url: 'a', low: 3, count: undefined })": {Mean: 1.5, Spread: 2, URL: "a", Extent: &Extent{Low: 3}},
		"({ shape: [2, 3], bins: { 4: 0.5 }, next: { count: 2n } })":      {Shape: [2]int{2, 3}, Bins: map[int]float32{4: 0.5}, Next: &summary{Count: 2}},
		"({ bins: new Map([[1, 2]]), next: null })":                       {Bins: map[int]float32{1: 2}},
		"new (class { get mean() { return 3; } })":                        {Mean: 3},
		"wrapped": {Count: 4},
	} {
		var got summary
		if err := eval(t, vm, code).To(&got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %+v with error %v", code, got, err)
		}
	}
	var part Extent
	if err := eval(t, vm, "({ low: 1, high: 2, more: 3 })").To(&part); err != nil || part != (Extent{1, 2}) {
		t.Errorf("got %+v with error %v", part, err)
	}
}

func TestToRefusesWhatDoesNotFit(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	for code, target := range map[string]any{
		"1.5": new(int), "-1": new(uint), "300": new(int8), "'1'": new(float64), "undefined": new(string), "1": new(bool),
		"2n ** 63n": new(int64), "[1, 'a']": new([]float32), "new Float32Array([0.5])": new([]int32), "new Float32Array([0.5, 1])": new([]byte),
		"null": new([]float32), "1e39": new(float32), "[1, 2, 3]": new([2]int), "({ a: 1.5 })": new(map[string]int),
		"({ count: 1.5 })": new(summary), "({ average: 1.5 })": new(summary), "7": new(summary), "[1.5]": new(summary),
		"new Map([['mean', 1]])": new(summary), "{ const o = {}; o.next = o; o }": new(summary),
	} {
		if err := eval(t, vm, code).To(target); err == nil {
			t.Errorf("%s was stored in a %T", code, target)
		}
	}
	var large uint64
	var widened []float64
	err := errors.Join(eval(t, vm, "2n ** 63n").To(&large), eval(t, vm, "new Float32Array([0.5, 2])").To(&widened))
	if err != nil || large != 1<<63 || !slices.Equal(widened, []float64{0.5, 2}) {
		t.Errorf("got %d, %v and error %v", large, widened, err)
	}
}

func TestGoFunctions(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	type key struct{}
	err := vm.AddModule("host", map[string]any{
		"ramp":   func(n int) []float32 { return []float32{0, 1, 2}[:n] },
		"join":   func(first string, rest ...int) (string, int) { return first, len(rest) },
		"fail":   func() (int, error) { return 0, io.ErrUnexpectedEOF },
		"user":   func(ctx context.Context) any { return ctx.Value(key{}) },
		"invoke": func(ctx context.Context, f runtime.Value) (runtime.Value, error) { return f.Call(ctx, 20) },
	})
	if err != nil {
		t.Fatal(err)
	}
	eval(t, vm, `import { ramp, join, fail, user, invoke } from "host"`)
	value, err := vm.Eval(context.WithValue(t.Context(), key{}, "me"), `[ramp(2), join("a", 1, 2), user(), invoke((x) => x + 1)]`)
	if want := "[ Float32Array(2) [ 0, 1 ], [ 'a', 2 ], 'me', 21 ]"; err != nil || value.String() != want {
		t.Errorf("got %v with error %v, want %s", value, err, want)
	}
	for code, want := range map[string]string{
		"ramp(4)":                             "a Go function panicked",
		"ramp(1.5)":                           "argument 1: 1.5 does not fit a Go int",
		"ramp()":                              "cannot take 0 arguments",
		"invoke(() => null.x)":                "Cannot read property 'x'",
		"invoke(async () => { await 0; })":    "cannot wait",
		"invoke(function f() { invoke(f); })": "nested more than",
		"try { invoke(() => kiln.exit(3)); } catch {}": "exited with code 3",
	} {
		_, err := vm.Eval(t.Context(), code)
		wantError(t, err, want)
	}
	if _, err := vm.Eval(t.Context(), "fail()"); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want the function's own error", err)
	}
	wantError(t, vm.AddModule("kiln/io", nil), "taken")
	other, _ := newVM(t, runtime.Options{})
	wantError(t, other.Set("x", value), "another VM")
}

func TestVMsRunInParallel(t *testing.T) {
	cache := t.TempDir()
	for worker := range 4 {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			vm, _ := newVM(t, runtime.Options{CacheDir: cache})
			run := eval(t, vm, saxpySource+`
				(data, a) => {
					const x = gpu.from(data), y = gpu.buffer("float", data.length);
					gpu.record(() => saxpy(data.length, y, x, a)).run(50);
					y.read(data);
				}`)
			data := []float32{1, 2}
			if _, err := run.Call(t.Context(), data, worker); err != nil || data[1] != float32(100*worker) {
				t.Errorf("got %v with error %v", data, err)
			}
		})
	}
}

func TestAnErrorIsNotHeldBackByPendingWork(t *testing.T) {
	vm, out := newVM(t, runtime.Options{})
	wantError(t, vm.Run(t.Context(), "test", saxpySource+`
		const y = gpu.buffer("float", 1);
		gpu.record(() => saxpy(1, y, y, 0)).run(1e9);
		setTimeout(console.log, 0, "stale");
		throw new Error("early");`), "early")
	if err := vm.Run(t.Context(), "test", "1"); err != nil || out.Len() > 0 {
		t.Errorf("the next run printed %q with error %v", out, err)
	}
}

func TestContextStopsALongReplay(t *testing.T) {
	vm, _ := newVM(t, runtime.Options{})
	eval(t, vm, saxpySource+`const y = gpu.buffer("float", 1), step = gpu.record(() => saxpy(1, y, y, 0)); step.run(); gpu.sync();`)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := vm.Run(ctx, "test", "step.run(1e9)"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if got := eval(t, vm, "y.fill(3).read()[0]").String(); got != "3" {
		t.Errorf("afterwards the buffer holds %s", got)
	}
}
