// Package inspect renders JavaScript values for console.log and the REPL, much as
// Node does. Looking at a value runs none of its getters or proxy traps.
package inspect

import (
	"reflect"

	"github.com/dop251/goja"
)

// Inspector looks into the values of one runtime.
type Inspector struct {
	// GridOf, unless nil, is asked first about each object, and returns nil for most.
	GridOf func(*goja.Object) *Grid

	js       *goja.Runtime
	describe func(*goja.Object) (string, bool)

	// Built-in functions, taken before a script can replace them.
	ownDescriptor, mapForEach, setForEach, typedLength, regexpSource, functionSource goja.Callable
}

// New must be called before any script runs. describe is asked first about each object.
func New(js *goja.Runtime, describe func(*goja.Object) (string, bool)) *Inspector {
	in := &Inspector{js: js, describe: describe}
	member := func(object goja.Value, name string) *goja.Object { return object.ToObject(js).Get(name).ToObject(js) }
	prototype := func(class string) *goja.Object { return member(js.Get(class), "prototype") }
	in.ownDescriptor, _ = goja.AssertFunction(member(js.Get("Reflect"), "getOwnPropertyDescriptor"))
	in.functionSource, _ = goja.AssertFunction(member(prototype("Function"), "toString"))
	in.mapForEach, _ = goja.AssertFunction(member(prototype("Map"), "forEach"))
	in.setForEach, _ = goja.AssertFunction(member(prototype("Set"), "forEach"))
	in.typedLength, _ = goja.AssertFunction(in.own(prototype("Uint8Array").Prototype(), js.ToValue("length")).getter)
	in.regexpSource, _ = goja.AssertFunction(in.own(prototype("RegExp"), js.ToValue("source")).getter)
	return in
}

// property is a property as it is stored: a value, or a getter and a setter. All are nil if it is missing.
type property struct{ value, getter, setter goja.Value }

func (p property) exists() bool { return p.value != nil || p.getter != nil }

// own must not be given a proxy.
func (in *Inspector) own(object *goja.Object, key goja.Value) property {
	descriptor, ok := call(in.ownDescriptor, goja.Undefined(), object, key).(*goja.Object)
	if !ok {
		return property{}
	}
	_ = descriptor.SetPrototype(nil) // it is a new, extensible object
	return property{value: descriptor.Get("value"), getter: descriptor.Get("get"), setter: descriptor.Get("set")}
}

// call passes on an interrupt, the one failure that these built-ins can meet.
func call(function goja.Callable, this goja.Value, args ...goja.Value) goja.Value {
	result, err := function(this, args...)
	if err != nil {
		panic(err)
	}
	return result
}

// target looks through proxies. It returns nil for nil and for a revoked proxy.
func target(object *goja.Object) *goja.Object {
	for object != nil && object.ExportType() == reflect.TypeFor[goja.Proxy]() {
		proxy, _ := object.Export().(goja.Proxy)
		object = proxy.Target()
	}
	return object
}

// maxPrototypes ends a walk up a chain that a proxy has made circular.
const maxPrototypes = 100

// chain returns an object and its prototypes.
func chain(object *goja.Object) []*goja.Object {
	var objects []*goja.Object
	for object = target(object); object != nil && len(objects) < maxPrototypes; object = target(object.Prototype()) {
		objects = append(objects, object)
	}
	return objects
}

func (in *Inspector) find(object *goja.Object, name string) property {
	for _, holder := range chain(object) {
		if found := in.own(holder, in.js.ToValue(name)); found.exists() {
			return found
		}
	}
	return property{}
}

// Data returns an own or inherited property, or nil if it is missing or has a getter.
func (in *Inspector) Data(object *goja.Object, name string) goja.Value {
	return in.find(object, name).value
}

func (in *Inspector) text(object *goja.Object, name string) string {
	if value := in.Data(object, name); goja.IsString(value) {
		return value.String()
	}
	return ""
}

// Headline returns an error's name and message.
func (in *Inspector) Headline(failure *goja.Object) string {
	name, message := in.text(failure, "name"), in.text(failure, "message")
	if class := in.className(failure); name == "" || name == "Error" && class != "" {
		name = class
	}
	if message == "" {
		return name
	}
	return name + ": " + message
}

// className returns the name of an object's constructor.
func (in *Inspector) className(object *goja.Object) string {
	if constructor, ok := in.Data(object.Prototype(), "constructor").(*goja.Object); ok {
		return in.text(constructor, "name")
	}
	return ""
}

// length returns the number of elements of an array or typed array.
func (in *Inspector) length(object *goja.Object) (length int, isList bool) {
	if object.ClassName() == "Array" {
		return int(object.Get("length").ToInteger()), true
	}
	if exported := object.ExportType(); exported == nil || exported.Kind() != reflect.Slice {
		return 0, false
	}
	count, err := in.typedLength(object)
	if err != nil {
		return 0, false
	}
	return int(count.ToInteger()), true
}

// entries returns the keys and values of a Map or a Set.
func (in *Inspector) entries(object *goja.Object) (pairs [][2]goja.Value, isMap, ok bool) {
	if exported := object.ExportType(); exported == nil || exported.Kind() != reflect.Slice {
		return nil, false, false
	}
	collect := in.js.ToValue(func(call goja.FunctionCall) goja.Value {
		pairs = append(pairs, [2]goja.Value{call.Argument(1), call.Argument(0)})
		return goja.Undefined()
	})
	if _, err := in.mapForEach(object, collect); err == nil {
		return pairs, true, true
	}
	_, err := in.setForEach(object, collect)
	return pairs, false, err == nil
}
