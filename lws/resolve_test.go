package lws

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var (
	largeGPU = Device{GPU: true, ComputeUnits: 132, MaxGroup: 1024, MaxItems: [3]int{1024, 1024, 64}}
	smallCPU = Device{ComputeUnits: 8, MaxGroup: 4096, MaxItems: [3]int{4096, 4096, 4096}}
)

func request(device Device, global ...int) Request {
	r := Request{Device: device, Kernel: Kernel{MaxGroup: device.MaxGroup, PreferredMultiple: 32, Splittable: true}}
	r.Range = Range{Dims: len(global), Global: [3]int{1, 1, 1}}
	copy(r.Range.Global[:], global)
	return r
}

func answer(x, y, z int) func() ([3]int, bool) {
	return func() ([3]int, bool) { return [3]int{x, y, z}, true }
}

func anyRequest(t *rapid.T) Request {
	upTo := func(limit int) int { return rapid.IntRange(0, limit).Draw(t, "n") }
	flip := func() bool { return rapid.Bool().Draw(t, "flag") }
	r := Request{
		Device: Device{GPU: flip(), ComputeUnits: upTo(200), MaxGroup: upTo(8192), MaxItems: [3]int{upTo(8192), upTo(8192), upTo(64)}},
		Kernel: Kernel{MaxGroup: upTo(8192), PreferredMultiple: upTo(128), Splittable: flip()},
		Range:  Range{Dims: 1 + upTo(2), Global: [3]int{1, 1, 1}},
	}
	for d := range r.Range.Dims {
		r.Range.Global[d], r.Range.Offset[d] = 1+upTo(1<<(48/r.Range.Dims)-1), upTo(1<<40)
	}
	if upTo(3) == 0 {
		r.Kernel.MostItems, r.Kernel.LongestSide, r.AnySize = upTo(512), upTo(64), flip()
	}
	for range upTo(2) {
		r.Kernel.Accesses = append(r.Kernel.Accesses, Access{[3]int{upTo(128), upTo(128), upTo(128)}, float64(1 + upTo(64))})
	}
	r.Compiled = map[[3]int]bool{}
	for side := range upTo(2 * freeCompiles) {
		r.Compiled[[3]int{side, 1, 1}] = true
	}
	if flip() {
		r.Tuned = answer(upTo(300), upTo(3), upTo(2))
	}
	if flip() {
		r.Suggest = answer(upTo(300), upTo(3), upTo(2))
	}
	return r
}

// checkCover holds parts to the limits. Parts that lie in the range, do not overlap and add up to it cover it once.
func checkCover(t *rapid.T, r Request, choice Choice) {
	if choice.Split() && !r.Kernel.Splittable || choice.Parts[0].Local != choice.Local {
		t.Fatalf("bad choice %+v", choice)
	}
	total := 0
	for i, part := range choice.Parts {
		for _, limit := range []int{r.Device.MaxGroup, r.Kernel.MaxGroup, r.Kernel.MostItems} {
			if limit > 0 && items(part.Local) > limit {
				t.Fatalf("%+v passes the limit %d", part, limit)
			}
		}
		for d, side := range part.Local {
			start := part.Offset[d] - r.Range.Offset[d]
			if side < 1 || part.Global[d] < 1 || part.Global[d]%side != 0 || r.Device.MaxItems[d] > 0 && side > r.Device.MaxItems[d] ||
				start < 0 || start+part.Global[d] > r.Range.Global[d] {
				t.Fatalf("invalid part %+v", part)
			}
		}
		for _, other := range choice.Parts[:i] {
			overlaps := true
			for d := range 3 {
				overlaps = overlaps && part.Offset[d] < other.Offset[d]+other.Global[d] && other.Offset[d] < part.Offset[d]+part.Global[d]
			}
			if overlaps {
				t.Fatalf("%+v overlaps %+v", part, other)
			}
		}
		total += items(part.Global)
	}
	if total != items(r.Range.Global) {
		t.Fatalf("%+v holds %d work-items", choice, total)
	}
}

func TestResolveIsValidAndCoversEachItemOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyRequest(t)
		choice := Resolve(r)
		checkCover(t, r, choice)
		for _, side := range choice.Local {
			if r.AnySize && side&(side-1) != 0 || side > lowest(side, r.Kernel.LongestSide) {
				t.Fatalf("%v has a side that the kernel does not allow", choice.Local)
			}
		}
	})
}

func TestEveryCandidateApplies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyRequest(t)
		local := rapid.SampledFrom(Candidates(r)).Draw(t, "local")
		choice, valid := Apply(r, local, Tuned)
		if !valid {
			t.Fatalf("candidate %v is refused", local)
		}
		checkCover(t, r, choice)
	})
}

