package tests

import (
	"fmt"
	"math/rand/v2"
)

// forkedKernel returns the kernel k<seed>, in which work-items take different ways and note in c which they took.
// The values of c are the same for all items on one way, which is what misleads a vectorizer.
func forkedKernel(seed int) string {
	w := &kernelWriter{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	w.budget = 3 + w.IntN(7)
	w.line("kernel void k%d(global uint *data, uint n) {", seed)
	w.line("uint at = AT, a = data[get_group_id(0) * get_local_size(0) * get_local_size(1) + at], c = 1, own[4] = {1, 2, 3, n};")
	w.line("data += get_group_id(0) * get_local_size(0) * get_local_size(1) + at;")
	for w.budget > 0 {
		w.forkStatement(0, false)
	}
	w.line("*data = *data * 31 + c + own[n %% 4];\n}")
	return w.text.String()
}

func (w *kernelWriter) forkTest() string {
	return w.oneOf("at < n", "at < n", "at >= n", "a % 3 == 0", "c == 1", "n % 2", "n > 2", "at < n && n > 2", "at < n || *data % 2")
}

func (w *kernelWriter) forkBlock(depth int, inLoop bool) {
	for range 1 + w.IntN(2) {
		w.forkStatement(depth+1, inLoop)
	}
	if w.IntN(3) > 0 {
		w.line("c = %s;", w.oneOf("2", "n", fmt.Sprint(w.IntN(9))))
	}
}

func (w *kernelWriter) forkStatement(depth int, inLoop bool) {
	w.budget--
	kind := w.IntN(12)
	if depth > 2 || w.budget < 0 {
		kind = 8 + w.IntN(4)
	}
	switch kind {
	case 0, 1, 2:
		w.line("if (%s) {", w.forkTest())
		w.forkBlock(depth, inLoop)
		if kind > 0 {
			w.line("} else {")
			w.forkBlock(depth, inLoop)
		}
		w.line("}")
	case 3, 4:
		w.line("for (uint i = %s; i > 0; i /= 2) {", w.oneOf("n", "n | 1", "at % 4", "c"))
		w.forkBlock(depth, true)
		w.line("*data += c ^ i;\n}")
	case 5, 6:
		w.line("if (%s) {", w.forkTest())
		w.forkBlock(depth, inLoop)
		if inLoop && w.IntN(3) > 0 {
			w.line("%s;\n}", w.oneOf("break", "continue"))
		} else {
			w.line("*data = *data * 31 + c + own[n %% 4];\nreturn;\n}")
		}
	case 7:
		w.line("switch (%s %% 4) {", w.oneOf("at", "a", "n"))
		for _, label := range []string{"case 0", "case 1", "default"} {
			w.line("%s: {", label)
			w.forkBlock(depth, false)
			w.line("}%s", w.oneOf("", " break;", " break;"))
		}
		w.line("}")
	case 8:
		w.line("for (uint j = %s; j > 0; j /= 4) *data = *data * 3 + j;", w.oneOf("n", "n | 1", "n | 1", "c", "at"))
	case 9:
		w.line("%s", w.oneOf(w.walkArray(), "if (n & 2) *data ^= 5;", "if (at < n) c = 0;"))
	default:
		w.line("*data %s= %s;", w.oneOf("+", "^"), w.oneOf("c", "a", "7"))
	}
}
