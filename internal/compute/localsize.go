package compute

import (
	"cmp"
	"fmt"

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
}

// KeepLocalSize makes the call use a recorded launch's local size for as long as it has the same range and local memory.
func (c *Call) KeepLocalSize(recorded *Command) { c.frozen = recorded }

// Choose validates the call's range and returns the local size that a launch would use.
func (c *Call) Choose() (*lws.Choice, error) {
	key, cache := c.sizeKey(), &c.Kernel.sizes
	if c.frozen != nil && key == c.frozen.Call.sizeKey() {
		return &c.frozen.Choice, nil
	}
	if tunings := c.Kernel.device.Session.Tuned.Changes(); tunings != cache.tunings {
		cache.last, cache.all, cache.tunings = nil, nil, tunings
	}
	if cache.last != nil && key == cache.lastKey {
		return cache.last, nil
	}
	choice := cache.all[key]
	if choice == nil {
		var resolved lws.Choice
		if err := c.Kernel.device.Queue.Alongside(func() (err error) { resolved, err = c.resolve(key); return err }); err != nil {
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
	if err := cmp.Or(r.check(), k.checkShared(r)); err != nil {
		return lws.Choice{}, err
	}
	if needed, limit := k.Info.LocalMemory+key.localBytes, k.localLimit(); needed > limit {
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
		if err := c.checkChoosable(); err != nil {
			return choice, err
		}
		request := c.SizeRequest()
		request.Compiled = k.sizes.compiled
		if choice = lws.Resolve(request); choice.Split() && c.checkParts(choice.Parts) != nil {
			request.Kernel.Splittable = false // a remainder's offset is past the back end's limit
			choice = lws.Resolve(request)
		}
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
	k.noteCompiled(choice)
	return choice, c.checkParts(choice.Parts)
}

// noteCompiled counts the sizes for which the driver builds the kernel anew.
func (k *Kernel) noteCompiled(choice lws.Choice) {
	if !k.device.info.CompilesEachLocalSize {
		return
	}
	if k.sizes.compiled == nil {
		k.sizes.compiled = map[[3]int]bool{}
	}
	for _, part := range choice.Parts {
		if !k.sizes.compiled[part.Local] {
			k.sizes.compiled[part.Local] = true
			k.device.Optimizer.Compiling()
		}
	}
}
