package opencl

// #include "glue.h"
import "C"

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"kiln/internal/clsource"
	"kiln/internal/driver"
	"kiln/internal/platform"
)

// Device is an OpenCL device with a context and an in-order queue of its own.
type Device struct {
	*hardware
	context, queue handle
	cQueue         C.kiln_queue

	// binding keeps Submit apart from Prepare and Suggest. They share these three, and the kernels' objects.
	binding sync.Mutex
	encoder encoder
	views   viewCache
	scratch map[[2]int]driver.Memory // for copyConstants

	// header is read at the first build; see readStandardHeader.
	header func() *clsource.StandardHeader

	far       farKernels
	allocated atomic.Int64 // bytes, on a device without hostMemory

	// newCode is set from a kernel's first use until the next wait, the time
	// in which a driver may start threads or a compiler.
	newCode atomic.Bool
	// lostPrints counts the calls of printf that the next wait must report.
	lostPrints atomic.Int64
}

func (h *hardware) open() (driver.Device, error) {
	loaded.Lock() // drivers set themselves up with their first context, not all of them safely
	defer loaded.Unlock()
	defer platform.RepairHandlers()
	if h.mayCrash() {
		if err := catchCrashes(); err != nil {
			return nil, err
		}
		defer platform.ProtectThreads()
	}

	id, properties := h.id, [3]uintptr{C.CL_CONTEXT_PLATFORM, h.platform, 0}
	context, err := h.cl.createContext.create(uintptr(unsafe.Pointer(&properties)), 1, uintptr(unsafe.Pointer(&id)), 0, 0)
	if err != nil {
		return nil, err
	}
	queue, err := h.cl.createCommandQueue.create(context, id, uintptr(h.queueFlags()))
	if err != nil {
		h.cl.releaseContext.release(context)
		return nil, err
	}
	d := &Device{hardware: h, context: context, queue: queue, scratch: map[[2]int]driver.Memory{}}
	d.header = sync.OnceValue(d.readStandardHeader)
	d.cQueue = C.kiln_make_queue(C.kiln_handle(h.platform), C.kiln_handle(queue), C.bool(h.isOclgrind()))
	if h.native != nil {
		d.cQueue.enqueue_command_buffer = C.uintptr_t(h.native.enqueue.address)
	}
	return d, nil
}

func (h *hardware) queueFlags() int {
	if h.isCPU() {
		return 0
	}
	return C.CL_QUEUE_PROFILING_ENABLE
}

// Info describes the device.
func (d *Device) Info() *driver.Info { return &d.info }

// Close releases the queue and the context.
func (d *Device) Close() {
	for _, scratch := range d.scratch {
		scratch.Release()
	}
	d.far.release()
	d.cl.releaseCommandQueue.release(d.queue)
	d.cl.releaseContext.release(d.context)
}

// Finish waits for all work and flushes what kernels printed.
func (d *Device) Finish() error {
	return d.finished(d.cl.finish.call(d.queue))
}

// finished follows a wait for all work. A fence reports no lost output, since that would cancel the work behind it.
func (d *Device) finished(err error) error {
	if err := d.waited(err); err != nil {
		return err
	}
	return d.printLoss()
}

// waited does what is due after any wait.
func (d *Device) waited(err error) error {
	platform.FlushStdout()
	if d.newCode.Load() && d.newCode.Swap(false) && d.mayCrash() {
		platform.RepairHandlers()
		platform.ProtectThreads()
	}
	return waitError(err)
}

// marker is an event that completes with the work queued before it.
type marker struct {
	device *Device
	event  handle
}

func (d *Device) mark() (*marker, error) {
	m := &marker{device: d}
	return m, waitError(d.cl.enqueueMarkerWithWaitList.call(d.queue, 0, 0, uintptr(unsafe.Pointer(&m.event))))
}

func (m *marker) release() { m.device.cl.releaseEvent.release(m.event) }

// Wait returns when the work before the marker is done.
func (m *marker) Wait() error {
	defer m.release()
	return m.device.waited(m.device.cl.waitForEvents.call(1, uintptr(unsafe.Pointer(&m.event))))
}

// wholeQueue is the fence of Oclgrind, which runs work only inside a wait or a flush.
type wholeQueue struct{ device *Device }

func (w wholeQueue) Wait() error { return w.device.Finish() }

// Fence marks the work queued so far and starts it.
func (d *Device) Fence() (driver.Fence, error) {
	if d.isOclgrind() {
		return wholeQueue{d}, nil
	}
	m, err := d.mark()
	if err != nil {
		return nil, err
	}
	if err := d.cl.flush.call(d.queue); err != nil {
		m.release()
		return nil, waitError(err)
	}
	return m, nil
}

// Time returns how long the device took over the work that submit queued.
// A CPU's time is the host's, which spares its queue the cost of profiling.
func (d *Device) Time(submit func() error) (time.Duration, error) {
	if !d.isCPU() {
		return d.timeOnDevice(submit)
	}
	if err := d.Finish(); err != nil {
		return 0, err
	}
	start := platform.Now()
	if err := submit(); err != nil {
		return 0, err
	}
	err := d.Finish()
	return platform.Since(start), err
}

// timeOnDevice uses markers, since the event of a native replay does not span its tasks.
func (d *Device) timeOnDevice(submit func() error) (time.Duration, error) {
	before, err := d.mark()
	if err != nil {
		return 0, err
	}
	defer before.release()
	if err := submit(); err != nil {
		return 0, err
	}
	after, err := d.mark()
	if err != nil {
		return 0, err
	}
	defer after.release()
	if err := d.Finish(); err != nil {
		return 0, err
	}
	start, end := d.cl.getEventProfilingInfo.about(before.event), d.cl.getEventProfilingInfo.about(after.event)
	elapsed := end.size(C.CL_PROFILING_COMMAND_END) - start.size(C.CL_PROFILING_COMMAND_END)
	return time.Duration(max(elapsed, 0)), errors.Join(start.err, end.err)
}
