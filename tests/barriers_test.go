package tests

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

var barrierPrograms = flag.Int("barrier-programs", 3, "how many random programs each test of random kernels builds")

const kernelsInProgram = 5

// checksumScript builds a program of generated kernels, and prints a checksum for each.
func checksumScript(program int, kernel func(seed int) string) string {
	source := barrierSupport
	for i := range kernelsInProgram {
		source += kernel(program*kernelsInProgram + i)
	}
	return fmt.Sprintf(`
		const shapes = [[64, 1], [1, 1], [8, 4], [2, 1], [16, 1], [3, 1], [8, 1], [1, 1], [32, 1]];
		for (const [name, kernel] of Object.entries(gpu.compile(%q)).sort(([a], [b]) => a < b ? -1 : 1)) {
		  const [x, y] = shapes[name.slice(1) %% shapes.length];
		  let sum = 0;
		  for (let n = 1; n <= 6; n++) {
		    const data = gpu.from(Uint32Array.from({ length: 3 * x * y }, (_, i) => 7 * i + n));
		    kernel({ global: [3 * x, y], local: [x, y] }, data, n);
		    sum = data.read().reduce((sum, value) => (Math.imul(sum, 31) + value) >>> 0, sum);
		  }
		  console.log("result", name, sum);
		}`, source)
}

// results drops what a driver prints itself.
func results(output string) []string {
	return slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return !strings.HasPrefix(line, "result ") })
}

// Two of five kernels have no barriers.
func TestRandomBarrierKernels(t *testing.T) {
	compareDrivers(t, func(seed int) string { return barrierKernel(seed, seed%kernelsInProgram%2 == 1) })
}

func TestRandomForkedKernels(t *testing.T) { compareDrivers(t, forkedKernel) }

// compareDrivers takes Intel's runtime without its vectorizer as the reference. Oclgrind is left out, being slow.
func compareDrivers(t *testing.T, kernel func(seed int) string) {
	drivers := testenv.Drivers()
	intel := drivers[slices.IndexFunc(drivers, func(d testenv.Driver) bool { return d.Name == "intel" })]
	if !intel.Present {
		testenv.Missing(t, "the driver intel")
	}
	for program := range *barrierPrograms {
		t.Run(fmt.Sprint(program), func(t *testing.T) {
			script := checksumScript(program, kernel)
			want := results(runScript(t, append(intel.Env(), "CL_CONFIG_USE_VECTORIZER=False"), script))
			if len(want) != kernelsInProgram {
				t.Fatalf("the reference printed %q", want)
			}
			testenv.EachDriver(t, func(t *testing.T, d testenv.Driver) {
				if d.Name == "oclgrind" {
					return
				}
				for _, state := range []string{"fresh", "cached"} {
					if got := results(runScript(t, d.Env(), script)); !slices.Equal(got, want) {
						t.Fatalf("%s: got %q, want %q from\n%s", state, got, want, strings.ReplaceAll(script, `\n`, "\n"))
					}
				}
			})
		})
	}
}

// expectFreshAndCached runs a script on each driver with empty caches, and then twice more.
func expectFreshAndCached(t *testing.T, script, want string) {
	testenv.EachDriver(t, func(t *testing.T, d testenv.Driver) {
		env := append(d.Env(), "KILN_CACHE="+t.TempDir(), "POCL_CACHE_DIR="+t.TempDir())
		for _, state := range []string{"fresh", "cached by the driver", "cached as a binary"} {
			got := strings.Join(results(runScript(t, env, script)), "\n")
			if got == "result unsupported" {
				t.Skip("the driver lacks the feature")
			}
			if got != "result "+want {
				t.Errorf("%s: got %q, want %q", state, got, want)
			}
		}
	})
}

// The barrier is in a header's macro. Only the kernel that reaches it may lose the optimizer.
func TestLocalScalarIsShared(t *testing.T) {
	expectFreshAndCached(t, `
		import { writeText } from "kiln/io";
		writeText("wait.h", "#define WAIT barrier(CLK_LOCAL_MEM_FENCE)");
		const { vote, alone } = gpu.compile(`+"`"+`
		  #include "wait.h"
		  kernel void vote(global int *out) {
		    local int found;
		    found = 0;
		    WAIT;
		    if (get_local_id(0) == 5) found = 1;
		    WAIT;
		    out[get_local_id(0)] = found;
		  }
		  kernel void alone(global int *out) {
		  #ifdef __OPTIMIZE__
		    out[get_group_id(0) * get_local_size(0) + get_local_id(0)] += 1;
		  #endif
		  }`+"`"+`);
		const out = gpu.buffer("int", 8), range = { global: 8, local: 8 };
		vote(range, out);
		const voted = out.read().join("");
		alone(range, out);
		console.log("result", voted, !gpu.info.platform.startsWith("Portable") || out.read()[0] === 2);`, "11111111 true")
}

