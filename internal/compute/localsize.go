package compute

import (
	"fmt"

	"kiln/internal/driver"
	"kiln/internal/stride"
	"kiln/lws"
)

// maxCachedSizes bounds the choices that one kernel remembers.
const maxCachedSizes = 4096

// sizeKey is all that a launch's local size depends on.
type sizeKey struct {
	Range
	localBytes, localElements int
}

// sizeCache remembers validated choices, so that a repeated launch checks and asks nothing.
type sizeCache struct {
	lastKey sizeKey
	last    *lws.Choice
	all     map[sizeKey]*lws.Choice
	// tunings is the store's count of changes when these choices were made.
	tunings uint64

	compiled map[[3]int]bool // see lws.Request
	accesses []lws.Access
	scanned  bool
}

// KeepLocalSize makes the call use a recorded launch's local size for as long as it has the same range and local memory.
func (c *Call) KeepLocalSize(recorded *Op) { c.frozen = recorded }

// Choose validates the call's range and returns the local size that a launch would use.
func (c *Call) Choose() (*lws.Choice, error) {
	key, cache := c.sizeKey(), &c.Kernel.sizes
	if c.frozen != nil && key == c.frozen.Call.sizeKey() {
		return &c.frozen.Choice, nil
	}
	if tunings := c.Kernel.device.session.Tuned.Changes(); tunings != cache.tunings {
		cache.last, cache.all, cache.tunings = nil, nil, tunings
	}
	if cache.last != nil && key == cache.lastKey {
		return cache.last, nil
	}
	choice := cache.all[key]
	if choice == nil {
		resolved, err := c.resolve(key)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Kernel.Name, err)
		}
		if cache.all == nil || len(cache.all) == maxCachedSizes {
			cache.all = map[sizeKey]*lws.Choice{}
		}
		choice = &resolved
		cache.all[key] = choice
	}
	cache.lastKey, cache.last = key, choice
	return choice, nil
}

func (c *Call) sizeKey() sizeKey {
	key := sizeKey{Range: c.Range}
	for i := range c.bound {
		if elements := c.bound[i].localElements; elements > 0 {
			key.localBytes += c.args[i].Size
			if key.localElements == 0 || elements < key.localElements {
				key.localElements = elements
			}
		}
	}
	return key
}

func (c *Call) resolve(key sizeKey) (lws.Choice, error) {
	k, r := c.Kernel, &c.Range
	if err := r.check(); err != nil {
		return lws.Choice{}, err
	}
	if err := k.checkCoordinates(r); err != nil {
		return lws.Choice{}, err
	}
	if needed, limit := k.Info.LocalMemory+key.localBytes, k.device.info.LocalMemory; needed > limit {
		return lws.Choice{}, fmt.Errorf("the launch needs %d bytes of local memory, but %s has %d", needed, k.device.info.Name, limit)
	}
	choice := lws.Choice{Local: r.Local, Source: lws.Explicit}
	var err error
	switch {
	case r.Local != [3]int{}:
		err = k.checkLocal(r, r.Local, "local size")
	case k.Info.RequiredSize != [3]int{}:
		// Even under DriverLocal: a driver has no other choice, and older ones refuse to make it.
		choice = lws.Choice{Local: k.Info.RequiredSize, Source: lws.Required}
		err = k.checkLocal(r, choice.Local, "the required local size")
	case r.DriverLocal:
	case r.Empty():
		choice = lws.Choice{Local: [3]int{1, 1, 1}, Source: lws.Heuristic}
	default:
		request := c.SizeRequest()
		request.Compiled = k.sizes.compiled
		choice = lws.Resolve(request)
		k.noteCompiled(choice)
	}
	if r.DriverLocal {
		choice.Source = lws.Driver
	}
	if choice.Parts == nil && !r.Empty() {
		choice.Parts = []lws.Part{{Global: r.Global, Local: choice.Local, Offset: r.Offset}}
	}
	if err != nil {
		return choice, err
	}
	return choice, checkGroupCount(choice.Parts)
}

