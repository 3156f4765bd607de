package opencl

// #include "cl.h"
import "C"

import (
	"cmp"
	"slices"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// mostPrints is how many calls of printf NVIDIA's OpenCL is sure to keep between two waits. It drops others in silence.
const mostPrints = 2000

// printCounter is an NVIDIA program built again, so that it counts its calls of printf, and prints vectors rightly.
type printCounter struct {
	program *Program
	take    driver.Task // which moves the count into its one argument
}

// launchable returns the build from which kernel objects are made. All come from one, since they may share variables.
func (p *Program) launchable() (_ handle, err error) {
	prints := func(k driver.Kernel) bool { return k.Info().Prints() }
	if p.counter == nil && slices.ContainsFunc(p.kernels, prints) {
		if p.counter, err = p.newPrintCounter(); err != nil {
			return 0, err
		}
	}
	if p.counter != nil {
		return p.counter.program.handle, nil
	}
	return p.handle, nil
}

func (p *Program) newPrintCounter() (*printCounter, error) {
	text, err := p.DeviceBinary()
	if err != nil {
		return nil, err
	}
	counting, err := p.device.buildBinary([]byte(ptx.CountPrintingInModule(ptx.PrintLanes(string(text)), mostPrints)), p.options)
	if err != nil {
		return nil, err
	}
	count, err := p.device.Alloc(8)
	if err != nil {
		counting.Release()
		return nil, err
	}
	take := &kernel{program: counting, symbol: ptx.TakePrintCount,
		info: driver.KernelInfo{Name: ptx.TakePrintCount, Params: []driver.Param{{Class: driver.GlobalPointer}}}}
	return &printCounter{counting, driver.Task{
		Kind: driver.Launch, Kernel: take, Args: []driver.Arg{{Region: driver.Region{Memory: count, Size: 8}}},
		Dims: 1, Global: [3]int{1, 1, 1}, Local: [3]int{1, 1, 1},
	}}, nil
}

// settle follows a launch that may have printed. It waits, which empties the driver's buffer, and notes what did not fit.
func (c *printCounter) settle(d *Device) error {
	if err := d.submit(&c.take); err != nil {
		return err
	}
	var calls int64
	count := c.take.Args[0].Memory.(*memory)
	err := d.cl.enqueueReadBuffer.call(d.queue, count.handle, C.CL_TRUE, 0, unsafe.Sizeof(calls), uintptr(unsafe.Pointer(&calls)), 0, 0, 0)
	d.lostPrints.Add(max(calls-mostPrints, 0))
	return waitError(cmp.Or(err, d.cl.finish.call(d.queue)))
}

func (c *printCounter) release() {
	c.program.Release()
	c.take.Args[0].Memory.Release()
}

// printLoss reports, once, the output that was left out.
func (d *Device) printLoss() error {
	if d.lostPrints.Load() == 0 {
		return nil
	}
	return ptx.LostPrints(d.lostPrints.Swap(0), mostPrints)
}
