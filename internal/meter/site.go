package meter

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"time"

	"kiln/internal/driver"
)

const (
	// A site's weight is the median of its latest samples, which leaves out a first launch that had to be compiled.
	samples = 3
	// sampleEvery is the device time between two samples of a site. A sample costs about a fiftieth of it.
	sampleEvery = 2 * time.Millisecond
	// Past mostSites, calls that differ only in their arguments share a site. Past twice that, all start afresh.
	mostSites = 4096
)

// siteKey is what calls that should take equally long have in common.
type siteKey struct {
	kind          driver.Kind
	origin        *driver.Origin
	global, local [3]int
	bytes         int
	arguments     uint64
}

// site stands for calls of one kind.
type site struct {
	row    *row
	origin *driver.Origin // nil for a copy or fill
	local  string
	bytes  int

	latest [samples]float64
	taken  int
	// weight is the nanoseconds that a call takes alone, and wait those that its calls are to take before the next sample.
	weight, wait float64
}

func (s *site) isKnown() bool { return s.taken >= samples }

// isDue reports whether so many calls should start with a sample.
func (s *site) isDue(calls int) bool { return !s.isKnown() || s.wait <= s.weight*float64(calls) }

func (s *site) sample(nanoseconds float64) {
	s.latest[s.taken%samples] = nanoseconds
	s.taken++
	sorted := s.latest
	slices.Sort(sorted[:min(s.taken, samples)])
	s.weight = max(1, sorted[(min(s.taken, samples)-1)/2])
	s.wait = float64(sampleEvery) * (0.5 + rand.Float64()) // so as to keep in step with no loop
}

var argumentSeed = maphash.MakeSeed()

func (d *Device) siteOf(task *driver.Task) *site {
	key := siteKey{kind: task.Kind, bytes: task.Dst.Size}
	if task.Kind == driver.Launch {
		key = siteKey{origin: originOf(task.Kernel), global: task.Global, local: task.Local}
		var hash maphash.Hash
		hash.SetSeed(argumentSeed)
		for i := range task.Args {
			if i < len(task.Args)-1 || !key.origin.Repeats {
				_, _ = hash.Write(task.Args[i].Value) // it never fails
			}
			maphash.WriteComparable(&hash, task.Args[i].Size)
		}
		if key.arguments = hash.Sum64(); len(d.sites) >= mostSites && d.sites[key] == nil {
			key.arguments = 0
		}
	}
	if s := d.sites[key]; s != nil {
		return s
	}
	if len(d.sites) >= 2*mostSites {
		clear(d.sites)
	}
	s, named := &site{origin: key.origin, bytes: key.bytes}, rowKey{device: d.Info().Name, name: moveNames[task.Kind]}
	if o := key.origin; o != nil {
		named.name, named.program, named.place, named.optimized = o.Name, o.Program, o.Place, o.Optimized
		s.local = localText(task)
	}
	s.row, d.sites[key] = d.profile.rowOf(named), s
	return s
}

var moveNames = map[driver.Kind]string{
	driver.Copy: "copy", driver.Fill: "fill", driver.CopyToImage: "copy to image", driver.CopyFromImage: "copy from image",
}

func originOf(k driver.Kernel) *driver.Origin {
	info := k.Info()
	if info.Origin == nil {
		info.Origin = &driver.Origin{Name: info.Name}
	}
	return info.Origin
}

// passesOf returns how many calls a task stands for.
func passesOf(task *driver.Task) int {
	if task.Kind != driver.Launch || !originOf(task.Kernel).Repeats {
		return 1
	}
	return int(binary.LittleEndian.Uint32(task.Args[len(task.Args)-1].Value))
}
