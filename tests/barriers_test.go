package tests

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

var barrierPrograms = flag.Int("barrier-programs", 3, "how many random programs TestRandomBarrierKernels builds")

const kernelsInProgram = 5

// barrierScript builds a program in which two of five kernels have no barriers, and prints a checksum for each kernel.
func barrierScript(program int) string {
	source := barrierSupport
	for i := range kernelsInProgram {
		source += barrierKernel(program*kernelsInProgram+i, i%2 == 1)
	}
	return fmt.Sprintf(`
		const shapes = [[64, 1], [8, 4], [16, 1], [8, 1], [2, 1], [32, 1], [1, 1]];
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

// Intel's runtime is the reference, without its vectorizer, which gets some loops wrong. Oclgrind is left out, being slow.
func TestRandomBarrierKernels(t *testing.T) {
	drivers := testenv.Drivers()
	intel := drivers[slices.IndexFunc(drivers, func(d testenv.Driver) bool { return d.Name == "intel" })]
	if !intel.Present {
		testenv.Missing(t, "the driver intel")
	}
	for program := range *barrierPrograms {
		t.Run(fmt.Sprint(program), func(t *testing.T) {
			script := barrierScript(program)
			want := results(runScript(t, append(intel.Env(), "CL_CONFIG_USE_VECTORIZER=False"), script))
			if len(want) != kernelsInProgram {
				t.Fatalf("the reference printed %q", want)
			}
			testenv.EachDriver(t, func(t *testing.T, d testenv.Driver) {
				if d.Name == "intel" || d.Name == "oclgrind" {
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

// expectFreshAndCached runs a script on each driver with empty caches, and then again.
func expectFreshAndCached(t *testing.T, script, want string) {
	testenv.EachDriver(t, func(t *testing.T, d testenv.Driver) {
		env := append(d.Env(), "KILN_CACHE="+t.TempDir(), "POCL_CACHE_DIR="+t.TempDir())
		for _, state := range []string{"fresh", "cached"} {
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
