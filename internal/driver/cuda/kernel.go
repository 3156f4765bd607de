package cuda

import (
	"fmt"
	"math"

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

// Suggest reports false: NVIDIA's OpenCL has no such query.
func (k *kernel) Suggest(*driver.Command) ([3]int, bool) { return [3]int{}, false }

// twin returns the kernel on the OpenCL side, which must be open.
func (k *kernel) twin() (_ driver.Kernel, err error) {
	p := k.program
	if p.twin == nil {
		if p.twin, err = p.device.opencl.Load(p.OpenCL); err != nil {
			return nil, err
		}
	}
	return p.twin.Kernels()[k.index], nil
}

// checkRange refuses a launch whose ids NVIDIA's compiler would get wrong, on either side.
func (k *kernel) checkRange(launch *driver.Command) error {
	for axis, global := range launch.Global {
		if offset := launch.Offset[axis]; offset > math.MaxInt32 {
			return fmt.Errorf("kernel %s: the global offset %d is past NVIDIA's limit of %d", k.info.Name, offset, math.MaxInt32)
		}
		if global > math.MaxInt32 && k.translated.ReadsGlobalSize[axis] {
			return fmt.Errorf("kernel %s: get_global_size cannot return %d on NVIDIA, whose limit is %d; pass the size as a ulong argument",
				k.info.Name, global, math.MaxInt32)
		}
	}
	return nil
}

// functionFor returns the kernel's code for groups of a size. Where the code as built needs too
// many registers, it is assembled with fewer, so that whatever launches under OpenCL launches here.
func (k *kernel) functionFor(threads int) (*function, error) {
	if threads <= k.function.maxThreads {
		return k.function, nil
	}
	p, registers := k.program, registersFor(threads)
	if p.lean[registers] == nil {
		m, err := p.device.loadModule(p.PTX, assembly{MaxRegisters: registers, Level: p.Assembly.Level})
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
