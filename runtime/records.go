package runtime

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja"
)

// storeStruct fills fields from the properties of their names, in any case, or of their JSON names.
// The object may have more than the struct or less, but both at once is taken for a misspelling.
func (vm *VM) storeStruct(object *goja.Object, target reflect.Value, depth int) error {
	keys := object.Keys()
	unused, unfilled := slices.Clone(keys), ""
	for _, field := range reflect.VisibleFields(target.Type()) {
		tag := field.Tag.Get("json")
		if !field.IsExported() || tag == "-" || isEmbeddedStruct(field) {
			continue
		}
		key := propertyFor(field, object, keys)
		unused = slices.DeleteFunc(unused, func(other string) bool { return other == key })
		value := object.Get(key)
		if value == nil {
			unfilled = field.Name
		}
		if value == nil || goja.IsUndefined(value) {
			continue
		}
		place, err := fieldAt(target, field.Index)
		if err == nil {
			err = vm.store(value, place, depth)
		}
		if err != nil {
			return within(depth, "field "+field.Name, err)
		}
	}
	if unfilled != "" && len(unused) > 0 {
		return fmt.Errorf("a Go %s has no field for the property %q, and its field %s has no property; name one after the other, or add a json tag",
			target.Type(), unused[0], unfilled)
	}
	return nil
}

func isEmbeddedStruct(field reflect.StructField) bool {
	t := field.Type
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return field.Anonymous && t.Kind() == reflect.Struct
}

// propertyFor tries exact names first, which also finds a class's getters.
func propertyFor(field reflect.StructField, object *goja.Object, keys []string) string {
	tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	for _, name := range []string{tagged, field.Name, strings.ToLower(field.Name[:1]) + field.Name[1:]} {
		if name != "" && object.Get(name) != nil {
			return name
		}
	}
	if at := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, field.Name) }); at >= 0 {
		return keys[at]
	}
	return field.Name
}

// fieldAt is FieldByIndex, and makes the embedded structs that are nil pointers.
func fieldAt(target reflect.Value, index []int) (reflect.Value, error) {
	for _, i := range index {
		if target.Kind() == reflect.Pointer && target.IsNil() {
			if !target.CanSet() {
				return target, fmt.Errorf("it is in an unexported %s that is nil", target.Type())
			}
			target.Set(reflect.New(target.Type().Elem()))
		}
		target = reflect.Indirect(target).Field(i)
	}
	return target, nil
}

func (vm *VM) storeMap(object *goja.Object, target reflect.Value, depth int) error {
	t := target.Type()
	entries := reflect.MakeMap(t)
	put := func(name, value goja.Value) error {
		key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		// An object's keys are text, even where they were written as numbers.
		if isNumeric := key.CanInt() || key.CanUint() || key.CanFloat(); isNumeric && goja.IsString(name) && name.ToNumber().String() == name.String() {
			name = name.ToNumber()
		}
		err := vm.store(name, key, depth)
		if err == nil {
			err = vm.store(value, item, depth)
		}
		if err != nil {
			return within(depth, "key "+name.String(), err)
		}
		entries.SetMapIndex(key, item)
		return nil
	}
	var err error
	if object.ExportType() == reflect.TypeFor[[][2]any]() { // a Map
		vm.js.ForOf(object, func(entry goja.Value) bool {
			pair := entry.ToObject(vm.js)
			err = put(pair.Get("0"), pair.Get("1"))
			return err == nil
		})
	} else {
		for _, name := range object.Keys() {
			if err = put(vm.js.ToValue(name), object.Get(name)); err != nil {
				break
			}
		}
	}
	if err == nil {
		target.Set(entries)
	}
	return err
}

// within says where an error arose, down to a depth that is still readable.
func within(depth int, place string, err error) error {
	if depth > 16 {
		return err
	}
	return fmt.Errorf("%s: %w", place, err)
}
