package runtime

import (
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dop251/goja"
)

func (vm *VM) toJS(value any) goja.Value {
	switch value := value.(type) {
	case Value:
		if value.vm != vm {
			panic(vm.js.NewTypeError("the value belongs to another VM"))
		}
		return value.js
	case nil, int, float64, string, bool, goja.Value, func(goja.FunctionCall) goja.Value:
		return vm.js.ToValue(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = vm.toJS(item)
		}
		return vm.js.NewArray(items...)
	case map[string]any:
		object := vm.js.NewObject()
		for _, key := range slices.Sorted(maps.Keys(value)) {
			vm.check(object.DefineDataProperty(key, vm.toJS(value[key]), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
		}
		return object
	}
	return vm.reflectToJS(reflect.ValueOf(value))
}

func (vm *VM) reflectToJS(value reflect.Value) goja.Value {
	switch kind := value.Kind(); {
	case kind == reflect.Func:
		return vm.wrapFunction(value)
	case kind == reflect.Slice && typedArrayName(value.Type().Elem().Kind()) != "":
		element := value.Type().Elem()
		memory := unsafe.Slice((*byte)(value.UnsafePointer()), value.Len()*int(element.Size()))
		if memory == nil {
			memory = []byte{}
		}
		array, err := vm.js.New(vm.js.Get(typedArrayName(element.Kind())), vm.js.ToValue(vm.js.NewArrayBuffer(memory)))
		vm.check(err)
		return array
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Int:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = value.Index(i).Int()
		}
		return vm.js.NewArray(items...)
	case value.CanInt() && (value.Int() > 1<<53 || value.Int() < -1<<53), value.CanUint() && value.Uint() > 1<<53:
		// A number would round it.
		exact, err := vm.callback("BigInt", vm.js.Get("BigInt"))(goja.Undefined(), vm.js.ToValue(fmt.Sprintf("%d", value.Interface())))
		vm.check(err)
		return exact
	}
	return vm.js.ToValue(value.Interface())
}

func typedArrayName(element reflect.Kind) string {
	return [reflect.UnsafePointer + 1]string{
		reflect.Int8: "Int8Array", reflect.Uint8: "Uint8Array",
		reflect.Int16: "Int16Array", reflect.Uint16: "Uint16Array",
		reflect.Int32: "Int32Array", reflect.Uint32: "Uint32Array",
		reflect.Int64: "BigInt64Array", reflect.Uint64: "BigUint64Array",
		reflect.Float32: "Float32Array", reflect.Float64: "Float64Array",
	}[element]
}

// fromJS is goja's ExportTo, less the conversions that would turn a mistake into a zero.
func (vm *VM) fromJS(value goja.Value, target any) error {
	if holder, ok := target.(*Value); ok {
		*holder = Value{vm: vm, js: value}
		return nil
	}
	pointer := reflect.ValueOf(target)
	if pointer.Kind() == reflect.Pointer && !pointer.IsNil() && !fits(value, pointer.Elem()) {
		return fmt.Errorf("%s does not fit a Go %s", vm.inspector.Inspect(value, false), pointer.Elem().Type())
	}
	return vm.js.ExportTo(value, target)
}

func fits(value goja.Value, target reflect.Value) bool {
	switch {
	case target.CanFloat():
		return goja.IsNumber(value)
	case target.CanInt() || target.CanUint():
		return fitsInteger(value, target)
	case target.Kind() == reflect.String:
		return goja.IsString(value)
	}
	return true
}

func fitsInteger(value goja.Value, target reflect.Value) bool {
	if !goja.IsNumber(value) {
		return false
	}
	number := value.ToFloat()
	if number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		return false
	}
	if target.CanInt() {
		return !target.OverflowInt(int64(number))
	}
	return number >= 0 && !target.OverflowUint(uint64(number))
}

// wrapFunction makes any Go function callable by scripts.
func (vm *VM) wrapFunction(function reflect.Value) goja.Value {
	signature := function.Type()
	return vm.js.ToValue(func(call goja.FunctionCall) goja.Value {
		results, err := callGo(function, vm.goArguments(signature, call.Arguments))
		vm.check(err)
		if last := len(results) - 1; last >= 0 && signature.Out(last) == reflect.TypeFor[error]() {
			err, _ := results[last].Interface().(error)
			vm.check(err)
			results = results[:last]
		}
		values := make([]any, len(results))
		for i, result := range results {
			values[i] = result.Interface()
		}
		switch len(values) {
		case 0:
			return goja.Undefined()
		case 1:
			return vm.toJS(values[0])
		}
		return vm.toJS(values)
	})
}

func (vm *VM) goArguments(signature reflect.Type, given []goja.Value) []reflect.Value {
	var args []reflect.Value
	fixed := signature.NumIn()
	if fixed > 0 && signature.In(0) == reflect.TypeFor[context.Context]() {
		args = append(args, reflect.ValueOf(vm.current))
	}
	if signature.IsVariadic() {
		fixed--
	}
	if wanted := fixed - len(args); len(given) < wanted || len(given) > wanted && !signature.IsVariadic() {
		panic(vm.js.NewTypeError("%s cannot take %d arguments", signature.String(), len(given)))
	}
	for i, value := range given {
		parameter := signature.In(min(len(args), signature.NumIn()-1))
		if len(args) >= fixed {
			parameter = parameter.Elem()
		}
		target := reflect.New(parameter)
		if err := vm.fromJS(value, target.Interface()); err != nil {
			panic(vm.js.NewTypeError("argument %d: %s", i+1, err.Error()))
		}
		args = append(args, target.Elem())
	}
	return args
}

// callGo turns a panic into an error, but for the engine's own ways of unwinding.
func callGo(function reflect.Value, args []reflect.Value) (results []reflect.Value, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case goja.Value, *goja.Exception, *goja.InterruptedError, *goja.StackOverflowError:
			panic(failure)
		default:
			err = fmt.Errorf("a Go function panicked: %v", failure)
		}
	}()
	return function.Call(args), nil
}
