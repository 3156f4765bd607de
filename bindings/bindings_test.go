package bindings_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"kiln/internal/testenv"
	"kiln/runtime"
)

func newVM(t testing.TB, options runtime.Options) *runtime.VM {
	t.Helper()
	options.Device = os.Getenv("KILN_DEVICE")
	vm, err := runtime.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(vm.Close)
	if _, err := vm.Workspace().Default().Device(); err != nil {
		testenv.Missing(t, "a driver ("+err.Error()+")")
	}
	return vm
}

func mustRun(t testing.TB, vm *runtime.VM, code string) {
	t.Helper()
	if err := vm.Run(t.Context(), "test", code); err != nil {
		t.Fatal(err)
	}
}

func TestNoValuePanicsTheHost(t *testing.T) {
	script, err := os.ReadFile("testdata/hostile.js")
	if err != nil {
		t.Fatal(err)
	}
	cache := t.TempDir()
	for seed := range 3 {
		vm := newVM(t, runtime.Options{Root: t.TempDir(), CacheDir: cache, Args: []string{strconv.Itoa(seed + 1), "6000"}})
		mustRun(t, vm, string(script))
		if err := vm.Run(t.Context(), "test", "recurse()"); err == nil || strings.Contains(err.Error(), "internal error") {
			t.Errorf("endless recursion gave %v", err)
		}
		mustRun(t, vm, "gpu.sync()")
	}
}

const counter = `
	const { bump } = gpu.compile("kernel void bump(global uint *n) { *n += 1; }");
	globalThis.n = gpu.buffer("uint", 1);
	globalThis.step = gpu.record(() => bump(1, n));`

// interruptible returns a context that ends shortly after the script calls interruptSoon.
func interruptible(t *testing.T, vm *runtime.VM) context.Context {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	if err := vm.Set("interruptSoon", func() { time.AfterFunc(50*time.Millisecond, cancel) }); err != nil {
		t.Fatal(err)
	}
	return ctx
}

func TestEndlessReplayReturnsAndCanBeInterrupted(t *testing.T) {
	vm := newVM(t, runtime.Options{})
	mustRun(t, vm, counter)
	if err := vm.Run(interruptible(t, vm), "test", "step.run(1e15); step.run(1e15); interruptSoon(); n.read()"); !errors.Is(err, context.Canceled) {
		t.Fatalf("the wait ended with %v", err)
	}
	mustRun(t, vm, `
		const before = n.read()[0];
		step.run(5);
		if (n.read()[0] !== before + 5) throw new Error("the dropped replays went on");`)
}

func TestInterruptedTimingStillZeroesNewBuffers(t *testing.T) {
	vm := newVM(t, runtime.Options{})
	mustRun(t, vm, counter+`gpu.buffer("int", 100).fill(7).release();`)
	err := vm.Run(interruptible(t, vm), "test", `gpu.time(() => { step.run(1e15); globalThis.fresh = gpu.buffer("int", 100); interruptSoon(); })`)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the timing ended with %v", err)
	}
	mustRun(t, vm, `if (fresh.read().join("") !== "0".repeat(100)) throw new Error("the buffer holds " + fresh.read())`)
}

func TestUnreleasedBuffersStayBounded(t *testing.T) {
	// Together they are three times the device's memory.
	mustRun(t, newVM(t, runtime.Options{}), `
		const bytes = Math.floor(gpu.info.memory / 100);
		for (let i = 0; i < 300; i++) gpu.buffer("uchar", bytes);
		if (gpu.memory().inUse > 2 * bytes + 256) throw new Error("dropped buffers are still in use");`)
}

func TestDroppedRecordingsFreeWhatTheyHold(t *testing.T) {
	mustRun(t, newVM(t, runtime.Options{}), `
		for (let i = 0; i < 50; i++) gpu.record(() => gpu.buffer("int", 1000).write([i])).run();
		if (gpu.memory().inUse > 10000) throw new Error(gpu.memory().inUse + " bytes are still in use");`)
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	cache := t.TempDir()
	check := func() {
		mustRun(t, newVM(t, runtime.Options{CacheDir: cache}), `
			const out = gpu.buffer("float", 1);
			gpu.compile("typedef float real; kernel void put(global real *out, real x) { *out = x; }").put(1, out, 2);
			if (out.read()[0] !== 2) throw new Error("wrong result");`)
	}
	check()
	check()
	damaged := 0
	err := filepath.WalkDir(cache, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		damaged++
		return os.Truncate(path, 100)
	})
	if err != nil || damaged == 0 {
		t.Fatalf("damaged %d files: %v", damaged, err)
	}
	check()
}

// Under -race this also holds the queue against its feeder.
func TestWorkStaysInOrderAroundTimersThatThrow(t *testing.T) {
	mustRun(t, newVM(t, runtime.Options{}), `
		const { add } = gpu.compile("kernel void add(global int *n, int by) { if (get_global_id(0) == 0) *n += by; }");
		const n = gpu.buffer("int", 1), other = gpu.buffer("int", 1), step = gpu.record(() => add(1, n, 1));
		for (let round = 0; round < 20; round++) {
			step.run(300);
			try {
				gpu.time(() => {
					for (let i = 0; i < 200; i++) add(1, n, 1);
					throw new Error("mine");
				});
			} catch {}
			for (let i = 1; i <= 20; i++) add.suggestLocalSize(20 * round + i, other, 1000);
			step.run(300);
			gpu.record(() => add(1, other, 0)).run(2);
			step.commands[0].update({ args: { by: 1 } });
		}
		if (n.read()[0] !== 16000 || other.read()[0] !== 0) throw new Error(n.read() + " and " + other.read());`)
}
