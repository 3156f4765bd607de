package tests

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// barrierSupport is what generated kernels call. A helper that shares memory starts and ends with a barrier.
const barrierSupport = `
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define AT ((uint)(get_local_id(1) * get_local_size(0) + get_local_id(0)))
#define AT_BY_GLOBAL_ID ((uint)(get_global_id(1) * get_local_size(0) + get_global_id(0) % get_local_size(0)))
uint add_up(local uint *part, uint value, uint at, uint size) {
  SYNC();
  part[at] = value;
  SYNC();
  for (uint step = size / 2; step > 0; step /= 2) {
    if (at < step) part[at] += part[at + step];
    SYNC();
  }
  uint total = part[0];
  SYNC();
  return total;
}
uint pass_on(local uint *part, uint value, uint at, uint size, uint by) {
  SYNC();
  if (by == 0) return value;
  part[AT] = value;
  SYNC();
  value = part[(AT_BY_GLOBAL_ID + by) % size];
  SYNC();
  return value;
}
`

// access is a set of things that a group has done to its memory since the last barrier.
type access uint8

const (
	wroteTile access = 1 << iota // each item its own element
	readTile                     // other items' elements
	wroteCell                    // one item, the local scalar
	readCell
	wroteData
	readData
)

// kernelWriter writes a random kernel that is free of races, because it puts a barrier between any two accesses that clash.
// The variables a, b, c, lanes, flag and own differ between work-items; u, v, n and loop counters do not.
type kernelWriter struct {
	*rand.Rand
	text     strings.Builder
	pending  access
	loops    []*barrierLoop
	budget   int
	counters int
	// solitary kernels have no barriers, and share no memory.
	solitary bool
}

type barrierLoop struct {
	counter         string
	atStart, atExit access
}

// barrierKernel returns the kernel k<seed>, for groups of up to 64 items.
func barrierKernel(seed int, solitary bool) string {
	w := &kernelWriter{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), pending: wroteTile | wroteCell, solitary: solitary}
	w.budget = 6 + w.IntN(16)
	w.line("kernel void k%d(global uint *data, uint n) {", seed)
	w.line("uint at = get_local_id(1) * get_local_size(0) + get_local_id(0), size = get_local_size(0) * get_local_size(1);")
	w.line("data += get_group_id(0) * size;")
	w.line("uint a = data[at], b = at, c = 1, u = get_group_id(0), v = n, own[4] = {1, 2, 3, at};")
	w.line("uint4 lanes = (uint4)(a, b, n, 1);\nbool flag = at < n;")
	if !solitary {
		w.line("local uint tile[64], cell;\ntile[at] = a;")
		// Every item storing the same value is common, and no device can make it go wrong.
		w.line("%scell = %s;", w.oneOf("if (at == 0) ", "if (at == 0) ", ""), w.oneOf("n", "0"))
	}
	for w.budget > 0 {
		w.statement(0)
	}
	w.finish()
	w.line("}")
	return w.text.String()
}

func (w *kernelWriter) line(format string, args ...any) { fmt.Fprintf(&w.text, format+"\n", args...) }

func (w *kernelWriter) oneOf(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w *kernelWriter) barrier() {
	if !w.solitary {
		w.line("SYNC();")
	}
	w.pending = 0
}

func (w *kernelWriter) touch(does, clashes access) {
	if w.pending&clashes != 0 {
		w.barrier()
	}
	w.pending |= does
}

func (w *kernelWriter) finish() {
	w.touch(wroteData, readData)
	w.line("%sdata[at] += a + 3 * b + 5 * c + 7 * u + 11 * v + own[a %% 4];", w.oneOf("", "", "if (flag) ", "if (at == 1) return;\n"))
}

func (w *kernelWriter) uniform() string {
	if len(w.loops) > 0 && w.IntN(2) == 0 {
		return w.loops[w.IntN(len(w.loops))].counter
	}
	return w.oneOf("u", "v", "n", "(u + v)")
}

func (w *kernelWriter) uniformTest() string {
	return fmt.Sprintf(w.oneOf("%s %% 4 == %d", "%s %% 4 != %d", "%s %% 5 > %d", "%s == n - %d"), w.uniform(), w.IntN(3))
}

func (w *kernelWriter) variable() string { return w.oneOf("a", "b", "c") }

func (w *kernelWriter) value() string {
	return fmt.Sprintf("%s %s %s", w.variable(), w.oneOf("+", "^", "* 3 +", "-"), w.oneOf("at", "a", "b", "own[c % 4]", "1", w.uniform()))
}

func (w *kernelWriter) varyingTest() string {
	return w.oneOf("flag", "!flag", "at == 0", "at == size - 1", w.variable()+" % 3 == 0", "at > "+w.uniform()+" % 8 && flag", "at < "+w.uniform())
}

// guard sometimes limits the next statement to some work-items.
func (w *kernelWriter) guard() string { return w.oneOf("", "if ("+w.varyingTest()+") ") }

func (w *kernelWriter) bound() string {
	return w.oneOf("n", "3", w.uniform()+" % 4", "min(n, "+w.uniform()+")", "min(n - u % 2, 4u)")
}

func (w *kernelWriter) block(depth int) {
	for range 1 + w.IntN(4) {
		w.statement(depth + 1)
	}
}

