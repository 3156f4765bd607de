package cuda

// #include "glue.h"
import "C"

import (
	"errors"
	"slices"
	"sync"
	"unsafe"

	"kiln/internal/driver"
	"kiln/internal/platform"
)

// imports are the slabs as the OpenCL side knows them. cl_khr_external_memory lets one side
// own them at a time. All change hands together, since a kernel may follow a pointer into any.
type imports struct {
	mutex    sync.Mutex // Prepare may import while a replay changes sides
	all      []driver.Memory
	acquired int // OpenCL owns this many of the first
}

// handOver queues, on the OpenCL side, what gives a side the imports that it does not own.
func (d *device) handOver(to side) (err error) {
	m := &d.imports
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if held := m.acquired; to == cudaSide {
		m.acquired = 0
		return d.opencl.ReleaseImports(m.all[:held])
	}
	if err = d.opencl.AcquireImports(m.all[m.acquired:]); err == nil {
		m.acquired = len(m.all)
	}
	return err
}

// unshare frees an import. If OpenCL still owned it, NVIDIA's driver would hang when the device closes.
func (d *device) unshare(imported driver.Memory) {
	m := &d.imports
	if m.acquired > 0 && d.handOver(cudaSide) == nil {
		_ = d.opencl.Finish() // a fault comes back from the next wait too
	}
	m.all = slices.DeleteFunc(m.all, func(other driver.Memory) bool { return other == imported })
	imported.Release()
}

// share returns a region as the OpenCL side knows it, importing its slab the first time.
func (d *device) share(region driver.Region) (driver.Region, error) {
	b, ok := region.Memory.(*buffer)
	if !ok {
		return region, nil
	}
	s := b.slab
	if s == nil {
		return region, errors.New("OpenCL cannot reach a variable of a CUDA C program; copy it to a buffer first")
	}
	d.imports.mutex.Lock()
	defer d.imports.mutex.Unlock()
	if s.imported == nil {
		var exported int // of which a descriptor fills the lower half
		status := C.kiln_cuMemExportToShareableHandle(
			d.context, unsafe.Pointer(&exported), s.handle, C.CUmemAllocationHandleType(platform.DeviceMemory.CUDAType), 0)
		if err := check("sharing memory with OpenCL", status); err != nil {
			return region, err
		}
		imported, err := d.opencl.ImportMemory(exported, s.size)
		if platform.ReleaseMemoryHandle(exported, err == nil); err != nil {
			return region, err
		}
		s.imported, d.imports.all = imported, append(d.imports.all, imported)
	}
	return driver.Region{Memory: s.imported, Offset: int(b.address-s.address) + region.Offset, Size: region.Size}, nil
}
