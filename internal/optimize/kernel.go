package optimize

import (
	"slices"
	"sync"
	"time"

	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/plan"
)

const (
	// The facts of a kernel's first launches are noted, and then those of one in
	// sampleEvery, a prime so that it keeps in step with no loop.
	firstSamples, sampleEvery = 8, 61
	// Past mostSites, or once mostFleeting have each been seen only once, what differs stays an argument.
	mostSites, mostFleeting = 16, 3
)

// Kernel follows the immediate launches of one kernel.
type Kernel struct {
	o        *Optimizer
	kernel   *compile.Kernel
	recalled sync.Once
	released bool // under the mutex
	heat     heat
	launches int
	// Once recalled, only the script's goroutine changes these, under the mutex.
	sites   []*site
	sampled int // launches that the sites stand for

	args  []driver.Arg
	tasks []driver.Task
}

// site is the launches for which the same facts hold.
type site struct {
	effort
	known             plan.Known
	samples, launches int
	// example is a recent launch. Only how its buffers lie matters, not that they still exist.
	example *plan.Node
	// resuming is set until a launch has given cached variants their moment to load.
	resuming bool
	// overdue says that earlier runs had long launches, which hold builds up, and ended with no variant built.
	overdue bool
	// unused is set while only earlier runs have had its launches.
	unused bool
	// superseded says that it had one launch, and that a wider site covers it. Later runs need not load its variant.
	superseded bool
	variant    *plan.Variant // once settled
	// widestGroup is the most work-items in a group that the variant is known to take.
	widestGroup int
}

// Kernel returns the follower for a kernel with at most plan.MaxParams parameters. The caller releases it.
func (o *Optimizer) Kernel(kernel *compile.Kernel) *Kernel {
	k := &Kernel{o: o, kernel: kernel}
	k.heat.warmed, k.heat.sites = k.warmed, k.notedSites
	return k
}

// Recall starts to load the variants that earlier runs used or earned. Any goroutine may call it, and the first launch does.
func (k *Kernel) Recall() {
	k.recalled.Do(func() {
		o := k.o
		o.recall(&k.heat, "launches", k.kernel.Program.Hash(), k.kernel.Name)
		o.mutex.Lock()
		defer o.mutex.Unlock()
		for _, noted := range k.heat.earlier.Sites {
			if k.released || len(k.sites) == mostSites {
				break
			}
			if !noted.suits(k.kernel) {
				continue
			}
			s := k.addSite(noted.Known)
			s.unused = true
			s.cached, s.launches, s.samples, k.sampled = noted.Cached, noted.Launches, firstSamples, k.sampled+noted.Launches
			if noted.Example != nil {
				s.example = noted.Example.Node(k.kernel)
			}
			s.overdue = !s.cached && k.heat.earlier.Runs > 1 && k.heat.earlier.perRun() >= o.hotAfter
			if s.resuming = (s.cached || s.overdue) && s.example != nil; s.resuming {
				s.start(s.overdue)
			}
		}
		if !o.yields { // with cores to spare, a build may as well use the time in which the script sets up
			k.warmed(0)
		}
	})
}

// suits guards against a program that has changed under the same hash, as one whose headers cannot all be found can.
func (n *notedSite) suits(kernel *compile.Kernel) bool {
	return len(n.Known.Args) == len(kernel.Params) &&
		(n.Example == nil || len(n.Example.Args) == len(kernel.Params) && n.Known.Covers(n.Example.Node(kernel).Launch))
}

func (k *Kernel) addSite(known plan.Known) *site {
	s := &site{effort: effort{o: k.o, heat: &k.heat}, known: known}
	s.prepare = func() func(plan.Pass) []plan.Segment {
		known, leaves := s.known, []plan.Entry{{Node: s.example}}
		return func(pass plan.Pass) []plan.Segment {
			pass.Known = func(*plan.Launch) plan.Known { return known }
			return pass.Segments(leaves)
		}
	}
	k.sites = append(k.sites, s)
	return s
}

func (k *Kernel) warmed(heat time.Duration) {
	for _, s := range k.sites {
		if s.example != nil && (s.samples > 1 || k.sampled == 1) {
			s.warm(time.Duration(float64(k.heat.earlier.Heat+heat) * float64(s.launches) / float64(k.sampled)))
		}
	}
}

func (k *Kernel) notedSites() (noted []notedSite) {
	for _, s := range k.sites {
		if s.superseded || s.unused && len(k.sites) > mostSites {
			continue // or the sites of past runs would crowd out new ones for good
		}
		if noted = append(noted, notedSite{Known: s.known, Launches: s.launches, Cached: s.cached}); s.example != nil {
			noted[len(noted)-1].Example = s.example.Sketch()
		}
	}
	return noted
}

