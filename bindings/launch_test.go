package bindings_test

import (
	"fmt"
	"testing"

	"kiln/runtime"
)

// BenchmarkEmptyLaunch times all that a launch costs above the driver.
func BenchmarkEmptyLaunch(b *testing.B) {
	for _, launchRange := range []string{"0", "[0, 2]", "{global: 0, local: 4}", "{global: [0, 2], local: [4, 2]}", "{grid: 0, block: 4}"} {
		b.Run(launchRange, func(b *testing.B) {
			vm := newVM(b, runtime.Options{})
			mustRun(b, vm, `
				globalThis.idle = gpu.compile("kernel void idle(global float *y, global const float *x, float a) {}").idle;
				globalThis.x = gpu.buffer("float", 4);`)
			b.ResetTimer()
			mustRun(b, vm, fmt.Sprintf("const k = idle, y = x; for (let i = 0; i < %d; i++) k(%s, y, y, 2)", b.N, launchRange))
		})
	}
}
