package opencl

/*
#cgo noescape kiln_submit
#cgo nocallback kiln_submit
#include "glue.h"
*/
import "C"

import (
	"fmt"
	"unsafe"

	"kiln/internal/driver"
)

// Submit queues one command, with a single call into C.
func (d *Device) Submit(command *driver.Command) error {
	staged, err := d.stage(command)
	if staged == nil && err == nil {
		return d.submit(command)
	}
	for i := 0; i < len(staged) && err == nil; i++ {
		err = d.submit(&staged[i])
	}
	return err
}

func (d *Device) submit(command *driver.Command) error {
	e := &d.encoder
	var object *instance
	if command.Kind == driver.Launch {
		k := command.Kernel.(*kernel)
		if err := k.ready(); err != nil {
			return err
		}
		object = k.immediate
		if err := e.encodeChanges(object, command.Args); err != nil {
			return err
		}
		encodeLaunch(&e.command, command, object)
	} else {
		e.args = e.args[:0]
		encodeTransfer(&e.command, command)
	}
	changes, count, values := e.argList()
	switch result := C.kiln_submit(&d.cQueue, &e.command, changes, count, values); {
	case result.status == C.CL_SUCCESS:
		return nil
	case result.index >= 0:
		return object.argError(result)
	default:
		return enqueueError(command, int32(result.status))
	}
}

func sizes(values [3]int) [3]C.size_t {
	return [3]C.size_t{C.size_t(values[0]), C.size_t(values[1]), C.size_t(values[2])}
}

func encodeLaunch(to *C.kiln_command, launch *driver.Command, object *instance) {
	to.kind, to.kernel, to.dims = C.KILN_LAUNCH, C.kiln_handle(object.handle), C.uint32_t(launch.Dims)
	to.global, to.local, to.offset = sizes(launch.Global), sizes(launch.Local), sizes(launch.Offset)
}

func encodeTransfer(to *C.kiln_command, command *driver.Command) {
	dst := command.Dst.Memory.(*memory)
	to.dst, to.dst_offset, to.size = C.kiln_handle(dst.handle), C.size_t(command.Dst.Offset), C.size_t(command.Dst.Size)
	if command.Kind == driver.Fill {
		to.kind = C.KILN_FILL
		to.pattern_size = C.size_t(copy(unsafe.Slice((*byte)(&to.pattern[0]), len(to.pattern)), command.Pattern))
		return
	}
	src := command.Src.Memory.(*memory)
	to.src, to.src_offset = C.kiln_handle(src.handle), C.size_t(command.Src.Offset)
	switch command.Kind {
	case driver.CopyToImage:
		to.kind, to.global = C.KILN_COPY_TO_IMAGE, sizes(dst.extent)
	case driver.CopyFromImage:
		to.kind, to.global = C.KILN_COPY_FROM_IMAGE, sizes(src.extent)
	default:
		to.kind = C.KILN_COPY
	}
}

var enqueueNames = [...]string{
	driver.Launch:        "clEnqueueNDRangeKernel",
	driver.Copy:          "clEnqueueCopyBuffer",
	driver.Fill:          "clEnqueueFillBuffer",
	driver.CopyToImage:   "clEnqueueCopyBufferToImage",
	driver.CopyFromImage: "clEnqueueCopyImageToBuffer",
}

func enqueueError(command *driver.Command, status int32) error {
	err := check(enqueueNames[command.Kind], status)
	switch {
	case status == nvidiaIllegalAccess || status == C.CL_INVALID_COMMAND_QUEUE:
		return waitError(err)
	case command.Kind == driver.Launch:
		return fmt.Errorf("kernel %s: %w", command.Kernel.Info().Name, err)
	}
	return err
}
