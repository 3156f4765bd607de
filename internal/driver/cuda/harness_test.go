package cuda

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"kiln/internal/cache"
	"kiln/internal/driver"
	"kiln/internal/driver/opencl"
)

// testStore spares all tests but the first the self-check.
var testStore *cache.Cache

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "kiln-cuda")
	if err != nil {
		panic(err)
	}
	testStore = cache.Open(folder)
	defer os.RemoveAll(folder)
	if !hasGPU() {
		library = filepath.Join(folder, "libcuda.so")
		if log, err := exec.Command("cc", "-O1", "-shared", "-fPIC", "-o", library, "testdata/libcuda.c").CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%v: %s", err, log))
		}
	}
	m.Run()
}

var gpus = sync.OnceValue(func() []driver.Candidate {
	found, _ := opencl.DiscoverNVIDIA()
	return found
})

func hasGPU() bool { return len(gpus()) > 0 }

// needGPU skips a test that the stand-ins cannot run.
func needGPU(t testing.TB) {
	t.Helper()
	if !hasGPU() {
		t.Skip("no NVIDIA GPU")
	}
}

// plainCandidate returns the GPU's OpenCL side or, without a GPU, a stand-in.
func plainCandidate() driver.Candidate {
	if hasGPU() {
		return gpus()[0]
	}
	return standInCandidate
}

// rig is an open device with helpers that end the test on an error.
type rig struct {
	driver.Device
	t testing.TB
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func openRig(t testing.TB, candidate driver.Candidate) rig {
	t.Helper()
	d, err := candidate.Open()
	r := rig{d, t}
	r.must(err)
	t.Cleanup(d.Close)
	return r
}

// keepContext holds the GPU's context between tests, each of which would spend 200 ms on a new one.
var keepContext sync.Once

func openCUDA(t testing.TB) rig {
	t.Helper()
	candidate, ok := Wrap(plainCandidate(), testStore)
	if !ok {
		t.Fatal("the GPU has no CUDA device")
	}
	if hasGPU() {
		keepContext.Do(func() { _, _ = candidate.Open() })
	}
	r := openRig(t, candidate)
	if r.Info().Backend != "cuda" {
		plain := plainCandidate()
		id, _ := findDevice(plain.Info.UUID)
		t.Fatal("the device opened as OpenCL: ", (&device{info: plain.Info, id: id, openOpenCL: plain.Open}).open())
	}
	return r
}

func (r rig) own(object driver.Releaser, err error) {
	r.t.Helper()
	r.must(err)
	r.t.Cleanup(func() {
		_ = r.Finish()
		object.Release()
	})
}

func (r rig) build(text, options string) map[string]driver.Kernel {
	r.t.Helper()
	p, err := r.Build(driver.Source{Text: text, Options: options})
	r.own(p, err)
	return byName(p)
}

func byName(p driver.Program) map[string]driver.Kernel {
	kernels := map[string]driver.Kernel{}
	for _, k := range p.Kernels() {
		kernels[k.Info().Name] = k
	}
	return kernels
}

// fixture returns the source of one of the translator's fixtures.
func fixture(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "ptx", "testdata", name+".cl"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func (r rig) alloc(bytes int) driver.Region {
	r.t.Helper()
	m, err := r.Alloc(bytes)
	r.own(m, err)
	return driver.Region{Memory: m, Size: bytes}
}

func (r rig) from(data []byte) driver.Region {
	r.t.Helper()
	region := r.alloc(len(data))
	r.must(r.Write(region, data))
	return region
}

func (r rig) read(region driver.Region) []byte {
	r.t.Helper()
	data := make([]byte, region.Size)
	r.must(r.Read(region, data))
	return data
}

func (r rig) word(region driver.Region) uint32 {
	r.t.Helper()
	return binary.LittleEndian.Uint32(r.read(part(region, 0, 4)))
}

func (r rig) submit(tasks ...driver.Task) {
	r.t.Helper()
	for i := range tasks {
		r.must(r.Submit(&tasks[i]))
	}
}

func (r rig) prepare(mode driver.Mode, tasks ...driver.Task) driver.Replay {
	r.t.Helper()
	replay, err := r.Prepare(inOrder(mode, tasks...))
	r.own(replay, err)
	return replay
}

func inOrder(mode driver.Mode, tasks ...driver.Task) driver.Schedule {
	after := make([][]int, len(tasks))
	for i := 1; i < len(after); i++ {
		after[i] = []int{i - 1}
	}
	return driver.Schedule{Mode: mode, Tasks: tasks, After: after}
}

func part(whole driver.Region, offset, size int) driver.Region {
	return driver.Region{Memory: whole.Memory, Offset: whole.Offset + offset, Size: size}
}

func noise(bytes int) []byte {
	data := make([]byte, bytes)
	_, _ = rand.NewChaCha8([32]byte{byte(bytes)}).Read(data)
	return data
}

// shape is a range: its global size, local size and offset. A missing local size is left to the driver.
type shape struct{ global, local, offset []int }

// localBytes is a local argument.
type localBytes int

// launch takes regions, local sizes, samplers, and values as bytes or numbers of a fixed size.
func launch(k driver.Kernel, s shape, args ...any) driver.Task {
	c := driver.Task{Kernel: k, Dims: len(s.global), Global: [3]int{1, 1, 1}}
	if s.local != nil {
		c.Local = c.Global
	}
	copy(c.Global[:], s.global)
	copy(c.Local[:], s.local)
	copy(c.Offset[:], s.offset)
	for _, arg := range args {
		switch arg := arg.(type) {
		case driver.Region:
			c.Args = append(c.Args, driver.Arg{Region: arg})
		case localBytes:
			c.Args = append(c.Args, driver.Arg{Region: driver.Region{Size: int(arg)}})
		case driver.Sampler:
			c.Args = append(c.Args, driver.Arg{Sampler: arg})
		default:
			value, _ := binary.Append(nil, binary.LittleEndian, arg)
			c.Args = append(c.Args, driver.Arg{Value: value})
		}
	}
	return c
}

func line(global, local int) shape { return shape{global: []int{global}, local: []int{local}} }

func fill(region driver.Region, pattern ...byte) driver.Task {
	return driver.Task{Kind: driver.Fill, Dst: region, Pattern: pattern}
}

func sameBytes(t testing.TB, what string, got, want []byte) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	at := 0
	for got[at] == want[at] {
		at++
	}
	t.Errorf("%s: byte %d of %d is %d, want %d", what, at, len(want), got[at], want[at])
}

// ways are the three ways to run tasks once.
var ways = map[string]func(rig, ...driver.Task){
	"submit": rig.submit,
	"loop":   func(r rig, tasks ...driver.Task) { r.must(r.prepare(driver.Loop, tasks...).Run(1)) },
	"graph":  func(r rig, tasks ...driver.Task) { r.must(r.prepare(driver.Graph, tasks...).Run(1)) },
}

const stepSource = `
kernel void step_by(global uint *x, uint n) { x[get_global_id(0)] = 3 * x[get_global_id(0)] + n; }
kernel void spin(global uint *x, uint n) { uint v = x[0]; while (n--) v = v * v + 1; x[0] = v; }`

// stepped is what step_by makes of a value.
func stepped(value uint32, times int, addends ...uint32) uint32 {
	for range times {
		for _, n := range addends {
			value = 3*value + n
		}
	}
	return value
}
