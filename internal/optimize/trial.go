package optimize

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"time"

	"kiln/internal/driver"
	"kiln/internal/hostmem"
	"kiln/internal/plan"
	"kiln/internal/sandbox"
)

const (
	// A race that a variant wins by clearWin ends after fewestRounds and winTime. Any other
	// needs sureRounds and sureTime, since a refusal is cached and may be due to other load.
	fewestRounds, sureRounds, mostRounds = 2, 5, 40
	winTime, sureTime                    = 2 * time.Millisecond, 20 * time.Millisecond
	clearWin, hopeless                   = 1.15, 1.3
	// launchCost is the least that the host spends on a task, which the device's clock leaves out.
	launchCost = 500 * time.Nanosecond
	// smallestGain is the least for which a variant is used.
	smallestGain = 1.03
	// trialPasses is how often a variant that repeats does so in a trial.
	trialPasses = 4
)

// trialCost estimates how long try will stop the user's work. Any goroutine that has the driver may ask.
func (e *effort) trialCost() (cost time.Duration) {
	const (
		runs               = 12
		setUp              = time.Millisecond
		bytesPerNanosecond = 2 // for copying and comparing
	)
	seen := map[*candidate]bool{}
	for _, segment := range e.segments {
		if c := e.bySpec[segment.Spec]; c != nil && !c.judged && !seen[c] {
			if seen[c], cost = true, cost+setUp; e.o.compiler.Info.CompilesEachLocalSize {
				cost += time.Duration(len(c.builds)) * sizeBuild
			}
			for _, p := range c.spec.Params {
				if p.Writes {
					cost += time.Duration(p.Size / bytesPerNanosecond)
				}
			}
		}
	}
	if len(seen) > 0 {
		cost += runs * e.o.perRun(e.heat)
	}
	return cost
}

// try judges the candidates on the data that each would meet, by running the leaves on copies.
// It has the driver, and the device is idle. It reports false if the work must be cut into segments again.
func (e *effort) try(backend driver.Device, mode driver.Mode, leaves []plan.Entry) (stands bool, err error) {
	defer func(start time.Time) { e.o.spent.Add(int64(time.Since(start))) }(time.Now())
	unjudged := func(s plan.Segment) *candidate {
		if c := e.bySpec[s.Spec]; c != nil && !c.judged {
			return c
		}
		return nil
	}
	// Nothing is known of the data after a leaf that cannot run on copies.
	reach, seen := 0, map[*candidate]bool{}
	for i := 0; i < len(e.segments) && e.segments[i].Contained; i++ {
		if c := unjudged(e.segments[i]); c != nil && e.o.pick != nil {
			c.judge(c.builds[e.o.pick(len(c.builds))], "")
		} else if c != nil && !seen[c] {
			reach, seen[c] = i+1, true
		}
	}
	t := trial{lender{backend}, mode}
	if err := t.rehearse(leaves, e.segments[:reach], unjudged); err != nil {
		if _, isFault := errors.AsType[*driver.Fault](err); isFault {
			return false, err
		}
	}
	stands = true
	for _, segment := range e.segments {
		members := leaves[segment.From:segment.To]
		if c := unjudged(segment); c != nil {
			// With no trial, only saving launches is sure to gain. That is not cached: a later run may have a trial.
			if c.judged = true; len(members) > 1 || c.spec.Repeats {
				c.keepOnly(c.builds[0])
			} else {
				c.Refusal = "its variant could not be tried on copies of its data"
				c.keepOnly(nil)
			}
		}
		if v := e.chosen(segment.Spec); v != nil && !launchable(backend, v.Node(members)) {
			e.bySpec[segment.Spec].judge(nil, "the device cannot launch its variant")
		}
		stands = stands && (len(members) == 1 || segment.Spec.Repeats || e.chosen(segment.Spec) != nil)
	}
	return stands, nil
}

func launchable(backend driver.Device, node *plan.Node) bool {
	return !slices.ContainsFunc(node.Tasks, func(task driver.Task) bool {
		info := task.Kernel.Info()
		return task.Local[0]*task.Local[1]*task.Local[2] > info.GroupLimit || info.LocalMemory > backend.Info().LocalMemory || task.Kernel.Check(&task) != nil
	})
}

type trial struct {
	lender
	mode driver.Mode
}

func sequence(leaves []plan.Entry) *plan.Node {
	all := &plan.Node{}
	for _, leaf := range leaves {
		all.Children = append(all.Children, leaf.Node)
	}
	return all
}

func (t trial) rehearse(leaves []plan.Entry, segments []plan.Segment, unjudged func(plan.Segment) *candidate) (err error) {
	if len(segments) == 0 {
		return nil
	}
	var state *sandbox.Sandbox
	last := segments[len(segments)-1]
	if last.From > 0 {
		if state, err = sandbox.New(t, nil, sequence(leaves[:last.From]), 1); err != nil {
			return err
		}
		defer state.Release()
	}
	for _, segment := range segments {
		members := leaves[segment.From:segment.To]
		if c := unjudged(segment); c != nil {
			err = t.judge(c, state, members)
		}
		if err == nil && segment.From < last.From {
			err = state.Run(sequence(members))
		}
		if err != nil {
			break
		}
	}
	return errors.Join(err, t.Finish())
}

// runner is one way to do a segment's work, on a sandbox's copies.
type runner struct {
	driver.Replay
	build *build // nil for the work as written
	times int
	tasks int
	best  time.Duration
}