// noteCompiled counts the sizes for which PoCL builds the kernel anew.
func (k *Kernel) noteCompiled(choice lws.Choice) {
	if k.device.info.Platform != "Portable Computing Language" {
		return
	}
	if k.sizes.compiled == nil {
		k.sizes.compiled = map[[3]int]bool{}
	}
	for _, part := range choice.Parts {
		k.sizes.compiled[part.Local] = true
	}
}

func checkGroupCount(parts []lws.Part) error {
	for _, part := range parts {
		for i, local := range part.Local {
			if local > 0 && part.Global[i]/local > MaxGroups {
				return fmt.Errorf("global size %d in groups of %d makes more than the limit of %d groups along a dimension", part.Global[i], local, MaxGroups)
			}
		}
	}
	return nil
}

// SizeRequest describes the call to package lws.
func (c *Call) SizeRequest() lws.Request {
	k, info, key := c.Kernel, c.Kernel.device.info, c.sizeKey()
	return lws.Request{
		Device: lws.Device{
			GPU: info.Type != "cpu", ComputeUnits: info.ComputeUnits, MaxGroup: info.MaxWorkGroupSize,
			MaxItems: info.MaxWorkItemSizes, LocalMemory: info.LocalMemory,
		},
		Kernel: lws.Kernel{
			MaxGroup: k.Info.MaxWorkGroupSize, PreferredMultiple: k.Info.PreferredMultiple, Required: k.Info.RequiredSize,
			LocalMemory: k.Info.LocalMemory + key.localBytes, LocalElements: key.localElements,
			Splittable: k.program.unit.Splittable(k.Name) && k.device.coordinatesFit(c.Range.ends()),
			Accesses:   k.accesses(),
		},
		Range:   c.Range.Range,
		Tuned:   func() ([3]int, bool) { return k.device.session.Tuned.Lookup(c.TuningKey()) },
		Suggest: c.suggest,
	}
}

// accesses describes the kernel's use of memory, on back ends that have its PTX.
func (k *Kernel) accesses() []lws.Access {
	if backend, ok := k.driver.(interface{ Assembly() string }); ok && !k.sizes.scanned {
		k.sizes.accesses, k.sizes.scanned = stride.Scan(backend.Assembly(), k.Name), true
	}
	return k.sizes.accesses
}

// SeesGroups reports whether the kernel's results may depend on its local size.
func (k *Kernel) SeesGroups() bool { return k.program.unit.SeesGroups(k.Name) }

// HasSideEffects reports whether the kernel may print, or use variables that outlive a launch.
func (k *Kernel) HasSideEffects() bool {
	return k.Info.SideEffects && k.program.unit.SideEffects(k.Name)
}

// EncodeWith is Encode with a local size that lws has found valid for the call.
func (c *Call) EncodeWith(choice lws.Choice) (*Op, error) {
	if err := checkGroupCount(choice.Parts); err != nil {
		return nil, err
	}
	trial := c.Clone()
	trial.KeepLocalSize(&Op{Call: c, Choice: choice})
	return trial.Encode()
}

// TuningKey says under what a tuned size for the call is stored.
func (c *Call) TuningKey() lws.Key {
	k, info := c.Kernel, c.Kernel.device.info
	return lws.Key{
		Device: info.Name, Driver: info.DriverVersion, Backend: info.Backend,
		Program: k.program.unit.Hash(), Kernel: k.Name, Range: c.Range.Range,
	}
}

func (c *Call) suggest() ([3]int, bool) {
	var launch driver.Command
	c.setLaunch(&launch, &lws.Part{Global: c.Range.Global, Offset: c.Range.Offset}, c.args)
	if c.misaligned() {
		// The launch will use aligned copies of these views.
		launch = launch.Clone()
		for i := range launch.Args {
			launch.Args[i].Offset = 0
		}
	}
	return c.Kernel.driver.Suggest(&launch)
}
