package opencl

// #include "glue.h"
import "C"

import (
	"slices"
	"unsafe"

	"kiln/internal/driver"
)

// nativeAPI is cl_khr_command_buffer as one device offers it.
type nativeAPI struct {
	create, finalize, release, enqueue, update     function
	launch, copy, fill, copyToImage, copyFromImage function

	takesProperties bool   // in transfer tasks, from revision 0.9.5
	inheritsOrder   bool   // from the in-order queue, which 1.0.0 guarantees
	flags           uint64 // for each new command buffer
	mutableFields   uint64
}

// leakyPlatform's command buffers are not used. Intel's CPU runtime (2026.2) loses 2 KB for every task
// that it replays, and releasing the event, the command buffer or the queue gives none of it back.
// It is a variable because this package's tests have no other driver that updates arguments.
var leakyPlatform = driver.Intel

// bindNative returns nil unless the device has a revision whose signatures are known.
func bindNative(h *hardware, about *query) *nativeAPI {
	revisions := map[string]version{}
	for _, extension := range list[C.kiln_cl_name_version](about, C.CL_DEVICE_EXTENSIONS_WITH_VERSION) {
		revisions[C.GoString(&extension.name[0])] = version(extension.version)
	}
	revision := revisions["cl_khr_command_buffer"]
	if !knownRevision(revision) || h.info.Platform == leakyPlatform {
		return nil
	}
	capabilities := about.size(C.CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR)
	simultaneous := capabilities&C.CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR != 0
	// Before 0.9.8, queuing a command buffer that is still pending needs simultaneous use.
	if !simultaneous && revision < makeVersion(0, 9, 8) ||
		capabilities&C.CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR == 0 ||
		about.size(C.CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR)&^h.queueFlags() != 0 {
		return nil
	}

	complete := true
	find := func(name string) function {
		found := h.extension(name)
		complete = complete && found.address != 0
		return found
	}
	n := &nativeAPI{
		create:          find("clCreateCommandBufferKHR"),
		finalize:        find("clFinalizeCommandBufferKHR"),
		release:         find("clReleaseCommandBufferKHR"),
		enqueue:         find("clEnqueueCommandBufferKHR"),
		launch:          find("clCommandNDRangeKernelKHR"),
		copy:            find("clCommandCopyBufferKHR"),
		fill:            find("clCommandFillBufferKHR"),
		copyToImage:     find("clCommandCopyBufferToImageKHR"),
		copyFromImage:   find("clCommandCopyImageToBufferKHR"),
		takesProperties: revision >= makeVersion(0, 9, 5),
		inheritsOrder:   revision >= makeVersion(1, 0, 0),
	}
	if !complete {
		return nil
	}
	if simultaneous {
		n.flags |= C.CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR
	}
	if mutable := revisions["cl_khr_command_buffer_mutable_dispatch"]; simultaneous && knownMutableRevision(mutable) {
		if n.update = h.extension("clUpdateMutableCommandsKHR"); n.update.address != 0 {
			n.flags |= C.CL_COMMAND_BUFFER_MUTABLE_KHR
			n.mutableFields = value[uint64](about, C.CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR)
		}
	}
	return n
}

// Signatures have changed between patch revisions, so only the published ones count.
func knownRevision(v version) bool {
	return v >= makeVersion(0, 9, 0) && v <= makeVersion(0, 9, 8) || v == makeVersion(1, 0, 0)
}

func knownMutableRevision(v version) bool {
	return v >= makeVersion(0, 9, 2) && v <= makeVersion(0, 9, 5)
}

// recorder appends tasks to one command buffer, each after the last.
type recorder struct {
	*nativeAPI
	buffer     handle
	started    bool
	last, next uint32 // sync points
	mutable    handle
	origin     [3]int
}

// record returns the handle by which a launch can be updated, if it can.
func (r *recorder) record(c *C.kiln_command) (handle, error) {
	src, dst := uintptr(c.src), uintptr(c.dst)
	srcOffset, dstOffset, size := uintptr(c.src_offset), uintptr(c.dst_offset), uintptr(c.size)
	var err error
	switch c.kind {
	case C.KILN_LAUNCH:
		var local *C.size_t
		if c.local[0] != 0 {
			local = &c.local[0]
		}
		err = r.add(&r.launch, uintptr(c.kernel), uintptr(c.dims),
			uintptr(unsafe.Pointer(&c.offset)), uintptr(unsafe.Pointer(&c.global)), uintptr(unsafe.Pointer(local)))
	case C.KILN_COPY:
		err = r.add(&r.copy, src, dst, srcOffset, dstOffset, size)
	case C.KILN_FILL:
		err = r.add(&r.fill, dst, uintptr(unsafe.Pointer(&c.pattern)), uintptr(c.pattern_size), dstOffset, size)
	case C.KILN_COPY_TO_IMAGE:
		err = r.add(&r.copyToImage, src, dst, srcOffset, uintptr(unsafe.Pointer(&r.origin)), uintptr(unsafe.Pointer(&c.global)))
	case C.KILN_COPY_FROM_IMAGE:
		err = r.add(&r.copyFromImage, src, dst, uintptr(unsafe.Pointer(&r.origin)), uintptr(unsafe.Pointer(&c.global)), dstOffset)
	}
	return r.mutable, err
}

// add surrounds a task's own arguments with those that all tasks share.
//
//go:uintptrescapes
func (r *recorder) add(task *function, own ...uintptr) error {
	isLaunch := task == &r.launch
	leading := []uintptr{r.buffer, 0}
	if isLaunch || r.takesProperties {
		leading = append(leading, 0)
	}
	var waits uintptr
	var after *uint32
	if r.started && !r.inheritsOrder {
		waits, after = 1, &r.last
	}
	var mutable *handle
	if isLaunch && r.mutableFields != 0 {
		mutable = &r.mutable
	}
	status := task.rawWithLast(slices.Concat(leading, own), waits,
		uintptr(unsafe.Pointer(after)), uintptr(unsafe.Pointer(&r.next)), uintptr(unsafe.Pointer(mutable)))
	r.last, r.started = r.next, true
	return check(task.name, int32(status))
}
