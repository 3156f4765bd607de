package bindings_test

import (
	"context"
	"errors"
	"testing"

	"kiln/runtime"
)

func TestEndlessLoopsCanBeInterrupted(t *testing.T) {
	vm := newVM(t, runtime.Options{})
	mustRun(t, vm, `
		const { tick } = gpu.compile("kernel void tick(global uint *to, global const uint *from) { *to = *from + 1; }");
		globalThis.up = gpu.from([1], "int"), globalThis.now = gpu.buffer("uint", 1), globalThis.next = gpu.buffer("uint", 1);
		globalThis.step = () => { tick(1, next, now); now.swap(next); };
		step();`)
	for _, loop := range []string{
		"gpu.while(up, step); interruptSoon(); now.read()",
		"gpu.repeat(1e15 + 1, step); interruptSoon(); gpu.sync()",
		"gpu.record(() => gpu.repeat(3, () => gpu.if(up, () => gpu.while(up, step)))).run(1e9); interruptSoon(); await now.readAsync()",
		"gpu.time(() => { gpu.while(up, step); interruptSoon(); })",
	} {
		if err := vm.Run(interruptible(t, vm), "test", loop); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s ended with %v", loop, err)
		}
		mustRun(t, vm, `
			const before = now.read()[0];
			if (next.read()[0] !== before - 1) throw new Error("the buffers were left swapped");
			if (gpu.while(up, step, { max: 101 }).read()[0] !== 101 || now.read()[0] !== before + 101) throw new Error("the next loop was cut short");`)
	}
}

func TestTimersRunWhileAReadIsPending(t *testing.T) {
	vm := newVM(t, runtime.Options{})
	err := vm.Run(interruptible(t, vm), "test", counter+`
		step.run(1e15);
		n.readAsync().then(() => { throw new Error("the read did not wait"); });
		setTimeout(interruptSoon, 1);`)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the script ended with %v", err)
	}
	mustRun(t, vm, `n.fill(3); n.readAsync().then((values) => { globalThis.got = values[0]; });`)
	mustRun(t, vm, `if (got !== 3) throw new Error("the script did not wait for its read")`)
}

// The host follows a loop, and fetches values, on a goroutine of its own while the script prepares other work.
func TestRecordingWhileALoopRuns(t *testing.T) {
	mustRun(t, newVM(t, runtime.Options{}), `
		const { add } = gpu.compile("kernel void add(global int *to, int by) { *to += by; }");
		const one = gpu.from([1], "int"), looped = gpu.buffer("int", 1), recorded = gpu.buffer("int", 1);
		for (let round = 0; round < 10; round++) {
			gpu.while(one, (i) => add(1, looped, i), { max: 500 });
			add(1, looped, one);
			gpu.record(() => { for (let i = 0; i < 500; i++) add(1, recorded, i); }).run();
		}
		if (looped.read()[0] !== 1247510 || recorded.read()[0] !== 1247500) throw new Error("arguments went astray");`)
}
