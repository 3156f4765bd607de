// Package compute holds buffers, programs and kernels. It validates every call
// and encodes it into commands, which a queue submits or a recording keeps.
//
// A session and all that belongs to it is used by one goroutine at a time.
package compute

import (
	"context"
	"errors"
	"strings"
	"time"

	"kiln/internal/cache"
	"kiln/internal/driver"
	"kiln/internal/trace"
	"kiln/lws"
)

// Session is what the devices of one VM share. Its zero value stores and traces nothing.
type Session struct {
	Cache *cache.Cache
	Tuned *lws.Store
	Trace *trace.Recorder
	// Context ends waits. A wait that it ends also drops the replays not yet queued.
	Context context.Context
	// Launched is set once a kernel has been issued, other than the probe that a build may run.
	Launched bool

	capture *capture
}

// Device is an open device.
type Device struct {
	session *Session
	driver  driver.Device
	info    *driver.Info
	queue   queue
	heap    heap

	samplers     map[SamplerOptions]*Sampler
	imageLayouts map[driver.Memory]driver.ImageLayout
}

// NewDevice takes ownership of an open back end.
func NewDevice(session *Session, backend driver.Device) *Device {
	if session.Context == nil {
		session.Context = context.Background()
	}
	if session.Tuned == nil {
		session.Tuned = lws.OpenStore("")
	}
	d := &Device{session: session, driver: backend, info: backend.Info(), samplers: map[SamplerOptions]*Sampler{}}
	d.queue = queue{session: session, driver: backend, crashed: backend.Crashed(), epoch: 1}
	d.heap, d.imageLayouts = newHeap(d.info), map[driver.Memory]driver.ImageLayout{}
	return d
}

// Info describes the device.
func (d *Device) Info() *driver.Info { return d.info }

func (d *Device) isNVIDIA() bool { return strings.Contains(d.info.Vendor, "NVIDIA") }

// Session returns the session that opened the device.
func (d *Device) Session() *Session { return d.session }

// Sync waits for all work issued so far.
func (d *Device) Sync() error {
	if err := d.mayWait("sync()"); err != nil {
		return err
	}
	return d.finish()
}

// finish waits for all work, and then frees what only that work still needed.
func (d *Device) finish() error {
	if err := d.queue.finish(); err != nil {
		return err
	}
	d.heap.releaseRetired()
	return nil
}

// Close drops the replays not yet queued, waits for the rest and frees everything.
// After a fault, or if the session's context ends first, the driver's objects are abandoned.
func (d *Device) Close() {
	d.queue.feeder.abandon()
	if d.finish() == nil {
		d.heap.dropAll()
		d.heap.releaseRetired()
		for _, sampler := range d.samplers {
			sampler.driver.Release()
		}
		d.driver.Close()
	}
	d.queue.broken = errors.New("the device is closed")
}

// traced runs issue and puts its device time on the timeline.
func (d *Device) traced(category, name string, args trace.Args, issue func() error) error {
	elapsed, err := d.queue.time(issue)
	if err == nil {
		d.session.Trace.Span(d.info.Name, category, name, time.Now().Add(-elapsed), elapsed, args)
	}
	return err
}

// transfer moves bytes between host and device, in queue order.
func (d *Device) transfer(name string, bytes int, steps ...func() error) error {
	if d.session.Trace == nil {
		return d.queue.call(steps...)
	}
	return d.traced("transfer", name, trace.Args{"bytes": bytes}, func() error { return d.queue.call(steps...) })
}

func (d *Device) write(to driver.Region, data []byte) error {
	return d.transfer("write", len(data), func() error { return d.driver.Write(to, data) })
}

func (d *Device) read(from driver.Region, into []byte) error {
	steps := []func() error{d.queue.drain, func() error { return d.driver.Read(from, into) }}
	// Waiting as a step of its own keeps an interrupted read from filling the array later.
	if d.session.Context.Done() == nil {
		steps = steps[1:]
	}
	if err := d.transfer("read", len(into), steps...); err != nil {
		return err
	}
	d.queue.nowIdle()
	d.heap.releaseRetired()
	return nil
}
