package runtime

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/dop251/goja"
)

// Value is a JavaScript value. It belongs to its VM, and follows the VM's rule of
// one goroutine at a time.
type Value struct{ *handle }

// handle keeps a Value to one word, which an argument list holds without allocating.
type handle struct {
	vm *VM
	js goja.Value
}

func (vm *VM) value(js goja.Value) Value {
	if js == nil || goja.IsUndefined(js) {
		return vm.undefined
	}
	return Value{&handle{vm, js}}
}

// Set defines a global.
//
// A slice of fixed-size numbers becomes a typed array over the same memory. A
// function takes its arguments as Value.To stores them, throws if its last result
// is an error that is not nil, and gets the running call's context if its first
// parameter is a context.Context. A map[string]any or []any is copied, with its
// members converted in the same way. Other values are wrapped as by goja's ToValue.
func (vm *VM) Set(name string, value any) error {
	return vm.enter(context.Background(), func() error { return vm.js.Set(name, vm.toJS(value)) })
}

// Get returns a global, or a declaration that Eval has made.
func (vm *VM) Get(name string) (Value, error) {
	return vm.value(vm.js.GlobalObject()).Get(name)
}

// Get returns a property. One that is missing is an error.
func (v Value) Get(name string) (Value, error) {
	return v.vm.produce(context.Background(), func() (goja.Value, error) { return v.property(name) })
}

func (v Value) property(name string) (goja.Value, error) {
	if property := v.js.ToObject(v.vm.js).Get(name); property != nil {
		return property, nil
	}
	return nil, fmt.Errorf("%s is not defined", name)
}

// Call calls a function with arguments converted as by VM.Set. If the function
// returns a promise, Call waits for it. Device work is left pending.
func (v Value) Call(ctx context.Context, args ...any) (Value, error) {
	return v.vm.produce(ctx, func() (goja.Value, error) { return v.vm.call(ctx, v.js, goja.Undefined(), args) })
}

// CallMethod is Call for a method of v.
func (v Value) CallMethod(ctx context.Context, name string, args ...any) (Value, error) {
	return v.vm.produce(ctx, func() (goja.Value, error) {
		method, err := v.property(name)
		if err != nil {
			return nil, err
		}
		return v.vm.call(ctx, method, v.js, args)
	})
}

// lastCall is what a call leaves for the next, so that a loop of launches allocates nothing here.
type lastCall struct {
	function *goja.Object
	callable goja.Callable
	args     []goja.Value
}

func (vm *VM) call(ctx context.Context, function, this goja.Value, args []any) (goja.Value, error) {
	if object, _ := function.(*goja.Object); object == nil || object != vm.lastCall.function {
		callable, ok := goja.AssertFunction(function)
		if !ok {
			return nil, fmt.Errorf("%s is not a function", vm.inspector.Inspect(function, false))
		}
		vm.lastCall.function, vm.lastCall.callable = object, callable
	}
	callable, converted := vm.lastCall.callable, vm.lastCall.args[:0]
	vm.lastCall.args = nil // a call made by this one needs its own
	for _, arg := range args {
		converted = append(converted, vm.toJS(arg))
	}
	result, err := callable(this, converted...)
	clear(converted)
	vm.lastCall.args = converted
	if err != nil {
		return nil, err
	}
	return vm.await(ctx, result)
}

// To stores the value in what target points to. A typed array stored in a slice of
// its own element type is not copied. A struct's field takes the property of its
// name, in any case, or of its json tag.
func (v Value) To(target any) error {
	return v.vm.enter(context.Background(), func() error { return v.vm.fromJS(v.js, target) })
}

// Raw returns the engine's value.
func (v Value) Raw() goja.Value { return v.js }

// IsUndefined reports whether the value is undefined.
func (v Value) IsUndefined() bool { return goja.IsUndefined(v.js) }

// String renders the value as the REPL does, without colour.
func (v Value) String() string {
	if v.handle == nil {
		return "undefined"
	}
	text, err := v.vm.Inspect(context.Background(), v, false)
	if err != nil {
		return "[" + err.Error() + "]"
	}
	return text
}

// Members lists the names that can follow "a.b." when path is a and b, or the globals
// when it is empty. It runs no script code, and returns nothing where it would have to.
func (vm *VM) Members(ctx context.Context, path []string) (names []string) {
	_ = vm.enter(ctx, func() error { // a failure leaves nothing to offer
		if value := vm.peek(path); value != nil {
			names = vm.inspector.Members(value.ToObject(vm.js))
		}
		return nil
	})
	return names
}

// peek returns nil where a script's code would have to run.
func (vm *VM) peek(path []string) goja.Value {
	var value goja.Value = vm.js.GlobalObject()
	for i := 0; i < len(path) && value != nil; i++ {
		value = vm.inspector.Peek(value.ToObject(vm.js), path[i])
	}
	return value
}

// Defined reports whether a global holds a value. It runs no script code.
func (vm *VM) Defined(name string) bool {
	value := vm.inspector.Data(vm.js.GlobalObject(), name)
	return value != nil && !goja.IsUndefined(value)
}

// Explanation says what a value is. Class is set for one of Kiln's, such as "Buffer" or "Kernel".
type Explanation struct{ Class, Text string }

// Explain finds a value as Members does. The explanation is empty if there is none, or if the path is.
func (vm *VM) Explain(ctx context.Context, path []string) (e Explanation) {
	_ = vm.enter(ctx, func() error { // a failure leaves nothing to say
		value := vm.peek(path)
		if value == nil || len(path) == 0 {
			return nil
		}
		if object, isObject := value.(*goja.Object); isObject {
			if e.Class, e.Text = vm.host.Explain(object, strings.Join(path, ".")); e.Text == "" {
				e.Text = vm.inspector.Source(object)
			}
		}
		if e.Text == "" {
			e.Text = vm.inspector.Inspect(value, false)
		}
		return nil
	})
	return e
}

// exportAs returns the Go value behind a wrapper, without exporting any other object.
func exportAs[T any](value goja.Value) (exported T, ok bool) {
	if object, isObject := value.(*goja.Object); isObject && object.ExportType() == reflect.TypeFor[T]() {
		exported, ok = object.Export().(T)
	}
	return exported, ok
}

func asPromise(value goja.Value) *goja.Promise {
	promise, _ := exportAs[*goja.Promise](value)
	return promise
}
