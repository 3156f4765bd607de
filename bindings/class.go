package bindings

import (
	"maps"
	"reflect"
	"slices"

	"github.com/dop251/goja"
)

// functions are bindings by name.
type functions map[string]func(call) goja.Value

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
func newClass[T any](e *engine, spec classSpec[T]) *class {
	c := &class{name: spec.name, prototype: e.rt.NewObject()}
	var names []string
	getters := map[string]func(T) any{}
	for _, p := range spec.properties {
		names, getters[p.name] = append(names, p.name), p.get
	}
	c.keys = func(any) []string { return names }
	c.get = func(value any, key string) goja.Value {
		if get := getters[key]; get != nil {
			return e.toValue(get(value.(T)))
		}
		return nil
	}
	methods := functions{}
	for name, method := range spec.methods {
		methods[name] = func(call call) goja.Value { return method(receiver[T](call, spec.name), call) }
	}
	if spec.describe != nil {
		c.describe = func(value any) string { return spec.describe(value.(T)) }
		methods["toString"] = func(call call) goja.Value { return e.rt.ToValue(spec.describe(receiver[T](call, spec.name))) }
	}
	e.define(c.prototype, methods)
	if methods["release"] != nil && e.dispose != nil {
		e.throw(c.prototype.SetSymbol(e.dispose, c.prototype.Get("release")))
	}
	e.throw(c.prototype.SetSymbol(goja.SymToStringTag, spec.name))
	return c
}

func receiver[T any](c call, className string) (value T) {
	if w := c.engine.wrapperOf(c.This); w != nil {
		if value, ok := w.value.(T); ok {
			return value
		}
	}
	c.fail("it is a method of a %s, but was called on %s", className, c.engine.kindOf(c.This))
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
func (e *engine) define(object *goja.Object, all functions) *goja.Object {
	for _, name := range slices.Sorted(maps.Keys(all)) {
		e.throw(object.Set(name, e.function(name, all[name])))
	}
	return object
}

// function makes a binding callable. Its errors start with its name.
func (e *engine) function(name string, binding func(call) goja.Value) *goja.Object {
	function := e.rt.ToValue(func(c goja.FunctionCall) goja.Value { return binding(call{c, e, name}) }).ToObject(e.rt)
	e.throw(function.DefineDataProperty("name", e.rt.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return function
}

// wrapper is the state of a script's object that stands for a Go value.
type wrapper struct {
	engine *engine
	class  *class
	value  any
	added  map[string]goja.Value // properties that the script has set
	into   goja.Value            // a buffer's tag from expr.into, which costs a microsecond to make
}

var (
	wrapperType = reflect.TypeFor[*wrapper]()
	proxyType   = reflect.TypeFor[goja.Proxy]()
)

func (e *engine) wrap(c *class, value any) *goja.Object {
	object := e.rt.NewDynamicObject(&wrapper{engine: e, class: c, value: value})
	e.throw(object.SetPrototype(c.prototype))
	return object
}

// wrapCallable is wrap for a value that scripts call. Its properties are read once.
func (e *engine) wrapCallable(c *class, value any, binding func(goja.FunctionCall) goja.Value) *goja.Object {
	function := e.rt.ToValue(binding).ToObject(e.rt)
	if !slices.Contains(e.callable, c) {
		e.callable = append(e.callable, c)
		e.throw(c.prototype.SetPrototype(function.Prototype()))
	}
	e.throw(function.SetPrototype(c.prototype))
	for _, key := range c.keys(value) {
		e.throw(function.DefineDataProperty(key, c.get(value, key), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_TRUE))
	}
	e.hide(function, c, value)
	return function
}

func (e *engine) hide(object *goja.Object, c *class, value any) {
	state := e.rt.NewDynamicObject(&wrapper{engine: e, class: c, value: value})
	e.throw(object.DefineDataPropertySymbol(hidden, state, goja.FLAG_FALSE, goja.FLAG_FALSE, goja.FLAG_FALSE))
}

// as returns the Go value behind an object made by wrap. It runs no script code.
func as[T any](v goja.Value) (value T, ok bool) {
	if w := plainWrapper(v); w != nil {
		value, ok = w.value.(T)
	}
	return value, ok
}

// asCallable is as for an object made by wrapCallable.
func asCallable[T any](e *engine, v goja.Value) (value T, ok bool) {
	if w := e.wrapperOf(v); w != nil {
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

// revealKey is a property whose reading leaves the wrapper in engine.revealed.
const revealKey = "\x00"

// argumentWrapper is plainWrapper for launches. goja's Export allocates, which would be a sixth of their cost.
func (e *engine) argumentWrapper(v goja.Value) (w *wrapper) {
	if object, isObject := v.(*goja.Object); isObject && object.ExportType() == wrapperType {
		object.Get(revealKey)
		w, e.revealed = e.revealed, nil
	}
	return w
}

func (e *engine) wrapperOf(v goja.Value) *wrapper {
	object, isObject := v.(*goja.Object)
	if w := plainWrapper(v); w != nil || !isObject || isProxy(object) {
		return w
	}
	for _, c := range e.callable {
		if object.Prototype() == c.prototype {
			return plainWrapper(object.GetSymbol(hidden))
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
		w.engine.revealed = w
		return goja.Undefined()
	}
	if value := w.added[key]; value != nil || w.class.get == nil {
		return value
	}
	return w.class.get(w.value, key)
}

func (w *wrapper) Set(key string, value goja.Value) bool {
	if slices.Contains(w.own(), key) {
		w.engine.throw(typeErrorf("%s of a %s is read-only", key, w.class.name))
	}
	if isIndex(key) {
		w.engine.throw(typeErrorf("a %s has no elements to assign; a buffer is changed with write(data, offset)", w.class.name))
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