func TestProgramVariableKeepsItsValue(t *testing.T) {
	expectFreshAndCached(t, `
		if (!gpu.info.features.includes("__opencl_c_program_scope_global_variables")) {
		  console.log("result unsupported");
		} else {
		  const { add, read } = gpu.compile(`+"`"+`
		    global int total = 1000;
		    kernel void add() {
		      local int amount;
		      amount = 0;
		      barrier(CLK_LOCAL_MEM_FENCE);
		      if (get_local_id(0) == 1) amount = 7;
		      barrier(CLK_LOCAL_MEM_FENCE);
		      if (get_local_id(0) == 0) total += amount;
		    }
		    kernel void read(global int *out) { *out = total; }`+"`"+`, { options: "-cl-std=CL3.0" });
		  const out = gpu.buffer("int", 1);
		  add({ global: 4, local: 4 });
		  read(1, out);
		  console.log("result", out.read()[0]);
		}`, "1007")
}

func TestWaysMeetWithTheirOwnValues(t *testing.T) {
	expectFreshAndCached(t, `
		const kernels = gpu.compile(`+"`"+`
		  #define WORK(op) { uint i = n; do out[at] op i; while (i /= 4); }
		  #define FORK(name) void name(global uint *out, uint n) { \\
		    uint at = get_global_id(0), way; \\
		    if (at < n) { WORK(+=) way = 5; } else { WORK(^=) way = 9; } \\
		    out[at] += way; }
		  kernel FORK(written)
		  __attribute__((vec_type_hint(float))) __kernel FORK(hinted)
		  kernel void unswitched(global uint *out, uint n) {
		    uint at = get_global_id(0), way = 1;
		    for (uint i = n; i > 0; i /= 4) {
		      if (at < n) way = 0;
		      for (uint j = n; j > 0; j /= 4) out[at] += 2 * (way ^ j);
		    }
		    out[at] += way;
		  }`+"`"+`, { options: "-Werror" });
		console.log("result", ...["written", "hinted", "unswitched"].map((name) => {
		  const out = gpu.buffer("uint", 32);
		  kernels[name]({ global: 32, local: 32 }, out, 3);
		  return out.read().slice(2, 4).join();
		}));`, "8,12 8,12 6,5")
}

// In the second program, only the compiler knows which branch of the #if it takes.
func TestWrappedIndexKeepsEveryTurn(t *testing.T) {
	expectFreshAndCached(t, `
		console.log("result", ...["1", "defined(__SIZEOF_INT__)"].map((condition) => {
		  const { fold } = gpu.compile(`+"`"+`
		    kernel void fold(global uint *data, uint n) {
		      uint sums[4] = {0};
		      data += 43 * get_global_id(0);
		    #if ${condition}
		      for (uint i = 0; i < n; i++) sums[i % 4] += data[i];
		    #endif
		      for (uint i = 0; i < 4; i++) data[i] = sums[i];
		    }`+"`"+`);
		  const data = gpu.from(Uint32Array.from({ length: 8 * 43 }, (_, i) => i));
		  fold({ global: 8, local: 8 }, data, 43);
		  return data.read().slice(0, 4).join();
		}));`, "220,231,242,210 220,231,242,210")
}

// Only the compiler can read the second program, and the third has a barrier in another kernel.
func TestShortPrivateArrayKeepsItsStores(t *testing.T) {
	expectFreshAndCached(t, `
		const sums = new Set();
		for (const [condition, wait] of [["1", ""], ["defined(__SIZEOF_INT__)", ""], ["1", "barrier(CLK_GLOBAL_MEM_FENCE);"]]) {
		  const { add } = gpu.compile(`+"`"+`
		    kernel void other(global uint *data) { ${wait} *data = 1; }
		    kernel void add(global uint *data, uint n) {
		      uint sums[4] = {0};
		      data += 4 * get_global_id(0);
		    #if ${condition}
		      for (uint i = 0; i < n; i++) sums[i] += data[i];
		    #endif
		      for (uint i = 0; i < 4; i++) data[i] = sums[i];
		    }`+"`"+`);
		  const data = gpu.from(Uint32Array.of(5, 6, 7, 8));
		  add({ global: 1, local: 1 }, data, 3);
		  sums.add(data.read().join());
		}
		console.log("result", ...sums);`, "5,6,7,0")
}
