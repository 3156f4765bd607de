package clc_test

import (
	"fmt"
	"strings"
	"testing"

	"kiln/internal/clc"
	"kiln/internal/clsource"
	"kiln/internal/driver"
)

func TestStridedAccesses(t *testing.T) {
	const head = `typedef struct { float x, y; } P; int id(void) { return get_global_id(0); }
		kernel void k(global float *a, global int *at, global P *p, global float (*rows)[8], local float *l, int n) {
		int x = get_global_id(0), y = get_global_id(1);`
	for body, want := range map[string]string{
		"a[x * n + y] = a[y * n + x];":                              "store a[x*n+y] -1",
		"a[x] = a[2 * x + 1];":                                      "load a[2*x+1] 8",
		"*(a + (x << 2)) += 1;":                                     "load *(a+(x<<2)) 16, store *(a+(x<<2)) 16",
		"for (int i = 0; i < n; i++) a[x] += a[mad24(x, n, i)];":    "load a[mad24(x,n,i)] -1",
		"global float *r = &a[x * 3]; while (n--) *r++ = 0;":        "store *r++ 12",
		"a[(get_group_id(0) * 64 + get_local_id(0)) * 5] = 0;":      "store a[(get_group_id(0)*64+get_local_id(0))*5] 20",
		"rows[x][y] = rows[y][x];":                                  "store rows[x][y] 32",
		"p[2 * x].y = p[x].x;":                                      "store p[2*x] 16",
		"a[x * at[0]] = 0;":                                         "store a[x*at[0]] -1",
		"for (int i = x; i < n; i += get_global_size(0)) a[i] = 0;": "",
		"a[x / n * n + x % n] = a[n - x];":                          "",
		"a[at[x] * n] = a[id() * 0 + y];":                           "",
		"((global float4 *)a)[x] = vload4(0, &a[4 * x]);":           "",
		"l[x * n] = a[3 * x - 2 * x];":                              "",
		"a[x * n - x * (n - 1)] = 0;":                               "",
		"int i = 4 * x; i = x; a[i] = 0;":                           "",
	} {
		unit, err := clsource.Load(clsource.Request{Text: head + body + "}"})
		if err != nil {
			t.Fatal(err)
		}
		file, err := clc.Read(unit, &driver.Info{})
		if err != nil {
			t.Fatal(err)
		}
		strides, understood := file.Strided("k")
		var got []string
		for _, s := range strides {
			got = append(got, fmt.Sprint(map[bool]string{true: "store ", false: "load "}[s.Writes], s.Text, " ", s.Bytes))
		}
		if !understood || strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q (understood: %t), want %q", body, got, understood, want)
		}
	}
}
