package cuda

// #include "glue.h"
import "C"

import (
	"fmt"
	"syscall"
	"unsafe"

	"kiln/internal/driver"
)

// The OpenCL back end's own methods.
type (
	memoryImporter interface {
		ImportMemory(fd, bytes int) (driver.Memory, error)
	}
	ptxHolder interface{ DeviceBinary() ([]byte, error) }
)

// needOpenCL opens the OpenCL side, which takes 200 ms and so waits until something needs it.
func (d *device) needOpenCL() (err error) {
	if d.opencl == nil {
		d.opencl, err = d.openOpenCL()
	}
	return err
}

// NewImage returns an image, which lives on the OpenCL side.
func (d *device) NewImage(layout driver.ImageLayout) (driver.Memory, error) {
	if err := d.needOpenCL(); err != nil {
		return nil, err
	}
	return d.opencl.NewImage(layout)
}

// NewSampler returns a sampler, which lives on the OpenCL side.
func (d *device) NewSampler(options driver.SamplerOptions) (driver.Sampler, error) {
	if err := d.needOpenCL(); err != nil {
		return nil, err
	}
	return d.opencl.NewSampler(options)
}

// sideOf says where a command runs. Copies and fills stay on the current
// side, because a change of sides costs far more than either does.
func sideOf(command *driver.Command, current side) side {
	switch command.Kind {
	case driver.Launch:
		if command.Local[0] != 0 && command.Kernel.(*kernel).info.Fallback == "" {
			return cudaSide
		}
	case driver.Copy, driver.Fill:
		return current
	}
	return openCLSide
}

// forOpenCL returns a command in terms of the OpenCL side's objects. It appends its arguments to args.
func (d *device) forOpenCL(command *driver.Command, args []driver.Arg) (driver.Command, error) {
	twin := *command
	err := d.needOpenCL()
	share := func(region *driver.Region) {
		if err == nil {
			*region, err = d.share(*region)
		}
	}
	if command.Kind != driver.Launch {
		share(&twin.Dst)
		share(&twin.Src)
		return twin, err
	}
	k := command.Kernel.(*kernel)
	if err == nil {
		err = k.checkRange(command)
	}
	if err == nil {
		twin.Kernel, err = k.twin()
	}
	args = append(args, command.Args...)
	twin.Args = args
	for i := range twin.Args {
		share(&twin.Args[i].Region)
	}
	return twin, err
}

func (d *device) submitToOpenCL(command *driver.Command) (err error) {
	twin := &d.scratchTwin
	if *twin, err = d.forOpenCL(command, twin.Args[:0]); err != nil {
		return err
	}
	if err := d.enter(openCLSide); err != nil {
		return err
	}
	return d.opencl.Submit(twin)
}

// share returns a region as the OpenCL side knows it, importing its slab the first time.
func (d *device) share(region driver.Region) (driver.Region, error) {
	b, ok := region.Memory.(*buffer)
	if !ok {
		return region, nil
	}
	s := b.slab
	if s.imported == nil {
		importer, ok := d.opencl.(memoryImporter)
		if !ok {
			return region, fmt.Errorf("sharing memory with OpenCL is %w", driver.ErrUnsupported)
		}
		var fd C.int
		status := C.kiln_cuMemExportToShareableHandle(
			d.context, unsafe.Pointer(&fd), s.handle, C.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0)
		if err := check("sharing memory with OpenCL", status); err != nil {
			return region, err
		}
		imported, err := importer.ImportMemory(int(fd), s.size)
		if err != nil {
			_ = syscall.Close(int(fd))
			return region, err
		}
		s.imported = imported
	}
	return driver.Region{Memory: s.imported, Offset: int(b.address-s.address) + region.Offset, Size: region.Size}, nil
}
