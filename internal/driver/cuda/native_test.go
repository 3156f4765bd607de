package cuda

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kiln/internal/cache"
	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
	"kiln/internal/driver/cuda/nvrtc"
	"kiln/internal/optimize"
	"kiln/internal/testenv"
	"kiln/lws"
)

// The stand-in knows step_by by its name.
const nativeSource = `
	#include "real.h"
	struct Body { float3 place; int kind; };
	__device__ int totals[2][2];
	extern "C" __global__ void step_by(word *x, word by) { x += blockIdx.x * blockDim.x + threadIdx.x; *x = word(3) * *x + by; }
	__global__ void tiled(int *x) { extern __shared__ int tile[]; tile[threadIdx.x] = *x; __syncthreads(); *x = *tile; }
	__global__ void placed(Body *bodies, float3 *points) { bodies[threadIdx.x].place = *points; }`

type nativeRig struct {
	*compute.Device
	t      *testing.T
	folder string
}

func useCompiler(t *testing.T, find func() (*nvrtc.Compiler, error)) {
	before := findNVRTC
	findNVRTC = find
	t.Cleanup(func() { findNVRTC = before })
}

func openNative(t *testing.T) nativeRig {
	compiler := testenv.NVRTC(t)
	useCompiler(t, func() (*nvrtc.Compiler, error) { return compiler, nil })
	candidate, _ := Wrap(plainCandidate(), testStore)
	backend, err := candidate.Open()
	if err != nil {
		t.Fatal(err)
	}
	r := nativeRig{compute.NewDevice(&compute.Session{Cache: cache.Open(t.TempDir()), Optimize: optimize.Never}, backend), t, t.TempDir()}
	t.Cleanup(r.Close)
	r.write("real.h", "typedef unsigned word;")
	r.write("k.cu", nativeSource)
	return r
}

func (r nativeRig) must(err error) { r.t.Helper(); rig{t: r.t}.must(err) }

func (r nativeRig) refuses(err error, want string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Errorf("got %v, want %q", err, want)
	}
}

func (r nativeRig) write(name, text string) {
	r.must(os.WriteFile(filepath.Join(r.folder, name), []byte(text), 0o600))
}

func (r nativeRig) tryLoad() (*compute.Program, error) {
	return r.Compile(clsource.Request{Path: filepath.Join(r.folder, "k.cu"), ReadFile: os.ReadFile})
}

func (r nativeRig) load() *compute.Program {
	r.t.Helper()
	p, err := r.tryLoad()
	r.must(err)
	return p
}

func (r nativeRig) buffer(t *cltype.Type, length int) *compute.Buffer {
	b, err := r.NewBuffer(t, length)
	r.must(err)
	return b
}

func (r nativeRig) words(b *compute.Buffer) []uint32 {
	data, words := make([]byte, b.Bytes()), make([]uint32, b.Length)
	r.must(b.Read(data, 0))
	_, _ = binary.Decode(data, binary.LittleEndian, words)
	return words
}

func TestCUDACGetsABlockSizeForAnyRange(t *testing.T) {
	r := openNative(t)
	const prime = 10007
	step, x := r.load().Kernel("step_by"), r.buffer(cltype.UInt.Type(), prime+1)
	r.must(step.Run(compute.Range1(prime), x, 5))
	if got := r.words(x); !slices.Equal(got, append(slices.Repeat([]uint32{5}, prime), 0)) {
		t.Errorf("the last are %v", got[prime-4:])
	}
	call := step.NewCall()
	call.Range = compute.Range1(prime)
	if choice, err := call.Choose(); err != nil || !choice.Split() || choice.Local[0] < 32 {
		t.Errorf("got %+v, %v", choice, err)
	}
	call.Range = compute.Range1(1 << 24)
	request := call.SizeRequest()
	if local, ok := request.Suggest(); !ok || local[0] < 256 {
		t.Errorf("the driver suggests %v", local)
	}
	request.Suggest = func() ([3]int, bool) { return [3]int{2, 1, 1}, true }
	if choice := lws.Resolve(request); choice.Source != lws.Heuristic {
		t.Errorf("a poor suggestion was taken: %+v", choice)
	}
}

