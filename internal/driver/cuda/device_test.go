package cuda

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"kiln/internal/cache"
	"kiln/internal/driver"
	"kiln/internal/ptx"
)

func TestCopiesAndFillsAtAnyAlignment(t *testing.T) {
	const size = 100_000
	r := openCUDA(t)
	for name, run := range ways {
		random := rand.New(rand.NewPCG(1, 2))
		want := noise(2 * size)
		x := r.from(want)
		var tasks []driver.Task
		for range 300 {
			length := 1 + random.IntN(1<<random.IntN(16))
			from, to := random.IntN(size-length), size+random.IntN(size-length)
			tasks = append(tasks, driver.Task{Kind: driver.Copy, Dst: part(x, to, length), Src: part(x, from, length)})
			copy(want[to:], want[from:][:length])

			pattern := noise(1 << random.IntN(8))
			count := 1 + length/8/len(pattern)
			at := random.IntN(len(want)/len(pattern)-count) * len(pattern)
			tasks = append(tasks, fill(part(x, at, count*len(pattern)), pattern...))
			copy(want[at:], bytes.Repeat(pattern, count))
		}
		run(r, tasks...)
		sameBytes(t, name, r.read(x), want)
	}
}

func TestTransfersKeepQueueOrder(t *testing.T) {
	t.Run("at first", func(t *testing.T) { transferAllSizes(t, openCUDA(t)) })
	t.Run("through pinned memory", func(t *testing.T) {
		r := openCUDA(t)
		pool := &r.Device.(*device).pinned
		pool.moved, pool.smallReads = maxSlots*bytesASlot, readsAnInbox
		if transferAllSizes(t, r); pool.made == 0 || pool.inbox.data == nil {
			t.Error("nothing was pinned")
		}
	})
}

func TestShortScriptsPinNothing(t *testing.T) {
	r, data := openCUDA(t), noise(1<<20)
	x := r.from(data)
	sameBytes(t, "all", r.read(x), data)
	sameBytes(t, "a word", r.read(part(x, 0, 4)), data[:4])
	if made := r.Device.(*device).pinned.made; made > 0 {
		t.Errorf("%d slots were pinned", made)
	}
}

func transferAllSizes(t *testing.T, r rig) {
	spin := launch(r.build(stepSource, "")["spin"], line(1, 1), r.alloc(4), uint32(1<<20))
	for _, size := range []int{1, 4, 4099, maxSmallTransfer, maxSmallTransfer + 1, 3<<20 + 5, min(100<<20, r.Info().Memory/2) + 1} {
		x, y, want := part(r.alloc(size+3), 3, size), r.alloc(size), noise(size)
		data := bytes.Clone(want)
		r.submit(spin, fill(x, 0))
		r.must(r.Write(x, data))
		clear(data)
		r.submit(driver.Task{Kind: driver.Copy, Dst: y, Src: x})
		r.must(r.Write(x, data))
		sameBytes(t, fmt.Sprint(size, " bytes behind a kernel"), r.read(y), want)
		sameBytes(t, fmt.Sprint(size, " bytes on an idle GPU"), r.read(y), want)
	}
}

func TestUpdatesAffectOnlyLaterRuns(t *testing.T) {
	r := openCUDA(t)
	kernels := r.build(stepSource, "")
	spin := launch(kernels["spin"], line(1, 1), r.alloc(4), uint32(1<<22))
	for _, mode := range []driver.Mode{driver.Graph, driver.Loop} {
		x := r.from(make([]byte, 1024))
		step := func(items int, n uint32) driver.Task { return launch(kernels["step_by"], line(items, 32), x, n) }
		replay, want := r.prepare(mode, step(256, 1), step(256, 2), step(256, 3)), uint32(0)
		r.submit(spin)
		for round, times := range []int{1, 1, 1000, 3, 500, 1, 300} {
			changed := step(32+32*round, uint32(round))
			r.must(errors.Join(replay.Update(1, &changed), replay.Run(times)))
			want = stepped(want, times, 1, uint32(round), 3)
		}
		if got := r.word(x); got != want {
			t.Errorf("%s gave %d, want %d", mode, got, want)
		}
		twoGrids := launch(kernels["step_by"], shape{global: []int{1, 70000}, local: []int{1, 1}}, x, uint32(0))
		if err := replay.Update(0, &twoGrids); !errors.Is(err, driver.ErrUnsupported) {
			t.Errorf("an update to two grids gave %v", err)
		}
	}
}

