package cuda

// #include "glue.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"sync"

	"kiln/internal/driver"
	"kiln/internal/driver/cuda/nvrtc"
	"kiln/internal/ptx"
)

// findNVRTC is a variable so that tests can look again.
var findNVRTC = sync.OnceValues(nvrtc.Find)

// native is what a program in CUDA C has beside the rest.
type native struct {
	Compiler  string // the identity of the NVRTC that made it
	Assembly  string
	Variables []ptx.NativeVariable
}

func (d *device) attribute(which C.CUdevice_attribute) int {
	var value C.int
	C.kiln_cuDeviceGetAttribute(d.context, &value, which, d.id)
	return int(value)
}

func (d *device) architecture() int {
	return 10*d.attribute(C.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) + d.attribute(C.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
}

// buildNative compiles CUDA C.
func (d *device) buildNative(source driver.Source) (driver.Program, error) {
	compiler, err := findNVRTC()
	if err != nil {
		return nil, err
	}
	built, err := compiler.Build(source, d.architecture())
	if err != nil {
		return nil, err
	}
	p := &program{device: d, compiled: compiled{
		Format: binaryFormat, JIT: jitOptionsFor(source.Options), PTX: built.Text,
		Native: &native{compiler.Identity, built.Assembly, built.Variables},
	}}
	for _, k := range built.Kernels {
		k.Info.GroupLimit, k.Info.PreferredMultiple = d.info.MaxWorkGroupSize, d.info.SubgroupSize
		p.compiled.Kernels = append(p.compiled.Kernels, compiledKernel{k.Info, k.Launch})
	}
	if p.module, err = p.load(p.JIT); errors.Is(err, errNewerPTX) {
		// A newer compiler seldom uses anything that the driver lacks, and the driver refuses it if so.
		version := regexp.MustCompile(`(?m)^\.version .*$`)
		own := version.FindString(d.builtins.Program.(*program).PTX)
		p.PTX, p.Native.Assembly = version.ReplaceAllString(p.PTX, own), version.ReplaceAllString(p.Native.Assembly, own)
		if p.module, err = p.load(p.JIT); err != nil {
			err = fmt.Errorf("%s is newer than NVIDIA's driver; update the driver, or name an older NVRTC in KILN_NVRTC: %w", compiler.Path, err)
		}
	}
	return p.finish(err)
}

// nativeLog returns what NVRTC says of source that it accepts.
func (d *device) nativeLog(source driver.Source) (string, error) {
	compiler, err := findNVRTC()
	if err != nil {
		return "", err
	}
	output, err := compiler.Compile(source, d.architecture())
	if err != nil {
		return "", err
	}
	return output.Log, nil
}

// isCurrent reports whether the compiler that made a program is still the one in use.
func (n *native) isCurrent() bool {
	compiler, err := findNVRTC()
	return err == nil && compiler.Identity == n.Compiler
}

// describeNative adds what the driver says of a kernel in CUDA C.
func (k *kernel) describeNative() {
	var shared C.int
	C.kiln_cuFuncGetAttribute(k.program.device.context, &shared, C.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, k.function.handle)
	k.info.LocalMemory = int(shared)
	// Code within fewer registers is another module, with variables of its own.
	if k.translated.Variables || k.translated.Bounded {
		k.info.GroupLimit = k.function.maxThreads
	}
}

// Variables returns the program's __constant__ and __device__ variables.
func (p *program) Variables() (variables []driver.Variable) {
	if p.Native == nil {
		return nil
	}
	for _, v := range p.Native.Variables {
		var address C.CUdeviceptr
		var size C.size_t
		if C.kiln_cuModuleGetGlobal_v2(p.device.context, &address, &size, p.module.handle, cString(v.Symbol)) == C.CUDA_SUCCESS {
			// The layers above take memory to start at an aligned address.
			offset := uint64(address) % bufferAlignment
			region := driver.Region{Memory: &buffer{address: uint64(address) - offset}, Offset: int(offset), Size: v.Type.Size}
			variables = append(variables, driver.Variable{Name: v.Name, Type: v.Type, Region: region})
		}
	}
	return variables
}

// checkNative refuses what a kernel in CUDA C cannot be told, and shared memory that the GPU does not have.
func (k *kernel) checkNative(launch *driver.Task) error {
	const longestSide = math.MaxUint16
	if launch.Local[0] == 0 {
		return errors.New(`local: "driver" leaves the choice to OpenCL, which does not run CUDA C; leave it out, or pass {grid, block}`)
	}
	most := k.program.device.attribute(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
	switch grids, fixed := ptx.GridsOf(launch), !k.info.Analysis.Traits.Splittable; {
	case k.translated.SyncsGrid:
		return errors.New("it synchronizes its whole grid, which needs a cooperative launch; split it into two kernels")
	case launch.Shared > most-k.info.LocalMemory:
		return fmt.Errorf("shared is %d bytes and the kernel declares %d more, but a block has at most %d", launch.Shared, k.info.LocalMemory, most)
	case fixed && launch.Offset != [3]int{}:
		return errors.New("it can tell its block or its grid, which an offset cannot move; pass the start as an argument")
	case fixed && grids.Count() > 1:
		return fmt.Errorf("a grid has at most %d blocks in y and in z", longestSide)
	}
	return nil
}

// Suggest gives CUDA C the block size with the best occupancy, laid along x first. NVIDIA's OpenCL has no such query.
func (k *kernel) Suggest(launch *driver.Task) (local [3]int, ok bool) {
	var blocks, threads C.int
	if k.program.Native == nil || C.kiln_cuOccupancyMaxPotentialBlockSize(
		k.program.device.context, &blocks, &threads, k.function.handle, nil, C.size_t(launch.Shared), 0) != C.CUDA_SUCCESS {
		return local, false
	}
	local = [3]int{int(threads), 1, 1}
	if warp := cmp.Or(k.info.PreferredMultiple, 1); launch.Global[1] > 1 {
		local[0], local[1] = warp, int(threads)/warp
	}
	return local, true
}
