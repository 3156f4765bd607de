package strided

import (
	"maps"
	"slices"
)

// patience bounds MayMeet's search. Slices of one array take a few steps for each axis.
const patience = 10_000

// MayMeet reports whether the first views of two walks have an element in common. Where that is too hard to tell, it says yes.
func MayMeet(a, b Walk) bool {
	// They meet if whole steps up from a's lowest element and down from b's highest can close the gap between the two.
	counts := map[int]int{}
	for _, w := range []Walk{a, b} {
		for axis, stride := range w.Views[0].Strides {
			if stride != 0 && w.Shape[axis] > 1 {
				counts[abs(stride)] += w.Shape[axis] - 1
			}
		}
	}
	low, _ := Reach(a.Shape, a.Views[0].Strides)
	_, high := Reach(b.Shape, b.Views[0].Strides)
	steps := slices.Sorted(maps.Keys(counts))
	// The first n steps reach no further than reach[n], and only multiples of unit[n].
	reach, unit := make([]int, len(steps)+1), make([]int, len(steps)+1)
	for n, step := range steps {
		reach[n+1], unit[n+1] = reach[n]+step*counts[step], gcd(unit[n], step)
	}
	tries := 0
	var closes func(gap, n int) bool
	closes = func(gap, n int) bool {
		if tries++; gap == 0 || tries > patience {
			return true
		}
		if gap < 0 || gap > reach[n] || gap%unit[n] != 0 {
			return false
		}
		step := steps[n-1]
		for taken := min(counts[step], gap/step); taken >= 0 && gap-taken*step <= reach[n-1]; taken-- {
			if closes(gap-taken*step, n-1) {
				return true
			}
		}
		return false
	}
	return closes(b.Views[0].Start+high-a.Views[0].Start-low, len(steps))
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
