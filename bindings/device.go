package bindings

import (
	"strconv"
	"time"

	"github.com/dop251/goja"

	"kiln/internal/compute"
	"kiln/internal/devices"
	"kiln/internal/tune"
	"kiln/internal/workspace"
)

// deviceAPI is what scripts reach through a device: its buffers, images, programs, kernels and recordings.
type deviceAPI struct {
	*engine
	Config
	classes classes
	objects map[*workspace.Slot]*goja.Object
	// readings holds the reads whose promises have not settled, oldest first.
	readings []*reading
}

// classes are made at first use, which keeps them out of start-up.
type classes struct {
	device, buffer, image, sampler, local, structType, structValue, program, kernel, commandBuffer, command *class
}

// device is a script's device.
type device struct {
	*workspace.Slot
	info goja.Value // made at first use
}

func newDeviceAPI(e *engine, kiln *goja.Object, config Config) *deviceAPI {
	api := &deviceAPI{engine: e, Config: config, objects: map[*workspace.Slot]*goja.Object{}}
	api.Workspace.OnSelect = api.setDefault
	api.setDefault(api.Workspace.Default())
	api.define(kiln, functions{"devices": api.listDevices, "open": api.openDevice})
	return api
}

func (api *deviceAPI) setDefault(slot *workspace.Slot) {
	_ = api.rt.GlobalObject().DefineDataProperty("gpu", api.wrapDevice(slot), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_TRUE) // unless a script froze it
}

// wrapDevice returns the script's one object for a device.
func (api *deviceAPI) wrapDevice(slot *workspace.Slot) *goja.Object {
	if api.objects[slot] == nil {
		api.objects[slot] = api.wrap(lazily(&api.classes.device, api.deviceClass), &device{Slot: slot})
	}
	return api.objects[slot]
}

// use opens a device for a binding.
func (api *deviceAPI) use(slot *workspace.Slot) *compute.Device {
	open, err := slot.Device()
	api.throw(err)
	return open
}

// deviceOrDefault reads the option device.
func (api *deviceAPI) deviceOrDefault(c call, given options) *compute.Device {
	if given["device"] == nil {
		return api.use(api.Workspace.Default())
	}
	d, ok := as[*device](given["device"])
	c.expect(ok, "device", "a device, from kiln.open()", given["device"])
	return api.use(d.Slot)
}

func (api *deviceAPI) listDevices(c call) goja.Value {
	listings, err := api.Workspace.Listings()
	c.check(err)
	return api.viaJSON(listings)
}

func (api *deviceAPI) openDevice(c call) goja.Value {
	c.atMost(1, "selector")
	selector, v := api.Workspace.Default().Selector(), c.Argument(0)
	if listing := asRecord(v); listing != nil && listing.Get("index") != nil {
		v = listing.Get("index")
	}
	if index, isIndex := toCount(v); isIndex {
		selector = strconv.Itoa(index)
	} else if !goja.IsUndefined(v) {
		c.expect(goja.IsString(v), "the selector", `an index, "gpu", "cpu" or part of a name`, v)
		selector = v.String()
	}
	slot, err := api.Workspace.Open(selector)
	c.check(err)
	return api.wrapDevice(slot)
}

func (api *deviceAPI) deviceClass() *class {
	methods := map[string]func(*device, call) goja.Value{}
	for name, method := range map[string]func(*compute.Device, call) goja.Value{
		"compile": api.compile, "load": api.load, "buffer": api.newBuffer, "from": api.bufferFrom, "local": api.newLocal,
		"struct": api.newStructType, "image": api.newImage, "sampler": api.newSampler, "record": api.record,
		"while": api.while, "repeat": api.repeat, "if": api.branch,
		"sync": api.sync, "time": api.time, "memory": api.memoryStats, "subgroupSize": api.subgroupSize,
	} {
		methods[name] = func(d *device, c call) goja.Value { return method(api.use(d.Slot), c) }
	}
	return newClass(api.engine, classSpec[*device]{
		name: "Device", methods: methods, describe: describeDevice,
		properties: []property[*device]{{"info", func(d *device) any {
			if d.info == nil {
				d.info = api.viaJSON(devices.Describe(api.use(d.Slot).Info()))
			}
			return d.info
		}}},
	})
}

func (api *deviceAPI) sync(d *compute.Device, _ call) goja.Value {
	api.throw(d.Sync())
	return goja.Undefined()
}

func (api *deviceAPI) time(d *compute.Device, c call) goja.Value {
	c.atMost(1, "fn")
	elapsed, err := d.Time(c.issuer(c.Argument(0)))
	c.check(err)
	return api.rt.ToValue(float64(elapsed) / float64(time.Millisecond))
}

func (api *deviceAPI) memoryStats(d *compute.Device, _ call) goja.Value {
	stats := d.Heap.Stats()
	return api.toValue(record{"inUse", stats.InUse, "pooled", stats.Pooled, "total", stats.Total})
}

func (api *deviceAPI) subgroupSize(d *compute.Device, c call) goja.Value {
	c.atMost(1, "local?")
	var local [3]int
	if given := c.Argument(0); !absent(given) {
		local, _ = c.sizes("the local size", given, 1)
	}
	size, err := tune.SubgroupSize(d, local)
	c.check(err)
	return api.rt.ToValue(size)
}
