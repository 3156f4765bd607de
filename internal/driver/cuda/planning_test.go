package cuda

import (
	"math/rand/v2"
	"slices"
	"testing"

	"kiln/internal/driver"

	"pgregory.net/rapid"
)

// randomEdges gives each node a few predecessors among the reach before it.
func randomEdges(t *rapid.T, maxNodes int) [][]int {
	after := make([][]int, rapid.IntRange(1, maxNodes).Draw(t, "nodes"))
	reach, most := rapid.IntRange(1, 3000).Draw(t, "reach"), rapid.IntRange(0, 3).Draw(t, "edges")
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	for node := 1; node < len(after); node++ {
		for range random.IntN(most + 1) {
			after[node] = append(after[node], node-1-random.IntN(min(node, reach)))
		}
	}
	return after
}

// follows reports whether a path of edges leads back from later to earlier.
func follows(after [][]int, later, earlier int) bool {
	seen := map[int]bool{}
	var search func(int) bool
	search = func(node int) bool {
		if node <= earlier || seen[node] {
			return node == earlier
		}
		seen[node] = true
		return slices.ContainsFunc(after[node], search)
	}
	return slices.ContainsFunc(after[later], search)
}

func TestScheduleKeepsEveryOrdering(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		after := randomEdges(t, 3*segmentNodes)
		segments := schedule(after)
		places := map[int][2]int{}
		for index, s := range segments {
			for position, node := range s.nodes {
				places[node] = [2]int{index, position}
				if slices.ContainsFunc(s.after[position], func(other int) bool { return other >= position }) {
					t.Fatalf("node %d follows a later one", node)
				}
			}
		}
		if len(places) != len(after) || len(segments) != divideUp(len(after), segmentNodes) {
			t.Fatalf("%d of %d nodes are in %d segments", len(places), len(after), len(segments))
		}
		for node, earlier := range after {
			for _, other := range earlier {
				a, b := places[other], places[node]
				if a[0] > b[0] || a[0] == b[0] && !follows(segments[a[0]].after, b[1], a[1]) {
					t.Fatalf("node %d no longer follows %d", node, other)
				}
			}
		}
	})
}

func TestScheduleOverlapsChainsRecordedInTurn(t *testing.T) {
	const chains, length = 8, 2 * segmentNodes
	after := make([][]int, chains*length)
	for node := range after {
		for back := 1; back <= min(3, node%length); back++ {
			after[node] = append(after[node], node-back)
		}
	}
	for _, s := range schedule(after) {
		for position, earlier := range s.after {
			if want := []int{position - chains}[:min(1, position/chains)]; !slices.Equal(earlier, want) {
				t.Fatalf("position %d follows %v, want %v", position, earlier, want)
			}
		}
	}
}

func TestScheduleLimitsBranches(t *testing.T) {
	s := schedule(make([][]int, 1000))[0]
	if first := slices.IndexFunc(s.after, func(earlier []int) bool { return len(earlier) > 0 }); first != maxBranches {
		t.Errorf("%d nodes start at once", first)
	}
}

func TestLinksAreTheEdgesOfChains(t *testing.T) {
	s := segment{after: [][]int{{}, {0}, {1}, {1}, {2, 3}, {4}}}
	if got, want := s.links(), []bool{false, true, false, false, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUnrolledRunsKeepTheirOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		after := randomEdges(t, maxSmallSchedule)
		size, unrolled := len(after), unroll(after, 3)
		for a := range size {
			for b := range size {
				// Nodes that may touch the same memory are ordered within a run, so they must be between runs.
				related := a == b || follows(after, a, b) || follows(after, b, a)
				if related && !follows(unrolled, 2*size+a, size+b) {
					t.Fatalf("node %d does not wait for node %d of the run before", a, b)
				}
				if follows(after, a, b) != follows(unrolled, size+a, size+b) {
					t.Fatalf("the order of %d and %d changed", a, b)
				}
			}
		}
	})
	if follows(unroll(make([][]int, 2), 2), 3, 0) {
		t.Error("independent nodes wait for each other")
	}
}

func TestSpansCoverTheirBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		address, size := rapid.Uint64Max(1<<48).Draw(t, "address"), rapid.IntRange(1, 1<<36).Draw(t, "size")
		unit := uint64(rapid.SampledFrom([]int{1, 4, 16}).Draw(t, "unit"))
		s := spanOf(address, size, int(unit))
		if s.head+s.units*unit+s.tail != uint64(size) || max(s.head, s.tail) >= unit || s.units > 0 && (address+s.head)%unit != 0 {
			t.Fatalf("got %+v", s)
		}
	})
}

func TestSlotsAreAlignedAndWasteLittle(t *testing.T) {
	for bytes := 1; bytes <= maxShared; bytes++ {
		if slot := slotSizeFor(bytes); slot < bytes || slot%bufferAlignment != 0 || slot > bytes+max(bytes/4, bufferAlignment) {
			t.Fatalf("%d bytes get %d", bytes, slot)
		}
	}
}

func TestRegistersFor(t *testing.T) {
	for threads, want := range map[int]int{1024: 64, 897: 64, 896: 72, 640: 96, 513: 96, 512: 128, 384: 168} {
		if got := registersFor(threads); got != want {
			t.Errorf("%d threads get %d registers, want %d", threads, got, want)
		}
	}
}

func TestJITOptionsFollowBuildOptions(t *testing.T) {
	for options, want := range map[string]jitOptions{
		"-DN=3 -cl-fast-relaxed-math":                {unset, unset},
		"-cl-nv-maxrregcount=32 -cl-opt-disable":     {32, 0},
		"-cl-nv-opt-level 1 -cl-nv-maxrregcount 100": {100, 1},
	} {
		if got := jitOptionsFor(options); got != want {
			t.Errorf("%q gives %+v, want %+v", options, got, want)
		}
	}
}

func TestWrapLeavesOtherDevices(t *testing.T) {
	if wrapped, ok := Wrap(driver.Candidate{Info: driver.Info{Backend: "opencl"}}, nil); ok || wrapped.Info.Backend != "opencl" {
		t.Errorf("got the back end %s", wrapped.Info.Backend)
	}
}
