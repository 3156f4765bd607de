package optimize_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// The generated kernels all take (T *a, T *b, T *c, uint *count, int n, int w, T s), and are free
// of races so long as b and c are apart from a, or are a itself where sharesWithA allows that.
type generated struct {
	name, source string
	twoD         bool // it takes a range of w by n/w
	guarded      bool // its range may be rounded up
	group        int  // the local size that it needs, if any
	sharesWithA  bool
}

type dice struct{ *rand.Rand }

func one[T any](d dice, of ...T) T { return of[d.IntN(len(of))] }

// Every index is below n. The first few are the work-item's own; the rest are near misses.
var (
	ownIndices      = []string{"i", "i", "i", "(uint)i", "i + n - n"}
	permutedIndices = []string{"n - 1 - i", "(i + 1) % n", "(i ^ 1) < n ? i ^ 1 : i"}
	sharedIndices   = []string{"max((int)i - 1, 0)", "min((int)i + 1, n - 1)", "(uchar)i % n", "(i & 15) % n", "0", "i / 2", "(i * 7) % n", "i / w * w"}
)

func (d dice) kernel(name, elem string) generated {
	k := generated{name: name, sharesWithA: true}
	index := func(others ...string) string {
		if d.IntN(5) > 0 {
			return one(d, ownIndices...)
		}
		k.sharesWithA = false
		return one(d, others...)
	}
	to := "a[" + index(permutedIndices...) + "]"
	read := func(pointer string) string {
		return pointer + "[" + index(append(permutedIndices, sharedIndices...)...) + "]"
	}
	x, y := read("b"), read("c")
	bodies := []string{
		to + " = " + x + " * " + y + ";",
		to + " = " + x + " * s;",
		to + " += " + x + ";",
		to + " = " + x + " + " + y + ";",
		to + " = " + to + " * s - " + x + ";",
		to + " = " + x + " * " + y + " + " + to + " * s;",
		"T p = " + x + " * s; if (w > 1) " + to + " += p;",
		"if (" + x + " > " + y + ") " + to + " = s; else if (i % 3 == 0) " + to + " -= " + y + ";",
		"T v = " + x + "; " + to + " = v * s; " + to + " += " + y + ";",
		to + " = mixed(" + x + ", " + to + ", s) + (T)i;",
		to + " = " + x + " / (T)w;",
		"global T *p = &" + to + "; for (int k = 0; k < w; k++) *p = *p * s + (T)k;",
		to + " = " + x + "; atomic_add(count, (uint)i);",
		"*(volatile global T *)&" + to + " = " + y + ";",
	}
	if elem == "float" {
		bodies = append(bodies, to+" = sqrt(fabs("+x+")) + sin((T)w);", to+" = fma("+x+", s, 1 / (T)n);")
	}
	body := one(d, bodies...)
	switch d.IntN(10) {
	case 0:
		k.sharesWithA, body = false, to+" = 0; for (int k = 0; k < w; k++) "+to+" += b[i / w * w + k] * c[k];"
	case 1:
		k.sharesWithA, body = false, "for (int k = 0; k < n / w; k++) "+to+" += s * b[k * w + i % w];"
	}
	integer := one(d, "int", "size_t", "uint", "long")
	var frame string
	switch d.IntN(9) {
	case 0, 1:
		frame = "I i = get_global_id(0); BODY"
	case 2, 3:
		k.guarded, frame = true, "I i = get_global_id(0); if (i < n) { BODY }"
	case 4:
		k.guarded, frame = true, "I i = get_group_id(0) * get_local_size(0) + get_local_id(0); if (i >= n) return; BODY"
	case 5:
		k.guarded, k.twoD, frame = true, true, "I x = get_global_id(0), y = get_global_id(1), i = y * w + x; if (x >= w || y >= n / w) return; BODY"
	case 6:
		k.twoD, frame = true, "I i = get_global_id(1) * get_global_size(0) + get_global_id(0); BODY"
	case 7:
		k.guarded, frame = true, "for (I i = get_global_id(0); i < n; i += get_global_size(0)) { BODY }"
	default:
		k.guarded, k.group, frame = true, 8, `local T tile[8]; I i = get_global_id(0); int l = get_local_id(0);
			tile[l] = i < n ? b[i] : 0; barrier(CLK_LOCAL_MEM_FENCE);
			if (i < n) { BODY `+to+` += tile[get_local_size(0) - 1 - l]; }`
	}
	k.source = fmt.Sprintf("kernel void %s(global T *a, global const T *b, global T *c, global uint *count, int n, int w, T s) {\n  typedef %s I;\n  %s\n}\n",
		name, integer, strings.Replace(frame, "BODY", body, 1))
	return k
}

// program gives its helper a body of its own, since kernels of different programs are fused.
func (d dice) program(elem string, kernels int) (source string, all []generated) {
	source = fmt.Sprintf("#define T %s\nT mixed(T x, T y, T s) { return %s; }\n", elem, one(d, "x * s + y", "x - y", "y * s"))
	for i := range kernels {
		all = append(all, d.kernel(fmt.Sprint("k", i), elem))
		source += all[i].source
	}
	return source, all
}
