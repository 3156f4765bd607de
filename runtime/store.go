package runtime

import (
	"fmt"
	"math"
	"math/big"
	"reflect"

	"github.com/dop251/goja"
)

// maxNesting ends the storing of an object that holds itself.
const maxNesting = 10000

// fromJS is goja's ExportTo, less all that it would silently convert or drop.
func (vm *VM) fromJS(value goja.Value, target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("the target must be a pointer, not a %T", target)
	}
	return vm.store(value, pointer.Elem(), 0)
}

func (vm *VM) store(value goja.Value, target reflect.Value, depth int) error {
	if depth++; depth > maxNesting {
		return fmt.Errorf("the value nests more than %d deep, or holds itself", maxNesting)
	}
	object, _ := value.(*goja.Object)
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
		fits = goja.IsNumber(value) && !target.OverflowFloat(value.ToFloat())
	case kind == reflect.String, kind == reflect.Bool:
		fits = value.ExportType() != nil && value.ExportType().Kind() == kind
	case kind == reflect.Struct, kind == reflect.Map, kind == reflect.Pointer:
		if !storesAsItIs(value, target.Type()) {
			return vm.storeComposite(value, target, depth)
		}
	case kind == reflect.Slice, kind == reflect.Array:
		if object != nil && object.ExportType() != nil && object.ExportType().Kind() == reflect.Slice {
			return vm.storeList(object, target, depth)
		}
		_, isBuffer := exportAs[goja.ArrayBuffer](value)
		fits = isBuffer && target.Type() == reflect.TypeFor[[]byte]()
	}
	if !fits {
		return vm.misfit(value, target)
	}
	return vm.js.ExportTo(value, target.Addr().Interface())
}

func (vm *VM) misfit(value goja.Value, target reflect.Value) error {
	return fmt.Errorf("%s does not fit a Go %s", vm.inspector.Inspect(value, false), target.Type())
}

// storesAsItIs reports whether a value is a Go one of the type already, or the lack of a map or a pointer.
func storesAsItIs(value goja.Value, t reflect.Type) bool {
	if goja.IsNull(value) || goja.IsUndefined(value) {
		return t.Kind() != reflect.Struct
	}
	held := value.ExportType()
	return reflect.TypeOf(value) == t || held != nil && (held.AssignableTo(t) || held == reflect.PointerTo(t))
}

func (vm *VM) storeComposite(value goja.Value, target reflect.Value, depth int) error {
	object, _ := value.(*goja.Object)
	switch kind := target.Kind(); {
	case kind == reflect.Pointer:
		if target.IsNil() {
			target.Set(reflect.New(target.Type().Elem()))
		}
		return vm.store(value, target.Elem(), depth)
	case object == nil:
	case kind == reflect.Map:
		return vm.storeMap(object, target, depth)
	case object.ExportType() == nil || object.ExportType().Kind() != reflect.Slice:
		return vm.storeStruct(object, target, depth)
	}
	return vm.misfit(value, target)
}

func (vm *VM) storeList(list *goja.Object, target reflect.Value, depth int) error {
	if list.ExportType().AssignableTo(target.Type()) {
		target.Set(reflect.ValueOf(list.Export()))
		return nil
	}
	items := reflect.MakeSlice(reflect.SliceOf(target.Type().Elem()), 0, 0)
	var err error
	vm.js.ForOf(list, func(item goja.Value) bool {
		items = reflect.Append(items, reflect.Zero(target.Type().Elem()))
		err = vm.store(item, items.Index(items.Len()-1), depth)
		return err == nil
	})
	if err != nil {
		return within(depth, fmt.Sprint("element ", items.Len()-1), err)
	}
	if target.Kind() == reflect.Array && items.Len() != target.Len() {
		return vm.misfit(list, target)
	}
	target.Set(items.Convert(target.Type()))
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
