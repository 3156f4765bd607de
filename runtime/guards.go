package runtime

import (
	"fmt"

	"github.com/dop251/goja"

	"kiln/internal/hostmem"
)

// Go cannot recover from an exhausted stack or a refused allocation. These guards
// cover the built-ins in which goja would reach either in a single call.

// MaxStringLength is the longest string that repeat, padStart and padEnd will make.
const MaxStringLength = 1 << 30

// MaxArrayLength is the longest plain array that Array.from, fill and join will walk.
const MaxArrayLength = 1 << 28

func (vm *VM) throw(class, format string, args ...any) {
	thrown, err := vm.js.New(vm.js.Get(class), vm.js.ToValue(fmt.Sprintf(format, args...)))
	vm.check(err)
	panic(thrown)
}

func (vm *VM) installGuards() {
	prototype := func(class string) *goja.Object {
		return vm.js.Get(class).ToObject(vm.js).Get("prototype").ToObject(vm.js)
	}
	// goja's instanceof does not see through a proxy by itself.
	isPrototypeOf := builtin(prototype("Object"), "isPrototypeOf")
	hasInstance := vm.js.ToValue(func(call goja.FunctionCall) goja.Value {
		wanted, ok := call.This.ToObject(vm.js).Get("prototype").(*goja.Object)
		return vm.js.ToValue(ok && isPrototypeOf(goja.FunctionCall{This: wanted, Arguments: call.Arguments}).ToBoolean())
	})
	for name, elementSize := range map[string]float64{
		"ArrayBuffer": 1, "Int8Array": 1, "Uint8Array": 1, "Uint8ClampedArray": 1,
		"Int16Array": 2, "Uint16Array": 2, "Float16Array": 2, "Int32Array": 4, "Uint32Array": 4, "Float32Array": 4,
		"Float64Array": 8, "BigInt64Array": 8, "BigUint64Array": 8,
	} {
		vm.guardAllocation(name, elementSize, hasInstance)
	}
	vm.guard(prototype("String"), "repeat", func(call goja.FunctionCall) {
		if text, ok := call.This.(goja.String); ok {
			vm.checkStringLength(float64(text.Length()) * plainNumber(call.Argument(0)))
		}
	})
	for _, name := range []string{"padStart", "padEnd"} {
		vm.guard(prototype("String"), name, func(call goja.FunctionCall) { vm.checkStringLength(plainNumber(call.Argument(0))) })
	}
	vm.guard(vm.js.Get("Array").ToObject(vm.js), "from", func(call goja.FunctionCall) { vm.checkArrayLength(call.Argument(0)) })
	for _, name := range []string{"fill", "join"} {
		vm.guard(prototype("Array"), name, func(call goja.FunctionCall) { vm.checkArrayLength(call.This) })
	}
	vm.guard(prototype("Array"), "flat", func(call goja.FunctionCall) {
		if plainNumber(call.Argument(0)) > MaxCallDepth {
			vm.checkNesting(call.This, 0)
		}
	})
	vm.guard(vm.js.Get("JSON").ToObject(vm.js), "parse", func(call goja.FunctionCall) {
		if goja.IsString(call.Argument(0)) && bracketDepth(call.Argument(0).String()) > MaxCallDepth {
			vm.throw("RangeError", "JSON.parse: values are nested more than %d deep", MaxCallDepth)
		}
	})
	vm.guardPrototypes()
	vm.guard(prototype("Error"), "toString", func(goja.FunctionCall) {})
	vm.guard(prototype("RegExp"), "toString", func(goja.FunctionCall) {})
	vm.guard(prototype("Array"), "toLocaleString", func(goja.FunctionCall) {})
}

// builtin returns the Go function behind a built-in method. It throws by panicking.
func builtin(holder *goja.Object, name string) func(goja.FunctionCall) goja.Value {
	function, _ := holder.Get(name).Export().(func(goja.FunctionCall) goja.Value)
	return function
}

// guard runs a check before a built-in method, and bounds the method's recursion.
func (vm *VM) guard(holder *goja.Object, name string, check func(goja.FunctionCall)) {
	original := builtin(holder, name)
	depth := 0
	vm.method(holder, name, func(call goja.FunctionCall) goja.Value {
		if depth >= MaxCallDepth {
			vm.throw("RangeError", "%s: calls are nested more than %d deep", name, MaxCallDepth)
		}
		check(call)
		depth++
		defer func() { depth-- }()
		return original(call)
	})
}

// plainNumber converts a value unless that could run script code.
func plainNumber(value goja.Value) float64 {
	if goja.IsNumber(value) || goja.IsString(value) {
		return value.ToFloat()
	}
	return 0
}

func (vm *VM) checkStringLength(length float64) {
	if length > MaxStringLength {
		vm.throw("RangeError", "a string of %.0f characters is over the limit of %d", length, MaxStringLength)
	}
}

func (vm *VM) checkArrayLength(value goja.Value) {
	list, ok := value.(*goja.Object)
	if !ok {
		return
	}
	var length goja.Value
	if list.ClassName() == "Array" {
		length = list.Get("length")
	} else {
		length = vm.inspector.Data(list, "length") // a getter must not run twice
	}
	if plainNumber(length) > MaxArrayLength {
		vm.throw("RangeError", "an array of %s items is over the limit of %d; use a typed array", length.String(), MaxArrayLength)
	}
}

func (vm *VM) checkNesting(value goja.Value, depth int) {
	array, ok := value.(*goja.Object)
	if !ok || array.ClassName() != "Array" {
		return
	}
	if depth > MaxCallDepth {
		vm.throw("RangeError", "flat: arrays are nested more than %d deep, or one holds itself", MaxCallDepth)
	}
	for i := range array.Get("length").ToInteger() {
		vm.checkNesting(array.GetIdx(i), depth+1)
	}
}

// bracketDepth is exact for JSON. For a script it is a guess, since it knows only one kind of quote.
func bracketDepth(text string) (deepest int) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case inString && c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{' || c == '(':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}' || c == ')':
			depth--
		}
	}
	return deepest
}

// guardAllocation has a constructor refuse a length for which there is no memory.
func (vm *VM) guardAllocation(name string, elementSize float64, hasInstance goja.Value) {
	original, ok := vm.js.Get(name).(*goja.Object)
	if !ok {
		return
	}
	construct, _ := goja.AssertConstructor(original)
	guarded := vm.js.ToValue(vm.js.NewProxy(original, &goja.ProxyTrapConfig{
		Construct: func(_ *goja.Object, args []goja.Value, newTarget *goja.Object) *goja.Object {
			if len(args) > 0 {
				length := args[0]
				if source, ok := length.(*goja.Object); ok && source.ClassName() == "Object" && name != "ArrayBuffer" {
					length = vm.inspector.Data(source, "length")
				}
				if bytes := plainNumber(length) * elementSize; bytes > 0 && hostmem.Check(int(min(bytes, 1<<60))) != nil {
					vm.throw("RangeError", "new %s(%s): cannot allocate %.0f bytes of host memory", name, length.String(), bytes)
				}
			}
			object, err := construct(newTarget, args...)
			vm.check(err)
			return object
		},
	}))
	_ = original.DefineDataPropertySymbol(goja.SymHasInstance, hasInstance, goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE)
	define(original.Get("prototype").ToObject(vm.js), "constructor", guarded)
	define(vm.js.GlobalObject(), name, guarded)
}
