package opencl

// #include "cl.h"
import "C"

import (
	"runtime"
	"sync"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/platform"
)

// minCopyShare is the least that is worth another thread.
const minCopyShare = 1 << 20

// Write copies data to the device after all earlier work.
func (d *Device) Write(to driver.Region, data []byte) error {
	m := to.Memory.(*memory)
	if m.host == nil {
		return d.transfer(&d.cl.enqueueWriteBuffer, &d.cl.enqueueWriteImage, to, data)
	}
	return d.copyOnHost(m.host.Data[to.Offset:][:len(data)], data)
}

// Read copies from the device after all earlier work.
func (d *Device) Read(from driver.Region, into []byte) error {
	m := from.Memory.(*memory)
	if m.host == nil {
		return d.transfer(&d.cl.enqueueReadBuffer, &d.cl.enqueueReadImage, from, into)
	}
	return d.copyOnHost(into, m.host.Data[from.Offset:][:len(into)])
}

// transfer makes a blocking read or write, which take the same arguments.
func (d *Device) transfer(ofBuffer, ofImage *function, region driver.Region, data []byte) error {
	m := region.Memory.(*memory)
	if len(data) == 0 {
		return d.Finish()
	}
	if m.isImage() {
		var origin [3]int
		return d.finished(ofImage.call(d.queue, m.handle, C.CL_TRUE, uintptr(unsafe.Pointer(&origin)),
			uintptr(unsafe.Pointer(&m.extent)), 0, 0, uintptr(unsafe.Pointer(&data[0])), 0, 0, 0))
	}
	return d.finished(ofBuffer.call(d.queue, m.handle, C.CL_TRUE, uintptr(region.Offset),
		uintptr(len(data)), uintptr(unsafe.Pointer(&data[0])), 0, 0, 0))
}

func (d *Device) copyOnHost(to, from []byte) error {
	if err := d.Finish(); err != nil {
		return err
	}
	if len(from) < 2*minCopyShare {
		copy(to, from)
		return nil
	}
	share := roundUp(max(minCopyShare, len(from)/runtime.GOMAXPROCS(0)+1), platform.BlockAlignment)
	var copies sync.WaitGroup
	for start := share; start < len(from); start += share {
		copies.Go(func() { copy(to[start:], from[start:min(start+share, len(from))]) })
	}
	copy(to, from[:min(share, len(from))])
	copies.Wait()
	return nil
}

// pendingRead keeps a read's target in place until the driver has filled it.
type pendingRead struct {
	driver.Fence
	target runtime.Pinner
}

// ReadLater queues a read that does not block.
func (d *Device) ReadLater(from driver.Region, into []byte) (driver.Fence, error) {
	r := &pendingRead{}
	r.target.Pin(&into[0])
	err := waitError(d.cl.enqueueReadBuffer.call(d.queue, from.Memory.(*memory).handle, 0, uintptr(from.Offset),
		uintptr(len(into)), uintptr(unsafe.Pointer(&into[0])), 0, 0, 0))
	if err == nil {
		r.Fence, err = d.Fence()
	}
	if err != nil {
		r.target.Unpin()
		return nil, err
	}
	return r, nil
}

// Wait returns when the target is filled.
func (r *pendingRead) Wait() error {
	defer r.target.Unpin()
	return r.Fence.Wait()
}
