package bindings

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strconv"

	"github.com/dop251/goja"
)

func absent(v goja.Value) bool { return v == nil || goja.IsUndefined(v) || goja.IsNull(v) }

func isBoolean(v goja.Value) bool { return v != nil && v.ExportType() == reflect.TypeFor[bool]() }

func orUndefined(v goja.Value) goja.Value {
	if v == nil {
		return goja.Undefined()
	}
	return v
}

func bigIntOf(v goja.Value) *big.Int { return v.Export().(*big.Int) }

// asList returns an array or typed array and its length, or nil for anything else.
func asList(v goja.Value) (*goja.Object, int) {
	object, isObject := v.(*goja.Object)
	if !isObject || object.ClassName() != "Array" && typedArrayScalar(object) == 0 {
		return nil, 0
	}
	length, _ := toCount(object.Get("length"))
	return object, length
}

func itemOf(list *goja.Object, index int) goja.Value { return orUndefined(list.GetIdx(int64(index))) }

// asRecord returns an object whose properties are all that it holds, or nil. That leaves out
// arrays, functions, and whatever has a tag: maps, promises, typed arrays and Kiln's own objects.
func asRecord(v goja.Value) *goja.Object {
	object, isObject := v.(*goja.Object)
	if !isObject || object.ClassName() != "Object" || object.ExportType() == wrapperType || tagOf(object) != "" {
		return nil
	}
	return object
}

// tagOf returns an object's Symbol.toStringTag, which plain objects lack.
func tagOf(object *goja.Object) string {
	if tag := object.GetSymbol(goja.SymToStringTag); goja.IsString(tag) {
		return tag.String()
	}
	return ""
}

// record is an object's properties in order: a name, then its value, and so on.
type record []any

// toValue makes real arrays and objects, where goja would wrap the Go value.
func (e *engine) toValue(value any) goja.Value {
	switch value := value.(type) {
	case []int:
		return arrayOf(e, value)
	case []string:
		return arrayOf(e, value)
	case []record:
		return arrayOf(e, value)
	case record:
		object := e.rt.NewObject()
		for i := 0; i < len(value); i += 2 {
			e.throw(object.DefineDataProperty(value[i].(string), e.toValue(value[i+1]), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE))
		}
		return object
	}
	return e.rt.ToValue(value)
}

// arrayOf returns null for a nil slice.
func arrayOf[T any](e *engine, items []T) goja.Value {
	if items == nil {
		return goja.Null()
	}
	values := make([]any, len(items))
	for i, item := range items {
		values[i] = e.toValue(item)
	}
	return e.rt.NewArray(values...)
}

// viaJSON gives a script a Go value in the form that its JSON tags describe.
func (e *engine) viaJSON(value any) goja.Value {
	text, err := json.Marshal(value)
	e.throw(err)
	parse, _ := goja.AssertFunction(e.parseJSON)
	parsed, err := parse(goja.Undefined(), e.rt.ToValue(string(text)))
	e.throw(err)
	return parsed
}

func (e *engine) mismatch(what, wanted string, got goja.Value) error {
	return typeErrorf("%s must be %s, not %s", what, wanted, e.kindOf(got))
}

// kindOf names a value for an error message.
func (e *engine) kindOf(v goja.Value) string {
	const longest = 40
	object, isObject := v.(*goja.Object)
	_, isSymbol := v.(*goja.Symbol)
	switch {
	case v == nil:
		return "undefined"
	case isSymbol:
		return "a symbol"
	case goja.IsString(v):
		return fmt.Sprintf("the string %.*q", longest, v.String())
	case goja.IsBigInt(v) && bigIntOf(v).BitLen() > 128:
		return "a BigInt of " + strconv.Itoa(bigIntOf(v).BitLen()) + " bits"
	case goja.IsBigInt(v):
		return v.String() + "n"
	case !isObject:
		return v.String()
	}
	if w := e.wrapperOf(v); w != nil {
		return "a Kiln " + w.class.name
	}
	if scalar := typedArrayScalar(object); scalar != 0 {
		return "a typed array (" + typedArrayNames[scalar] + ")"
	}
	if list, length := asList(v); list != nil {
		return fmt.Sprintf("an array of length %d", length)
	}
	if _, callable := goja.AssertFunction(v); callable {
		return "a function"
	}
	if tag := tagOf(object); tag != "" {
		return fmt.Sprintf("an instance of %.*s", longest, tag)
	}
	return "an object"
}