func TestCUDACLaunchesAreChecked(t *testing.T) {
	r := openNative(t)
	p, ints, floats := r.load(), r.buffer(cltype.Int.Type(), 64), r.buffer(cltype.Float.Type(), 3)
	block := compute.Range1(1).WithLocal(1)
	sharing := func(bytes int) compute.Range { with := block; with.Shared = bytes; return with }
	r.refuses(p.Kernel("step_by").Run(block, floats, 1), "(word *x, where word is uint): got float elements")
	r.refuses(p.Kernel("tiled").Run(block, ints), "extern __shared__")
	r.refuses(p.Kernel("tiled").Run(sharing(1<<20), ints), "a block has at most")
	r.must(p.Kernel("tiled").Run(sharing(60<<10), ints))

	bodies := func(name, kind string) *compute.Buffer {
		place, _ := cltype.Parse("float[3]")
		body, _ := cltype.Struct([]cltype.Field{{Name: "place", Type: place}, {Name: name, Type: cltype.Builtin(kind)}}, false)
		return r.buffer(body, 1)
	}
	placed := p.Kernel("placed")
	r.must(placed.Run(block, bodies("kind", "int"), floats))
	r.refuses(placed.Run(block, bodies("kind", "float"), floats), "field kind is int")
	r.refuses(placed.Run(block, bodies("other", "float"), floats), "field other is int")
	r.refuses(placed.Run(block, bodies("kind", "int"), r.buffer(cltype.Builtin("float3"), 1)), "fourth lane")
	r.refuses(placed.Run(compute.Range1(1), bodies("kind", "int"), floats), "Pass {grid, block}")
}

func TestAVariableOutlivesItsProgramsHandle(t *testing.T) {
	r := openNative(t)
	p := r.load()
	totals, err := p.Variable("totals")
	r.must(err)
	r.must(totals.Fill([]byte{2, 0, 0, 0}))
	r.must(p.Kernel("step_by").Run(compute.Range1(3), totals, 1))
	p.Release()
	r.must(r.Sync())
	if got := r.words(totals); !slices.Equal(got, []uint32{7, 7, 7, 2}) || !slices.Equal(totals.Shape, []int{2, 2}) {
		t.Errorf("got %v in shape %v", got, totals.Shape)
	}
}

func TestCUDACIsCachedByItsHeadersAndCompiler(t *testing.T) {
	r := openNative(t)
	step := func() *compute.Kernel { return r.load().Kernel("step_by") }
	if first, second := step(), step(); first.Program.Cached || !second.Program.Cached || second.Signature() != "step_by(word *x, word by)" {
		t.Errorf("the second load gave %s, cached: %v", second.Signature(), second.Program.Cached)
	}
	r.write("real.h", "#define TOOLKITS <cuda_fp16.h>\n#include TOOLKITS\ntypedef __half word;")
	if k := step(); k.Program.Cached || k.Params[1].Elem.Name != "half" {
		t.Error("an edited header took no effect")
	}
	useCompiler(t, func() (*nvrtc.Compiler, error) { return nil, errors.New("no NVRTC") })
	_, err := r.tryLoad()
	r.refuses(err, "no NVRTC")
}

func TestCUDACErrorsPointAtTheSource(t *testing.T) {
	r := openNative(t)
	for header, want := range map[string]string{
		"\n/* é */ typedef wrd word;": "real.h:2:17: error: identifier \"wrd\" is undefined\n    2 | /* é */ typedef wrd word;\n      |                 ^",
		"#include <absent.h>":         "cannot find <absent.h> in " + r.folder,
		"template <class T> struct S { typename T::no m; };\nS<int> s;": "real.h:2: note: in the instantiation of class \"S<T> [with T=int]\"",
	} {
		r.write("real.h", header)
		_, err := r.tryLoad()
		r.refuses(err, want)
	}
	t.Chdir(r.folder)
	_, err := r.Compile(clsource.Request{Text: `#include "real.h"`, Language: "cuda", Dir: t.TempDir(), ReadFile: os.ReadFile})
	r.refuses(err, `cannot find "real.h"`)
	_, err = r.Compile(clsource.Request{Text: "kernel void k(global int *x) { x[get_global_id(0)] = 1; }", Language: "cuda"})
	r.refuses(err, "looks like OpenCL C")
}
