package cuda

// #include "glue.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"kiln/internal/driver"
)

// clock adds up laps. A lap runs from the first work on a side until the sides change or Time ends,
// so the wait between the sides is not counted, and the idle side is not disturbed.
type clock struct {
	depth      int // of calls to Time
	total      time.Duration
	stop       func() (time.Duration, error) // of the lap that is running
	start, end C.CUevent
}

// Time returns how long the GPU took over the work that submit queued.
func (d *device) Time(submit func() error) (time.Duration, error) {
	if err := d.stopLap(); err != nil {
		return 0, err
	}
	before := d.clock.total
	err := func() (err error) {
		d.clock.depth++
		defer func() { // also when submit panics
			d.clock.depth--
			err = cmp.Or(d.stopLap(), err)
		}()
		return submit()
	}()
	return d.clock.total - before, cmp.Or(err, d.Finish())
}

func (d *device) stopLap() error {
	c := &d.clock
	if c.stop == nil {
		return nil
	}
	elapsed, err := c.stop()
	c.stop, c.total = nil, c.total+elapsed
	return err
}

func (d *device) startLap() (err error) {
	c := &d.clock
	if d.side() == openCLSide {
		if err = d.delayOpenCL(); err == nil {
			c.stop = d.startOpenCLLap()
		}
		return err
	}
	for _, event := range []*C.CUevent{&c.start, &c.end} {
		if *event == nil {
			if *event, err = d.newEvent(C.CU_EVENT_DEFAULT); err != nil {
				return err
			}
		}
	}
	if err := d.gate.shut(d); err != nil {
		return err
	}
	c.stop = d.stopCUDALap
	return d.record(c.start)
}

func (d *device) stopCUDALap() (time.Duration, error) {
	c := &d.clock
	if err := cmp.Or(d.record(c.end), d.wait(c.end)); err != nil {
		return 0, err
	}
	var milliseconds C.float
	status := C.kiln_cuEventElapsedTime(d.context, &milliseconds, c.start, c.end)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), check("reading the GPU's clock", status)
}

// delayOpenCL stands in for a gate on the OpenCL side: it gives the host a head start of some 100 µs.
func (d *device) delayOpenCL() error {
	const cycles = 200_000
	k, err := d.builtins.delay.twin()
	if err != nil {
		return err
	}
	one := [3]int{1, 1, 1}
	args := []driver.Arg{{Value: binary.LittleEndian.AppendUint32(nil, cycles)}}
	return d.opencl.Submit(&driver.Task{Kernel: k, Args: args, Dims: 1, Global: one, Local: one})
}

// startOpenCLLap holds a call to the OpenCL side's Time open on another goroutine.
func (d *device) startOpenCLLap() (stop func() (time.Duration, error)) {
	started, stopped, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var elapsed time.Duration
	var err error
	go func() {
		defer close(done)
		elapsed, err = d.opencl.Time(func() error {
			close(started)
			<-stopped
			return nil
		})
	}()
	select {
	case <-started:
	case <-done:
	}
	return func() (time.Duration, error) {
		close(stopped)
		<-done
		return elapsed, err
	}
}

func (c *clock) close(d *device) {
	for _, event := range []C.CUevent{c.start, c.end} {
		if event != nil {
			C.kiln_cuEventDestroy_v2(d.context, event)
		}
	}
}

// maxHold bounds how long a gate stays shut, so that no driver call that waits for the stream can hang on it.
const maxHold = 2 * time.Millisecond

// gate holds the stream while a lap's work is queued, so that the time is the GPU's and not the host's.
// The stream waits until a word of host memory reaches the ticket.
type gate struct {
	mutex  sync.Mutex
	word   pinned
	ticket uint32
	timer  *time.Timer // while shut
}

func (g *gate) shut(d *device) (err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.word.data == nil {
		if g.word, err = d.pin(int(unsafe.Sizeof(g.ticket))); err != nil {
			return err
		}
		clear(g.word.data)
	}
	g.ticket++
	g.timer = time.AfterFunc(maxHold, g.open)
	// A GPU that refuses this is timed without a gate.
	C.kiln_cuStreamWaitValue32_v2(d.context, d.stream, C.CUdeviceptr(g.word.address), C.uint32_t(g.ticket), C.CU_STREAM_WAIT_VALUE_GEQ)
	return nil
}

func (g *gate) open() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.timer != nil {
		atomic.StoreUint32((*uint32)(unsafe.Pointer(&g.word.data[0])), g.ticket)
		g.timer.Stop()
		g.timer = nil
	}
}

func (g *gate) close(d *device) {
	g.open()
	g.word.free(d)
}
