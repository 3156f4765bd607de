package runtime

import (
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"slices"
	"unsafe"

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
	case value.CanInt() && (value.Int() > maxExact || value.Int() < -maxExact), value.CanUint() && value.Uint() > maxExact:
		// A number would round it.
		exact, _ := new(big.Int).SetString(fmt.Sprintf("%d", value.Interface()), 10)
		return vm.js.ToValue(exact)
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

// fromJS is goja's ExportTo, less its silent conversions of numbers, strings, booleans and lists of them.
func (vm *VM) fromJS(value goja.Value, target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("the target must be a pointer, not a %T", target)
	}
	return vm.store(value, pointer.Elem())
}

func (vm *VM) store(value goja.Value, target reflect.Value) error {
	fits := true
	switch kind := target.Kind(); {
	case target.Type() == reflect.TypeFor[Value]():
		target.Set(reflect.ValueOf(vm.value(value)))
		return nil
	case target.CanInt() || target.CanUint():
		if storeInteger(value, target) {
			return nil
		}
		fits = false
	case target.CanFloat():
		fits = goja.IsNumber(value)
	case kind == reflect.String, kind == reflect.Bool:
		fits = value.ExportType() != nil && value.ExportType().Kind() == kind
	case kind == reflect.Slice:
		list, _ := value.(*goja.Object)
		if fits = list != nil && list.ExportType() != nil && list.ExportType().Kind() == reflect.Slice; fits {
			return vm.storeList(list, target)
		}
		_, isBuffer := exportAs[goja.ArrayBuffer](value)
		fits = isBuffer && target.Type() == reflect.TypeFor[[]byte]()
	}
	if !fits {
		return fmt.Errorf("%s does not fit a Go %s", vm.inspector.Inspect(value, false), target.Type())
	}
	return vm.js.ExportTo(value, target.Addr().Interface())
}

func (vm *VM) storeList(list *goja.Object, target reflect.Value) error {
	if list.ExportType().AssignableTo(target.Type()) {
		target.Set(reflect.ValueOf(list.Export()))
		return nil
	}
	items := reflect.MakeSlice(target.Type(), 0, 0)
	var err error
	vm.js.ForOf(list, func(item goja.Value) bool {
		items = reflect.Append(items, reflect.Zero(target.Type().Elem()))
		err = vm.store(item, items.Index(items.Len()-1))
		return err == nil
	})
	if err != nil {
		return fmt.Errorf("element %d: %w", items.Len()-1, err)
	}
	target.Set(items)
	return nil
}

// storeInteger stores a number or a BigInt if the target can hold it exactly.
func storeInteger(value goja.Value, target reflect.Value) bool {
	var exact *big.Int
	if goja.IsBigInt(value) {
		exact, _ = value.Export().(*big.Int)
	} else if goja.IsNumber(value) && value.ToFloat() == math.Trunc(value.ToFloat()) && math.Abs(value.ToFloat()) <= maxExact {
		exact = big.NewInt(value.ToInteger())
	}
	switch {
	case exact == nil:
		return false
	case target.CanInt() && exact.IsInt64() && !target.OverflowInt(exact.Int64()):
		target.SetInt(exact.Int64())
	case target.CanUint() && exact.IsUint64() && !target.OverflowUint(exact.Uint64()):
		target.SetUint(exact.Uint64())
	default:
		return false
	}
	return true
}
