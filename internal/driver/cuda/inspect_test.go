package cuda

import (
	"slices"
	"strings"
	"testing"

	"kiln/internal/driver"
)

func TestWhatLimitsOccupancy(t *testing.T) {
	hopper := multiprocessor{threads: 2048, blocks: 32, registers: 65536, shared: 228 << 10}
	for _, c := range []struct {
		blocks, threads, registers, shared int
		fraction                           float64
		limit                              driver.Limit
	}{
		{8, 256, 32, 1024, 1, driver.NoLimit},
		{6, 256, 33, 1024, 0.75, driver.ByRegisters},
		{32, 32, 16, 1024, 0.5, driver.ByGroupSize},
		{2, 768, 16, 1024, 0.75, driver.ByGroupSize},
		{5, 256, 40, 41024, 0.625, driver.ByLocalMemory},
	} {
		if got := hopper.explain(c.blocks, c.threads, c.registers, c.shared); got.Fraction != c.fraction || got.Limit != c.limit {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestResourcesFromTheStandIn(t *testing.T) {
	if hasGPU() {
		t.Skip("the script suite covers a real GPU")
	}
	r := openCUDA(t)
	kernels := r.build("kernel void spin() kernel void bump()", "")
	for name, want := range map[string]driver.Resources{"spin": {Registers: 128, PrivateMemory: 96, Spills: 40}, "bump": {Registers: 128}} {
		if got, err := kernels[name].(driver.Inspectable).Resources(); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	if text, _ := kernels["spin"].(driver.Inspectable).Listing(); !strings.Contains(text, ".entry spin") || strings.Contains(text, "bump") {
		t.Errorf("the listing is %s", text)
	}
	task := launch(kernels["bump"], line(128, 128), driver.Region{})
	if got, err := kernels["bump"].(driver.Resident).Residency(&task); err != nil || *got != (driver.Residency{Groups: 4, Fraction: 0.25, Limit: driver.ByRegisters}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCUDACTellsItsWarningsAndStrides(t *testing.T) {
	r := openNative(t)
	r.write("k.cu", `
		__global__ void transpose(const float *from, float *to, int n) {
			int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, unused = 3;
			to[x * n + y] = from[y * n + x];
		}
		__global__ void flat(float4 *to, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x; to[i / n * n + i % n] = to[i]; }`)
	r.load()
	p := r.load() // from the cache
	k := p.Kernel("transpose")
	warnings, err := k.Program.Warnings()
	if r.must(err); len(warnings) != 1 || !strings.Contains(warnings[0], "k.cu:3:") || !strings.Contains(warnings[0], "unused") {
		t.Errorf("the warnings are %q", warnings)
	}
	if got := slices.Concat(k.Strided(), p.Kernel("flat").Strided()); !slices.Equal(got, []driver.Stride{{Param: 1, Bytes: driver.Unknown, Writes: true}}) {
		t.Errorf("the strides are %+v", got)
	}
	if text, _ := k.Listing(); strings.Count(text, ".entry") != 1 || !strings.Contains(text, "transpose") {
		t.Errorf("the listing is %s", text)
	}
}
