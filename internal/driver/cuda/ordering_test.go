package cuda

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/plan"
)

// Each kernel stirs words that other groups wrote into its output, by another kind of load. One group
// dawdles before it reads and another before it writes, so a launch that starts early changes the result.
const stirSource = `
void dawdle(bool is_slow) {
  uint start, now;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(start) :: "memory");
  do asm volatile("mov.u32 %0, %%clock;" : "=r"(now) :: "memory");
  while (is_slow && now - start < 5000);
}
#define STIR(name, Target, Source, store)                                  \
  kernel void name(Target to, Source from, uint n) {                       \
    uint i = get_global_id(0), last = get_global_size(0) - 1;              \
    dawdle(get_group_id(0) == n % 16);                                     \
    uint value = rotate(to[i], 5u) + (from[last - i] ^ from[(i + n) & last]) + n; \
    dawdle(get_group_id(0) == n / 16 % 16);                                \
    store;                                                                 \
  }
STIR(plain, global uint *, global const uint *, to[i] = value)
STIR(restricted, global uint *restrict, global const uint *restrict, to[i] = value)
STIR(from_constant, global uint *, constant uint *, to[i] = value)
STIR(cast_away, global const uint *, global uint *, ((global uint *)(ulong)to)[i] = value)
STIR(exchanged, global uint *, global const uint *, atomic_xchg(to + i, value))
STIR(assembled, global const uint *, global const uint *,
     asm volatile("st.global.u32 [%0], %1;" :: "l"(to + i), "r"(value) : "memory"))`

// stirring makes random tasks on the rows of a buffer, and works out on the host what they do.
type stirring struct {
	rig
	random  *rand.Rand
	kernels map[string]driver.Kernel
	buffer  driver.Region
	items   int // in a row
	want    []uint32
}

func (s *stirring) task(kinds int) driver.Task {
	rows := s.random.Perm(len(s.want) / s.items)
	to, from := part(s.buffer, 4*s.items*rows[0], 4*s.items), part(s.buffer, 4*s.items*rows[1], 4*s.items)
	names := []string{"plain", "plain", "plain", "restricted", "cast_away", "exchanged", "assembled", "from_constant"}
	if to.Size > s.Info().ConstantMemory {
		names = names[:len(names)-1]
	}
	switch at := 4 * s.random.IntN(s.items-8); s.random.IntN(kinds) {
	case 4:
		return fill(part(to, at, 32), byte(at), 1, 2, 3)
	case 5:
		return driver.Task{Kind: driver.Copy, Dst: part(to, at, 32), Src: part(from, 4, 32)}
	}
	return launch(s.kernels[names[s.random.IntN(len(names))]], line(s.items, 32<<s.random.IntN(2)), to, from, s.random.Uint32())
}

func (s *stirring) words(region driver.Region) []uint32 {
	return s.want[region.Offset/4:][:region.Size/4]
}

func (s *stirring) expect(tasks ...driver.Task) {
	for _, c := range tasks {
		switch c.Kind {
		case driver.Fill:
			copy(s.words(c.Dst), slices.Repeat([]uint32{binary.LittleEndian.Uint32(c.Pattern)}, c.Dst.Size/4))
		case driver.Copy:
			copy(s.words(c.Dst), s.words(c.Src))
		default:
			to, from, n := s.words(c.Args[0].Region), s.words(c.Args[1].Region), binary.LittleEndian.Uint32(c.Args[2].Value)
			for i, last := 0, len(to)-1; i <= last; i++ {
				to[i] = bits.RotateLeft32(to[i], 5) + (from[last-i] ^ from[(i+int(n))&last]) + n
			}
		}
	}
}

// interfere queues a write, an immediate task or a launch through OpenCL.
func (s *stirring) interfere() {
	c := s.task(1)
	switch s.random.IntN(4) {
	case 0:
		row := c.Args[0].Region
		data := noise(row.Size)
		s.must(s.Write(row, data))
		_, _ = binary.Decode(data, binary.LittleEndian, s.words(row))
		clear(data)
		return
	case 1:
		c.Local = [3]int{}
	}
	next := s.task(6)
	s.submit(c, next)
	s.expect(c, next)
}

func edgesOf(tasks []driver.Task) [][]int {
	var p plan.Plan
	for i, task := range tasks {
		node := &plan.Node{Tasks: tasks[i : i+1]}
		if task.Kind == driver.Launch {
			node.Launch = &plan.Launch{Kernel: &compile.Kernel{Facts: compile.FactsOf(task.Kernel.Info())}}
		}
		p = append(p, plan.Entry{Node: node, First: i, Last: i})
	}
	return p.Lower(driver.Graph).After
}

