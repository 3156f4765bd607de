package bindings

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/dop251/goja"

	"kiln/cmdbuf"
	"kiln/internal/compute"
	"kiln/internal/devices"
	"kiln/internal/driver"
)

// device is a script's device, which is opened at first use.
type device struct {
	selector string
	open     *compute.Device
	identity string
	object   *goja.Object
	info     goja.Value
}

// usageError is a mistake in the flags or the environment.
type usageError struct{ error }

func (usageError) ExitCode() int { return 2 }

// Device returns the default device, opening it if need be.
func (h *Host) Device() (*compute.Device, error) { return h.connect(h.gpu) }

// SelectDevice makes another device the default. What was made on the old one stays there.
func (h *Host) SelectDevice(selector string) error {
	d, err := h.open(selector)
	if err == nil {
		h.setDefault(d)
	}
	return err
}

func (h *Host) setDefault(d *device) {
	h.gpu = d
	_ = h.rt.GlobalObject().DefineDataProperty("gpu", d.object, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE) // unless a script froze it
}

func (h *Host) newDevice(selector string) *device {
	d := &device{selector: selector}
	d.object = h.wrap(lazily(&h.classes.device, h.deviceClass), d)
	return d
}

// open returns the script's one object for the device that selector names.
func (h *Host) open(selector string) (*device, error) {
	d := h.newDevice(selector)
	if _, err := h.connect(d); err != nil {
		return nil, err
	}
	if h.gpu.open == nil {
		// The default may be this very device. If it cannot be found, its own first use will say so.
		if found, err := devices.Find(h.gpu.selector, h.config.CacheDir); err == nil && found.ID == d.identity {
			h.gpu.open, h.gpu.identity = d.open, d.identity
			h.opened[slices.IndexFunc(h.opened, func(other *device) bool { return other.open == d.open })] = h.gpu
		}
	}
	return h.deviceOf(d.open), nil
}

// deviceOf returns the script's device for an open one.
func (h *Host) deviceOf(open *compute.Device) *device {
	if h.gpu.open == open {
		return h.gpu
	}
	for _, d := range h.opened {
		if d.open == open {
			return d
		}
	}
	return nil
}

func (h *Host) connect(d *device) (*compute.Device, error) {
	if d.open != nil {
		return d.open, nil
	}
	if _, err := h.preferredMode(); err != nil {
		return nil, err
	}
	found, err := devices.Find(d.selector, h.config.CacheDir)
	if err != nil {
		return nil, err
	}
	d.identity = found.ID
	for _, other := range h.opened {
		if other.identity == d.identity {
			d.open = other.open
			return d.open, nil
		}
	}
	backend, err := found.Open()
	if err != nil {
		return nil, &devices.UnavailableError{Reason: fmt.Sprintf("cannot open %s: %v", found.Info.Name, err)}
	}
	d.open = compute.NewDevice(h.session, backend)
	h.opened = append(h.opened, d)
	return d.open, nil
}

// preferredMode is the replay mode that the VM was configured with, if any.
func (h *Host) preferredMode() (driver.Mode, error) {
	if h.config.Replay == "" {
		return "", nil
	}
	mode, err := cmdbuf.ParseMode(h.config.Replay)
	if err != nil {
		return "", usageError{err}
	}
	return mode, nil
}

// use opens the device for a binding.
func (h *Host) use(d *device) *compute.Device {
	open, err := h.connect(d)
	h.throw(err)
	return open
}

// device reads a device. An absent one is the default.
func (c call) device(what string, v goja.Value) *compute.Device {
	d, ok := as[*device](v)
	if absent(v) {
		d, ok = c.host.gpu, true
	}
	c.expect(ok, what, "a device", v)
	return c.host.use(d)
}

func (h *Host) listDevices(c call) goja.Value {
	listings, err := devices.Listings(h.gpu.selector, h.config.CacheDir)
	c.check(err)
	return h.viaJSON(listings)
}

func (h *Host) openDevice(c call) goja.Value {
	c.atMost(1, "selector")
	selector, v := h.gpu.selector, c.Argument(0)
	if listing := asRecord(v); listing != nil && listing.Get("index") != nil {
		v = listing.Get("index")
	}
	if index, isIndex := toCount(v); isIndex {
		selector = strconv.Itoa(index)
	} else if !goja.IsUndefined(v) {
		c.expect(goja.IsString(v), "the selector", `an index, "gpu", "cpu" or part of a name`, v)
		selector = v.String()
	}
	d, err := h.open(selector)
	c.check(err)
	return d.object
}

func (h *Host) deviceClass() *class {
	methods := map[string]func(*device, call) goja.Value{}
	for name, method := range map[string]func(*compute.Device, call) goja.Value{
		"compile": h.compile, "load": h.load, "buffer": h.newBuffer, "from": h.bufferFrom, "local": h.newLocal,
		"struct": h.newStructType, "image": h.newImage, "sampler": h.newSampler, "record": h.record,
		"sync": h.sync, "time": h.time, "memory": h.memoryStats, "subgroupSize": h.subgroupSize,
	} {
		methods[name] = func(d *device, c call) goja.Value { return method(h.use(d), c) }
	}
	return newClass(h, classSpec[*device]{
		name: "Device", methods: methods, describe: h.describeDevice,
		properties: []property[*device]{{"info", func(d *device) any {
			if d.info == nil {
				d.info = h.viaJSON(devices.Describe(h.use(d).Info()))
			}
			return d.info
		}}},
	})
}

func (h *Host) sync(d *compute.Device, _ call) goja.Value {
	h.throw(d.Sync())
	return goja.Undefined()
}

func (h *Host) time(d *compute.Device, c call) goja.Value {
	c.atMost(1, "fn")
	elapsed, err := d.Time(c.issuer(c.Argument(0)))
	c.check(err)
	return h.rt.ToValue(float64(elapsed) / float64(time.Millisecond))
}

func (h *Host) memoryStats(d *compute.Device, _ call) goja.Value {
	stats := d.Heap.Stats()
	return h.toValue(record{"inUse", stats.InUse, "pooled", stats.Pooled, "total", stats.Total})
}
