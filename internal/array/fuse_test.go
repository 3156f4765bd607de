package array

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"kiln/cmdbuf"
	"kiln/internal/cltype"
	"kiln/internal/compute"
)

// sameWhenRecorded runs issue twice directly and twice from a recording, and compares the bytes of memory.
// It returns how many kernels the recording came to, or would have if no variant had lost its trial, which depends on timing.
func (t trial) sameWhenRecorded(memory *compute.Buffer, issue func()) int {
	t.Helper()
	before := t.download(memory)
	issue()
	issue()
	want := t.download(memory)
	t.ok(memory.Write(before.bytes, 0))
	recorded, err := cmdbuf.Record(t.device, cmdbuf.Options{}, func() error { issue(); return nil })
	t.ok(err)
	defer recorded.Release()
	t.ok(recorded.Optimize())
	t.ok(recorded.Run(1))
	t.ok(recorded.Run(1))
	got := t.download(memory)
	t.equal("memory", got, want)
	if !bytes.Equal(got.bytes, want.bytes) {
		t.Fatal("the bits of a NaN differ")
	}
	launches := recorded.Launches()
	for i := range recorded.Commands() {
		if done := recorded.Optimized(i); strings.Contains(done, "fused across the passes") {
			return 1
		} else if strings.Contains(done, "not fused with the next: its variant was no faster") {
			launches--
		}
	}
	return launches
}

func TestFusionKeepsBytes(t *testing.T) {
	texts := []string{"$ * $", "$ + $ * 0.3", "$ / $ - i", "exp(-abs($)) * sin($)"}
	l, elem, programs := ownLibrary(t), cltype.Float, 4
	if thorough() {
		programs = 30
	}
	// Each program builds several kernels, so there are too few to shrink.
	for t := fixedTrial(t, l); programs > 0; programs-- {
		n := 2 + t.IntN(1500)
		data := t.wild(elem, 4*n)
		for i := range data.len() {
			if t.IntN(8) > 0 {
				data.setFloat(i, t.NormFloat64())
			}
		}
		memory := t.upload(data)
		view := func(start, length int) *compute.Buffer { return t.made(memory.Subarray(start, start+length)) }
		x, y, z := view(0, n), view(n, n), view(2*n, n)
		halves := t.made(t.made(view(3*n, n).As(cltype.Half.Type())).Subarray(0, n))
		outs := []*compute.Buffer{x, y, z, x, y, z, halves, t.made(z.As(cltype.Int.Type())), view(1, n)}
		inputs := []any{x, y, z, x, y, z, halves, view(n+1, n), view(n+1, 1)}
		var steps []func()
		for range 5 {
			out, text, a, b := outs[t.IntN(len(outs))], texts[t.IntN(len(texts))], inputs[t.IntN(len(inputs))], inputs[t.IntN(len(inputs))]
			steps = append(steps, func() { t.made(t.expr(out, text, a, b)) })
		}
		t.sameWhenRecorded(memory, func() {
			for _, step := range steps {
				step()
			}
		})
	}
}

func TestWhatFuses(t *testing.T) {
	trial := fixedTrial(t, ownLibrary(t))
	const n = 100
	data := zeros(cltype.Float, 3*n)
	for i := range data.len() {
		data.setFloat(i, trial.NormFloat64())
	}
	memory := trial.upload(data)
	view := func(start, length int) *compute.Buffer { return trial.made(memory.Subarray(start, start+length)) }
	x, y, z := view(0, n), view(n, n), view(2*n, n)
	product := func(out *compute.Buffer, a, b any) { trial.made(trial.expr(out, "$ * $", a, b)) }
	chain := func(steps int) func() {
		return func() {
			for i := range steps {
				product(x, x, 1+float64(i)/1024)
			}
		}
	}
	for name, c := range map[string]struct {
		launches int
		issue    func()
	}{
		"a product and a sum":        {1, func() { product(z, x, y); trial.made(trial.expr(z, "$ + $", z, x)) }},
		"a long chain":               {1, chain(100)},
		"too many arguments":         {2, chain(130)},
		"a shorter length":           {1, func() { product(z, x, y); product(view(0, 7), view(0, 7), 2.0) }},
		"a shifted read":             {2, func() { product(x, x, 2.0); product(z, view(1, n), 2.0) }},
		"a shifted write":            {2, func() { product(z, view(1, n), 2.0); product(x, x, 2.0) }},
		"shifted reads alone":        {1, func() { product(z, view(1, n), 2.0); product(z, x, z) }},
		"a scalar just written":      {2, func() { product(x, x, 2.0); product(z, y, view(5, 1)) }},
		"a scalar then written over": {2, func() { product(z, y, view(5, 1)); product(x, x, 2.0) }},
	} {
		if simulated() && (name == "a long chain" || name == "too many arguments") {
			continue // it would take a minute
		}
		if got := trial.sameWhenRecorded(memory, c.issue); got != c.launches {
			t.Errorf("%s: %d launches, want %d", name, got, c.launches)
		}
	}
}

func TestFusedFunctionsKeepBytes(t *testing.T) {
	l := ownLibrary(t)
	if !l.quirks.InlinePTX {
		t.Skip("inexact functions fuse only on NVIDIA's GPUs")
	}
	eachShape(t, []cltype.Scalar{cltype.Float, cltype.Double}, func(t *testing.T, l *Library, elem cltype.Scalar) {
		const n = 1 << 14
		trial, calls := fixedTrial(t, l), strings.Fields("sin($) cos($) tan($) exp($) log($) tanh($) erf($) pow($,0.7) atan2($,3) mix($,2,0.3) cbrt($) $//0.3")
		data := zeros(elem, n*(len(calls)+2))
		for i := range n {
			data.setFloat(i, 3*trial.NormFloat64())
		}
		memory := trial.upload(data)
		row := func(i int) *compute.Buffer { return trial.made(memory.Subarray(i*n, (i+1)*n)) }
		for _, first := range []string{"$ * 1.1", "0.77 + (1 > 2 ? $ : 0)"} {
			trial.sameWhenRecorded(memory, func() {
				trial.made(trial.expr(row(1), first, row(0)))
				for i, call := range calls {
					trial.made(trial.expr(row(i+2), fmt.Sprint(call, " + $"), row(1), row(1)))
				}
			})
		}
	})
}