func TestResolve(t *testing.T) {
	transposing := []Access{{[3]int{4, 128, 0}, 1}, {[3]int{128, 4, 0}, 1}}
	cases := []struct {
		name    string
		request Request
		change  func(*Request)
		local   [3]int
		source  Source
		split   bool
	}{
		{"required first", request(largeGPU, 64), func(r *Request) { r.Kernel.Required, r.Tuned = [3]int{4, 1, 1}, answer(8, 1, 1) }, [3]int{4, 1, 1}, Required, false},
		{"then tuned", request(largeGPU, 64), func(r *Request) { r.Tuned, r.Suggest = answer(8, 1, 1), answer(16, 1, 1) }, [3]int{8, 1, 1}, Tuned, false},
		{"a tuned size past the limits", request(largeGPU, 4096), func(r *Request) { r.Tuned, r.Suggest = answer(2048, 1, 1), answer(16, 0, 0) }, [3]int{16, 1, 1}, Suggested, false},
		{"a poor suggestion", request(smallCPU, 1000003), func(r *Request) { r.Suggest, r.Kernel.MaxGroup = answer(1, 1, 1), 512 }, [3]int{512, 1, 1}, Heuristic, true},
		{"a poor suggestion for a short prime", request(Device{ComputeUnits: 2, MaxGroup: 8192}, 1031), func(r *Request) { r.Suggest = answer(1, 1, 1) }, [3]int{1031, 1, 1}, Heuristic, false},
		{"a poor suggestion that must stand", request(smallCPU, 1000003), func(r *Request) { r.Suggest, r.Kernel.Splittable = answer(1, 1, 1), false }, [3]int{1, 1, 1}, Suggested, false},
		{"a suggestion past a local array", request(smallCPU, 4096), func(r *Request) { r.Suggest, r.Kernel.MostItems = answer(512, 1, 1), 64 }, [3]int{64, 1, 1}, Heuristic, false},
		{"any size is a power of two", request(largeGPU, 1000), func(r *Request) { r.AnySize, r.Kernel.Splittable, r.Suggest = true, false, answer(250, 1, 1) }, [3]int{8, 1, 1}, Heuristic, false},
		{"a tuned size that the kernel could tell", request(largeGPU, 64), func(r *Request) { r.Kernel.SeesGroups, r.Tuned, r.Suggest = true, answer(8, 1, 1), answer(16, 1, 1) }, [3]int{16, 1, 1}, Suggested, false},
		{"a tuned size where any will do", request(largeGPU, 64), func(r *Request) { r.Kernel.SeesGroups, r.AnySize, r.Tuned = true, true, answer(8, 1, 1) }, [3]int{8, 1, 1}, Tuned, false},
		{"last resort", request(Device{MaxGroup: 1024}, 4096, 8), nil, [3]int{128, 1, 1}, Heuristic, false},
		{"last resort on a small device", request(Device{MaxGroup: 64}, 1000), nil, [3]int{50, 1, 1}, Heuristic, false},
		{"small ranges spread", request(largeGPU, 4096), nil, [3]int{128, 1, 1}, Heuristic, false},
		{"tiny ranges start few groups", request(largeGPU, 1024), nil, [3]int{256, 1, 1}, Heuristic, false},
		{"scattered reads spread further", request(largeGPU, 1024), func(r *Request) { r.Kernel.Accesses = []Access{{[3]int{128}, 1}} }, [3]int{16, 1, 1}, Heuristic, false},
		{"a small prime spreads", request(largeGPU, 509), nil, [3]int{1, 1, 1}, Heuristic, false},
		{"short prime rows are whole groups", request(largeGPU, 251, 251), nil, [3]int{251, 1, 1}, Heuristic, false},
		{"a long prime is split", request(largeGPU, 4099, 4099), nil, [3]int{256, 1, 1}, Heuristic, true},
		{"rows", request(largeGPU, 4096, 4096), nil, [3]int{64, 4, 1}, Heuristic, false},
		{"a transpose", request(largeGPU, 4096, 4096), func(r *Request) { r.Kernel.Accesses = transposing }, [3]int{8, 32, 1}, Heuristic, false},
	}
	for _, c := range cases {
		if c.change != nil {
			c.change(&c.request)
		}
		if got := Resolve(c.request); got.Local != c.local || got.Source != c.source || got.Split() != c.split {
			t.Errorf("%s: got %+v", c.name, got)
		}
	}
}

func TestShrinkingRangesShareFewSizes(t *testing.T) {
	compiled := map[[3]int]bool{}
	for n := 2000; n > 0; n-- {
		r := request(smallCPU, n, n)
		r.Compiled = compiled
		for _, part := range Resolve(r).Parts {
			compiled[part.Local] = true
		}
	}
	if len(compiled) > 2*freeCompiles {
		t.Errorf("%d sizes", len(compiled))
	}
}

func BenchmarkFirstResolve(b *testing.B) {
	for name, r := range map[string]Request{
		"1D": request(largeGPU, 1000000), "prime": request(largeGPU, 16777259),
		"2D": request(largeGPU, 1920, 1080), "3D": request(largeGPU, 240, 240, 240),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Resolve(r)
			}
		})
	}
}
