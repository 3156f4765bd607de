package rewrite

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"sync"
	"testing"

	"kiln/internal/driver"
	"kiln/internal/variant"
)

var h100 = New(&driver.Info{ComputeUnits: 132})

var fixtureText = sync.OnceValue(func() string {
	text, _ := os.ReadFile("testdata/kernels.ptx")
	return string(text)
})

var fixture = sync.OnceValue(func() *Program {
	p, err := Read(fixtureText(), "")
	if err != nil {
		panic(err)
	}
	return p
})

// over returns a range from a global and a local size for each dimension.
func over(sizes ...int) variant.Range {
	r := variant.Range{Dims: len(sizes) / 2, Global: [3]int{1, 1, 1}, Local: [3]int{1, 1, 1}}
	for axis := range r.Dims {
		r.Global[axis], r.Local[axis] = sizes[2*axis], sizes[2*axis+1]
	}
	return r
}

func from(r variant.Range, offset ...int) variant.Range {
	copy(r.Offset[:], offset)
	return r
}

// changing is an integer that is not frozen, and view a part of a buffer.
type (
	changing int
	view     struct {
		*memory
		offset int
	}
)

const bufferBytes = 1 << 16

var seeds byte

func fresh() *memory {
	m := &memory{make([]byte, bufferBytes)}
	seeds++
	_, _ = rand.NewChaCha8([32]byte{seeds}).Read(m.bytes)
	return m
}

// call returns a launch of a kernel of the fixture. Pointers that are left out at the start are fresh buffers.
func call(name string, r variant.Range, args ...any) variant.Launch {
	return callOf(fixture().Kernel(name).(*kernel), r, args...)
}

func callOf(k *kernel, r variant.Range, args ...any) variant.Launch {
	launch := variant.Launch{Kernel: k, Range: r}
	for i, param := range k.Params {
		arg, number := variant.Arg{Class: param.Class, Frozen: true}, 0
		var given any
		if at := i - len(k.Params) + len(args); at >= 0 {
			given = args[at]
		} else {
			given = fresh()
		}
		switch given := given.(type) {
		case *memory:
			arg.Region, arg.Align = driver.Region{Memory: given, Size: bufferBytes}, 128
		case view:
			arg.Region, arg.Align = driver.Region{Memory: given.memory, Offset: given.offset, Size: bufferBytes - given.offset}, given.offset&-given.offset
		case int:
			number = given
		case changing:
			number, arg.Frozen = int(given), false
		case float64:
			number, arg.Frozen = int(math.Float32bits(float32(given))), false
		}
		if param.Class == driver.ByValue {
			arg.Region, arg.Value = driver.Region{}, make([]byte, param.Size)
			copy(arg.Value, binary.LittleEndian.AppendUint64(nil, uint64(number)))
		}
		launch.Args = append(launch.Args, arg)
	}
	return launch
}

func footprint(launch variant.Launch) variant.Footprint { return launch.Kernel.Footprint(&launch) }

func fuse(launches ...variant.Launch) (spec *variant.Spec, err error) {
	spec, err = variant.Of(launches[0], footprint(launches[0]))
	for _, launch := range launches[1:] {
		if err == nil {
			spec, err = spec.Then(launch, footprint(launch))
		}
	}
	return spec, err
}

func specOf(t *testing.T, launches ...variant.Launch) *variant.Spec {
	t.Helper()
	spec, err := fuse(launches...)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func shaped(width, height, x, y int) variant.Shape {
	return variant.Shape{Local: [3]int{width, height, 1}, Items: [3]int{x, y, 1}}
}

func written(t *testing.T, spec *variant.Spec, shape variant.Shape) string {
	t.Helper()
	source, err := h100.Write(spec, shape)
	if err != nil {
		t.Fatal(err)
	}
	return source.Assembly
}

// snippet returns the kernel of some PTX, which has floats a to d to read, and x and y to set.
func snippet(t *testing.T, code string) variant.Launch {
	t.Helper()
	p, err := Read(`.version 8.0
		.target sm_90, texmode_independent
		.entry k(.param .u64 .ptr .global .align 16 buffer, .param .f32 factor, .param .u32 number) {
			.reg .f32 a, b, c, d, t, u, x, y; .reg .pred p, more; .reg .b32 i, n; .reg .b64 q;
			ld.param.u64 q, [buffer]; ld.param.u32 n, [number]; ld.global.v4.f32 {a, b, c, d}, [q];
			mov.f32 x, a; mov.f32 y, b; setp.gt.f32 p, d, a;`+code+`
			st.global.f32 [q+16], x; st.global.f32 [q+32], y; ret;
		}`, "")
	if err != nil {
		t.Fatal(err)
	}
	return callOf(p.Kernel("k").(*kernel), over(1, 1), 1.5, 3)
}
