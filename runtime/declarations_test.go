package runtime_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"kiln/internal/reference"
	"kiln/runtime"
	"kiln/stdlib"
)

// samples makes an object of each declared interface that the bindings implement.
const samples = saxpySource + `
	const x = gpu.buffer("float", 4), y = gpu.buffer("float", 4);
	const recorded = gpu.record(() => { saxpy(4, y, x, 1); y.copy(x); gpu.repeat(2, () => {}); gpu.while(x.subarray(3), () => {}); gpu.if(x.subarray(3), () => {}); });
	const membersOf = (...objects) => {
		const names = new Set();
		for (const object of objects) {
			for (let o = object; o && o !== Object.prototype && o !== Function.prototype; o = Object.getPrototypeOf(o)) {
				for (const name of Object.keys(o)) if (object[name] !== undefined) names.add(name);
			}
		}
		// TypeScript gives every object these two.
		names.delete("toString");
		names.delete("valueOf");
		return [...names];
	};
	({
		Kiln: membersOf(kiln), StandardInput: membersOf(kiln.stdin), Console: membersOf(console), Performance: membersOf(performance),
		TextEncoder: membersOf(new TextEncoder()), TextDecoder: membersOf(new TextDecoder()), ImportMeta: membersOf(import.meta),
		Device: membersOf(gpu), DeviceInfo: membersOf(gpu.info), DeviceBuffer: membersOf(x), Kernel: membersOf(saxpy),
		LocalMemory: membersOf(gpu.local("int", 1)), StructType: membersOf(gpu.struct({ a: "int" })),
		CommandBuffer: membersOf(recorded), Command: membersOf(...recorded.commands),
		...(gpu.info.images && { DeviceImage: membersOf(gpu.image({ width: 1, height: 1 })) }),
	})`

func declaredValues(entry *reference.Entry) (names []string) {
	for _, member := range entry.Members {
		if member.IsValue() && member.Name != "" && member.Name != "constructor" {
			names = append(names, member.Name)
		}
	}
	return names
}

func compareNames(t *testing.T, owner string, declared, actual []string) {
	t.Helper()
	for _, name := range declared {
		if !slices.Contains(actual, name) {
			t.Errorf("%s: %s is declared but does not exist", owner, name)
		}
	}
	for _, name := range actual {
		if !slices.Contains(declared, name) {
			t.Errorf("%s: %s exists but is not declared", owner, name)
		}
	}
}

func TestDeclarationsMatchTheBindings(t *testing.T) {
	declarations := reference.Parse(stdlib.Declarations())
	vm, _ := newVM(t, runtime.Options{})

	engines := goja.New().GlobalObject().GetOwnPropertyNames()
	added := slices.DeleteFunc(vm.Runtime().GlobalObject().GetOwnPropertyNames(), func(name string) bool { return slices.Contains(engines, name) })
	compareNames(t, "globals", declaredValues(declarations), added)

	var actual map[string][]string
	if err := eval(t, vm, samples).To(&actual); err != nil {
		t.Fatal(err)
	}
	for name, members := range actual {
		found := declarations.Find(name)
		if len(found) != 1 {
			t.Fatalf("%s has %d declarations", name, len(found))
		}
		compareNames(t, name, declaredValues(found[0]), members)
	}

	var modules []string
	for _, entry := range declarations.Members {
		name, public := strings.CutPrefix(entry.Name, "kiln/")
		if entry.Kind != "module" || !public {
			continue
		}
		modules = append(modules, name)
		module, err := vm.Import(t.Context(), entry.Name)
		if err != nil {
			t.Fatal(err)
		}
		compareNames(t, entry.Name, declaredValues(entry), module.Raw().ToObject(vm.Runtime()).Keys())
	}
	// A module with no exports has nothing to declare.
	exporting := slices.DeleteFunc(stdlib.Modules(), func(name string) bool {
		return eval(t, vm, `Object.keys(await import("kiln/`+name+`")).join() === "default"`).String() == "true"
	})
	compareNames(t, "modules", modules, exporting)
}
