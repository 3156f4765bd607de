package tests

import (
	"os"
	"path/filepath"
	"testing"

	"kiln/internal/bench"
	"kiln/internal/files"
	"kiln/internal/testenv"
)

// runBench runs kiln bench briefly in an empty folder. It fails the test if any case fails.
func runBench(t *testing.T, driver testenv.Driver, args ...string) *bench.Results {
	t.Helper()
	folder := t.TempDir()
	run(t, folder, driver.Env(), testenv.Kiln(t), append([]string{"bench", "--max-time", "1ms", "--json", "out.json", "--report", "out.html"}, args...)...)
	results, err := bench.Load(new(files.Access), filepath.Join(folder, "out.json"))
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// Each built-in benchmark verifies its own results. The sizes suit an interpreter.
func TestBuiltinBenchmarks(t *testing.T) {
	small := map[string][]string{
		"bandwidth":           {"-a", "bytes=1024"},
		"flops":               {"-a", "items=2", "-a", "lanes=1,4"},
		"local-size":          {"-a", "side=16", "-a", "local=8x1,2x4", "-a", "n=64,67"},
		"subgroup-arithmetic": {"-a", "n=256"},
		"submission":          {"-a", "items=16", "-a", "launches=3"},
	}
	if scripts := find(t, "scripts/bench/*.js"); len(scripts) != len(small) {
		t.Errorf("not all of %v are tested", scripts)
	}
	testenv.EachDriver(t, func(t *testing.T, driver testenv.Driver) {
		t.Parallel()
		for name, axes := range small {
			t.Run(name, func(t *testing.T) {
				results := runBench(t, driver, append([]string{name}, axes...)...)
				if tally := results.Tally(); tally.Measured < 2 || tally.Failed > 0 {
					t.Errorf("got %+v", tally)
				}
			})
		}
	})
}

const longKernelInEachMode = `
import { bench } from "kiln/bench";
const { spin } = gpu.compile(` + "`" + `kernel void spin(global float *x, int steps) {
  for (int i = 0; i < steps; i++) x[0] = x[0] * 0.5f + 1;
}` + "`" + `);
const x = gpu.buffer("float", 1), steps = gpu.info.platform.includes("Oclgrind") ? 2000 : 2e6;
const variants = { immediate: () => spin(1, x, steps) };
for (const mode of gpu.info.replayModes) {
  const recorded = gpu.record(variants.immediate, { mode });
  variants[mode] = () => recorded.run(2);
}
bench("spin", variants);`

// A native replay's own event shows a microsecond whatever ran: a thousandth of this kernel.
func TestDeviceTimeSpansTheWorkInEveryMode(t *testing.T) {
	script := filepath.Join(t.TempDir(), "spin.js")
	if err := os.WriteFile(script, []byte(longKernelInEachMode), 0o600); err != nil {
		t.Fatal(err)
	}
	testenv.EachDriver(t, func(t *testing.T, driver testenv.Driver) {
		for _, replayed := range runBench(t, driver, script).Results[1:] {
			if replayed.Commands != 2 {
				t.Errorf("two replays in mode %s count as %d commands", replayed.Variant, replayed.Commands)
			}
			if replayed.Device == nil || replayed.Device.Ratio.Median < 0.05 {
				t.Errorf("two replays in mode %s take next to no time: %+v", replayed.Variant, replayed.Device)
			}
		}
	})
}
