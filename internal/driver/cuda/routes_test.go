package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kiln/internal/driver"
)

// input stands for a buffer of noise among a comparison's arguments.
type input struct{}

// comparison is a launch whose first argument is its output, 8 bytes an item.
type comparison struct {
	kernel string
	shape  shape
	args   []any
}

func (c comparison) on(r rig, kernels map[string]driver.Kernel, run func(rig, ...driver.Task)) []byte {
	size := 8
	for _, extent := range c.shape.global {
		size *= extent
	}
	out := r.alloc(size)
	args := []any{out}
	for _, arg := range c.args {
		if arg == (input{}) {
			arg = r.from(noise(size))
		}
		args = append(args, arg)
	}
	run(r, fill(out, 0), launch(kernels[c.kernel], c.shape, args...))
	return r.read(out)
}

func compareRoutes(t *testing.T, source, options string, comparisons []comparison) {
	needGPU(t)
	ours, plain := openCUDA(t), openRig(t, plainCandidate())
	ourKernels, plainKernels := ours.build(source, options), plain.build(source, options)
	for _, c := range comparisons {
		if reason := ourKernels[c.kernel].Info().Fallback; reason != "" {
			t.Errorf("%s was not translated: %s", c.kernel, reason)
			continue
		}
		want := c.on(plain, plainKernels, rig.submit)
		if bytes.Count(want, []byte{0}) == len(want) {
			t.Errorf("%s wrote nothing", c.kernel)
		}
		for name, run := range ways {
			sameBytes(t, fmt.Sprint(c.kernel, c.shape, name), c.on(ours, ourKernels, run), want)
		}
	}
}

func TestWorkItemFunctionsMatchOpenCL(t *testing.T) {
	var comparisons []comparison
	for _, s := range []shape{
		line(1, 1),
		{[]int{3072}, []int{1024}, []int{77}},
		{[]int{64, 30}, []int{16, 5}, []int{3, 1 << 30}},
		{[]int{8, 9, 10}, []int{4, 3, 2}, []int{1, 2, 3}},
		{[]int{2, 65535}, []int{2, 1}, nil},
		{[]int{2, 3 * 140000}, []int{1, 3}, []int{4, 5}},
		{[]int{1, 2, 2 * 65536}, []int{1, 1, 2}, []int{0, 0, 9}},
	} {
		// The fourth dimension has the values that the specification gives outside a range.
		comparisons = append(comparisons, comparison{"builtins", s, []any{uint32(4)}}, comparison{"called", s, nil})
	}
	for _, options := range []string{"", "-cl-opt-disable"} {
		compareRoutes(t, fixture(t, "builtins"), options, comparisons)
	}
}

func TestAddressSpacesMatchOpenCL(t *testing.T) {
	s := line(1024, 128)
	for _, options := range []string{"", "-cl-opt-disable", "-cl-std=CL3.0 -cl-nv-maxrregcount=32"} {
		compareRoutes(t, fixture(t, "spaces"), options, []comparison{
			{"table", s, nil},
			{"indirect", s, nil},
			{"argument", s, []any{input{}}},
			{"either", s, []any{input{}}},
			{"passed", s, []any{input{}}},
			{"scratch", s, []any{localBytes(129), localBytes(2048)}},
			{"atomics", s, []any{input{}, localBytes(4)}},
			{"copies", s, []any{input{}, localBytes(512)}},
			{"copies", s, []any{input{}, localBytes(48<<10 - 4)}},
		})
	}
	compareRoutes(t, fixture(t, "variables"), "-cl-std=CL2.0", []comparison{{"generic_pointers", s, []any{localBytes(512)}}})
}

func TestValuesMatchOpenCL(t *testing.T) {
	value := func(size int) []byte { // of modest numbers, whatever their type
		data := noise(size)
		for i := range data {
			data[i] = 0x3e + data[i]%4
		}
		return data
	}
	s := line(4096, 64)
	for _, options := range []string{"", "-cl-fast-relaxed-math", "-cl-opt-disable"} {
		compareRoutes(t, fixture(t, "values"), options, []comparison{
			{"structs", s, []any{int8(-3), value(64), value(3), int16(-500)}},
			{"vectors", s, []any{value(4), value(16), uint16(9), value(16), value(64), value(128), value(2)}},
			{"maths", s, []any{input{}}},
			{"shuffled", shape{global: []int{64, 4}, local: []int{32, 2}}, []any{input{}}},
		})
	}
}