// Tasks returns what to submit for a launch: the leaf's own tasks, or a variant's, which last until the next call.
func (k *Kernel) Tasks(level Level, leaf *plan.Node) ([]driver.Task, error) {
	k.Recall()
	k.o.issued(&k.heat, 1)
	if k.launches++; k.launches <= firstSamples || level == AtOnce {
		k.sample(leaf, 1)
	} else if k.launches%sampleEvery == 0 {
		k.sample(leaf, sampleEvery)
	}
	for _, s := range k.sites {
		phase := s.phase.Load()
		if phase == settled && s.variant == nil || phase < built && !s.resuming && level != AtOnce || !s.known.Covers(leaf.Launch) {
			continue
		}
		if phase != settled {
			if err := k.advance(s, level, leaf); err != nil || s.phase.Load() != settled || s.variant == nil {
				return leaf.Tasks, err
			}
		}
		if s.known.Range.Dims == 0 && groupOf(leaf.Launch.Range.Local) > s.widestGroup {
			break
		}
		k.args = append(k.args[:0], make([]driver.Arg, len(s.variant.Spec.Params))...)
		s.variant.Bind(k.args, 0, leaf.Launch.Args)
		k.tasks = s.variant.AppendTasks(k.tasks[:0], leaf.Tasks, k.args)
		return k.tasks, nil
	}
	return leaf.Tasks, nil
}

// advance takes a site as far towards settled as the level and the budget allow.
func (k *Kernel) advance(s *site, level Level, leaf *plan.Node) (err error) {
	if s.example == nil {
		k.o.mutex.Lock()
		s.example = leaf.Clone()
		k.o.mutex.Unlock()
	}
	switch {
	case level == AtOnce:
		err = s.hurry()
	case s.resuming && s.overdue:
		s.resuming, err = false, s.awaitBuild()
	case s.resuming:
		s.resuming, err = false, s.resume()
	}
	if err != nil || s.phase.Load() != built {
		return err
	}
	if level != AtOnce && !s.affordable() {
		return nil
	}
	leaves := []plan.Entry{{Node: leaf.Clone()}}
	return k.o.queue.Aside(s.setUp > 0, func(backend driver.Device) error {
		if s.phase.Load() != built {
			return nil // an earlier try outlasted its interrupted wait
		}
		_, err := s.try(backend, driver.Loop, leaves)
		if len(s.segments) > 0 {
			if s.variant = s.chosen(s.segments[0].Spec); s.variant != nil {
				info := s.variant.Kernel.Info()
				info.StandsFor, s.widestGroup = k.kernel.Name, max(info.MaxWorkGroupSize, groupOf(leaves[0].Launch.Range.Local))
			}
		}
		s.phase.Store(settled)
		return err
	}, k.kernel.Code)
}

// sample counts a launch, which stands for weight of them, towards the site that covers it.
func (k *Kernel) sample(leaf *plan.Node, weight int) {
	k.o.mutex.Lock()
	defer k.o.mutex.Unlock()
	var s *site
	if at := slices.IndexFunc(k.sites, func(s *site) bool { return s.known.Covers(leaf.Launch) }); at >= 0 {
		s = k.sites[at]
	} else if s = k.newSite(leaf.Launch.Known()); s == nil {
		return
	}
	s.unused, s.superseded = false, false
	if s.samples, s.launches, k.sampled = s.samples+1, s.launches+weight, k.sampled+weight; s.example == nil {
		s.example = leaf.Clone()
	}
}

// newSite makes room for facts that no site covers, by merging sites that have no variant if they keep coming.
func (k *Kernel) newSite(known plan.Known) *site {
	full, fleeting := len(k.sites) >= mostSites, 0
	joins := func(s *site) bool { return s.known.SharesLike(&known) && (full || s.samples == 1 && !s.superseded) }
	for _, s := range k.sites {
		if joins(s) {
			fleeting++
		}
	}
	launches := 0
	if full || fleeting >= mostFleeting {
		k.sites = slices.DeleteFunc(k.sites, func(s *site) bool {
			if !joins(s) {
				return false
			}
			// Even sites that keep their variants show what differs.
			known, s.superseded = known.Common(&s.known), s.samples == 1
			if s.phase.Load() != cold {
				return false
			}
			launches += s.launches
			return true
		})
	}
	if len(k.sites) >= 2*mostSites {
		return nil
	}
	s := k.addSite(known)
	if s.launches = launches; launches > 0 {
		s.samples = 1
	}
	return s
}

// Release frees the variants. The device is idle.
func (k *Kernel) Release() {
	k.o.mutex.Lock()
	k.released = true
	k.o.mutex.Unlock()
	for _, s := range k.sites {
		s.release()
	}
}
