package cuda

// #include "glue.h"
import "C"

import (
	"context"
	_ "embed" // for course.ptx
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

//go:embed course.ptx
var courseSource string

const (
	// A loop pauses after slice, so that the host can swap in variants and the driver can load code.
	slice = 10 * time.Millisecond
	// haltEvery is how often loops look for an interrupt.
	haltEvery = time.Millisecond
)

// decision is the parameter of the kernel steer.
type decision struct {
	state, clock, mailbox, handle, counter uint64
	// The flag holds if its bits under mask, less one, are at most highest.
	flag, mask, highest uint64
	// start, unless 0, begins the loop with a bound of most. The root takes both its count and its bound from the mailbox.
	start, most uint64
	// The loop goes on only at this stage and below cap passes, and then with at most batch.
	// A cap of 0 stands for the rounds that the loop makes one by one; see shortRounds.
	stages, stage, cap, batch uint64
	// slots is how many indices to write.
	slots uint64
	kind  uint64
}

// The bits of a decision's kind.
const (
	isRoot = 1 << iota
	guardsTest
)

// These are offsets in a loop's state. The words that every group of a kernel reads have a cache line each.
const (
	// stageAt has one bit set: that of the stage which comes next.
	stageAt    = 24
	spareAt    = 32
	passedAt   = 128
	limitAt    = 256
	indicesAt  = 384
	indexBytes = 16
)

// mailbox is host memory through which the one running loop is started, answers and is halted.
type mailbox struct {
	made, most, passes, paused uint64
	halt                       atomic.Uint64
}

// steering is what all courses on a device share.
type steering struct {
	module      *module
	steer, lead kernel
	memory      pinned
}

func (s *steering) mailbox() *mailbox { return (*mailbox)(unsafe.Pointer(&s.memory.data[0])) }

func (s *steering) open(d *device) (err error) {
	if s.module != nil {
		return nil
	}
	if s.memory.data == nil {
		if s.memory, err = d.pin(int(unsafe.Sizeof(mailbox{}))); err != nil {
			return err
		}
		clear(s.memory.data)
	}
	waits := d.builtins.fills.translated.Waits
	m, err := d.loadModule(courseModule(waits), jitOptions{unset, unset})
	if err != nil {
		return err
	}
	for name, k := range map[string]*kernel{"steer": &s.steer, "lead": &s.lead} {
		*k = kernel{info: driver.KernelInfo{Name: name, Analysis: &driver.Analysis{}}, translated: ptx.Kernel{Waits: waits}}
		if k.function, err = m.function(name); err != nil {
			m.release()
			return err
		}
	}
	s.module = m
	return nil
}

// courseModule returns course.ptx for a GPU whose kernels can, or cannot, start early and wait.
func courseModule(waits bool) string {
	target, wait := "sm_50", ""
	if waits {
		target, wait = "sm_90", "griddepcontrol.wait;"
	}
	return ".version 7.8\n.target " + target + "\n.address_size 64\n" + strings.NewReplacer(
		"WAIT", wait, "SLICE", fmt.Sprint(slice.Nanoseconds()), "HALT_EVERY", fmt.Sprint(haltEvery.Nanoseconds()),
		"PLAIN_ROUNDS", fmt.Sprint(plainRounds), "SHORT_ROUNDS", fmt.Sprint(shortRounds),
	).Replace(courseSource)
}

func (s *steering) close(d *device) {
	s.module.release()
	s.memory.free(d)
}

// wordOf returns the aligned word that holds a condition, with its mask and bound moved to match.
func wordOf(test *driver.Condition) (address, mask, most uint64) {
	const wordSize = 8
	address = addressOf(&test.Region)
	shift := address % wordSize * 8
	return address - address%wordSize, test.Mask << shift, test.Most << shift
}

func (c decision) testing(test *driver.Condition) decision {
	if c.flag, c.mask, c.highest = c.state, 0, math.MaxUint64; test != nil {
		c.flag, c.mask, c.highest = wordOf(test)
		c.highest--
	}
	return c
}

// course is a loop or a branch as one graph.
type course struct {
	graph
	states []driver.Memory
}

// Branch launches the graph.
func (c *course) Branch() error {
	if err := c.device.enter(cudaSide); err != nil {
		return err
	}
	return c.launch(1)
}

// Loop launches the graph and waits for it.
func (c *course) Loop(ctx context.Context, made, most int) (passes int, paused bool, err error) {
	box := c.device.steering.mailbox()
	box.made, box.most = uint64(made), uint64(most)
	halted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		box.halt.Store(1)
		close(halted)
	})
	if err = c.Branch(); err == nil {
		err = c.device.Finish()
	}
	if !stop() {
		<-halted
		box.halt.Store(0)
	}
	return int(box.passes), box.paused != 0, err
}

// Release frees the graph and the loops' states.
func (c *course) Release() {
	c.release()
	for _, state := range c.states {
		state.Release()
	}
}
