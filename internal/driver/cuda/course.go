package cuda

/*
#cgo noescape kiln_add_conditional
#cgo nocallback kiln_add_conditional
#include "glue.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"kiln/internal/driver"
)

// mostCourseNodes bounds a course. The host's share in a longer pass is too small to matter.
const mostCourseNodes = 1 << 15

// builder makes a course's graph out of conditional nodes. After an error it does nothing.
type builder struct {
	*course
	blocks driver.Blocks
	clock  uint64
	count  int // of nodes
	err    error
}

// Steer lowers a loop or a branch to a graph.
func (d *device) Steer(step driver.Step, blocks driver.Blocks) (driver.Course, error) {
	b := &builder{course: &course{graph: graph{device: d}}, blocks: blocks}
	if err := b.build(step); err != nil {
		b.Release()
		if !isDeviceFailure(err) {
			err = fmt.Errorf("following this on the GPU is %w: %w", driver.ErrUnsupported, err)
		}
		return nil, err
	}
	return b.course, nil
}

func (b *builder) build(step driver.Step) error {
	d := b.device
	if !C.kiln_has_conditionals() {
		return errors.New("the driver is older than CUDA 12.3")
	}
	if err := d.steering.open(d); err != nil {
		return err
	}
	top, err := b.newLane()
	if err != nil {
		return err
	}
	clock := b.newState(0)
	if b.err != nil {
		return b.err
	}
	if b.clock = addressOf(&clock); step.Loop != nil {
		b.loop(top, step.Loop, isRoot)
	} else {
		b.steps(top, []driver.Step{step})
	}
	if b.err != nil {
		return b.err
	}
	if err := b.instantiate(top); err != nil {
		return err
	}
	return d.Submit(&driver.Task{Kind: driver.Fill, Dst: clock, Pattern: []byte{0}})
}

func (b *builder) fail(err error) bool {
	if b.err == nil {
		b.err = err
	}
	return b.err != nil
}

func (b *builder) newState(indices int) driver.Region {
	size := indicesAt + indices*indexBytes
	memory, err := b.device.Alloc(size)
	if b.fail(err); err == nil {
		b.states = append(b.states, memory)
	}
	return driver.Region{Memory: memory, Size: size}
}

// grids adds a batch, whose grids each follow those that after lists.
func (b *builder) grids(l *lane, grids *batch, after [][]int) {
	if b.count += len(after); b.count > mostCourseNodes {
		b.fail(errors.New("it is too long"))
	}
	if slices.ContainsFunc(grids.grids, func(g C.kiln_grid) bool { return g.prints != 0 }) {
		b.fail(errors.New("a kernel prints"))
	}
	for _, s := range schedule(after) {
		if b.err == nil {
			_, err := l.add(grids, s)
			b.fail(err)
		}
	}
}

func (b *builder) schedule(l *lane, s driver.Schedule) {
	var e encoded
	if at := slices.IndexFunc(s.Tasks, crosses); at >= 0 {
		b.fail(whyNoGraph(&s.Tasks[at]))
	}
	if b.err == nil && !b.fail(e.encode(b.device, s.Tasks)) {
		b.grids(l, &e.batch, e.edges(s.After))
	}
}

func (b *builder) steps(l *lane, steps []driver.Step) {
	for _, step := range steps {
		if b.err != nil {
			return
		}
		if schedules, isStraight := straighten(b.blocks, step); isStraight {
			for _, s := range schedules {
				b.schedule(l, s)
			}
		} else if step.Loop != nil {
			b.loop(l, step.Loop, 0)
		} else if state := b.branch(l, &step.Branch.Test, step.Branch.Then); len(step.Branch.Otherwise) > 0 {
			b.branch(l, atStage(state, 0), step.Branch.Otherwise)
		}
	}
}

// atStage holds if a loop would make that stage next. A branch is a loop of two stages that makes one pass or none.
func atStage(state driver.Region, stage int) *driver.Condition {
	return &driver.Condition{Region: state.Within(stageAt, 8), Mask: 1 << stage, Most: 1 << stage}
}

// newDecision returns that which starts a loop of plain passes.
func (b *builder) newDecision(state driver.Region, stages, most int) decision {
	if b.err != nil {
		return decision{}
	}
	address := addressOf(&state)
	return decision{
		state: address, clock: b.clock, mailbox: b.device.steering.memory.address, counter: address + spareAt,
		start: 1, most: uint64(most), stages: uint64(stages), cap: math.MaxUint64, batch: 1,
	}
}

func (b *builder) branch(l *lane, test *driver.Condition, then []driver.Step) (state driver.Region) {
	if state = b.newState(0); b.err == nil {
		b.conditional(l, b.newDecision(state, 2, 1).testing(test), false, func(body *lane) { b.steps(body, then) })
	}
	return state
}

// conditional adds a decision, and a node that acts on it. One that repeats decides again after its body.
func (b *builder) conditional(l *lane, c decision, repeats bool, fill func(body *lane)) {
	d := b.device
	var handle C.CUgraphConditionalHandle
	if b.err != nil || b.fail(check("making a condition", C.kiln_new_condition(d.context, l.source, &handle))) {
		return
	}
	c.handle = uint64(handle)
	b.decide(l, c)
	var node C.CUgraphNode
	var inside C.CUgraph
	if b.err != nil || b.fail(check("adding a condition", C.kiln_add_conditional(d.context, l.source, handle, C.bool(repeats), l.ends[0], &node, &inside))) {
		return
	}
	l.ends, l.endsInKernel = []C.CUgraphNode{node}, false
	body := &lane{context: d.context, source: inside}
	if fill(body); repeats {
		c.start = 0
		b.decide(body, c)
	} else if len(body.ends) == 0 {
		b.single(body, &d.steering.lead, nil) // the driver refuses an empty graph
	}
}

func (b *builder) decide(l *lane, c decision) {
	b.single(l, &b.device.steering.steer, unsafe.Slice((*byte)(unsafe.Pointer(&c)), unsafe.Sizeof(c)))
}

func (b *builder) single(l *lane, k *kernel, param []byte) {
	var one batch
	if one.start(k, k.function, [3]int{1, 1, 1}, [3]int{1, 1, 1}); param != nil {
		one.addBytes(param)
	}
	b.grids(l, &one, [][]int{nil})
}

// A tested loop makes its first shortRounds one by one, which cost about what a wasted batch does.
// If its last run went on past them, it makes only plainRounds that way.
const plainRounds, shortRounds = 8, 32

func (b *builder) loop(l *lane, loop *driver.LoopStep, kind uint64) {
	stages, tested := loop.Stages, loop.Stages[0].Test != nil
	batched := b.unroll(loop, kind == isRoot)
	state := b.newState(batched.indices())
	if b.err != nil {
		return
	}
	c := b.newDecision(state, len(stages), loop.Most).testing(stages[0].Test)
	if c.kind = kind; loop.Counter.Memory != nil {
		c.counter = addressOf(&loop.Counter)
	}
	if tested || batched == nil {
		plain := c
		if batched != nil {
			plain.cap = 0
		}
		b.conditional(l, plain, true, func(round *lane) {
			b.steps(round, stages[0].Body)
			for i, stage := range stages[1:] {
				next := plain.testing(stage.Test)
				next.start, next.stage = 0, uint64(i+1)
				b.conditional(round, next, false, func(body *lane) { b.steps(body, stage.Body) })
			}
		})
		c.start = 0
	}
	if batched != nil {
		if c.batch, c.slots = uint64(batched.passes), uint64(batched.indices()); tested {
			c.kind |= guardsTest
		}
		b.conditional(l, c, true, func(body *lane) { b.addBatch(body, batched, state) })
	}
	for i, stage := range stages {
		if kind != isRoot && len(stage.Exit) > 0 {
			b.branch(l, atStage(state, i), stage.Exit)
		}
	}
}
