package search

import (
	"cmp"
	"fmt"
	"slices"

	"kiln/internal/cltype"
	"kiln/internal/compute"
)

// stage is a worker's memory on the device: each of a launch's memories between two guards, and a copy to restore it from.
type stage struct {
	device   *compute.Device
	arena    *arena
	digester digester
	// areas has the most recently used last.
	areas   []*area
	launch  *launch
	current []*area // by the launch's memories
}

// area stands in for one memory. For an image, work only carries the pixels.
type area struct {
	memory
	index       int
	work, spare *compute.Buffer
	image       *compute.Image
	start       int // of the data in work
	dirty       bool
	// fresh holds the digests of parts of work and spare before any run.
	fresh map[part]uint64
}

// guardSize is the room around a memory in which a stray write is seen. Beyond it lies
// unmapped memory, another area or, on a GPU, the unused rest of a page of up to 2 MiB.
func (s *stage) guardSize(size int) int {
	least, most := 64<<10, 4<<20
	if s.device.Info().ChecksBounds {
		return 0
	}
	if s.device.Info().Type != "cpu" {
		least, most = 4<<20, 64<<20
	}
	room := (s.device.Info().MaxAllocation - size - alignment) / 2
	return max(min(max(size/8, least), most, room), 0) &^ (alignment - 1)
}

// set gives each of a launch's memories its first contents.
func (s *stage) set(l *launch) error {
	s.launch, s.current = l, nil
	for index, m := range l.Memories {
		at := slices.IndexFunc(s.areas, func(a *area) bool { return a.index == index && a.same(m) })
		found := &area{memory: m, index: index, fresh: map[part]uint64{}}
		if at >= 0 {
			found = s.areas[at]
			s.areas = slices.Delete(s.areas, at, at+1)
		}
		s.current = append(s.current, found)
	}
	s.trim(s.device.Info().Memory / 32)
	s.areas = append(s.areas, s.current...)
	var unknown []watch
	for _, a := range s.current {
		if err := s.restore(a); err != nil {
			s.trim(0)
			return err
		}
	}
	for _, w := range s.watches() {
		if _, known := w.area.fresh[w.part]; !known {
			unknown = append(unknown, w)
		}
	}
	digests, err := s.digests(unknown)
	for i, digest := range digests {
		unknown[i].area.fresh[unknown[i].part] = digest
	}
	return err
}

func (a *area) same(m memory) bool {
	return a.Data.contents() == m.Data.contents() && a.Lead == m.Lead && (a.Image == nil) == (m.Image == nil) && (a.Image == nil || *a.Image == *m.Image)
}

// trim frees the oldest areas until the rest hold no more than limit bytes.
func (s *stage) trim(limit int) {
	for i, a := range slices.Backward(s.areas) {
		if limit -= a.Data.Size + 2*a.start; limit >= 0 {
			continue
		}
		for _, b := range []*compute.Buffer{a.work, a.spare} {
			if b != nil {
				b.Release()
			}
		}
		if a.image != nil {
			a.image.Release()
		}
		s.areas = slices.Delete(s.areas, i, i+1)
	}
}

func (s *stage) restore(a *area) error {
	if a.work == nil {
		if err := s.allocate(a); err != nil {
			return err
		}
	}
	if !a.dirty {
		return nil
	}
	data, _ := a.work.Subarray(a.start, a.start+a.Data.Size) // it was allocated to fit
	if err := data.Copy(a.spare); err != nil {
		return err
	}
	if a.dirty = false; a.image == nil {
		return nil
	}
	return a.withPixels(a.image.CopyFrom)
}

func (a *area) withPixels(use func(*compute.Buffer) error) error {
	pixels, err := a.work.As(a.image.Scalar.Type())
	if err != nil {
		return err
	}
	return use(pixels)
}

func (s *stage) allocate(a *area) (err error) {
	bytes, guard := cltype.UChar.Type(), 0
	if a.Image == nil {
		guard = s.guardSize(a.Data.Size)
	} else if a.image, err = s.device.NewImage(*a.Image); err != nil {
		return err
	}
	a.start, a.dirty = guard+a.Lead, true
	if a.work, err = s.device.NewScratch(bytes, a.start+a.Data.Size+guard); err != nil {
		return err
	}
	// As floats these are tiny, so reading one does little harm. They differ, so that copying one guard to another shows.
	if err := a.work.Fill([]byte{byte(0x91 + a.index%16)}); err != nil {
		return err
	}
	return s.arena.use(a.Data, func(data []byte) (err error) {
		a.spare, err = s.device.BufferFrom(bytes, data, len(data))
		return err
	})
}

