package lws

// Resolve returns the first size that applies: required, tuned, suggested or
// heuristic. A required size must divide the range.
func Resolve(r Request) Choice {
	if r.Kernel.Required != [3]int{} {
		return cover(r.Range, r.Kernel.Required, Required)
	}
	if choice, ok := r.ask(r.Tuned, Tuned); ok && r.Tunable() {
		return choice
	}
	suggested, ok := r.ask(r.Suggest, Suggested)
	if ok && !r.Kernel.Splittable && !r.SuggestsByOccupancy {
		return suggested
	}
	own := cover(r.Range, r.heuristic(), Heuristic)
	if ok && !r.overrules(own, suggested) {
		return suggested
	}
	if r.compilesTooOften(own) {
		return r.frugal()
	}
	return own
}

func (r Request) ask(callback func() ([3]int, bool), source Source) (Choice, bool) {
	if callback == nil {
		return Choice{}, false
	}
	local, ok := callback()
	for d := r.Range.Dims; d < 3; d++ {
		local[d] = 1
	}
	if !ok {
		return Choice{}, false
	}
	return Apply(r, local, source)
}

// Apply covers the range with groups of the given size, splitting it if that is
// needed and allowed. It reports false for a size that the launch cannot use.
func Apply(r Request, local [3]int, source Source) (Choice, bool) {
	if !r.fits(local) || !r.Kernel.Splittable && !divides(local, r.Range.Global) {
		return Choice{}, false
	}
	return cover(r.Range, local, source), true
}

// fits reports whether a group is within the range and every limit.
func (r Request) fits(local [3]int) bool {
	if r.Kernel.Required != [3]int{} {
		return local == r.Kernel.Required && divides(local, r.Range.Global)
	}
	for d, size := range local {
		if size < 1 || size > r.maxSide(d) || r.AnySize && size&(size-1) != 0 {
			return false
		}
	}
	return items(local) <= r.maxGroup()
}

func divides(local, global [3]int) bool {
	return global[0]%local[0] == 0 && global[1]%local[1] == 0 && global[2]%local[2] == 0
}

// maxGroup is the lowest limit on a group's work-items, or 1 if the driver gave none.
func (r Request) maxGroup() int {
	return lowest(max(r.Device.MaxGroup, r.Kernel.MaxGroup, 1), r.Device.MaxGroup, r.Kernel.MaxGroup, r.Kernel.MostItems)
}

func (r Request) maxSide(d int) int {
	return lowest(r.Range.Global[d], r.maxGroup(), r.Device.MaxItems[d], r.Kernel.LongestSide)
}

// lowest holds n to each limit that is not 0.
func lowest(n int, limits ...int) int {
	for _, limit := range limits {
		if limit > 0 {
			n = min(n, limit)
		}
	}
	return n
}

// cover cuts each side that local does not divide into whole groups and one
// short group, and returns every combination of those pieces.
func cover(r Range, local [3]int, source Source) Choice {
	parts := []Part{{Global: r.Global, Local: local, Offset: r.Offset}}
	for d := range local {
		left := r.Global[d] % local[d]
		if left == 0 {
			continue
		}
		for i, rest := range parts {
			parts[i].Global[d] -= left
			rest.Offset[d] += parts[i].Global[d]
			rest.Global[d], rest.Local[d] = left, left
			parts = append(parts, rest)
		}
	}
	return Choice{Local: local, Source: source, Parts: parts}
}
