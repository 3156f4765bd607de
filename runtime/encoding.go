package runtime

import (
	"errors"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	textform "golang.org/x/text/transform"
)

// installEncoding defines TextEncoder and TextDecoder, for UTF-8.
func (vm *VM) installEncoding() {
	vm.class("TextEncoder", func(this *goja.Object, _ goja.ConstructorCall) {
		define(this, "encoding", "utf-8")
		vm.method(this, "encode", func(call goja.FunctionCall) goja.Value {
			if goja.IsUndefined(call.Argument(0)) {
				return vm.toJS([]byte{})
			}
			return vm.toJS([]byte(call.Argument(0).String()))
		})
	})
	vm.class("TextDecoder", vm.newDecoder)
}

func (vm *VM) class(name string, initialize func(*goja.Object, goja.ConstructorCall)) {
	constructor := vm.js.ToValue(func(call goja.ConstructorCall) *goja.Object {
		if call.NewTarget == nil && call.This == vm.js.GlobalObject() {
			panic(vm.js.NewTypeError("%s must be called with new", name))
		}
		initialize(call.This, call)
		return nil
	}).ToObject(vm.js)
	vm.name(constructor, name)
	define(vm.js.GlobalObject(), name, constructor)
}

// flag reads a boolean from an options object that may be missing.
func flag(options goja.Value, name string) bool {
	object, ok := options.(*goja.Object)
	return ok && object.Get(name) != nil && object.Get(name).ToBoolean()
}

func (vm *VM) newDecoder(this *goja.Object, call goja.ConstructorCall) {
	if label := call.Argument(0); !goja.IsUndefined(label) {
		if name := label.String(); name != "utf-8" && name != "UTF-8" && name != "utf8" {
			vm.throw("RangeError", "TextDecoder: only utf-8 is supported, got %q", name)
		}
	}
	var decoder textform.Transformer = unicode.UTF8BOM.NewDecoder()
	if flag(call.Argument(1), "ignoreBOM") {
		decoder = unicode.UTF8.NewDecoder()
	}
	fatal := flag(call.Argument(1), "fatal")
	var held []byte // the start of a character that a later piece of a stream ends
	define(this, "encoding", "utf-8")
	vm.method(this, "decode", func(call goja.FunctionCall) goja.Value {
		last := !flag(call.Argument(1), "stream")
		held = append(held, vm.bytesOf("TextDecoder.decode", call.Argument(0))...)
		text := make([]byte, len(held)*len("\uFFFD"))
		if _, _, err := encoding.UTF8Validator.Transform(text, held, last); fatal && errors.Is(err, encoding.ErrInvalidUTF8) {
			held = nil
			panic(vm.js.NewTypeError("TextDecoder.decode: the bytes are not UTF-8"))
		}
		// With room for every byte to be replaced, the one possible error is a character cut short.
		written, read, _ := decoder.Transform(text, held, last)
		if held = held[read:]; last {
			decoder.Reset()
			held = nil
		}
		return vm.js.ToValue(string(text[:written]))
	})
}

// bytesOf returns the memory of an ArrayBuffer or of a view of one.
func (vm *VM) bytesOf(function string, value goja.Value) (data []byte) {
	if goja.IsUndefined(value) {
		return nil
	}
	object, ok := value.(*goja.Object)
	if !ok || object.ClassName() == "Array" || vm.js.ExportTo(value, &data) != nil {
		panic(vm.js.NewTypeError("%s: expected a typed array or an ArrayBuffer, got %s", function, vm.inspector.Inspect(value, false)))
	}
	return data
}
