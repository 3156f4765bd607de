package compute

import (
	"kiln/internal/driver"
	"kiln/lws"
)

// SizeRequest describes the call to package lws.
func (c *Call) SizeRequest() lws.Request {
	k, info, key := c.Kernel, c.Kernel.device.info, c.sizeKey()
	return lws.Request{
		Device: lws.Device{
			GPU: info.Type != "cpu", ComputeUnits: info.ComputeUnits, MaxGroup: info.MaxWorkGroupSize,
			MaxItems: info.MaxWorkItemSizes,
		},
		Kernel: lws.Kernel{
			MaxGroup: k.Info.MaxWorkGroupSize, PreferredMultiple: k.Info.PreferredMultiple, Required: k.Info.RequiredSize,
			MostItems: key.localElements, SeesGroups: k.SeesGroups(),
			Splittable: k.program.unit.Splittable(k.Name) && k.device.coordinatesFit(c.Range.ends()),
			Accesses:   k.accesses(),
		},
		Range:   c.Range.Range,
		AnySize: c.Range.AnyLocal,
		Tuned:   func() ([3]int, bool) { return k.device.session.Tuned.Lookup(c.TuningKey()) },
		Suggest: c.suggest,
	}
}

// accesses describes the kernel's use of memory, where the back end can tell.
func (k *Kernel) accesses() (accesses []lws.Access) {
	if analysis := k.Info.Analysis; analysis != nil {
		for _, access := range analysis.Accesses {
			accesses = append(accesses, lws.Access(access))
		}
	}
	return accesses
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
