package optimize

import (
	"math"
	"slices"
	"sort"
	"strconv"
	"sync/atomic"
	"time"

	"kiln/internal/driver"
	"kiln/internal/plan"
	"kiln/internal/queue"
	"kiln/internal/variant"
)

// Recording follows the replays of one plan. It is a queue.Improver.
type Recording struct {
	o       *Optimizer
	mode    driver.Mode
	written *queue.Replay
	heat    heat
	// once makes a pass with fewer or faster launches, and repeated makes many passes with one.
	once, repeated effort
	// repeats is set, under the mutex, once several passes have been asked for at a time.
	repeats, recalled bool
	// asked counts the passes issued, and runsWhenHot is one more than had run when the work was first seen to be hot.
	asked       atomic.Int64
	runsWhenHot int64
	// urged is set when a trial that was asked for must wait until the script runs enough passes.
	urged atomic.Bool

	// The script's goroutine changes these under the mutex, and only while the feeder is idle.
	work     plan.Plan
	leaves   plan.Plan // made when first needed
	changing plan.Changing

	// Whoever has the driver sets these.
	faster  atomic.Pointer[faster]
	looping atomic.Pointer[plan.Node]
}

// faster is the outcome of the effort once.
type faster struct {
	// segments has a Spec only where a variant is in use.
	segments []plan.Segment
	variants []*plan.Variant // by segment
	starts   []int           // the index of each segment's first task, and then the number of tasks
	replay   driver.Replay   // nil if no variant is in use
}

// Recording returns the follower for a plan that the queue has prepared as written. The caller releases it.
func (o *Optimizer) Recording(work plan.Plan, changing plan.Changing, mode driver.Mode, written *queue.Replay) *Recording {
	r := &Recording{o: o, mode: mode, written: written, work: work, changing: changing}
	r.heat.warmed = r.warmed
	r.heat.sites = func() []notedSite { return []notedSite{{Cached: r.once.cached}, {Cached: r.repeated.cached}} }
	r.follow(&r.once, (*plan.Pass).Segments)
	r.follow(&r.repeated, (*plan.Pass).Repeating)
	return r
}

func (r *Recording) follow(e *effort, cut func(*plan.Pass, []plan.Entry) []plan.Segment) {
	const analysisOfTask = 20 * time.Microsecond
	e.o, e.heat, e.analysis = r.o, &r.heat, time.Duration(r.written.Tasks)*analysisOfTask
	e.prepare = func() func(plan.Pass) []plan.Segment {
		if r.leaves == nil {
			r.leaves = slices.Collect(r.work.Leaves())
		}
		leaves, changing := slices.Clone(r.leaves), r.changing
		return func(pass plan.Pass) []plan.Segment {
			pass.Known = plan.Knowledge(leaves, changing)
			return cut(&pass, leaves)
		}
	}
}

func (r *Recording) warmed(heat time.Duration) {
	const crowd = 32
	if heat += r.heat.earlier.Heat; heat < r.o.hotAfter {
		return
	}
	if r.runsWhenHot == 0 {
		r.runsWhenHot = r.heat.runs.Load() + 1
	}
	// All work in flight shares its heat. A variant is built for work that goes on, or for a later run of the script.
	if r.asked.Load() <= r.runsWhenHot && (!r.heat.isRemembered() || len(r.o.active) > crowd) {
		return
	}
	if r.once.warm(heat); r.repeats {
		r.repeated.warm(heat)
	}
}

// Issue comes before the queue is asked for times passes.
func (r *Recording) Issue(level Level, times int) (err error) {
	if r.asked.Add(min(int64(times), math.MaxInt32)); !r.recalled {
		r.recall()
		err = r.resume(&r.once, 0)
	}
	if times > 1 && !r.repeats && err == nil {
		r.o.mutex.Lock()
		r.repeats = true
		r.o.mutex.Unlock()
		err = r.resume(&r.repeated, 1)
	}
	if r.o.issued(&r.heat, 0); level != AtOnce || err != nil {
		return err
	}
	return r.Optimize(r.repeats)
}

// recall reads what earlier runs noted of a plan that began with the same launches.
func (r *Recording) recall() {
	const mostNamed = 32
	topic := []string{"replays", strconv.Itoa(len(r.work))}
	for leaf := range r.work[:min(len(r.work), mostNamed)].Leaves() {
		if l := leaf.Launch; l != nil {
			topic = append(topic, l.Kernel.Program.Hash(), l.Kernel.Name, strconv.Itoa(l.Range.Global[0]*l.Range.Global[1]*l.Range.Global[2]))
		}
	}
	r.recalled = true
	r.o.recall(&r.heat, topic...)
}

// resume loads an effort's variants if an earlier run cached them.
func (r *Recording) resume(e *effort, site int) error {
	if sites := r.heat.earlier.Sites; site < len(sites) && sites[site].Cached && e.phase.Load() == cold && e.floor == 0 {
		return e.resume()
	}
	return nil
}

// Optimize does now, and waits for, what would otherwise happen once the work is hot.
func (r *Recording) Optimize(repeats bool) error {
	efforts := []*effort{&r.once, &r.repeated}
	if !repeats {
		efforts = efforts[:1]
	}
	for _, e := range efforts {
		for e.phase.Load() != settled {
			if err := e.hurry(); err != nil {
				return err
			}
			if r.runsAhead(e) && followsData(e.segments[0].Spec) {
				r.urged.Store(true)
				break
			}
			if err := r.o.queue.Aside(true, func(backend driver.Device) error { return r.settle(e, backend) }, r.written.Kernels...); err != nil {
				return err
			}
		}
	}
	return nil
}

