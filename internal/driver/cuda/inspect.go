package cuda

// #include "glue.h"
import "C"

import (
	"bytes"
	"cmp"
	"runtime"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/ptx"
)

// BuildLog returns what the compiler says of source.
func (d *device) BuildLog(source driver.Source) (string, error) {
	if source.Language == driver.CUDAC {
		return d.nativeLog(source)
	}
	if err := d.needOpenCL(); err != nil {
		return "", err
	}
	return d.opencl.(driver.Logger).BuildLog(source)
}

// Listing returns the kernel's PTX as the compiler wrote it.
func (k *kernel) Listing() (string, error) {
	return ptx.Excerpt(k.program.Assembly(), k.info.Name), nil
}

// attributes reads numbers from the driver, and keeps the first failure.
type attributes struct {
	device *device
	status C.CUresult
}

func (a *attributes) ofDevice(which C.CUdevice_attribute) int {
	var value C.int
	a.status = cmp.Or(a.status, C.kiln_cuDeviceGetAttribute(a.device.context, &value, which, a.device.id))
	return int(value)
}

func (a *attributes) of(f *function, which C.CUfunction_attribute) int {
	var value C.int
	a.status = cmp.Or(a.status, C.kiln_cuFuncGetAttribute(a.device.context, &value, which, f.handle))
	return int(value)
}

// Resources returns what a thread of the kernel takes.
func (k *kernel) Resources() (driver.Resources, error) {
	p := k.program
	if k.info.Fallback != "" {
		if err := p.device.needOpenCL(); err != nil {
			return driver.UnknownResources, err
		}
		twin, err := k.twin()
		if err != nil {
			return driver.UnknownResources, err
		}
		return twin.(driver.Inspectable).Resources()
	}
	read := attributes{device: p.device}
	found := driver.Resources{
		Registers:     read.of(k.function, C.CU_FUNC_ATTRIBUTE_NUM_REGS),
		PrivateMemory: read.of(k.function, C.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
	}
	if found.PrivateMemory > 0 { // only the assembler's report tells spills from arrays
		found.Spills = ptx.ReadReport(p.device.report(ptx.Excerpt(p.PTX, k.info.Name), p.JIT), k.info.Name).Spills
	}
	return found, check("asking about kernel "+k.info.Name, read.status)
}

// report assembles PTX and returns the assembler's verbose log, which is empty if that fails.
func (d *device) report(text string, jit jitOptions) string {
	var pins runtime.Pinner
	defer pins.Unpin()
	log := make([]byte, 1<<20)
	pins.Pin(&log[0])
	options := []C.CUjit_option{C.CU_JIT_INFO_LOG_BUFFER, C.CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, C.CU_JIT_LOG_VERBOSE}
	values := []uintptr{uintptr(unsafe.Pointer(&log[0])), uintptr(len(log) - 1), 1}
	for option, value := range map[C.CUjit_option]int{C.CU_JIT_MAX_REGISTERS: jit.MaxRegisters, C.CU_JIT_OPTIMIZATION_LEVEL: jit.Level} {
		if value != unset {
			options, values = append(options, option), append(values, uintptr(value))
		}
	}
	var module C.CUmodule
	if C.kiln_cuModuleLoadDataEx(d.context, &module, unsafe.Pointer(cString(ptx.Fresh(text))),
		C.uint(len(options)), &options[0], (*unsafe.Pointer)(unsafe.Pointer(&values[0]))) != C.CUDA_SUCCESS {
		return ""
	}
	C.kiln_cuModuleUnload(d.context, module)
	return string(log[:bytes.IndexByte(log, 0)])
}

// Residency returns how many blocks of a launch a multiprocessor holds, or nil for a launch that OpenCL runs.
func (k *kernel) Residency(launch *driver.Task) (*driver.Residency, error) {
	if sideOf(launch, cudaSide) == openCLSide {
		return nil, nil
	}
	d := k.program.device
	var grids batch
	if err := grids.add(d, launch); err != nil {
		return nil, err
	}
	f, dynamic, threads := grids.last, grids.grids[0].shared, launch.Local[0]*launch.Local[1]*launch.Local[2]
	var blocks C.int
	read := attributes{d, C.kiln_cuOccupancyMaxActiveBlocksPerMultiprocessor(d.context, &blocks, f.handle, C.int(threads), C.size_t(dynamic))}
	unit := multiprocessor{
		threads:   read.ofDevice(C.CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
		blocks:    read.ofDevice(C.CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
		registers: read.ofDevice(C.CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
		shared:    read.ofDevice(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
	}
	shared := int(dynamic) + read.of(f, C.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + read.ofDevice(C.CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)
	registers := read.of(f, C.CU_FUNC_ATTRIBUTE_NUM_REGS)
	if err := check("asking about kernel "+k.info.Name, read.status); err != nil {
		return nil, err
	}
	return unit.explain(int(blocks), threads, registers, shared), nil
}

// multiprocessor is what the blocks that run together have to share.
type multiprocessor struct{ threads, blocks, registers, shared int }

// explain says what limits the number of blocks that the driver has given: whichever leaves room for the fewest.
func (m multiprocessor) explain(blocks, threads, registers, shared int) *driver.Residency {
	const warpSize, files, registerUnit, sharedUnit = 32, 4, 8, 128
	warps := divideUp(threads, warpSize)
	found := &driver.Residency{Groups: blocks, Fraction: float64(blocks*warps*warpSize) / float64(m.threads)}
	bySize := min(m.blocks, m.threads/warpSize/warps)
	byRegisters := m.registers / files / (warpSize * roundUp(max(registers, 1), registerUnit)) * files / warps
	switch byShared := m.shared / roundUp(max(shared, 1), sharedUnit); {
	case found.Fraction >= 1:
	case bySize <= min(byRegisters, byShared):
		found.Limit = driver.ByGroupSize
	case byRegisters <= byShared:
		found.Limit = driver.ByRegisters
	default:
		found.Limit = driver.ByLocalMemory
	}
	return found
}
