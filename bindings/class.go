package bindings

import (
	"maps"
	"reflect"
	"slices"

	"github.com/dop251/goja"
)

// functions are bindings by name.
type functions map[string]func(call) goja.Value

// classes are made at first use, which keeps them out of start-up.
type classes struct {
	device, buffer, image, sampler, local, structType, structValue, program, kernel, commandBuffer, command *class
}

// class is the JavaScript face of a Go type.
type class struct {
	name      string
	prototype *goja.Object
	// keys and get give the read-only properties. get returns nil for any other.
	keys     func(value any) []string
	get      func(value any, key string) goja.Value
	describe func(value any) string
}

// property is a read-only property of a T.
type property[T any] struct {
	name string
	get  func(T) any
}

// classSpec says how scripts see a T.
type classSpec[T any] struct {
	name       string
	properties []property[T]
	methods    map[string]func(T, call) goja.Value
	describe   func(T) string
}

// newClass makes the class. If it has a release method, `using` calls that.
func newClass[T any](h *Host, spec classSpec[T]) *class {
	c := &class{name: spec.name, prototype: h.rt.NewObject()}
	var names []string
	getters := map[string]func(T) any{}
	for _, p := range spec.properties {
		names, getters[p.name] = append(names, p.name), p.get
	}
	c.keys = func(any) []string { return names }
	c.get = func(value any, key string) goja.Value {
		if get := getters[key]; get != nil {
			return h.toValue(get(value.(T)))
		}
		return nil
	}
	methods := functions{}
	for name, method := range spec.methods {
		methods[name] = func(call call) goja.Value { return method(receiver[T](call, spec.name), call) }
	}
	if spec.describe != nil {
		c.describe = func(value any) string { return spec.describe(value.(T)) }
		methods["toString"] = func(call call) goja.Value { return h.rt.ToValue(spec.describe(receiver[T](call, spec.name))) }
	}
	h.define(c.prototype, methods)
	if methods["release"] != nil && h.dispose != nil {
		h.throw(c.prototype.SetSymbol(h.dispose, c.prototype.Get("release")))
	}
	h.throw(c.prototype.SetSymbol(goja.SymToStringTag, spec.name))
	return c
}

func receiver[T any](c call, className string) (value T) {
	if w := c.host.wrapperOf(c.This); w != nil {
		if value, ok := w.value.(T); ok {
			return value
		}
	}
	c.fail("it is a method of a %s, but was called on %s", className, c.host.kindOf(c.This))
	return value
}

// lazily returns the class in slot, making it if need be.
func lazily(slot **class, build func() *class) *class {
	if *slot == nil {
		*slot = build()
	}
	return *slot
}

// define adds functions to an object.
func (h *Host) define(object *goja.Object, all functions) *goja.Object {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		h.throw(object.Set(name, h.function(name, all[name])))
	}
	return object
}

// function makes a binding callable. Its errors start with its name.
func (h *Host) function(name string, binding func(call) goja.Value) *goja.Object {
	function := h.rt.ToValue(func(c goja.FunctionCall) goja.Value { return binding(call{c, h, name}) }).ToObject(h.rt)
	h.throw(function.DefineDataProperty("name", h.rt.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

// wrapper is the state of a script's object that stands for a Go value.
type wrapper struct {
	host  *Host
	class *class
	value any
	added map[string]goja.Value // properties that the script has set
	into  goja.Value            // a buffer's tag from expr.into, which costs a microsecond to make
}

var (
	wrapperType = reflect.TypeFor[*wrapper]()
	proxyType   = reflect.TypeFor[goja.Proxy]()
)

func (h *Host) wrap(c *class, value any) *goja.Object {
	object := h.rt.NewDynamicObject(&wrapper{host: h, class: c, value: value})
	h.throw(object.SetPrototype(c.prototype))
	return object
}

// wrapCallable is wrap for a value that scripts call. Its properties are read once.
func (h *Host) wrapCallable(c *class, value any, binding func(goja.FunctionCall) goja.Value) *goja.Object {
	function := h.rt.ToValue(binding).ToObject(h.rt)
	h.throw(c.prototype.SetPrototype(function.Prototype()))
	h.throw(function.SetPrototype(c.prototype))
	for _, key := range c.keys(value) {
		h.throw(function.DefineDataProperty(key, c.get(value, key), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_TRUE))
	}
	h.hide(function, h.wrap(c, value))
	return function
}

func (h *Host) hide(object, state *goja.Object) {
	h.throw(object.DefineDataPropertySymbol(h.hidden, state, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
}

// as returns the Go value behind an object made by wrap. It runs no script code.
func as[T any](v goja.Value) (value T, ok bool) {
	if w := plainWrapper(v); w != nil {
		value, ok = w.value.(T)
	}
	return value, ok
}

// asCallable is as for an object made by wrapCallable.
func asCallable[T any](h *Host, v goja.Value) (value T, ok bool) {
	if w := h.wrapperOf(v); w != nil {
		value, ok = w.value.(T)
	}
	return value, ok
}

func plainWrapper(v goja.Value) *wrapper {
	if object, isObject := v.(*goja.Object); isObject && object.ExportType() == wrapperType {
		return object.Export().(*wrapper)
	}
	return nil
}

// revealKey is a property whose reading leaves the wrapper in Host.revealed.
const revealKey = "\x00"

// argumentWrapper is plainWrapper for launches. goja's Export allocates, which would be a sixth of their cost.
func (h *Host) argumentWrapper(v goja.Value) (w *wrapper) {
	if object, isObject := v.(*goja.Object); isObject && object.ExportType() == wrapperType {
		object.Get(revealKey)
		w, h.revealed = h.revealed, nil
	}
	return w
}

func (h *Host) wrapperOf(v goja.Value) *wrapper {
	object, isObject := v.(*goja.Object)
	if w := plainWrapper(v); w != nil || !isObject || isProxy(object) {
		return w
	}
	for _, c := range [...]*class{h.classes.kernel, h.classes.structType} {
		if c != nil && object.Prototype() == c.prototype {
			return plainWrapper(object.GetSymbol(h.hidden))
		}
	}
	return nil
}

func isProxy(object *goja.Object) bool { return object.ExportType() == proxyType }

func isIndex(key string) bool { return key != "" && key[0] >= '0' && key[0] <= '9' }

func (w *wrapper) own() []string {
	if w.class.keys == nil {
		return nil
	}
	return w.class.keys(w.value)
}

func (w *wrapper) Get(key string) goja.Value {
	if key == revealKey {
		w.host.revealed = w
		return goja.Undefined()
	}
	if value := w.added[key]; value != nil || w.class.get == nil {
		return value
	}
	return w.class.get(w.value, key)
}

func (w *wrapper) Set(key string, value goja.Value) bool {
	if slices.Contains(w.own(), key) {
		w.host.throw(typeErrorf("%s of a %s is read-only", key, w.class.name))
	}
	if isIndex(key) {
		w.host.throw(typeErrorf("a %s has no elements to assign; a buffer is changed with write(data, offset)", w.class.name))
	}
	if w.added == nil {
		w.added = map[string]goja.Value{}
	}
	w.added[key] = value
	return true
}

func (w *wrapper) Has(key string) bool { return w.added[key] != nil || slices.Contains(w.own(), key) }

func (w *wrapper) Delete(key string) bool {
	delete(w.added, key)
	return !w.Has(key)
}

func (w *wrapper) Keys() []string { return slices.Concat(w.own(), slices.Sorted(maps.Keys(w.added))) }