func TestGroupsPastTheRegisterLimitLaunch(t *testing.T) {
	needGPU(t)
	r := openCUDA(t)
	k := r.build(`kernel void hungry(global uint *x, int rounds) {
		uint a[100];
		_Pragma("unroll") for (int i = 0; i < 100; i++) a[i] = x[get_global_id(0) + 1024 * i];
		while (rounds--) _Pragma("unroll") for (int i = 0; i < 100; i++) a[i] = a[i] * a[(i + 7) % 100] + 1;
		_Pragma("unroll") for (int i = 0; i < 100; i++) x[get_global_id(0) + 1024 * i] = a[i];
	}`, "")["hungry"]
	if k.Info().MaxWorkGroupSize >= 1024 {
		t.Fatal("the kernel needs too few registers for this test")
	}
	small, large := r.from(noise(409600)), r.from(noise(409600))
	replay, bigger := r.prepare(driver.Graph, launch(k, line(1024, 64), small, int32(3))), launch(k, line(1024, 1024), small, int32(3))
	r.must(errors.Join(replay.Run(1), replay.Update(0, &bigger), replay.Run(1)))
	r.submit(launch(k, line(1024, 1024), large, int32(3)), launch(k, line(1024, 64), large, int32(3)))
	sameBytes(t, "groups of 1024", r.read(large), r.read(small))
}

func TestImagesShareBuffersInOrder(t *testing.T) {
	needGPU(t)
	const rgba, float, clampToEdge, nearest = 0x10B5, 0x10DE, 0x1131, 0x1140
	r := openCUDA(t)
	kernels := r.build(fixture(t, "effects")+stepSource, "")
	if kernels["sample"].Info().Fallback == "" || kernels["step_by"].Info().Fallback != "" {
		t.Fatal("only the image kernel should fall back")
	}
	memory, err := r.NewImage(driver.ImageLayout{ImageShape: driver.ImageShape{Width: 64, Height: 1}, Order: rgba, ChannelType: float})
	r.own(memory, err)
	sampler, err := r.NewSampler(driver.SamplerOptions{Addressing: clampToEdge, Filter: nearest})
	r.own(sampler, err)
	image, pixels, out := driver.Region{Memory: memory, Size: 1024}, r.alloc(1024), r.alloc(1024)
	tasks := []driver.Task{
		fill(pixels, 0, 0, 0, 0x10),
		launch(kernels["step_by"], line(256, 64), pixels, uint32(1)),
		{Kind: driver.CopyToImage, Dst: image, Src: pixels},
		fill(out, 0),
		launch(kernels["sample"], line(64, 64), out, image, sampler),
		launch(kernels["step_by"], line(256, 64), out, uint32(2)),
	}
	if _, err := r.Prepare(inOrder(driver.Graph, tasks...)); !errors.Is(err, driver.ErrUnsupported) {
		t.Errorf("a graph of image commands gave %v", err)
	}
	for _, way := range []string{"submit", "loop"} {
		r.must(r.Write(image, make([]byte, image.Size)))
		ways[way](r, tasks...)
		if got, want := r.word(part(out, 1020, 4)), stepped(0x10000000, 1, 1, 2); got != want {
			t.Errorf("%s gave %#x, want %#x", way, got, want)
		}
		sameBytes(t, "the image", r.read(image), r.read(pixels))
	}
}

func TestDriverSizesRunThroughOpenCLOnAnyView(t *testing.T) {
	r := openCUDA(t)
	k := r.build(`kernel void bump(global uchar *x) { x[get_global_id(0)] += 1; }`, "")["bump"]
	data := noise(1000)
	x := r.from(data)
	replay := r.prepare(driver.Loop, launch(k, shape{global: []int{100}}, part(x, 3, 100)), fill(part(x, 500, 7), 9))
	r.must(replay.Run(2))
	moved := launch(k, shape{global: []int{1}}, part(x, 999, 1))
	r.must(errors.Join(replay.Update(0, &moved), replay.Run(1)))
	if r.Device.(*device).side() != openCLSide {
		t.Error("the launch ran on the CUDA side")
	}
	r.must(r.Write(part(x, 600, 2), []byte{1, 2}))
	for i := range 100 {
		data[3+i] += 2
	}
	data[999]++
	copy(data[500:], slices.Repeat([]byte{9}, 7))
	copy(data[600:], []byte{1, 2})
	sameBytes(t, "read by OpenCL", r.read(x), data)
	r.submit(launch(k, line(1, 1), x))
	data[0]++
	sameBytes(t, "read by CUDA", r.read(x), data)
}

func TestProgramScopeVariablesHaveOneValue(t *testing.T) {
	needGPU(t)
	r := openCUDA(t)
	k, out := r.build(fixture(t, "variables"), "-cl-std=CL2.0")["bump"], r.alloc(4)
	r.submit(launch(k, line(1, 1), out), launch(k, shape{global: []int{1}}, out), launch(k, line(1, 1), out))
	if got := r.word(out); got != 8 {
		t.Errorf("the counter is %d, want 8", got)
	}
}

