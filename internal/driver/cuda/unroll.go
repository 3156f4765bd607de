package cuda

import (
	"errors"
	"slices"
	"sync"
	"time"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// A conditional node costs as much as several small kernels. So a loop of straight work is written out
// as a batch of passes, whose kernels each have a guard and return at once when the loop has ended.
const (
	// batchWaste is how long a whole batch may take to do nothing.
	batchWaste = 140 * time.Microsecond
	// That is about idleLaunch for each kernel, and a nanosecond for each warpsANanosecond of its warps.
	idleLaunch       = 700 * time.Nanosecond
	warpsANanosecond = 12
	// Every warp reads its guard, so past this much for the warps of a pass, a conditional node costs less.
	mostWarpTime = 15 * time.Microsecond
	// mostStraightened bounds the tasks of a counted loop that is written out whole, with no guards.
	mostStraightened = 1024
	// mostRepeated bounds the passes of one launch, which cannot be interrupted.
	mostRepeated = 4096
	// mostChained is the most tasks that run as a chain whatever their edges: forks and joins would cost more.
	mostChained = 8
)

// straighten returns a step's work as schedules in a row, if it needs no decision and is short enough.
func straighten(blocks driver.Blocks, step driver.Step) (schedules []driver.Schedule, ok bool) {
	if step.IsBlock() {
		return []driver.Schedule{blocks.Schedule(step.Block)}, true
	}
	loop := step.Loop
	if loop == nil || loop.Round < 0 {
		return nil, false
	}
	rounds, round := loop.Most/len(loop.Stages), blocks.Schedule(loop.Round)
	var launch *driver.Task
	if rounds > 1 && rounds <= mostRepeated {
		launch = blocks.Repeated(loop.Round, rounds)
	}
	switch {
	case launch != nil:
		schedules = []driver.Schedule{{Tasks: []driver.Task{*launch}, After: [][]int{nil}}}
	case len(round.Tasks) == 0:
	case rounds > mostStraightened/len(round.Tasks):
		return nil, false
	default:
		schedules = slices.Repeat([]driver.Schedule{round}, rounds)
	}
	for _, stage := range loop.Stages[:loop.Most%len(loop.Stages)] {
		for _, block := range stage.Body {
			schedules = append(schedules, blocks.Schedule(block.Block))
		}
	}
	return schedules, true
}

// unrolled is a loop that runs in batches.
type unrolled struct {
	*driver.LoopStep
	work   [][]driver.Schedule // by stage
	passes int                 // in a batch: whole rounds
}

// indices returns how many copies of its counter a batch needs.
func (u *unrolled) indices() int {
	if u == nil || u.Index == nil {
		return 0
	}
	return u.passes
}

// unroll returns nil for a loop that would not gain from batches, or cannot have guards.
// The bound of a root is not known yet.
func (b *builder) unroll(loop *driver.LoopStep, root bool) *unrolled {
	u, inWarps := &unrolled{LoopStep: loop}, time.Duration(0)
	var tasks []*driver.Task
	for _, stage := range loop.Stages {
		var work []driver.Schedule
		for _, step := range stage.Body {
			schedules, isStraight := straighten(b.blocks, step)
			if !isStraight {
				return nil
			}
			work = append(work, slices.DeleteFunc(schedules, func(s driver.Schedule) bool { return len(s.Tasks) == 0 })...)
		}
		for _, s := range work {
			for i := range s.Tasks {
				tasks, inWarps = append(tasks, &s.Tasks[i]), inWarps+warpTime(&s.Tasks[i])
			}
		}
		u.work = append(u.work, work)
	}
	if inWarps > mostWarpTime*time.Duration(len(loop.Stages)) {
		return nil
	}
	idleRound := inWarps + idleLaunch*time.Duration(len(tasks))
	rounds := int(batchWaste / max(idleRound, idleLaunch*time.Duration(len(loop.Stages))))
	if needed := divideUp(loop.Most, len(loop.Stages)); rounds > 0 && (!root || loop.Counter.Memory != nil) {
		rounds = divideUp(needed, divideUp(needed, rounds)) // so that the last batch is nearly full
	}
	if u.passes = rounds * len(loop.Stages); u.passes < 2 || loop.Stages[0].Test != nil && loop.Most <= shortRounds*len(loop.Stages) || !b.canGuard(tasks) {
		return nil
	}
	return u
}

func warpTime(task *driver.Task) time.Duration {
	const warpSize = 32
	threads := task.Global[0] * task.Global[1] * task.Global[2]
	if task.Kind != driver.Launch {
		threads = task.Dst.Size / (widestUnit * builtinSteps)
	}
	return time.Duration(threads / (warpSize * warpsANanosecond))
}

// canGuard assembles the guarded form of each task, all at once.
func (b *builder) canGuard(tasks []*driver.Task) bool {
	if slices.ContainsFunc(tasks, func(task *driver.Task) bool { return crosses(*task) }) {
		return false
	}
	refusals := make([]error, len(tasks))
	var group sync.WaitGroup
	for i, task := range tasks {
		group.Go(func() { refusals[i] = new(batch).addSteered(b.device, task, &ptx.Guard{}) })
	}
	group.Wait()
	return errors.Join(refusals...) == nil
}

func (b *builder) addBatch(l *lane, u *unrolled, state driver.Region) {
	address := addressOf(&state)
	for pass := range u.passes {
		work, test := u.work[pass%len(u.work)], u.Stages[pass%len(u.work)].Test
		follower := ptx.Guard{Passed: address + passedAt, Pass: uint64(pass), Limit: address + limitAt, Flag: address + limitAt}
		guard := follower
		if test != nil {
			if guard.Flag, guard.Mask, guard.Most = wordOf(test); len(work) == 0 || mayWrite(&work[0].Tasks[0], test.Region) {
				b.addLead(l, &guard)
				guard = follower
			}
		}
		for _, s := range work {
			var grids batch
			for i := range s.Tasks {
				task := u.indexed(&s.Tasks[i], state.Within(indicesAt+pass*indexBytes, indexBytes))
				if b.fail(grids.addSteered(b.device, task, &guard)) {
					return
				}
				guard = follower
			}
			b.grids(l, &grids, behindFirst(s.After))
		}
	}
}

func (b *builder) addLead(l *lane, guard *ptx.Guard) {
	var one batch
	k := &b.device.steering.lead
	if one.start(k, k.function, [3]int{1, 1, 1}, [3]int{1, 1, 1}); !b.fail(one.steerLast(ptx.Steering{Guarded: true}, guard)) {
		b.grids(l, &one, [][]int{nil})
	}
}

func mayWrite(task *driver.Task, r driver.Region) bool {
	return task.Strays() || slices.ContainsFunc(slices.Collect(task.Written()), r.Overlaps)
}

// indexed returns the task with a pass's own copy of the counter.
func (u *unrolled) indexed(task *driver.Task, index driver.Region) *driver.Task {
	if u.Index == nil {
		return task
	}
	move := func(r *driver.Region) {
		if r.Memory == u.Counter.Memory {
			*r = index.Within(r.Offset, r.Size)
		}
	}
	task = new(task.Clone())
	move(&task.Dst)
	move(&task.Src)
	for i := range task.Args {
		move(&task.Args[i].Region)
	}
	return task
}

// behindFirst returns edges by which every task also follows the first, whose guard may open the pass.
func behindFirst(after [][]int) [][]int {
	edges := slices.Clone(after)
	for i := 1; i < len(edges); i++ {
		if len(edges) <= mostChained {
			edges[i] = []int{i - 1}
		} else if len(edges[i]) == 0 {
			edges[i] = []int{0}
		}
	}
	return edges
}