func (w *kernelWriter) statement(depth int) {
	w.budget--
	switch kind := w.IntN(12); {
	case kind < 2 && depth < 3 && w.budget > 0:
		w.loop(depth)
	case kind < 4 && depth < 3 && w.budget > 0:
		w.branch(depth)
	case kind == 4:
		w.leave()
	case kind < 8 || w.solitary:
		w.compute()
	default:
		w.share()
	}
}

func (w *kernelWriter) compute() {
	switch w.IntN(10) {
	case 0:
		w.line("%s = %s * 3 + 1;", w.oneOf("u", "v"), w.uniform())
	case 1:
		w.line("flag = false;\nif (%s) { flag = true; %s = %s; }", w.varyingTest(), w.variable(), w.value())
	case 2:
		w.line("%sown[%s %% 4] = %s;", w.guard(), w.oneOf(w.variable(), w.uniform()), w.value())
	case 3:
		w.line("%sfor (uint j = 0, end = %s; j < end; j++) %s += own[j %% 4] ^ c;", w.guard(), w.oneOf(w.bound(), "at % 4"), w.variable())
	case 4:
		w.touch(wroteData, readData)
		w.line("%sdata[AT_BY_GLOBAL_ID] += %s;", w.guard(), w.value())
	case 5:
		w.line("%slanes = lanes.yzwx * 3 + (%s);\n%s += lanes.x;", w.guard(), w.value(), w.variable())
	case 6:
		w.line("%s\n%s += own[0];", w.walkArray(), w.variable())
	default:
		w.line("%s%s = %s;", w.guard(), w.variable(), w.value())
	}
}

// walkArray returns a loop over a private array that is shorter than a vector.
func (w *kernelWriter) walkArray() string {
	return w.oneOf("for (uint j = 0; j < 9 * n; j++) own[j % 4] += j;", "for (uint j = 0; j < n - n / 5 * 2; j++) own[j] += a + j;")
}

func (w *kernelWriter) share() {
	switch w.IntN(11) {
	case 0, 1:
		w.touch(wroteTile, readTile)
		w.line("%stile[AT] %s %s;", w.guard(), w.oneOf("=", "+="), w.value())
	case 2, 3:
		w.touch(readTile, wroteTile)
		w.line("%s%s += tile[(%s + 1) %% size];", w.guard(), w.variable(), w.oneOf("at", "b", w.uniform()))
	case 4, 5:
		w.touch(wroteCell, readCell|wroteCell)
		w.line("if (at == %s) cell %s %s;", w.oneOf("0", "size - 1", w.uniform()+" % size"), w.oneOf("=", "+="), w.value())
	case 6, 7:
		w.touch(readCell, wroteCell)
		w.line("%s %s cell;", w.oneOf("u", "v", w.variable()), w.oneOf("=", "+="))
	case 8:
		w.touch(readData, wroteData)
		w.line("%s%s ^= data[(%s + 1) %% size];", w.guard(), w.variable(), w.oneOf("at", w.uniform()))
	case 9:
		w.line(w.oneOf("%[1]s = add_up(tile, %[2]s, at, size);", "%[1]s = pass_on(tile, %[2]s, at, size, %[3]s %% 3);"), w.variable(), w.value(), w.uniform())
		w.pending = 0
	default:
		w.barrier()
	}
}

func (w *kernelWriter) branch(depth int) {
	before, after := w.pending, w.pending
	heads := [][]string{
		{"if (" + w.uniformTest() + ") {"},
		{"if (" + w.uniformTest() + ") {", "} else {"},
		{"if (" + w.uniformTest() + ") {", "} else if (" + w.uniformTest() + ") {", "} else {"},
	}
	for _, head := range heads[w.IntN(len(heads))] {
		w.line("%s", head)
		w.pending = before
		w.block(depth)
		after |= w.pending
	}
	w.line("}")
	w.pending = after
}

func (w *kernelWriter) loop(depth int) {
	w.counters++
	l := &barrierLoop{counter: fmt.Sprint("i", w.counters), atStart: w.pending | access(w.IntN(64)&w.IntN(64))}
	forms := [][2]string{
		{"for (uint # = 0, end# = @; # < end#; #++) {", "}"},
		{"for (uint # = 0; # < min(n, 3u); #++) {", "}"},
		{"for (uint # = size / 2; # > 0; # /= 4) {", "}"},
		{"uint # = @;\nwhile (#-- > 0) {", "}"},
		{"uint # = 0;\ndo {", "} while (++# < @);"},
	}
	form, fill := forms[w.IntN(len(forms))], strings.NewReplacer("#", l.counter, "@", w.bound())
	w.line("%s", fill.Replace(form[0]))
	w.pending, w.loops = l.atStart, append(w.loops, l)
	w.block(depth)
	w.touch(0, ^l.atStart)
	w.line("%s", fill.Replace(form[1]))
	w.pending, w.loops = l.atStart|l.atExit, w.loops[:len(w.loops)-1]
}

// leave makes the whole group return, break or continue.
func (w *kernelWriter) leave() {
	before := w.pending
	w.line("if (%s) {", w.uniformTest())
	switch way := w.IntN(4); {
	case way == 0 || len(w.loops) == 0:
		w.finish()
		w.line("return;")
	case way == 1:
		w.touch(0, ^w.loops[len(w.loops)-1].atStart)
		w.line("continue;")
	default:
		w.loops[len(w.loops)-1].atExit |= w.pending
		w.line("break;")
	}
	w.line("}")
	w.pending = before
}