func TestIdsPast32BitsAreRefused(t *testing.T) {
	needGPU(t)
	for _, r := range []rig{openCUDA(t), openRig(t, plainCandidate())} {
		k, out := r.build(fixture(t, "builtins"), "")["called"], r.alloc(8)
		for _, s := range []shape{{[]int{1}, []int{1}, []int{1 << 31}}, line(1<<32, 256), {global: []int{1 << 32}}} {
			task := launch(k, s, out)
			if err := k.Check(&task); err == nil || !strings.Contains(err.Error(), "2^31 - 1") {
				t.Errorf("%v gave %v", s, err)
			}
		}
	}
}

func TestBothRoutesCacheTheAnalysis(t *testing.T) {
	needGPU(t)
	want := &driver.Analysis{ReadOnly: []bool{false, true, false}, Sizes: []int{8, 8, 4}, Accesses: []driver.Access{{Stride: [3]int{4}, Weight: 3}}}
	for _, r := range []rig{openCUDA(t), openRig(t, plainCandidate())} {
		// A kernel without parameters makes the OpenCL side read the others' from the PTX.
		built, err := r.Build(driver.Source{Text: fixture(t, "effects") + "kernel void bare() {}"})
		r.own(built, err)
		binary, err := built.Binary()
		r.must(err)
		loaded, err := r.Load(binary)
		r.own(loaded, err)
		kernels := byName(loaded)
		if got := kernels["saxpy"].Info(); !reflect.DeepEqual(got.Analysis, want) || got.Params[2].Name != "a" {
			t.Errorf("%s: got %+v with %+v", r.Info().Backend, got, got.Analysis)
		}
		if got := kernels["sample"].Info().Analysis; got.Strays || !slices.Equal(got.ReadOnly, []bool{false, true, false}) {
			t.Errorf("%s: an image kernel has %+v", r.Info().Backend, got)
		}
	}
}

// inChild runs the test in a process of its own, and returns what that printed.
func inChild(t *testing.T, body func()) (output string, isParent bool) {
	const marker = "KILN_TEST_CHILD"
	needGPU(t)
	if os.Getenv(marker) != "" {
		body()
		return "", false
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"=1")
	printed, err := child.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return string(printed), true
}

func TestPrintfKeepsItsOrder(t *testing.T) {
	output, isParent := inChild(t, func() {
		r := openCUDA(t)
		kernels := r.build(fixture(t, "effects"), "")
		prints := func(name string, n int32) driver.Task { return launch(kernels[name], line(1, 1), n) }
		r.submit(prints("prints", 1), prints("prints_vector", 2))
		r.must(r.prepare(driver.Graph, prints("prints", 3), prints("prints", 4)).Run(200))
		r.must(r.Finish())
		fmt.Println("waited")
	})
	text := func(n int) string { return fmt.Sprint(n, " text  1.50 1099511627776%\n") }
	if want := text(1) + "2,2\n" + strings.Repeat(text(3)+text(4), 200) + "waited\n"; isParent && !strings.Contains(output, want) {
		t.Errorf("the kernels printed\n%s", output)
	}
}

func TestVectorsPrintWithTheirText(t *testing.T) {
	cases := [][2]string{
		{`"a %d b %v2hld c %v2hld d %d e\n", 7, (int2)(n, 2), (int2)(3, -4), 8`, "a 7 b 1,2 c 3,-4 d 8 e"},
		{`"%d|%5.2v4hlf|%d%%\n", 7, (float4)(n, 2, 3, 4), 8`, "7| 1.00, 2.00, 3.00, 4.00|8%"},
		{`"%s|%v3hlg|%g\n", "text", (float3)(n, 2, 3), 8.5f`, "text|1,2,3|8.5"},
		{`"%d|%v2hhd|%#v3hhx|%v2hd|%ld\n", 7, (char2)(n, -2), (uchar3)(3, 200, 4), (short2)(-5, 6), -8L`, "7|1,-2|0x3,0xc8,0x4|-5,6|-8"},
		{`"%c|%v3lg|%v2ld|%hhd\n", 'x', (double3)(n, 2, 3), (long2)(1L << 40, -2), (char)-3`, "x|1,2,3|1099511627776,-2|-3"},
		{`"%d|%v16hlu|%.1F\n", 7, (uint16)n, 2.5f`, "7|1" + strings.Repeat(",1", 15) + "|2.5"},
		{`named, (int2)(n, 2)`, "named 1,2"},
	}
	source, want := `constant char named[] = "named %v2hld\n";`, ""
	for i, c := range cases {
		source, want = source+fmt.Sprintf("kernel void k%d(int n) { printf(%s); }\n", i, c[0]), want+c[1]+"\n"
	}
	output, isParent := inChild(t, func() {
		r := openCUDA(t)
		for _, options := range []string{"", "-cl-opt-disable"} {
			kernels := r.build(source, options)
			for i := range cases {
				r.submit(launch(kernels[fmt.Sprint("k", i)], line(1, 1), int32(1)))
			}
		}
		r.must(r.Finish())
	})
	if isParent && strings.Count(output, want) != 2 {
		t.Errorf("the kernels printed\n%s", output)
	}
}

