package lws

import (
	"errors"
	"math"
	"testing"
)

// bowl is a time that grows with the distance from the best size.
func bowl(best, local [3]int) float64 {
	time := 1.0
	for d := range best {
		time += 0.1 * math.Abs(math.Log2(float64(local[d])/float64(best[d])))
	}
	return time
}

func TestSearchFindsTheBestInAQuarterOfTheTrials(t *testing.T) {
	flat, solid := request(largeGPU, 4096, 4096), request(largeGPU, 256, 256, 256)
	for best, r := range map[[3]int]Request{{4, 64, 1}: flat, {512, 2, 1}: flat, {16, 8, 1}: flat, {4, 1, 64}: solid, {16, 16, 2}: solid} {
		candidates, first := Candidates(r), Resolve(r).Local
		var order [][3]int
		tried := map[[3]int]bool{}
		err := NewSearch(r, candidates, first).Run(func(local [3]int) (float64, error) {
			order, tried[local] = append(order, local), true
			if local == [3]int{32, 8, 1} {
				return math.Inf(1), nil
			}
			return bowl(best, local), nil
		})
		if err != nil || order[0] != first || !tried[best] || len(tried) != len(order) || len(order) > len(candidates)/4 {
			t.Errorf("looking for %v among %d: tried %v, error %v", best, len(candidates), order, err)
		}
	}
}

func TestSearchFindsFewerPartsWhereLaunchesDominate(t *testing.T) {
	r := request(largeGPU, 1021, 1021)
	r.Kernel.Accesses = []Access{{[3]int{4, 128, 0}, 1}, {[3]int{128, 4, 0}, 1}}
	found := false
	err := NewSearch(r, Candidates(r), Resolve(r).Local).Run(func(local [3]int) (float64, error) {
		parts := len(cover(r.Range, local, Tuned).Parts)
		found = found || parts < 4 && items(local) >= 128
		return float64(parts) + 64/float64(items(local)), nil
	})
	if err != nil || !found {
		t.Errorf("no large group with fewer than four parts was tried; error %v", err)
	}
}

func TestSearchStopsAtAnError(t *testing.T) {
	r, stop, calls := request(largeGPU, 4096), errors.New("stop"), 0
	err := NewSearch(r, Candidates(r), [3]int{32, 1, 1}).Run(func([3]int) (float64, error) {
		calls++
		return 0, stop
	})
	if !errors.Is(err, stop) || calls != 1 {
		t.Errorf("%d calls, error %v", calls, err)
	}
}