func TestImmediateLaunchesKeepTheirArguments(t *testing.T) {
	r := openCUDA(t)
	kernels, x := r.build(stepSource, ""), r.from(make([]byte, 4096))
	r.submit(launch(kernels["spin"], line(1, 1), r.alloc(4), uint32(1<<22)))
	var want [2]uint32
	for n := range uint32(5000) {
		// A few shapes at a time, and more in all than a function keeps shortcuts for.
		r.submit(launch(kernels["step_by"], line(int(8*(1+n/100+n%3)), 4<<(n%2)), part(x, int(n%2)*2048, 2048), n))
		want[n%2] = stepped(want[n%2], 1, n)
	}
	if got := [2]uint32{r.word(x), r.word(part(x, 2048, 4))}; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
	task := launch(kernels["step_by"], line(32, 32), x, uint32(1))
	for _, c := range []*driver.Task{&task, {Kind: driver.Fill, Dst: x, Pattern: []byte{1}}} {
		if count := testing.AllocsPerRun(100, func() { _ = r.Submit(c) }); count > 0 {
			t.Errorf("Submit allocates %v times", count)
		}
	}
}

func TestLongAndWideGraphs(t *testing.T) {
	r := openCUDA(t)
	k := r.build(stepSource, "")["step_by"]
	for _, size := range []struct{ chains, length, times int }{{3, 2000, 2}, {100, 3, 2}, {4, 2, 1000}} {
		x, plan := r.from(make([]byte, 4*size.chains)), driver.Schedule{Mode: driver.Graph}
		var addends []uint32
		for i := range size.chains * size.length {
			plan.Tasks = append(plan.Tasks, launch(k, line(1, 1), part(x, i/size.length*4, 4), uint32(i%size.length)))
			plan.After = append(plan.After, []int{i - 1}[:min(1, i%size.length)])
			addends = append(addends, uint32(i))
		}
		replay, err := r.Prepare(plan)
		r.own(replay, err)
		r.must(replay.Run(size.times))
		for chain := range size.chains {
			if got, want := r.word(part(x, 4*chain, 4)), stepped(0, size.times, addends[:size.length]...); got != want {
				t.Fatalf("%v: chain %d gave %d, want %d", size, chain, got, want)
			}
		}
	}
}

// Each launch reads what other groups, on other compute units, wrote in the one before.
func TestLinksOfAChainSeeEarlierWrites(t *testing.T) {
	needGPU(t)
	const steps, times = 100, 30
	r := openCUDA(t)
	kernels := r.build(`
		#define SHIFT { uint i = get_global_id(0), n = get_global_size(0); to[i] = 3 * from[n - 1 - i] + from[(i + 777) % n] + from[0]; }
		kernel void plain(global uint *to, global const uint *from) SHIFT
		kernel void restricted(global uint *restrict to, global const uint *restrict from) SHIFT`, "")
	for _, items := range []int{1024, 1 << 14, 1 << 20} {
		var results [2][]byte
		for side, mode := range []driver.Mode{driver.Graph, driver.Loop} {
			a, b, c := r.from(noise(4*items)), r.alloc(4*items), r.alloc(4*items)
			var tasks []driver.Task
			for step := range steps {
				second := kernels[[]string{"plain", "plain", "restricted"}[step%3]]
				tasks = append(tasks, launch(kernels["plain"], line(items, 64), b, a), launch(second, line(items, 256), c, b),
					fill(part(c, 4*step, 4), byte(step)), driver.Task{Kind: driver.Copy, Dst: a, Src: c})
			}
			r.must(r.prepare(mode, tasks...).Run(times))
			results[side] = r.read(a)
		}
		sameBytes(t, fmt.Sprint(items, " items"), results[0], results[1])
	}
}

func TestTimeCoversBothSides(t *testing.T) {
	r := openCUDA(t)
	k, x := r.build(stepSource, "")["spin"], r.alloc(4)
	onCUDA, onOpenCL := launch(k, line(1, 1), x, uint32(1<<22)), launch(k, shape{global: []int{1}}, x, uint32(1<<22))
	measure := func(tasks ...driver.Task) float64 {
		least := math.Inf(1)
		for range 5 { // other processes take turns on the GPU
			elapsed, err := r.Time(func() error {
				r.submit(tasks...)
				return nil
			})
			r.must(err)
			least = min(least, elapsed.Seconds())
		}
		return least
	}
	measure(onOpenCL, onCUDA)
	one := measure(onCUDA)
	for _, tasks := range [][]driver.Task{{}, {onOpenCL}, {onCUDA, onCUDA}, {onCUDA, onOpenCL, onCUDA}} {
		if got, want := measure(tasks...)/one, float64(len(tasks)); got < 0.8*want || got > 1.2*want {
			t.Errorf("%v launches took %.2f times as long as one", want, got)
		}
	}
}

func TestTimeCannotHangOnItsGate(t *testing.T) {
	r := openCUDA(t)
	x := r.from(make([]byte, 8<<20))
	step := launch(r.build(stepSource, "")["step_by"], line(1, 1), x, uint32(1))
	_, err := r.Time(func() error {
		for range 20_000 { // more than the stream holds
			r.submit(step)
		}
		return r.Write(part(x, 4, 4<<20), noise(4<<20))
	})
	if got, want := r.word(x), stepped(0, 20_000, 1); err != nil || got != want {
		t.Errorf("got %d and %v, want %d", got, err, want)
	}
}

