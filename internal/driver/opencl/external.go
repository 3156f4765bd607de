package opencl

import (
	"unsafe"

	"kiln/internal/driver"
)

// AcquireImports must be queued before any task that uses memory from ImportMemory.
func (d *Device) AcquireImports(imports []driver.Memory) error {
	return d.handOver("clEnqueueAcquireExternalMemObjectsKHR", imports)
}

// ReleaseImports must have finished before the other API uses acquired memory again.
func (d *Device) ReleaseImports(imports []driver.Memory) error {
	return d.handOver("clEnqueueReleaseExternalMemObjectsKHR", imports)
}

func (d *Device) handOver(name string, imports []driver.Memory) error {
	if len(imports) == 0 {
		return nil
	}
	enqueue := d.extension(name)
	handles := make([]handle, len(imports))
	for i, m := range imports {
		handles[i] = m.(*memory).handle
	}
	return waitError(enqueue.call(d.queue, uintptr(len(handles)), uintptr(unsafe.Pointer(&handles[0])), 0, 0, 0))
}
