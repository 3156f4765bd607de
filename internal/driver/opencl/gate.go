package opencl

// #include "cl.h"
import "C"

import (
	"sync"
	"time"
	"unsafe"
)

const (
	// burst commands within burstTime show that they are coming about as fast as they can.
	burst     = 16
	burstTime = burst * 8 * time.Microsecond
	// maxHold is how long commands wait at the gate when nothing else opens it.
	maxHold = time.Millisecond
)

// gate holds back a CPU device's queue while commands pour in. A driver that runs short
// commands as they arrive spends half its time waking threads and contending for locks.
type gate struct {
	device *Device

	submitted  int
	burstStart time.Time

	mutex sync.Mutex // the timer and waits open the gate from other goroutines
	event handle     // 0 while open
	timer *time.Timer
}

// noteSubmit shuts the gate during a burst of immediate commands.
func (g *gate) noteSubmit() {
	if g.submitted++; g.submitted%burst != 0 {
		return
	}
	now := time.Now()
	if now.Sub(g.burstStart) < burstTime && g.shut() {
		if g.timer == nil {
			g.timer = time.AfterFunc(maxHold, g.open)
		} else {
			g.timer.Reset(maxHold)
		}
	}
	g.burstStart = now
}

// shut reports whether the gate was open. If it cannot be shut, commands merely start sooner.
func (g *gate) shut() bool {
	d := g.device
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !d.hostMemory || g.event != 0 {
		return false
	}
	event, err := d.cl.createUserEvent.create(d.context)
	if err != nil {
		return false
	}
	g.event = event
	d.cl.enqueueMarkerWithWaitList.raw(d.queue, 1, uintptr(unsafe.Pointer(&event)), 0)
	return true
}

func (g *gate) open() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if cl := g.device.cl; g.event != 0 {
		cl.setUserEventStatus.raw(g.event, C.CL_COMPLETE) // fails only for an invalid event
		cl.releaseEvent.release(g.event)
		g.event = 0
	}
}
