package pitfall

import (
	"slices"
	"testing"

	"kiln/internal/clc"
	"kiln/internal/clsource"
	"kiln/internal/driver"
)

func TestFind(t *testing.T) {
	const helpers = `
		#define LOOP for (int j = 0; j < n; j++) o[j] += j;
		void loop(global int *o, int n) { LOOP }
		int slot(int i, int mask) { return i & mask; }`
	for want, bodies := range map[string][]string{
		"plain": {
			"if (i >= n) return; LOOP LOOP",
			"if (i == 0) o[i] = 0; else LOOP",
			"int mode = n / 2; if (mode) LOOP else LOOP",
			"for (int d = n; d > 0; d /= 2) { if (i < d) o[i] += o[i + d]; barrier(CLK_GLOBAL_MEM_FENCE); } if (i == 0) LOOP",
			"for (int j = 0; j < n; j++) { if (o[j] > i) break; if (j > 2) o[i]++; }",
			"int sum = 0; for (int j = 0; j < n; j++) sum += o[(i + j) % n]; o[i] = sum;",
			"int row = i % 16; for (int j = 0; j < n; j++) o[row] += o[j] & o[j + 1];",
		},
		"forked": {
			"if (i < n) LOOP else LOOP",
			"if (i < n) loop(o, n); else loop(o, 3);",
			"if (i < n) { LOOP return; } LOOP",
			"if (i < n) LOOP if (i >= n) LOOP",
			"n += i; if (n) LOOP else LOOP",
			"switch (i) { case 0: LOOP break; default: LOOP }",
			"while (n--) if (i < n) { LOOP break; }",
			"o[i] = i ? (n ? o[1] : 0) : (n > 1 ? o[2] : 1);",
			"goto end; end:;",
		},
		"wrapping": {
			"for (int j = 0; j < n; j++) o[j % 4] += j;",
			"while (n--) o[slot(n, 3)]++;",
			"for (int j = 0; j < n; j++) o[j - j / 4 * 4] += j;",
			"for (int j = 0; j < n; j++) o[(uchar)(64 * j)] += j;",
		},
	} {
		for _, body := range bodies {
			unit, err := clsource.Load(clsource.Request{Text: helpers + "kernel void k(global int *o, int n) { int i = get_global_id(0); " + body + " }"})
			if err != nil {
				t.Fatal(err)
			}
			file, err := clc.Read(unit, &driver.Info{})
			if err != nil {
				t.Fatal(err)
			}
			found := Find(file)
			got := "plain"
			if slices.Contains(found.Forked, "k") {
				got = "forked"
			} else if slices.Contains(found.Wrapping, "k") {
				got = "wrapping"
			}
			if got != want {
				t.Errorf("%s: got %s, want %s", body, got, want)
			}
		}
	}
}
