package runtime

import (
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"

	"kiln/bindings"

	"github.com/dop251/goja"
)

// maxExact is the end of the range in which a number holds every integer.
const maxExact = 1 << 53

func (vm *VM) toJS(value any) goja.Value {
	switch value := value.(type) {
	case Value:
		if value.handle == nil {
			return goja.Undefined()
		}
		if value.vm != vm {
			panic(vm.js.NewTypeError("the value belongs to another VM"))
		}
		return value.js
	case int:
		if value >= -maxExact && value <= maxExact {
			return vm.js.ToValue(value)
		}
	case nil, float64, string, bool, goja.Value, func(goja.FunctionCall) goja.Value:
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
	case kind == reflect.Slice && bindings.HasTypedArray(value.Type().Elem()):
		return vm.host.TypedArrayOver(value)
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Int:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = value.Index(i).Int()
		}
		return vm.js.NewArray(items...)
	case value.CanInt() && (value.Int() > maxExact || value.Int() < -maxExact), value.CanUint() && value.Uint() > maxExact:
		// A number would round it.
		exact, _ := new(big.Int).SetString(fmt.Sprintf("%d", value.Interface()), 10)
		return vm.js.ToValue(exact)
	}
	return vm.js.ToValue(value.Interface())
}
