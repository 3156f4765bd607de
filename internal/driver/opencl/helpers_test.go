package opencl

import (
	"encoding/binary"
	"os"
	"slices"
	"testing"

	"kiln/internal/driver"
)

const testKernels = `
kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }
kernel void mix3(global uint *out, global const uint *in, uint salt) {
  size_t i = get_global_id(0);
  out[i] = out[i] * 3 + in[i] + salt;
}
kernel void spin(global uint *out, uint rounds) {
  uint x = out[0];
  while (rounds--) x = x * x + 12345;
  out[0] = x;
}`

func init() { leakyPlatform = "" }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t interface {
	Helper()
	Fatal(...any)
}, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openDevice opens the first device, or the first of the type that KILN_DEVICE names.
func openDevice(t testing.TB) *Device {
	t.Helper()
	candidates, err := Discover()
	if len(candidates) == 0 {
		ok(t, err)
		t.Skip("no OpenCL driver")
	}
	index := slices.IndexFunc(candidates, func(c driver.Candidate) bool { return c.Info.Type == os.Getenv("KILN_DEVICE") })
	d := must(candidates[max(index, 0)].Open()).(*Device)
	t.Cleanup(d.Close)
	return d
}

// keep releases an object when the test ends and the device is idle.
func keep[T driver.Releaser](t testing.TB, d *Device, object T) T {
	t.Cleanup(func() {
		ok(t, d.Finish())
		object.Release()
	})
	return object
}

func kernelsOf(program driver.Program) map[string]driver.Kernel {
	kernels := map[string]driver.Kernel{}
	for _, k := range program.Kernels() {
		kernels[k.Info().Name] = k
	}
	return kernels
}

func build(t testing.TB, d *Device, text string) map[string]driver.Kernel {
	t.Helper()
	program, err := d.Build(driver.Source{Text: text})
	ok(t, err)
	return kernelsOf(keep(t, d, program))
}

func bytesOf(data any) []byte { return must(binary.Append(nil, binary.NativeEndian, data)) }

func upload(t testing.TB, d *Device, values []int32) driver.Region {
	t.Helper()
	region := driver.Region{Memory: keep(t, d, must(d.Alloc(4*len(values)))), Size: 4 * len(values)}
	ok(t, d.Write(region, bytesOf(values)))
	return region
}

func download(d *Device, region driver.Region) []int32 {
	raw, values := make([]byte, region.Size), make([]int32, region.Size/4)
	must(0, d.Read(region, raw))
	must(binary.Decode(raw, binary.NativeEndian, values))
	return values
}

func expect(t testing.TB, d *Device, region driver.Region, want ...int32) {
	t.Helper()
	if got := download(d, region); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// part returns count ints from the first-th on.
func part(region driver.Region, first, count int) driver.Region {
	return driver.Region{Memory: region.Memory, Offset: region.Offset + 4*first, Size: 4 * count}
}

// launchOf makes a 1D launch in groups of one.
func launchOf(k driver.Kernel, items int, args ...any) *driver.Task {
	launch := &driver.Task{Kernel: k, Dims: 1, Global: [3]int{items, 1, 1}, Local: [3]int{1, 1, 1}}
	for _, arg := range args {
		switch arg := arg.(type) {
		case driver.Region:
			launch.Args = append(launch.Args, driver.Arg{Region: arg})
		case driver.Sampler:
			launch.Args = append(launch.Args, driver.Arg{Sampler: arg})
		case int:
			launch.Args = append(launch.Args, driver.Arg{Value: bytesOf(int32(arg))})
		default:
			launch.Args = append(launch.Args, driver.Arg{Value: bytesOf(arg)})
		}
	}
	return launch
}

func prepare(t testing.TB, d *Device, mode driver.Mode, tasks ...*driver.Task) driver.Replay {
	t.Helper()
	plan := driver.Schedule{Mode: mode}
	for _, task := range tasks {
		plan.Tasks = append(plan.Tasks, *task)
	}
	replay, err := d.Prepare(plan)
	ok(t, err)
	return keep(t, d, replay)
}

func eachMode(t *testing.T, d *Device, test func(t *testing.T, mode driver.Mode)) {
	for _, mode := range d.Info().ReplayModes {
		t.Run(string(mode), func(t *testing.T) { test(t, mode) })
	}
}
