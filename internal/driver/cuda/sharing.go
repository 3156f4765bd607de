package cuda

// #include "glue.h"
import "C"

import (
	"syscall"
	"unsafe"

	"kiln/internal/driver"
)

// share returns a region as the OpenCL side knows it, importing its slab the first time.
func (d *device) share(region driver.Region) (driver.Region, error) {
	b, ok := region.Memory.(*buffer)
	if !ok {
		return region, nil
	}
	s := b.slab
	if s.imported == nil {
		var fd C.int
		status := C.kiln_cuMemExportToShareableHandle(
			d.context, unsafe.Pointer(&fd), s.handle, C.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0)
		if err := check("sharing memory with OpenCL", status); err != nil {
			return region, err
		}
		imported, err := d.opencl.ImportMemory(int(fd), s.size)
		if err != nil {
			_ = syscall.Close(int(fd))
			return region, err
		}
		s.imported = imported
	}
	return driver.Region{Memory: s.imported, Offset: int(b.address-s.address) + region.Offset, Size: region.Size}, nil
}