func (r *runner) gainOver(other *runner) float64 {
	return float64(other.best+time.Duration(other.times*other.tasks)*launchCost) / float64(r.best+time.Duration(r.times*r.tasks)*launchCost)
}

// judge times the work as written and in each shape, and holds the winner's bytes against the original's.
func (t trial) judge(c *candidate, state *sandbox.Sandbox, leaves []plan.Entry) error {
	copies, err := sandbox.New(t, state, sequence(leaves), 1)
	if err != nil {
		return err
	}
	defer copies.Release()
	runners, err := t.enter(c, copies, leaves)
	defer func(all []*runner) {
		_ = t.Finish()
		for _, r := range all {
			r.Release()
		}
	}(runners)
	if err != nil {
		return err
	}
	written := runners[0]
	winner, err := t.race(copies, written, slices.Clone(runners[1:]))
	if err != nil {
		return err
	}
	refusal := "its variant was no faster"
	if winner != nil && winner.gainOver(written) > smallestGain {
		want, err := t.output(copies, written)
		got, failure := t.output(copies, winner)
		if err = errors.Join(err, failure); err != nil {
			return err
		}
		if refusal = "its variant gave other bytes in a trial"; slices.Equal(got, want) {
			refusal = ""
		}
	}
	// Replays go first, since they refer to the builds.
	for _, r := range runners {
		r.Release()
	}
	if refusal != "" {
		c.judge(nil, refusal)
	} else {
		c.judge(winner.build, "")
	}
	return nil
}

// Release frees the replay, once.
func (r *runner) Release() {
	if r.Replay != nil {
		r.Replay.Release()
		r.Replay = nil
	}
}

// enter prepares the work as written, and then each build that can be launched.
func (t trial) enter(c *candidate, copies *sandbox.Sandbox, leaves []plan.Entry) (runners []*runner, err error) {
	add := func(work plan.Plan, b *build, times int) error {
		// The recording's own mode lets independent launches overlap, as they would without a variant.
		schedule := work.Lower(t.mode)
		schedule.Tasks = copies.TranslateAll(schedule.Tasks)
		replay, err := t.Prepare(schedule.Schedule)
		if err == nil {
			runners = append(runners, &runner{replay, b, times, len(schedule.Tasks), math.MaxInt64})
		}
		return err
	}
	passes := 1
	if c.spec.Repeats {
		passes = trialPasses
	}
	err = add(leaves, nil, passes)
	for _, b := range c.builds {
		if node := b.Node(leaves); err == nil && launchable(t.Device, node) {
			if c.spec.Repeats {
				setPasses(&node.Tasks[0], passes)
			}
			err = add(plan.Plan{{Node: node}}, b, 1)
		}
	}
	return runners, err
}

func setPasses(task *driver.Task, passes int) {
	binary.LittleEndian.PutUint32(task.Args[len(task.Args)-1].Value, uint32(passes))
}

// race samples all in turns, so that other load falls on them alike, and returns the fastest variant.
func (t trial) race(copies *sandbox.Sandbox, written *runner, variants []*runner) (leader *runner, err error) {
	start := time.Now()
	for round := 1; len(variants) > 0; round++ {
		for _, r := range append([]*runner{written}, variants...) {
			if err := t.sample(copies, r); err != nil {
				return nil, err
			}
		}
		leader = slices.MinFunc(variants, func(a, b *runner) int { return int(a.best - b.best) })
		if round < fewestRounds {
			start = time.Now() // a first run may include compiling
			continue
		}
		variants = slices.DeleteFunc(variants, func(r *runner) bool { return float64(r.best) > hopeless*float64(leader.best) })
		elapsed := time.Since(start)
		if round == mostRounds || elapsed > winTime && leader.gainOver(written) > clearWin || elapsed > sureTime && round >= sureRounds {
			break
		}
	}
	return leader, nil
}

func (t trial) sample(copies *sandbox.Sandbox, r *runner) error {
	if err := copies.Restore(nil); err != nil {
		return err
	}
	elapsed, err := t.Time(func() error { return r.Run(r.times) })
	r.best = min(r.best, elapsed)
	return err
}

func (t trial) output(copies *sandbox.Sandbox, r *runner) ([]uint64, error) {
	if err := t.sample(copies, r); err != nil {
		return nil, err
	}
	return copies.Digests()
}

// lender lends a sandbox the back end itself, since the heap belongs to the script's goroutine.
type lender struct{ driver.Device }

func (lender) IsImage(driver.Memory) bool { return false }
func (l lender) MaxAllocation() int       { return l.Info().MaxAllocation }

func (l lender) Alloc(bytes int, _ driver.Memory) (driver.Memory, func(), error) {
	// A kernel that strays a little past its buffer gets away with it in the heap's blocks, and must here too.
	const page = 4096
	if l.Info().Type == "cpu" && hostmem.Check(bytes) != nil {
		return nil, nil, driver.ErrOutOfMemory
	}
	memory, err := l.Device.Alloc(min(bytes+bytes/8+page, l.MaxAllocation()))
	if err != nil {
		return nil, nil, err
	}
	return memory, func() {
		_ = l.Finish()
		memory.Release()
	}, nil
}

func (l lender) Submit(tasks ...driver.Task) error {
	for i := range tasks {
		if err := l.Device.Submit(&tasks[i]); err != nil {
			return err
		}
	}
	return nil
}
