package runtime

import "github.com/dop251/goja"

// guardPrototypes refuses a prototype that leads back to its object through a proxy.
// The language allows one, and goja would follow it until Go's stack ran out.
func (vm *VM) guardPrototypes() {
	check := func(object, prototype goja.Value) {
		if leadsBack(object, prototype) {
			vm.throw("TypeError", "the prototype would lead back to the object itself")
		}
	}
	class := vm.js.Get("Object").ToObject(vm.js)
	for _, holder := range []*goja.Object{class, vm.js.Get("Reflect").ToObject(vm.js)} {
		vm.guard(holder, "setPrototypeOf", func(call goja.FunctionCall) { check(call.Argument(0), call.Argument(1)) })
	}
	root := class.Get("prototype").ToObject(vm.js)
	lookUp := goja.FunctionCall{Arguments: []goja.Value{root, vm.js.ToValue("__proto__")}}
	accessor := builtin(class, "getOwnPropertyDescriptor")(lookUp).ToObject(vm.js)
	vm.guard(accessor, "set", func(call goja.FunctionCall) { check(call.This, call.Argument(0)) })
	_ = root.DefineAccessorProperty("__proto__", accessor.Get("get"), accessor.Get("set"), goja.FLAG_TRUE, goja.FLAG_FALSE)
}

// leadsBack reports whether a look-up in prototype could reach object by way of a proxy. It runs no traps.
func leadsBack(object, prototype goja.Value) bool {
	changed, _ := object.(*goja.Object)
	for changed != nil {
		proxy, ok := exportAs[goja.Proxy](changed)
		if !ok {
			break
		}
		changed = proxy.Target()
	}
	type step struct {
		object  *goja.Object
		proxied bool
	}
	first, _ := prototype.(*goja.Object)
	seen := map[step]bool{}
	for left := []step{{first, false}}; len(left) > 0; left = left[1:] {
		next := left[0]
		if next.object == nil || seen[next] {
			continue
		}
		if next.object == changed {
			return next.proxied || object != goja.Value(changed) // the engine refuses a plain cycle itself
		}
		seen[next] = true
		if proxy, ok := exportAs[goja.Proxy](next.object); ok {
			left = append(left, step{proxy.Target(), true}, step{proxy.Handler(), true})
		} else {
			left = append(left, step{next.object.Prototype(), next.proxied})
		}
	}
	return false
}