func (s *stirring) replay(mode driver.Mode, length, times int) {
	tasks := make([]driver.Task, length)
	for i := range tasks {
		tasks[i] = s.task(6)
	}
	replay, err := s.Prepare(driver.Schedule{Mode: mode, Tasks: slices.Clone(tasks), After: edgesOf(tasks)})
	s.own(replay, err)
	for round := range 6 {
		runs := 1 + round%2*(times-1)
		s.must(replay.Run(runs))
		for range runs {
			s.expect(tasks...)
		}
		if index := s.random.IntN(length); tasks[index].Kind == driver.Launch {
			c := tasks[index].Clone()
			binary.LittleEndian.PutUint32(c.Args[2].Value, s.random.Uint32())
			c.Local[0] = 128
			tasks[index] = c
			s.must(replay.Update(index, &c))
		}
		s.interfere()
	}
}

func TestRandomProgramsKeepTheirOrder(t *testing.T) {
	needGPU(t)
	for seed, c := range []struct{ rows, items, length, times int }{
		{2, 512, 3, 900}, {3, 8192, 12, 300}, {12, 1024, 30, 300}, {3, 1024, 5000, 2},
		{40, 512, 5000, 2}, {6, 16384, 300, 5}, {4, 1 << 19, 20, 3},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			r, start := openCUDA(t), noise(4*c.rows*c.items)
			s := &stirring{r, rand.New(rand.NewPCG(uint64(seed), 0)), r.build(stirSource, ""), r.from(start), c.items, make([]uint32, c.rows*c.items)}
			_, _ = binary.Decode(start, binary.LittleEndian, s.want)
			for _, mode := range []driver.Mode{driver.Graph, driver.Loop, driver.Graph} {
				s.replay(mode, c.length, c.times)
				want, _ := binary.Append(nil, binary.LittleEndian, s.want)
				sameBytes(t, string(mode), r.read(s.buffer), want)
			}
		})
	}
}

// While a chain steps one word on changing compute units, another branch keeps pulling the word beside it into every cache.
func TestNeighboursLeaveNoStaleCacheLines(t *testing.T) {
	needGPU(t)
	const steps, times = 1000, 50
	r := openCUDA(t)
	kernels := r.build(`
		kernel void watch(global uint *out, global const uint *zero, uint n) {
			uint v = 0;
			while (n--) v = zero[v];
			if (v) out[0] = v;
		}
		kernel void plain(global uint *x, uint n) { if (get_global_id(0) == n % get_global_size(0)) x[0] = 3 * x[0] + n; }`, "")
	units := r.Info().ComputeUnits
	for _, groups := range []int{1, units} {
		x := r.from(make([]byte, 8))
		tasks := []driver.Task{launch(kernels["watch"], line(256*units, 256), r.alloc(4), part(x, 4, 4), uint32(60*steps))}
		var addends []uint32
		for step := range uint32(steps) {
			tasks, addends = append(tasks, launch(kernels["plain"], line(groups, 1), part(x, 0, 4), 7*step)), append(addends, 7*step)
		}
		replay, err := r.Prepare(driver.Schedule{Mode: driver.Graph, Tasks: tasks, After: edgesOf(tasks)})
		r.own(replay, err)
		r.must(replay.Run(times))
		if got, want := r.word(x), stepped(0, times, addends...); got != want {
			t.Errorf("%d groups gave %d, want %d", groups, got, want)
		}
	}
}

func TestCopiesAndFillsPast32BitsOnBothSides(t *testing.T) {
	needGPU(t)
	const size = 1<<32 + 1<<20
	r := openCUDA(t)
	d, x := r.Device.(*device), r.alloc(2*size)
	first, second := part(x, 0, size), part(x, size, size)
	r.must(d.needOpenCL())
	for i, pattern := range [][]byte{{1}, {2, 3, 4, 5}, noise(128), {6}, {7, 8, 9, 10}, noise(64)} {
		r.must(d.enter(side(i / 3)))
		r.submit(fill(first, pattern...), driver.Task{Kind: driver.Copy, Dst: second, Src: first})
		for _, at := range []int{0, 1 << 31, size - 128} {
			sameBytes(t, fmt.Sprint("pattern ", i, " at ", at), r.read(part(second, at, 128)), slices.Repeat(pattern, 128/len(pattern)))
		}
	}
}
