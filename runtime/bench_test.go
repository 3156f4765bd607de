package runtime_test

import (
	"strconv"
	"testing"

	"kiln/runtime"
)

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		vm, err := runtime.New(runtime.Options{})
		if err == nil {
			err = vm.Run(b.Context(), "start", "1")
		}
		if err != nil {
			b.Fatal(err)
		}
		vm.Close()
	}
}

// BenchmarkLaunch launches an empty range, which leaves only the host's share of the cost.
func BenchmarkLaunch(b *testing.B) {
	const setUp = saxpySource + `const n = 0, x = gpu.buffer("float", 4), y = gpu.buffer("float", 4);`
	loop := func(b *testing.B) string {
		return "for (let i = 0; i < " + strconv.Itoa(b.N) + "; i++) saxpy(n, y, x, 2);"
	}
	vm, _ := newVM(b, runtime.Options{CacheDir: b.TempDir()})
	eval(b, vm, setUp)
	b.Run("script", func(b *testing.B) {
		if err := vm.Run(b.Context(), "loop", setUp+loop(b)); err != nil {
			b.Fatal(err)
		}
	})
	b.Run("Eval", func(b *testing.B) { eval(b, vm, loop(b)) })
	b.Run("Call", func(b *testing.B) {
		saxpy, x, y := eval(b, vm, "saxpy"), eval(b, vm, "x"), eval(b, vm, "y")
		for ctx := b.Context(); b.Loop(); {
			if _, err := saxpy.Call(ctx, 0, y, x, 2); err != nil {
				b.Fatal(err)
			}
		}
	})
}
