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
	"kiln/internal/driver/fetch"
)

// Submit queues one task, with a single call into C.
func (d *Device) Submit(task *driver.Task) error {
	if task.Fetches() {
		return fetch.Submit(d, task)
	}
	d.binding.Lock()
	defer d.binding.Unlock()
	substituted, err := d.substitute(task)
	if substituted == nil && err == nil {
		return d.submit(task)
	}
	for i := 0; i < len(substituted) && err == nil; i++ {
		err = d.submit(&substituted[i])
	}
	return err
}

func (d *Device) submit(task *driver.Task) error {
	e := &d.encoder
	var object *instance
	if task.Kind == driver.Launch {
		k := task.Kernel.(*kernel)
		if err := k.ready(); err != nil {
			return err
		}
		object = k.immediate
		if err := e.encodeChanges(object, task.Args); err != nil {
			return err
		}
		encodeLaunch(&e.task, task, object)
	} else {
		e.args = e.args[:0]
		encodeTransfer(&e.task, task)
	}
	changes, count, values := e.argList()
	switch result := C.kiln_submit(&d.cQueue, &e.task, changes, count, values); {
	case result.status == C.CL_SUCCESS && task.Prints():
		return object.kernel.program.counter.settle(d)
	case result.status == C.CL_SUCCESS:
		return nil
	case result.index >= 0:
		return object.argError(result)
	default:
		return enqueueError(task, int32(result.status))
	}
}

func sizes(values [3]int) [3]C.size_t {
	return [3]C.size_t{C.size_t(values[0]), C.size_t(values[1]), C.size_t(values[2])}
}

func encodeLaunch(to *C.kiln_command, launch *driver.Task, object *instance) {
	to.kind, to.kernel, to.dims = C.KILN_LAUNCH, C.kiln_handle(object.handle), C.uint32_t(launch.Dims)
	to.global, to.local, to.offset = sizes(launch.Global), sizes(launch.Local), sizes(launch.Offset)
}

func encodeTransfer(to *C.kiln_command, task *driver.Task) {
	dst := task.Dst.Memory.(*memory)
	to.dst, to.dst_offset, to.size = C.kiln_handle(dst.handle), C.size_t(task.Dst.Offset), C.size_t(task.Dst.Size)
	if task.Kind == driver.Fill {
		to.kind = C.KILN_FILL
		to.pattern_size = C.size_t(copy(unsafe.Slice((*byte)(&to.pattern[0]), len(to.pattern)), task.Pattern))
		return
	}
	src := task.Src.Memory.(*memory)
	to.src, to.src_offset = C.kiln_handle(src.handle), C.size_t(task.Src.Offset)
	to.through_host = C.bool(dst.throughHost || src.throughHost)
	switch viaStorage := dst.device.info.Platform == driver.PoCL; { // PoCL 3.1 crashes on these copies of an image1d_buffer_t
	case viaStorage && dst.storage != nil:
		to.kind, to.dst = C.KILN_COPY, C.kiln_handle(dst.storage.handle)
	case viaStorage && src.storage != nil:
		to.kind, to.src = C.KILN_COPY, C.kiln_handle(src.storage.handle)
	case task.Kind == driver.CopyToImage:
		to.kind, to.global = C.KILN_COPY_TO_IMAGE, sizes(dst.extent)
	case task.Kind == driver.CopyFromImage:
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

func enqueueError(task *driver.Task, status int32) error {
	err := check(enqueueNames[task.Kind], status)
	switch {
	case status == nvidiaIllegalAccess || status == C.CL_INVALID_COMMAND_QUEUE:
		return waitError(err)
	case task.Kind == driver.Launch:
		return fmt.Errorf("kernel %s: %w", task.Kernel.Info().Name, err)
	}
	return err
}