func TestWarmCachesNeedNoOpenCL(t *testing.T) {
	plain, store := plainCandidate(), cache.Open(t.TempDir())
	cold, _ := Wrap(plain, store)
	first := openRig(t, cold)
	built, err := first.Build(driver.Source{Text: stepSource})
	first.own(built, err)
	binary, err := built.Binary()
	first.must(err)

	warm, _ := Wrap(plain, store)
	r := openRig(t, warm)
	loaded, err := r.Load(binary)
	r.own(loaded, err)
	k, x := byName(loaded)["step_by"], r.from(make([]byte, 4))
	r.submit(launch(k, line(1, 1), x, uint32(5)))
	if got := r.word(x); got != 5 || r.Device.(*device).opencl != nil {
		t.Errorf("got %d, with the OpenCL side %v", got, r.Device.(*device).opencl)
	}
	r.submit(launch(k, shape{global: []int{1}}, x, uint32(5)))
	if got := r.word(x); got != 20 {
		t.Errorf("through OpenCL, got %d", got)
	}
	if _, err := r.Load(bytes.Replace(binary, []byte(binaryFormat), []byte("older"), 1)); err == nil {
		t.Error("a stale binary loaded")
	}
}

// misreader is an OpenCL side whose compiler has given a register another meaning.
type misreader struct{ openCLDevice }

type misreadProgram struct{ driver.Program }

func (m misreader) Build(source driver.Source) (driver.Program, error) {
	p, err := m.openCLDevice.Build(source)
	return misreadProgram{p}, err
}

func (p misreadProgram) PTX() (*ptx.Module, error) {
	text, _ := p.Program.(interface{ DeviceBinary() ([]byte, error) }).DeviceBinary()
	return ptx.Parse(strings.ReplaceAll(string(text), "%envreg9", "%envreg8"))
}

func TestAFailedSelfCheckGivesOpenCLAndIsRemembered(t *testing.T) {
	plain, store := plainCandidate(), cache.Open(t.TempDir())
	changed, opened := plain, 0
	changed.Open = func() (driver.Device, error) {
		opened++
		d, err := plain.Open()
		return misreader{d.(openCLDevice)}, err
	}
	candidate, _ := Wrap(changed, store)
	for _, want := range []int{2, 3} {
		if backend := openRig(t, candidate).Info().Backend; backend != "opencl" || opened != want {
			t.Errorf("got the back end %s after opening OpenCL %d times, want %d", backend, opened, want)
		}
	}
}

func TestMemoryIsGivenBack(t *testing.T) {
	r := openCUDA(t)
	d, k := r.Device.(*device), r.build(stepSource, "")["step_by"]
	openFiles := func() int {
		files, err := os.ReadDir("/proc/self/fd")
		r.must(err)
		return len(files)
	}
	if _, err := r.Alloc(2 * r.Info().Memory); !errors.Is(err, driver.ErrOutOfMemory) {
		t.Errorf("twice the GPU's memory gave %v", err)
	}
	files := 0
	for round := range 20 {
		size := r.Info().Memory / 3 &^ 3
		m, err := r.Alloc(size)
		r.must(err)
		end := driver.Region{Memory: m, Offset: size - 4, Size: 4}
		r.submit(launch(k, line(1, 1), end, uint32(0)), fill(driver.Region{Memory: m, Size: size}, 1, 0, 0, 0),
			launch(k, shape{global: []int{1}}, end, uint32(2)))
		if got := r.word(end); got != 5 {
			t.Errorf("the last word is %d", got)
		}
		m.Release()
		if round == 0 {
			files = openFiles()
		}
	}
	if now := openFiles(); now > files {
		t.Errorf("open files grew from %d to %d", files, now)
	}

	taken, buffers := map[uint64]bool{}, make([]driver.Memory, 100_000)
	for i := range buffers {
		m, err := r.Alloc(1 + i%3000)
		r.must(err)
		buffers[i], taken[m.(*buffer).address] = m, true
	}
	if len(taken) != len(buffers) {
		t.Errorf("%d buffers have %d addresses", len(buffers), len(taken))
	}
	for _, m := range buffers {
		m.Release()
	}
	for size, slabs := range d.heap.roomy {
		if len(slabs) > 1 {
			t.Errorf("%d empty slabs of %d-byte slots remain", len(slabs), size)
		}
	}
}

func TestDevicesOnOneGPUAreIndependent(t *testing.T) {
	var all sync.WaitGroup
	openCUDA(t)
	for n := range uint32(4) {
		all.Go(func() {
			t.Run(fmt.Sprint(n), func(t *testing.T) {
				r := openCUDA(t)
				x := r.from(make([]byte, 4))
				replay := r.prepare(driver.Graph, launch(r.build(stepSource, "")["step_by"], line(1, 1), x, n))
				for range 1 + 100*n {
					_, err := r.Time(func() error { return replay.Run(7) })
					r.must(err)
				}
				if got, want := r.word(x), stepped(0, 7*(1+100*int(n)), n); got != want {
					t.Errorf("got %d, want %d", got, want)
				}
			})
		})
	}
	all.Wait()
}
