package lws

import "slices"

// freeCompiles is how many sizes a kernel gets on merit from a driver that compiles
// for each. Past it the ranges evidently keep changing, as in an LU decomposition,
// and a compilation costs more than the best size would ever save.
const freeCompiles = 16

func (r Request) compilesTooOften(choice Choice) bool {
	return r.Kernel.Splittable && len(r.Compiled) >= freeCompiles &&
		slices.ContainsFunc(choice.Parts, func(part Part) bool { return !r.Compiled[part.Local] })
}

// frugal covers the range with one of a few row lengths, and the remainder item by item.
func (r Request) frugal() Choice {
	const shortest, groupsPerRow = 8, 16 // longer rows only while the remainder is a small share
	single := [3]int{1, 1, 1}
	local, m := single, r.model()
	for _, side := range [...]int{shortest, 64, 512} {
		row, length := [3]int{side, 1, 1}, r.Range.Global[0]
		suits := side == shortest || length%side == 0 || length >= groupsPerRow*side
		if suits && r.fits(row) && m.cost(row) < m.cost(local) {
			local = row
		}
	}
	choice := cover(r.Range, local, Heuristic)
	if choice.Split() {
		choice.Parts[1].Local = single
	}
	return choice
}
