package ptx

import (
	"cmp"
	"math"
	"slices"

	"kiln/internal/driver"
)

const (
	// maxPasses lets values travel round nested loops, and keeps the time linear.
	maxPasses = 4
	// A loop is taken to run loopTrips times, down to maxLoopDepth levels.
	loopTrips, maxLoopDepth = 8, 3
	// maxPatterns bounds the work of ranking sizes.
	maxPatterns = 8
)

// findStrides estimates how a kernel's addresses change between neighbouring work-items, and returns the
// patterns, heaviest first. They only guide the shape of a work-group, so what is not understood is passed over.
func findStrides(body []statement) (accesses []driver.Access) {
	registers := newRegisters()
	for range maxPasses {
		if !registers.run(body) {
			break
		}
	}
	weights, loops, depth := map[[3]int]float64{}, findLoops(body), 0
	for i, line := range body {
		depth += loops[i]
		if at := slices.IndexFunc(line.operands, isAddress); at >= 0 && (line.has("global") || line.has("const")) {
			if v := registers.of(line.operands[at]); !v.loaded && v.varies() {
				weights[v.clamped(driver.CacheLine)] += math.Pow(loopTrips, float64(min(depth, maxLoopDepth)))
			}
		}
	}
	for stride, weight := range weights {
		accesses = append(accesses, driver.Access{Stride: stride, Weight: weight})
	}
	slices.SortFunc(accesses, func(a, b driver.Access) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), slices.Compare(a.Stride[:], b.Stride[:]))
	})
	return accesses[:min(len(accesses), maxPatterns)]
}

// findLoops returns for each statement how many loops start there, less those that end.
func findLoops(body []statement) []int {
	labels, ends := map[string]int{}, map[int]int{}
	for i, line := range body {
		if len(line.verbatim) == 2 && line.verbatim[1].text == ":" {
			labels[line.verbatim[0].text] = i
		} else if line.operation() == "bra" {
			if start, backward := labels[joinList(line.operands)]; backward {
				ends[start] = i
			}
		}
	}
	loops := make([]int, len(body))
	for start, end := range ends {
		loops[start]++
		loops[end]--
	}
	return loops
}
