package fourier

// layout is how a GPU's group shares out its lines. The points stay in registers, and
// cross local memory between stages.
type layout struct {
	// group is in work-items, and width in lines.
	group, width int
	stages       []stage
	// halves sends the real parts through local memory before the imaginary ones, which takes half of it.
	halves     bool
	localBytes int
}

// stage is one round of butterflies. One of radix 1 only moves points, to make accesses to global memory whole.
type stage struct {
	// done is the product of the radices before, and count the butterflies of one line.
	radix, done, count int
	// across gives neighbouring work-items neighbouring lines, rather than neighbouring butterflies.
	across bool
	// folds takes a point and its mirror image, and makes them two points of a Folded spectrum.
	folds bool
	// In local memory, the results have a gap after each done*radix, against bank conflicts. They are step apart, and lines pitch.
	gap, step, pitch int
}

// These sizes are the fastest of those that were timed.
const (
	// A group takes at least this many bytes of lines that lie along memory, or across it.
	rowBytes, columnBytes = 16 << 10, 32 << 10
	// mostColumns keeps the groups small when lines are short.
	mostColumns = 128
	// Taking more local memory than this leaves too few groups on a compute unit.
	roomyLocalBytes = 40000
)

func (k Kernel) layout() layout {
	readsAcross, writesAcross := !k.Rows || k.Size < k.Length, !k.Rows || k.Done > 1 || k.Size == 1 && k.Length > 1
	lineBytes := k.Size * k.ComplexSize()
	// held is how many points a work-item takes.
	width, held, radix := max(1, rowBytes/lineBytes), 16, 16
	switch {
	case readsAcross && k.Size == 1:
		width, held = 1024, 4
	case readsAcross:
		width, held = floorPowerOfTwo(max(min(columnBytes/lineBytes, mostColumns), 2*sector/k.ComplexSize())), 20
	case k.Size <= 32:
		held = 8
	case k.Size > 4096 && !k.Double:
		held, radix = 32, 32
	}
	l := layout{width: width, stages: k.stages(evenFactors(k.Size, radix), readsAcross, writesAcross)}
	for l.width > 1 && l.width*k.Size > k.capacity() {
		l.width /= 2
	}
	// A compute unit has registers for only one group of over 512, and such a group may leave many idle.
	if group := l.groupFor(held); readsAcross && group > 512 && group < 1024 && l.width*k.ComplexSize() > sector {
		l.width /= 2
	}
	for l.groupFor(held) > k.MaxGroup && held < 64 {
		held += 4
	}
	l.group = min(l.groupFor(held), k.MaxGroup)
	if l.localBytes = l.arrange(k.Size, k.ComplexSize()); l.localBytes > min(roomyLocalBytes, k.LocalMemory) {
		l.halves, l.localBytes = true, l.arrange(k.Size, k.ComplexSize()/2)
	}
	return l
}

func (l *layout) radices() Radices {
	var radices []int
	for _, s := range l.stages {
		radices = append(radices, s.radix)
	}
	return toRadices(radices)
}

func (k Kernel) stages(radices []int, readsAcross, writesAcross bool) (stages []stage) {
	// With few butterflies in a row, neighbouring work-items would touch only parts of sectors.
	scattered := func(radix int) bool { return radix > 1 && k.Size/radix*k.ComplexSize() < sector }
	if !readsAcross && scattered(radices[0]) {
		radices = append([]int{1}, radices...)
	}
	if !writesAcross && k.Out.Form != Folded && (scattered(radices[len(radices)-1]) || readsAcross && len(radices) == 1) {
		radices = append(radices, 1)
	}
	done := 1
	for _, radix := range radices {
		stages = append(stages, stage{radix: radix, done: done, count: k.Size / radix, across: readsAcross})
		done *= radix
	}
	if k.Out.Form == Folded {
		stages = append(stages, stage{radix: 1, done: done, count: k.Size/2 + 1, folds: true})
	}
	stages[len(stages)-1].across = writesAcross
	return stages
}

// groupFor returns the size of group in which a work-item holds about that many points, or one butterfly.
func (l *layout) groupFor(held int) (group int) {
	const warp = 32
	for _, s := range l.stages {
		if !s.folds {
			group = max(group, pieces(l.width*s.count, max(1, held/s.radix)))
		}
	}
	return pieces(group, warp) * warp
}

// arrange lays out local memory for words of a size, and returns its bytes.
func (l *layout) arrange(size, word int) (bytes int) {
	for i := range len(l.stages) - 1 {
		s, next, banks := &l.stages[i], &l.stages[i+1], 128/word
		if s.across {
			banks = max(1, banks/l.width)
		}
		block := s.done * s.radix
		switch s.gap = (banks - (block-s.done)%banks) % banks; {
		case s.radix == 1 || next.radix == 1 || s.done >= banks || banks == 1:
			s.gap = 0
		case s.done == 1:
			s.gap = 1 - s.radix%2
		case 4*s.gap > block:
			s.gap = 0
		}
		length := size + size/block*s.gap
		switch s.step, s.pitch = 1, length; {
		case s.across && next.across:
			s.step, s.pitch = l.width, 1
		case s.across && banks > 1:
			s.pitch += ((banks-length)%(banks*2) + banks*2) % (banks * 2)
		case s.across || s.count == 1 || next.count == 1:
			s.pitch |= 1
		}
		bytes = max(bytes, word*l.width*max(length, s.pitch))
	}
	return bytes
}