func TestLongPrintoutsAreWhole(t *testing.T) {
	const launches, lines, burst = 300, 1024, 100 << 10
	output, isParent := inChild(t, func() {
		r := openCUDA(t)
		kernels := r.build(`kernel void say() { printf("line %d\n", (int)get_global_id(0)); }`+stepSource, "")
		pair := []driver.Task{launch(kernels["say"], line(lines, 256)), launch(kernels["step_by"], line(1, 1), r.alloc(4), uint32(1))}
		for _, run := range ways {
			run(r, slices.Repeat(pair, launches)...)
		}
		r.submit(launch(kernels["say"], line(burst, 256)))
		r.must(r.Finish())
	})
	if got, want := strings.Count(output, "line "), len(ways)*launches*lines+burst; isParent && got != want {
		t.Errorf("%d of %d lines were printed", got, want)
	}
}

func TestLongPrintoutsAreWholeThroughOpenCL(t *testing.T) {
	const launches, lines = 50, 1024
	output, isParent := inChild(t, func() {
		r := openCUDA(t)
		say := launch(r.build(`kernel void say() { printf("line %v2d\n", (int2)get_global_id(0)); }`, "")["say"], line(lines, 256))
		r.submit(slices.Repeat([]driver.Task{say}, launches)...)
		r.must(r.prepare(driver.Loop, say).Run(launches))
		r.must(r.Finish())
	})
	if got, want := strings.Count(output, "line "), 2*launches*lines; isParent && got != want {
		t.Errorf("%d of %d lines were printed", got, want)
	}
}

func TestPrintingPastTheBufferIsAnError(t *testing.T) {
	printPast(t, mostPrints, `"line %d\n", (int)get_global_id(0)`)
}

func TestPrintingPastOpenCLsBufferIsAnError(t *testing.T) {
	printPast(t, 2000, `"line %v2d\n", (int2)get_global_id(0)`)
}

func printPast(t *testing.T, kept int, arguments string) {
	const lost = 1024
	output, isParent := inChild(t, func() {
		r := openCUDA(t)
		say := r.build(`kernel void say() { printf(`+arguments+`); }`, "")["say"]
		r.submit(launch(say, line(kept+lost, 16)))
		fence, err := r.Fence()
		r.must(err)
		r.must(fence.Wait()) // an error here would cancel later work
		if err := r.Finish(); err == nil || !strings.Contains(err.Error(), fmt.Sprint(lost, " calls of printf")) {
			t.Errorf("got %v", err)
		}
		r.submit(launch(say, line(1, 1)))
		r.must(r.Finish())
	})
	if got := strings.Count(output, "line "); isParent && got != kept+1 {
		t.Errorf("%d lines were printed", got)
	}
}

func TestAnIllegalAddressIsAFault(t *testing.T) {
	inChild(t, func() {
		r := openCUDA(t)
		x := r.alloc(2 << 20)
		r.submit(launch(r.build(stepSource, "")["step_by"], line(1<<20, 256), x, uint32(1)))
		var fault *driver.Fault
		if err := r.Finish(); !errors.As(err, &fault) || !strings.Contains(fault.Reason, "illegal memory access") {
			t.Errorf("an overrun gave %v", err)
		}
		if _, err := r.Time(func() error { return r.Read(part(x, 0, 4), make([]byte, 4)) }); !errors.As(err, &fault) {
			t.Errorf("the device then gave %v", err)
		}
	})
}

func TestOverlappingViewsOnBothSides(t *testing.T) {
	const size, length = 6000, 700
	r := openCUDA(t)
	k := r.build(`kernel void mix_in(global uchar *to, constant uchar *from) {
		to[get_global_id(0)] = 3 * to[get_global_id(0)] + from[get_global_id(0)];
	}`, "")["mix_in"]
	want, constants := noise(size), noise(size+1)
	table, x := r.from(constants), r.from(want)
	random := rand.New(rand.NewPCG(3, 4))
	for step := range 3000 {
		to, from, s := random.IntN(size-length), random.IntN(size-length), shape{global: []int{length}}
		if random.IntN(50) == 0 {
			s = line(length, 100)
		}
		r.submit(launch(k, s, part(x, to, length), part(table, from, length)), fill(part(x, from, 3), byte(step)))
		for i := range length {
			want[to+i] = 3*want[to+i] + constants[from+i]
		}
		copy(want[from:], bytes.Repeat([]byte{byte(step)}, 3))
	}
	sameBytes(t, "the buffer", r.read(x), want)
}
