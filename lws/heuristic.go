package lws

func (r Request) heuristic() [3]int {
	room := min(r.maxGroup(), r.localCapacity(), 256)
	var local [3]int
	for d := range local {
		side := min(room, r.maxSide(d))
		if d == 0 && r.Range.Global[1] > 1 {
			side = min(side, 32)
		}
		local[d] = side
		for r.Range.Global[d]%local[d] != 0 {
			local[d]--
		}
		if r.Kernel.Splittable && items(r.Range.Global) > 8192 && local[d]*4 <= side {
			local[d] = side
		}
		room /= local[d]
	}
	return local
}

func (r Request) poor(local [3]int) bool { return items(local) < 32 }
