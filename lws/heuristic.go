package lws

import (
	"iter"
	"math"
	"slices"
)

const (
	// lastResortGroup bounds the group on a device that says too little about itself.
	lastResortGroup = 128
	// Larger groups gain nothing, and make more sizes to weigh.
	largestGPUGroup, largestCPUGroup = 1024, 4096
)

// heuristic returns the valid size that the cost model likes best.
func (r Request) heuristic() [3]int {
	if r.Device.ComputeUnits < 1 {
		return r.lastResort()
	}
	cost := r.model().cost
	best, least := [3]int{1, 1, 1}, math.Inf(1)
	for local := range r.sizes() {
		if c := cost(local); c < least {
			best, least = local, c
		}
	}
	return best
}

func (r Request) lastResort() [3]int {
	local := [3]int{min(lastResortGroup, r.maxSide(0)), 1, 1}
	for r.Range.Global[0]%local[0] != 0 || !r.fits(local) {
		local[0]--
	}
	return local
}

// overrules reports whether a suggestion is the poor one of an awkward range: it lacks a
// split or fills no vector, and the model expects it to take half as long again as own.
// One that rests on occupancy alone must be as good as own.
func (r Request) overrules(own, suggested Choice) bool {
	m := r.model()
	if r.SuggestsByOccupancy {
		return m.cost(suggested.Local) > m.cost(own.Local)
	}
	return (own.Split() || items(suggested.Local) < m.lanes) && m.cost(suggested.Local) > 1.5*m.cost(own.Local)
}

// sizes yields the valid sizes worth considering: those made of the range's
// divisors and, for a kernel that may be split, of powers of two.
func (r Request) sizes() iter.Seq[[3]int] {
	limit := min(r.maxGroup(), largestCPUGroup)
	if r.Device.GPU {
		limit = min(limit, largestGPUGroup)
	}
	var sides [3][]int
	for d := range sides {
		sides[d] = sidesOf(r.Range.Global[d], min(limit, r.maxSide(d)), r.Kernel.Splittable)
		sides[d] = slices.DeleteFunc(sides[d], func(side int) bool { return r.AnySize && side&(side-1) != 0 })
	}
	return func(yield func([3]int) bool) {
		for _, z := range sides[2] {
			for _, y := range sides[1] {
				for _, x := range sides[0] {
					local := [3]int{x, y, z}
					if items(local) > limit {
						break
					}
					if !yield(local) {
						return
					}
				}
			}
		}
	}
}

// sidesOf returns, in order, the divisors of length up to limit, and the powers of two if asked.
func sidesOf(length, limit int, powersOfTwo bool) []int {
	sides := make([]int, 0, 32)
	step := 1 + length%2 // an odd length has no even divisor
	for side := 1; side <= limit && side*side <= length; side += step {
		if length%side == 0 {
			sides = append(sides, side)
			if length/side <= limit {
				sides = append(sides, length/side)
			}
		}
	}
	for side := 2; powersOfTwo && side <= limit; side *= 2 {
		sides = append(sides, side)
	}
	slices.Sort(sides)
	return slices.Compact(sides)
}