// view returns what stands in for a buffer argument.
func (s *stage) view(arg argument) (*compute.Buffer, error) {
	if arg.Size == 0 {
		return s.device.NewScratch(arg.Type.Type, 0)
	}
	a := s.current[arg.Memory]
	bytes, err := a.work.Subarray(a.start+arg.Offset, a.start+arg.Offset+arg.Size)
	if err != nil {
		return nil, err
	}
	return bytes.Retyped(arg.Type.Type, arg.PaddedLanes), nil
}

func (s *stage) fetch(f fetch) error {
	arg := s.launch.Args[f.Arg]
	a := s.current[arg.Memory]
	return s.arena.use(f.Into, func(into []byte) error { return a.work.Read(into, a.start+arg.Offset) })
}

// watch is a part of an area to look at after a run.
type watch struct {
	part
	area *area
	// arg is the argument that the part is, if inside is set, and else one that lies beside it.
	arg    int
	inside bool
	where  string
}

// watches covers every byte of the launch's areas.
func (s *stage) watches() (all []watch) {
	for index, a := range s.current {
		var views []watch
		for i, arg := range s.launch.Args {
			if (arg.Kind == bufferArgument || arg.Kind == imageArgument) && arg.Size > 0 && arg.Memory == index {
				views = append(views, watch{part: part{a.work, a.start + arg.Offset, a.start + arg.Offset + arg.Size}, area: a, arg: i, inside: true})
			}
		}
		slices.SortStableFunc(views, func(a, b watch) int { return cmp.Compare(a.from, b.from) })
		gap := watch{part: part{buffer: a.work}, area: a, arg: views[0].arg, where: "before the start of"}
		for _, view := range views {
			if gap.to = view.from; gap.from < gap.to {
				all = append(all, gap)
			}
			if view.to > gap.from {
				gap.from, gap.arg, gap.where = view.to, view.arg, "past the end of"
			}
		}
		if gap.to = a.work.Length; gap.from < gap.to {
			all = append(all, gap)
		}
		all = append(append(all, views...), watch{part: part{a.spare, 0, a.Data.Size}, area: a})
	}
	return all
}

func (s *stage) digests(watches []watch) ([]uint64, error) {
	parts := make([]part, len(watches))
	for i, w := range watches {
		parts[i] = w.part
	}
	return s.digester.digests(parts)
}

// sight is what a run left.
type sight struct {
	outputs []output
	changed []bool // by memory
	damage  string // where it wrote that it should not have
}

// inspect looks at memory after a run. Told which memories the kernel changes, it looks only at the guards.
func (s *stage) inspect(kernel *compute.Kernel, changed []bool) (seen sight, err error) {
	watches := s.watches()
	if seen.changed = changed; changed != nil {
		watches = slices.DeleteFunc(watches, func(w watch) bool { return w.where == "" })
	} else {
		seen.changed = make([]bool, len(s.current))
	}
	for _, a := range s.current {
		if a.dirty = true; a.image != nil && changed == nil {
			if err := a.withPixels(a.image.CopyTo); err != nil {
				return seen, err
			}
		}
	}
	digests, err := s.digests(watches)
	if err != nil {
		return seen, err
	}
	writable := make([]bool, len(s.current))
	for _, w := range watches {
		writable[w.area.index] = writable[w.area.index] || w.inside && kernel.Facts.Writes[w.arg].May()
	}
	for i, w := range watches {
		differs, name := digests[i] != w.area.fresh[w.part], kernel.Params[w.arg].Name
		switch {
		case w.inside && (!differs || writable[w.area.index]):
			seen.outputs = append(seen.outputs, output{Name: name, Arg: w.arg, Digest: digests[i], Changed: differs})
			seen.changed[w.area.index] = seen.changed[w.area.index] || differs
		case differs && w.where != "":
			seen.damage = cmp.Or(seen.damage, fmt.Sprintf("it writes %s %s", w.where, name))
		case differs:
			seen.damage = cmp.Or(seen.damage, "it writes far outside a buffer")
		}
	}
	for i, a := range s.current {
		a.dirty = seen.changed[i]
	}
	if seen.damage != "" {
		s.trim(0)
	}
	return seen, nil
}
