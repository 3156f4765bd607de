package driver

import (
	"context"
	"encoding/binary"
	"math"
)

// Step is a loop, a branch or, with neither, a block: a schedule that is known by its number.
type Step struct {
	Block  int
	Loop   *LoopStep
	Branch *BranchStep
}

// LoopStep makes passes until a test fails or it has made Most.
type LoopStep struct {
	// Pass p is Stages[p%len(Stages)]. They differ in where swapped buffers lie.
	Stages []Stage
	Most   int
	// Round, unless negative, is a block that makes one pass through each stage. Only a loop with no test or index has one.
	Round int
	// Counter, if it has memory, is an int that holds the number of passes once the loop has ended.
	Counter Region
	// Index is set if the body uses the Counter, which then counts the earlier passes during each one.
	Index *Index
}

// Endless is the Most of a loop that only its test ends.
const Endless = 1 << 62

// Index is the host's copy of a loop's counter.
type Index struct {
	Value int32
	// OnlyFetched says that each use of the counter is an Arg with this Index.
	OnlyFetched bool
}

// Count returns what a counter holds after some passes.
func Count(passes int) int32 { return int32(min(passes, math.MaxInt32)) }

// Stage is one form of a loop's pass.
type Stage struct {
	// Test is nil in all stages or in none.
	Test *Condition
	Body []Step
	// Exit follows a loop that would have come to this stage next.
	Exit []Step
}

// BranchStep takes one of two ways.
type BranchStep struct {
	Test            Condition
	Then, Otherwise []Step
}

// Condition is a number of 1 to 8 bytes on the device. It holds if its bits under Mask are from 1 to Most.
type Condition struct {
	Region
	Mask, Most uint64
}

// Holds tests the bytes that the condition's region holds.
func (c *Condition) Holds(value []byte) bool {
	var word [8]byte
	copy(word[:], value)
	return binary.LittleEndian.Uint64(word[:])&c.Mask-1 < c.Most
}

// Inside returns the lists of steps within a loop or branch.
func (s Step) Inside() (lists [][]Step) {
	if s.Branch != nil {
		return [][]Step{s.Branch.Then, s.Branch.Otherwise}
	}
	if s.Loop != nil {
		for _, stage := range s.Loop.Stages {
			lists = append(lists, stage.Body, stage.Exit)
		}
	}
	return lists
}

// Any reports whether the step, or one within it, passes a test.
func (s Step) Any(test func(Step) bool) bool {
	if test(s) {
		return true
	}
	for _, list := range s.Inside() {
		for _, inner := range list {
			if inner.Any(test) {
				return true
			}
		}
	}
	return false
}

// IsBlock reports whether the step is neither a loop nor a branch.
func (s Step) IsBlock() bool { return s.Loop == nil && s.Branch == nil }

// Steerer is a Device that can follow loops and branches without the host.
type Steerer interface {
	// Steer lowers a loop or a branch. It returns an error wrapping ErrUnsupported where the host must follow it.
	Steer(Step, Blocks) (Course, error)
}

// Blocks gives the work of each block.
type Blocks interface {
	// Schedule returns one pass in Graph mode. It may have no tasks.
	Schedule(block int) Schedule
	// Repeated returns one launch that makes so many passes, or nil.
	Repeated(block, times int) *Task
}

// Course is a loop or a branch that the device follows by itself.
type Course interface {
	Releaser
	// Branch queues a branch that holds no loop, and does not wait.
	Branch() error
	// Loop makes a loop's passes after the first made, which are whole rounds, with most in place of its Most.
	// It waits, and returns how many passes have been made in all, and whether it only paused, as it does
	// every few milliseconds. It leaves the Exit to the caller. Once ctx has ended, so do all loops within.
	Loop(ctx context.Context, made, most int) (passes int, paused bool, err error)
}