// runsAhead reports whether a built effort needs a trial of several passes, which the data may not be good for.
func (r *Recording) runsAhead(e *effort) bool { return e == &r.repeated && e.setUp > 0 }

// followsData reports whether a spec's addresses may depend on what earlier passes wrote.
func followsData(spec *variant.Spec) bool {
	return slices.ContainsFunc(spec.Params, func(p variant.Param) bool { return p.Touches() && p.Cell == nil })
}

// Improvement returns what tries the variants that are ready, and swaps in those that pass.
func (r *Recording) Improvement(passes int) func(driver.Device) error {
	if !r.due(&r.once, passes) && !r.due(&r.repeated, passes) {
		return nil
	}
	return func(backend driver.Device) (err error) {
		for _, e := range []*effort{&r.once, &r.repeated} {
			if err == nil && r.due(e, passes) {
				err = r.settle(e, backend)
			}
		}
		return err
	}
}

func (r *Recording) due(e *effort, passes int) bool {
	if e.phase.Load() != built {
		return false
	}
	if r.runsAhead(e) {
		return passes >= trialPasses && (r.urged.Load() || e.affordable())
	}
	return e.affordable()
}

func (r *Recording) settle(e *effort, backend driver.Device) error {
	if e.phase.Load() != built {
		return nil
	}
	stands, err := e.try(backend, r.mode, r.leaves)
	switch {
	case err != nil:
	case !stands:
		r.o.mutex.Lock()
		defer r.o.mutex.Unlock()
		e.phase.Store(cold)
		return nil
	case e == &r.once:
		r.faster.Store(r.prepare(backend))
	case len(e.segments) > 0 && e.chosen(e.segments[0].Spec) != nil:
		r.looping.Store(e.chosen(e.segments[0].Spec).Node(r.leaves))
	}
	e.phase.Store(settled)
	return err
}

func (r *Recording) prepare(backend driver.Device) *faster {
	e := &r.once
	f := &faster{segments: slices.Clone(e.segments), starts: []int{0}}
	var work plan.Plan
	for i := range f.segments {
		segment := &f.segments[i]
		v := e.chosen(segment.Spec)
		if v == nil && segment.Spec != nil {
			segment.Spec, segment.Why = nil, e.bySpec[segment.Spec].Refusal
		}
		entry := segment.Entry(r.leaves, v)
		work, f.variants, f.starts = append(work, entry), append(f.variants, v), append(f.starts, f.starts[i]+len(entry.Tasks))
	}
	if slices.ContainsFunc(f.variants, func(v *plan.Variant) bool { return v != nil }) {
		var err error
		if f.replay, err = backend.Prepare(work.Lower(r.mode).Schedule); err != nil {
			return &faster{}
		}
	}
	return f
}

// Run queues times passes, and returns how many tasks that took.
func (r *Recording) Run(backend driver.Device, times int) (tasks int, err error) {
	r.heat.runs.Add(int64(times))
	if node := r.looping.Load(); node != nil && times > 1 {
		setPasses(&node.Tasks[0], times)
		return times, r.o.queue.Exclusively(func() error { return backend.Submit(&node.Tasks[0]) })
	}
	return times * r.Launches(), r.replay().Run(times)
}

func (r *Recording) replay() driver.Replay {
	if f := r.faster.Load(); f != nil && f.replay != nil {
		return f.replay
	}
	return r.written.Replay
}

// Launches counts the tasks of one pass. Any goroutine may ask.
func (r *Recording) Launches() int {
	if f := r.faster.Load(); f != nil && f.replay != nil {
		return f.starts[len(f.starts)-1]
	}
	return r.written.Tasks
}

// Update replaces a launch with one that has as many tasks. holds says that the variants made
// so far are right for it. The feeder is idle.
func (r *Recording) Update(command int, node *plan.Node, changing plan.Changing, holds bool) {
	r.o.mutex.Lock()
	defer r.o.mutex.Unlock()
	r.work[command].Node, r.changing = node, changing
	if r.leaves == nil || len(node.Tasks) == 0 {
		return
	}
	leaf := r.leavesOf(command)
	r.leaves[leaf].Node = node
	if looping := r.looping.Load(); holds && looping != nil {
		r.looping.Store(looping.Variant.Node(r.leaves))
	}
	f := r.faster.Load()
	if holds && f != nil && f.replay != nil {
		at := f.segmentOf(leaf)
		tasks := f.segments[at].Entry(r.leaves, f.variants[at]).Tasks
		for i := 0; holds && i < len(tasks); i++ {
			holds = f.replay.Update(f.starts[at]+i, &tasks[i]) == nil
		}
	}
	if holds {
		return
	}
	if f != nil && f.replay != nil {
		r.o.heap.Retire(f.replay, 0, r.Launches())
	}
	if f != nil || r.looping.Load() != nil {
		r.written.Slowed()
	}
	r.urged.Store(false)
	r.faster.Store(nil)
	r.looping.Store(nil)
	r.once.restart()
	r.repeated.restart()
}

// leavesOf returns the index of a command's first leaf.
func (r *Recording) leavesOf(command int) int {
	return sort.Search(len(r.leaves), func(i int) bool { return r.leaves[i].First >= command })
}

func (f *faster) segmentOf(leaf int) int {
	return sort.Search(len(f.segments), func(i int) bool { return f.segments[i].To > leaf })
}

// Release frees the variants and their replay. The device is idle.
func (r *Recording) Release() {
	if f := r.faster.Load(); f != nil && f.replay != nil {
		f.replay.Release()
	}
	r.once.release()
	r.repeated.release()
}
