package cuda

import (
	"fmt"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// kernel is an entry point. It has a function unless its info has a Fallback.
type kernel struct {
	program    *program
	index      int
	info       driver.KernelInfo
	translated ptx.Kernel
	function   *function
}

// Info describes the kernel.
func (k *kernel) Info() *driver.KernelInfo { return &k.info }

// twin returns the kernel on the OpenCL side, which must be open.
func (k *kernel) twin() (_ driver.Kernel, err error) {
	p := k.program
	if p.OpenCL == nil {
		return nil, fmt.Errorf("launching assembly with no local size is %w", driver.ErrUnsupported)
	}
	p.onDemand.Lock()
	defer p.onDemand.Unlock()
	if p.twin == nil {
		if p.twin, err = p.device.opencl.Load(p.OpenCL); err != nil {
			return nil, err
		}
	}
	return p.twin.Kernels()[k.index], nil
}

// Check refuses a launch that is past NVIDIA's limits, and readies the code that it needs.
func (k *kernel) Check(launch *driver.Task) error {
	if k.program.Native != nil {
		if err := k.checkNative(launch); err != nil {
			return err
		}
	}
	if err := ptx.CheckLaunch(&k.info, launch); err != nil || sideOf(launch, cudaSide) == openCLSide {
		return err
	}
	_, err := k.functionFor(launch)
	return err
}

// functionFor returns code that can run a launch. After Check it only looks that up.
func (k *kernel) functionFor(launch *driver.Task) (f *function, err error) {
	k.program.onDemand.Lock()
	defer k.program.onDemand.Unlock()
	f = k.function
	if threads := launch.Local[0] * launch.Local[1] * launch.Local[2]; threads > f.maxThreads {
		f, err = k.leanFunction(threads)
	}
	shared := launch.Shared // with the most padding, so that it depends only on the sum of the sizes
	for i, param := range k.translated.Params {
		if param.Class == driver.LocalPointer {
			shared += max(param.Align, ptx.MinLocalAlign) + launch.Args[i].Size
		}
	}
	if err == nil && shared > f.maxShared {
		err = f.allowShared(k.program.device, shared)
	}
	return f, err
}

// leanFunction returns the kernel assembled with few enough registers for groups of a size.
func (k *kernel) leanFunction(threads int) (*function, error) {
	p, registers := k.program, registersFor(threads)
	if p.lean[registers] == nil {
		m, err := p.load(jitOptions{MaxRegisters: registers, Level: p.JIT.Level})
		if err != nil {
			return nil, err
		}
		p.lean[registers] = m
	}
	f, err := p.lean[registers].function(k.info.Name)
	if err == nil && threads > f.maxThreads {
		err = fmt.Errorf("a group of %d items is past its limit of %d", threads, f.maxThreads)
	}
	return f, err
}

// registersFor returns how many registers each thread of a group can have.
// A multiprocessor deals whole warps to four register files, and registers in eights.
func registersFor(threads int) int {
	const warpSize, files, registersPerFile = 32, 4, 16384
	return registersPerFile / (warpSize * divideUp(threads, warpSize*files)) &^ 7
}
